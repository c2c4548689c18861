"""Whole requests through the Python verbs, with real stores and, where it matters, real workers."""

import importlib
import os
import shutil
import signal
import time

import pytest
import torch
from mlflow import MlflowClient

import smoothbench as sb
from support import CENTER, graph_dataset, node_dataset

QUICK = {"epochs": 4, "hidden": 8}


def run(methods, dataset=None, **options):
    return sb.run(dataset or node_dataset(), methods, **{"params": QUICK, "seeds": 2, "jobs": 0} | options)


def cached(frame):
    return {row.method: [fit["cached"] for fit in row.fits] for row in frame.itertuples()}


def outcomes(frame):
    return [{**fit, "cached": None, "seconds": None} for fits in frame.fits for fit in fits]


def mlflow_runs(workspace, experiment):
    client = MlflowClient(f"sqlite:///{workspace}/mlflow.db")
    return client.search_runs([client.get_experiment_by_name(experiment).experiment_id])


def test_a_repeat_trains_nothing_and_more_seeds_train_only_the_new_ones(workspace):
    first, again, more = run("gcn"), run("gcn"), run("gcn", seeds=3)
    assert [cached(frame)["gcn"] for frame in (first, again, more)] == [[False] * 2, [True] * 2, [True, True, False]]
    assert outcomes(first) == outcomes(again) == outcomes(more)[:2]
    assert len(mlflow_runs(workspace, "toy-nodes (standard) fits")) == 3
    (row,) = mlflow_runs(workspace, "toy-nodes (standard)")
    assert row.data.metrics["test_mean"] == pytest.approx(sum(fit["test"] for fit in more.fits[0]) / 3)
    assert (row.data.params["method"], row.data.params["lr"]) == ("gcn", "0.01")


def test_fewer_seeds_or_probes_do_not_shrink_the_leaderboard(workspace):
    full = run("gcn", seeds=3)
    assert run("gcn", seeds=1, probes="none").n.tolist() == [1]
    assert outcomes(sb.leaderboard()) == outcomes(full)


def test_other_settings_or_other_data_are_other_fits(workspace):
    run("gcn")
    assert cached(run("gcn", params=QUICK | {"lr": 0.02})) == {"gcn": [False, False]}
    assert cached(run("gcn", node_dataset(width=7))) == {"gcn": [False, False]}
    assert cached(run("gcn[stem=none]")) == {"gcn[stem=none]": [True, True]}


def test_a_fit_is_trained_again_for_a_probe_that_it_lacks_and_keeps_the_others(workspace):
    run("gcn", probes="norm")
    assert cached(run("gcn", probes="jsd")) == {"gcn": [False, False]}
    both = run("gcn", probes="norm,jsd")
    assert cached(both) == {"gcn": [True, True]}
    assert list(both.fits[0][0]["probes"]) == ["norm", "jsd"]
    assert len(mlflow_runs(workspace, "toy-nodes (standard) fits")) == 2


def test_editing_a_plugin_retrains_that_method_only_and_keeps_the_old_row(workspace, tmp_path):
    plugin, methods = tmp_path / "center.py", ["gcn", "gcn+center"]
    plugin.write_text(CENTER)
    first = run(methods, plugins=plugin)
    plugin.write_text(CENTER.replace("h - self.scale", "h + self.scale"))
    edited = run(methods, plugins=plugin)
    assert cached(edited) == {"gcn": [True, True], "gcn+center": [False, False]}
    assert edited.fits[1][0]["probes"] != first.fits[1][0]["probes"]
    assert set(sb.leaderboard().version) == set(edited.version)
    assert set(sb.leaderboard(old_versions=True).version) == {*first.version, *edited.version}

    plugin.write_text(CENTER)
    assert cached(run(methods, plugins=plugin))["gcn+center"] == [True, True]
    assert set(sb.leaderboard().version) == set(first.version)


def test_the_number_of_workers_changes_no_result(tmp_path, workspace):
    frames = [
        sb.tune(
            [node_dataset(), graph_dataset()], ["ewgnn", "gin+sde+dropedge"], trials=9, depth=2, seeds=2, params=QUICK,
            jobs=jobs, workspace=shutil.copytree(workspace, tmp_path / str(jobs)),
        )
        for jobs in (1, 2, 0)
    ]  # fmt: skip
    assert not any(flag for frame in frames for flags in cached(frame).values() for flag in flags)
    assert outcomes(frames[0]) == outcomes(frames[1]) == outcomes(frames[2])


