import shutil
from pathlib import Path

import optuna
import pytest
from mlflow import MlflowClient

import smoothbench as sb
from smoothbench.workers import inline as workers
from support import graph_dataset, node_dataset


def tune(trials, method="ewgnn", dataset=None, **options):
    options = {"depth": 2, "seeds": 1, "params": {"epochs": 4, "hidden": 8}, "probes": "none", "jobs": 0} | options
    return sb.tune(dataset or node_dataset(), method, trials=trials, **options)


def studies(workspace):
    storage = f"sqlite:///{workspace}/optuna.db"
    return [optuna.load_study(study_name=name, storage=storage) for name in optuna.get_all_study_names(storage)]


def history(workspace):
    (study,) = studies(workspace)
    return [(trial.state, trial.params, trial.value) for trial in study.trials]


@pytest.fixture
def unbroken(workspace, tmp_path):
    """A second, empty workspace."""
    return shutil.copytree(workspace, tmp_path / "unbroken")


def test_a_study_starts_from_the_defaults_and_its_best_trial_is_scored_on_a_fresh_seed(workspace):
    (fit,) = tune(10).fits[0]
    (study,) = studies(workspace)
    assert study.trials[0].params == {
        "lr": 0.01, "dropout": 0.5, "weight_decay": 5e-4, "ewgnn.alpha": 0, "ewgnn.eta": 0.5, "ewgnn.mix": 0.05,
    }  # fmt: skip
    assert len({trial.params["ewgnn.eta"] for trial in study.trials}) == 10
    (chosen,) = [trial for trial in study.trials if trial.params.items() <= fit["params"].items()]
    assert chosen.value == study.best_value

    client = MlflowClient(f"sqlite:///{workspace}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("toy-nodes (standard) trials").experiment_id])
    assert sorted(run.data.metrics["val"] for run in runs) == sorted(trial.value for trial in study.trials)
    assert not any("test" in run.data.metrics or run.data.params["seed"] == str(fit["seed"]) for run in runs)


def test_each_split_has_its_own_study(workspace):
    tune(2, "gin+sde", graph_dataset(with_split=False), params={"epochs": 1, "hidden": 4})
    assert [len(study.trials) for study in studies(workspace)] == [2] * 10
    assert {"sde.k", "sde.hops", "sde.tau"} < set(studies(workspace)[0].trials[1].params)


def test_an_interrupted_study_with_a_raised_budget_equals_an_unbroken_one(workspace, unbroken, monkeypatch):
    expected, trained, fit = tune(14, workspace=unbroken), [], workers.fit

    def interrupted_at_the_seventh(spec, dataset):
        trained.append(spec)
        if len(trained) == 7:
            raise KeyboardInterrupt
        return fit(spec, dataset)

    monkeypatch.setattr(workers, "fit", interrupted_at_the_seventh)
    with pytest.raises(KeyboardInterrupt):
        tune(10)
    tune(10)
    resumed = tune(14)
    assert history(workspace) == history(unbroken)
    assert resumed.test_mean[0] == expected.test_mean[0]
    assert sum(not spec.test for spec in trained) == 14 + 1
    assert sorted(sb.leaderboard().trials) == [10, 14]


def test_a_trial_that_raised_is_tried_again(workspace, unbroken, tmp_path):
    flag = str(tmp_path / "disk-is-full")

    class Flaky(sb.Mitigation):
        name = "flaky"

        def before_activation(self, h, ctx):
            if Path(flag).exists() and self.rate > 0.4:
                raise OSError("disk full")
            return h

        def build(self, layout):
            self.rate = layout.dropout

    tune(13, ("gcn", Flaky), workspace=unbroken)
    Path(flag).touch()
    assert 0 < tune(13, ("gcn", Flaky)).failed_trials[0] < 13
    assert history(workspace)[0][0] == optuna.trial.TrialState.FAIL
    Path(flag).unlink()
    assert tune(13, ("gcn", Flaky)).failed_trials[0] == 0
    assert history(workspace) == history(unbroken)


def test_a_default_outside_its_search_range_is_still_the_first_trial(workspace):
    class Shift(sb.Mitigation):
        name = "shift"
        space = {"by": sb.Int(1, 5)}

        def __init__(self, by: int = 0):
            super().__init__()
            self.by = by

        def before_activation(self, h, ctx):
            return h + self.by

    assert tune(1, ("gcn", Shift)).fits[0][0]["params"]["shift.by"] == 0
    tune(3, ("gcn", Shift))
    assert all(1 <= params["shift.by"] <= 5 for _, params, _ in history(workspace)[1:])
