"""Two commands at once, a full disk, and things that go missing meanwhile."""

import json
import resource
import shutil
from collections import Counter

import pytest
from mlflow import MlflowClient

import smoothbench as sb
from processes import finish, start
from smoothbench.store.fits import FitStore
from support import node_dataset


def run(seeds=2, **options):
    return sb.run(node_dataset(), "gcn", seeds=seeds, params={"epochs": 2}, probes="none", **{"jobs": 0} | options)


def test_two_commands_can_create_and_fill_one_workspace_at_once(tmp_path):
    words = [
        "tune",
        "digits",
        "gcn",
        "--trials=6",
        "--seeds=2",
        "--set=epochs=3",
        "--probes=none",
        "--jobs=0",
        "--json",
    ]
    ends = [finish(command) for command in [start(*words, "--workspace", tmp_path) for _ in range(2)]]
    assert [status for status, _, _ in ends] == [0, 0], ends
    scores = {json.loads(out)[0]["test_mean"] for _, out, _ in ends}
    assert list(scores) == sb.leaderboard(workspace=tmp_path).test_mean.tolist()
    client = MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    names = {experiment.experiment_id: experiment.name for experiment in client.search_experiments()}
    counts = Counter(names[run.info.experiment_id] for run in client.search_runs(list(names)))
    assert counts == {"digits (standard)": 1, "digits (standard) fits": 2, "digits (standard) trials": 6}


@pytest.mark.parametrize(("jobs", "cause"), [(0, r"mlflow\.db cannot be opened or written"), (1, "temporary folder")])
def test_a_full_disk_stops_the_command_with_a_message_and_loses_nothing(workspace, jobs, cause):
    before, limits = run(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))  # Every write beyond this offset fails.
    try:
        with pytest.raises(sb.RequestError, match=cause):
            run(seeds=3, jobs=jobs, progress=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sb.leaderboard().test_mean.tolist() == before.test_mean.tolist()
    assert [fit["cached"] for fit in run(seeds=3).fits[0]] == [True, True, False]


def test_an_experiment_deleted_during_a_command_stops_it_and_a_rerun_carries_on(workspace, monkeypatch):
    put = FitStore.put

    def put_and_delete(self, address, *arguments):
        put(self, address, *arguments)
        client = MlflowClient(f"sqlite:///{workspace}/mlflow.db")
        client.delete_experiment(client.get_experiment_by_name(address.experiment).experiment_id)

    with monkeypatch.context() as patch:
        patch.setattr(FitStore, "put", put_and_delete)
        with pytest.raises(sb.RequestError, match="deleted"):
            run()
    assert run().n.tolist() == [2]


def test_a_copy_and_its_original_go_their_own_ways(workspace, tmp_path):
    run()
    copy = shutil.copytree(workspace, tmp_path / "copy")
    files = sorted(workspace.rglob("*"))
    assert [fit["cached"] for fit in run(seeds=3, workspace=copy).fits[0]] == [True, True, False]
    assert sorted(workspace.rglob("*")) == files
    shutil.rmtree(workspace)
    assert sb.leaderboard(workspace=copy).n.tolist() == [3]