def test_fits_that_fail_are_recorded_and_the_others_go_on(workspace):
    class Raises(sb.Mitigation):
        name = "raises"

        def before_activation(self, h, ctx):
            raise RuntimeError("no luck")

    class Crashes(sb.Mitigation):
        name = "crashes"

        def before_activation(self, h, ctx):
            os.kill(os.getpid(), signal.SIGKILL)

    methods = [("gcn", Raises), ("gcn", Crashes), "gcn[lr=1e30]", "gcn"]
    frame = run(methods, seeds=1, jobs=2, depth=3)
    assert (frame.n.tolist(), frame.failed.tolist()) == ([0, 0, 0, 1], [1, 1, 1, 0])
    errors = [fits[0]["error"] for fits in frame.fits]
    assert [error and error.split(":")[0] for error in errors] == [
        "RuntimeError",
        "The worker process died",
        "Diverged",
        None,
    ]
    runs = mlflow_runs(workspace, "toy-nodes (standard) fits")
    assert {run.data.tags["error"] for run in runs if run.info.status == "FAILED"} == set(errors[:3])
    assert sb.leaderboard().method[0] == "gcn"

    # Only divergence would repeat itself for certain.
    again = run([methods[0], *methods[2:]], seeds=1, depth=3)
    assert list(cached(again).values()) == [[False], [True], [True]]


def test_a_graph_dataset_without_splits_gets_ten_folds(workspace):
    (fits,) = run("gin", graph_dataset(with_split=False), seeds=None, probes="none").fits
    assert [(fit["split"], fit["seed"]) for fit in fits] == [(split, 0) for split in range(10)]


def test_rows_from_before_the_data_changed_leave_the_leaderboard(workspace):
    run("gcn")
    changed = node_dataset()
    changed.graph = changed.graph.replace(position=torch.arange(60))
    run("mlp", changed)
    assert sb.leaderboard().method.tolist() == ["mlp"]
    assert cached(run("gcn")) == {"gcn": [True, True]}
    assert sb.leaderboard().method.tolist() == ["gcn"]


def test_a_probe_from_a_plugin_file_is_reused_after_a_worker_measured_it(workspace, tmp_path):
    source = "import smoothbench as sb\nclass One(sb.Probe):\n  name = 'one'\n  def measure(self, h, graph): return 1\n"
    (tmp_path / "one.py").write_text(source + "@sb.hookimpl\ndef smoothbench_probes(): return [One]")
    options = {"plugins": tmp_path / "one.py", "probes": "one", "seeds": 1, "jobs": 1}
    assert [cached(run("gcn", **options))["gcn"] for _ in range(2)] == [[False], [True]]


def test_a_module_that_was_edited_after_its_import_must_be_reloaded(workspace, tmp_path, monkeypatch):
    (file := tmp_path / "edited_later.py").write_text(CENTER)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("edited_later")
    run(("gcn", module.Center))
    file.write_text(CENTER.replace("h - self.scale", "h + 2 * self.scale"))
    with pytest.raises(sb.RequestError, match="Reload edited_later"):
        run(("gcn", module.Center))
    assert cached(run(("gcn", importlib.reload(module).Center))) == {"gcn+center": [False, False]}


def test_a_worker_that_has_grown_is_kept(workspace):
    class Hoard(sb.Mitigation):
        name = "hoard"

        def prepare(self, graph):
            vars(os).setdefault("hoard", torch.ones(100_000_000))
            time.sleep(1.1)  # loky looks at most once a second.
            return graph

        def before_activation(self, h, ctx):
            ctx.report("process", os.getpid())
            return h

    fits = run(("gcn", Hoard), jobs=1).fits[0]
    assert [fit["error"] for fit in fits] == [None, None]
    assert fits[0]["reports"] == fits[1]["reports"]


def test_an_edit_in_place_reaches_neither_other_methods_probes_nor_its_own_untrained_ones_twice(
    workspace, tmp_path, monkeypatch
):
    class Scales(sb.Mitigation):
        name = "scales"

        def prepare(self, graph):
            graph.x.mul_(100)
            return graph

    monkeypatch.setenv("SMOOTHBENCH_CACHE", str(tmp_path / "cache"))
    scaled, plain = (fits[0] for fits in run([("gcn", Scales), "gcn"], seeds=1, probes="norm", jobs=1).fits)
    assert plain["probes"]["norm"][0] == pytest.approx(float(node_dataset().graph.x.norm(dim=1).mean()))
    assert scaled["untrained_probes"]["norm"][1] == pytest.approx(100 * plain["untrained_probes"]["norm"][1], rel=1e-4)


def test_another_evaluator_gives_other_fits(workspace):
    def scored_as(value):
        plain = node_dataset()
        return sb.Dataset("toy", "node", plain.graph, plain.labels, plain.splits, evaluator=lambda *_: value)

    assert [run("gcn", scored_as(value), probes="none").test_mean[0] for value in (0.1, 0.9)] == [0.1, 0.9]


@pytest.mark.parametrize("fault", ["exit", "exhibit"])
def test_a_plugin_that_exits_or_shows_nonsense_costs_only_its_fits(workspace, fault):
    class Odd(sb.Mitigation):
        name = "odd"

        def build(self, layout):
            if fault == "exit":
                raise SystemExit(0)

        def before_activation(self, h, ctx):
            ctx.show({"tensor": h})
            return h

    assert run([("gcn", Odd), "gcn"], probes="none").n.tolist() == [0, 2]
