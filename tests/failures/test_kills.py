"""Interruptions, and what they leave behind."""

import os
import runpy
import signal
import time
from pathlib import Path

import psutil
import pytest
from mlflow import MlflowClient

import smoothbench as sb
from processes import is_running, kill_tree, start, wait_for
from smoothbench.store import Workspace
from support import node_dataset

KILLS = runpy.run_path(Path(__file__).parents[2] / "benchmarks/kills.py")


@pytest.mark.parametrize("verb", KILLS["COMMANDS"])
def test_nothing_is_lost_to_kills_at_random_moments(verb, tmp_path):
    assert KILLS["survive"](verb, kills=2, seed=0, folder=tmp_path).total() == 2


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_ctrl_c_or_kill_stops_the_command_and_its_workers_and_says_how_to_continue(workspace, send, number):
    words = "run", "digits", "gcn[epochs=1000000]", "gcn[epochs=1]", "--seeds=1", "--jobs=2"
    # A job in a shell's background inherits an ignored SIGINT.
    command = start(*words, process_group=0, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        wait_for(lambda: len(sb.leaderboard()))
        family, started = psutil.Process(command.pid).children(recursive=True), time.monotonic()
        send(command.pid, number)
        status, (_, errors) = command.wait(30), command.communicate(timeout=30)
    finally:
        kill_tree(command)
    wait_for(lambda: not any(map(is_running, family)), seconds=5)
    assert time.monotonic() - started < 5
    assert (status, errors.endswith("run the same command to continue.\n"), "Traceback" in errors) == (130, True, False)
    assert sb.leaderboard().method.tolist() == ["gcn[epochs=1]"]


@pytest.mark.parametrize("step", ["log_batch", "set_terminated", "delete_run"])
def test_a_write_that_was_cut_short_is_cleared_away(workspace, monkeypatch, step):
    def run(probes):
        return sb.run(node_dataset(), "gcn", seeds=1, params={"epochs": 1}, probes=probes, jobs=0)

    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    run("none")
    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            run("norm")  # This replaces the stored fit.
    run("norm")
    client = MlflowClient(f"sqlite:///{workspace}/mlflow.db")
    runs = client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
    assert [run.info.status for run in runs] == ["FINISHED"] * 2  # The fit and the row.


def test_a_database_whose_creation_was_cut_short_is_begun_again(tmp_path):
    def cut_short(address):
        Path(address.removeprefix("sqlite:///")).write_text("half")
        raise KeyboardInterrupt

    workspace = Workspace(tmp_path)
    workspace.create()
    with pytest.raises(KeyboardInterrupt):
        workspace.database("optuna.db", cut_short)
    sb.tune(node_dataset(), "gcn", trials=1, seeds=1, params={"epochs": 1}, probes="none", jobs=0, workspace=tmp_path)
    assert not list(tmp_path.glob("*.partial"))
