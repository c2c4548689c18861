import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import optuna
import pytest
from mlflow import MlflowClient

import smoothbench as sb
from smoothbench.store.remote import Remote
from smoothbench.store.runs import ENDED
from smoothbench.store.tracking import Tracking
from smoothbench.store.workspace import FORMAT, Workspace
from support import node_dataset


def run(folder, name="toy-nodes"):
    dataset = node_dataset()
    dataset.name = name
    frame = sb.tune(dataset, "gcn", trials=1, seeds=1, params={"epochs": 2}, jobs=0, workspace=folder)
    return frame.fits[0][0]["cached"]


@pytest.mark.parametrize("name", ["my results", "100% é?#", "a%20b"])
def test_a_moved_workspace_keeps_everything(workspace, tmp_path, name):
    run(workspace)
    moved = workspace.rename(tmp_path / name)
    assert sb.leaderboard(workspace=moved).method.tolist() == ["gcn"]
    assert run(moved)
    assert not run(moved, "other")
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_workspace_can_be_deleted_and_begun_again_in_one_process(workspace):
    run(workspace)
    shutil.rmtree(workspace)
    assert not run(workspace)
    assert len(sb.leaderboard(workspace=shutil.copytree(workspace, workspace.with_name("copy")))) == 1


def test_any_text_can_name_a_dataset(workspace):
    name = """<b>O'Neil "=1+1" 100%_, x"""
    assert (run(workspace, name), run(workspace, name)) == (False, True)
    assert sb.leaderboard(name).dataset.tolist() == [name]


def test_a_fit_that_lost_its_artifact_is_trained_again(workspace):
    run(workspace)
    for file in workspace.glob("artifacts/*/artifacts/fit.json"):
        file.write_text("{")
    assert (run(workspace), run(workspace)) == (False, True)


def test_a_leaderboard_deleted_in_the_ui_begins_again_from_the_stored_fits(workspace):
    run(workspace)
    sb.run(node_dataset(), "mlp", seeds=1, params={"epochs": 1}, jobs=0)
    client = MlflowClient(f"sqlite:///{workspace}/mlflow.db")
    client.delete_experiment(client.get_experiment_by_name("toy-nodes (standard)").experiment_id)
    assert sb.leaderboard().empty
    assert run(workspace)
    assert sb.leaderboard().method.tolist() == ["gcn"]


def test_damaged_studies_are_rebuilt_from_the_stored_trials(workspace):
    run(workspace)
    (workspace / "optuna.db").write_text("not a database" * 100)
    with pytest.raises(sb.RequestError, match="move it away"):
        run(workspace)
    (workspace / "optuna.db").unlink()
    assert run(workspace)


def test_a_newer_format_is_refused_untouched(workspace):
    manifest = workspace / "workspace.json"
    manifest.write_text(text := json.dumps({"format": FORMAT + 1, "artifacts": ""}))
    with pytest.raises(sb.RequestError, match="Upgrade smoothbench"):
        run(workspace)
    assert manifest.read_text() == text


def test_a_damaged_database_is_refused_untouched(workspace):
    (workspace / "mlflow.db").write_text("not a database" * 100)
    with pytest.raises(sb.RequestError, match=r"mlflow\.db cannot be opened"):
        sb.leaderboard()
    assert (workspace / "mlflow.db").read_text() == "not a database" * 100


def test_reading_creates_no_workspace(tmp_path):
    with pytest.raises(sb.RequestError, match="no results"):
        sb.leaderboard(workspace=tmp_path / "absent")
    assert not (tmp_path / "absent").exists()


def test_a_workspace_of_format_1_opens_whole(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), tmp_path, filter="data")
    rows = sb.leaderboard(workspace=tmp_path / "format-1")
    assert rows[["method", "trials", "n"]].values.tolist() == [["gcn", 2, 2]]
    assert [len(fit["probes"]["jsd"]) for fit in rows.fits[0]] == [3, 3]
    assert "gcn" in sb.write_report(tmp_path / "report.html", workspace=tmp_path / "format-1").read_text("utf-8")

    run(tmp_path / "format-1", "new")
    assert json.loads((tmp_path / "format-1/workspace.json").read_text())["format"] == FORMAT
    assert sb.leaderboard(rows.dataset[0], workspace=tmp_path / "format-1").fits.tolist() == rows.fits.tolist()
    client = MlflowClient(f"sqlite:///{tmp_path}/format-1/mlflow.db")
    runs = client.search_runs([one.experiment_id for one in client.search_experiments() if "new" not in one.name])
    assert sorted(client.list_artifacts(run.info.run_id)[0].path for run in runs) == ["fit.json"] * 4 + ["fits.csv"]
    studies = optuna.get_all_study_summaries(f"sqlite:///{tmp_path}/format-1/optuna.db")
    assert [study.n_trials for study in studies] == [2, 1]


def test_a_workspace_of_format_2_opens_whole(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-2.tar.xz"), tmp_path, filter="data")
    (row,) = sb.leaderboard(workspace=tmp_path / "format-2").to_dict("records")
    assert (row["method"], row["n"], len(row["study"]["history"]), len(row["exhibits"])) == ("gcn+sde", 2, 2, 2)
    assert row["test_interval"][0] < row["test_mean"] < row["test_interval"][1]
    assert [len(fit["untrained_probes"]["norm"]) for fit in row["fits"]] == [3, 3]


def test_more_runs_than_one_of_mlflows_pages_are_all_read(workspace):
    tracking = Tracking(Workspace())
    experiment = tracking.experiment("many", "fits")
    with closing(sqlite3.connect(workspace / "mlflow.db")) as database, database:
        ids = [(f"{number:032x}",) for number in range(1001)]
        columns = "run_uuid, experiment_id, status, start_time, lifecycle_stage, user_id"
        database.executemany(f"INSERT INTO runs ({columns}) VALUES (?, {experiment}, 'FINISHED', 1, 'active', '')", ids)
        database.executemany("INSERT INTO tags VALUES ('family', 'f', ?)", ids)
    remote = Remote("http://127.0.0.1")
    remote.client = MlflowClient(tracking.address)  # It pages as a server's client does.
    assert len(tracking.runs(experiment, family="f")) == len(remote.runs(experiment, ENDED, {"family": "f"})) == 1001
