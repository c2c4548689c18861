"""The command line, as a user runs it."""

import json
import os
import signal
import socket
import subprocess
import sys
from importlib.metadata import version
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest
from torch_geometric.utils import homophily

import smoothbench as sb
from smoothbench.cli import main
from smoothbench.experiment.datasets import load_dataset
from smoothbench.registry import Registry
from support import CENTER, install_plugin, node_dataset

QUICK = ["--set", "epochs=3", "--set", "hidden=8", "--seeds", "1"]


def shell(*arguments, cwd=None, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=300)


@pytest.fixture
def call(monkeypatch, capsys):
    """Run a command in this process. Gives the exit status, standard output and standard error."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["smoothbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


def test_the_version_is_the_installed_one(call):
    assert call("--version") == (0, f"smoothbench {version('smoothbench')}\n", "")


@pytest.mark.parametrize(("screenful", "tables"), [(1, 1), (2, 0)])
def test_a_long_leaderboard_ends_with_its_table_by_depth(call, workspace, monkeypatch, screenful, tables):
    monkeypatch.setattr("smoothbench.cli.train.SCREENFUL", screenful)
    _, printed, _ = call("run", "digits", "gcn", "--depth", "1,2", "--jobs", 0, "--probes", "none", *QUICK)
    assert printed.count("by depth\n") == tables


@pytest.mark.parametrize("route", ["file", "entry point"])
def test_the_center_plugin_runs_and_tunes_on_both_tasks(workspace, tmp_path, route):
    install_plugin(tmp_path, "center", CENTER + "\nprint('noise')\n")
    options, environment = (["--plugin", "center.py"], {}) if route == "file" else ([], {"PYTHONPATH": str(tmp_path)})
    command = ["tune", "digits,network-models[graphs=30]", "gcn+center", "--trials", 2, *QUICK, "--json", *options]
    done = shell("-P", "-m", "smoothbench", *command, cwd=tmp_path, **environment)
    assert done.returncode == 0, done.stderr
    rows = json.loads(done.stdout)
    assert [(row["method"], row["n"], row["trials"]) for row in rows] == [("gcn+center", 1, 2), ("gcn+center", 10, 2)]
    assert {"dataset", "protocol", "depth", "metric", "val_mean", "test_mean", "test_std"} < set(rows[0])
    assert {"split", "seed", "val", "test", "best_epoch", "epochs", "params", "cached"} < set(rows[0]["fits"][0])
    assert len({fit["params"]["center.scale"] for fit in rows[1]["fits"]}) == 2
    assert "33/33 fits" in done.stderr


def test_a_script_needs_no_main_guard_and_its_class_is_recognised_next_time(workspace, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        CENTER + "print(sb.run('digits', [('gcn', Center)], seeds=1, params={'epochs': 2}).fits[0][0]['cached'])"
    )
    assert [shell(script).stdout for _ in range(2)] == ["False\n", "True\n"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run Corra gcn", "Did you mean 'Cora'?"),
        ("run gcn digits", "'digits' is a dataset"),
        ("run digits gcn gnn", "Unknown backbone 'gnn'"),
        ("run digits gcn --set hiden=4", "Did you mean 'hidden'?"),
        ("run digits gcn --set hidden", "KEY=VALUE"),
        ("run digits gcn --set depth=3", "--depth"),
        ("run digits gcn+sde --set sde.k=2", "sde.k=2 is not allowed"),
        ("run digits gcn --depth 2,x", "depth=x is not allowed"),
        ("run digits gcn --seeds 0", "seeds=0 is not allowed"),
        ("run digits gcn --jobs -1", "jobs=-1 is not allowed"),
        ("run digits gcn --protocol best", "Unknown protocol"),
        ("run digits gcn --plugin absent.py", "does not exist"),
        ("run digits[neighbors=3] gcn", "Did you mean 'neighbours'?"),
        ("run digits,MUTAG gcn --data .", "Put MUTAG_A.txt, MUTAG_graph_indicator.txt"),
        ("run MUTAG gcn --data absent", "does not exist"),
        ("tune digits gcn --trials 0", "trials=0 is not allowed"),
        ("describe sed", "Did you mean 'sde'?"),
        ("list probe", "Did you mean 'probes'?"),
        ("new-plugin ../up", "cannot name a plugin"),
        ("new-plugin GCN", "is taken"),
        ("check pairnrom", "Did you mean 'pairnorm'?"),
        ("leaderboard", "no results"),
        ("leaderboard --format xml", "Unknown format"),
        ("ui", "no results"),
    ],
)
def test_a_bad_request_gets_one_message_and_status_2_and_writes_nothing(call, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    status, output, errors = call(*arguments.split())
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert cause in errors
    assert not list(tmp_path.iterdir())


def test_a_failed_fit_gives_status_1_after_the_others_have_run(call, workspace):
    status, output, errors = call("run", "digits", "gcn[lr=1e30]", "gcn", "--depth", 3, *QUICK, "--jobs", 0)
    assert status == 1
    assert "Diverged" in errors
    assert ["failed" in line for line in output.splitlines()[3:5]] == [False, True]


def test_the_leaderboard_shows_what_was_run(call, workspace):
    _, table, _ = call("run", "digits", "mlp", "gcn", "--depth", "1,2", *QUICK, "--jobs", 0)
    assert call("leaderboard", "DIGITS")[:2] == (0, table)
    scores = [row["test_mean"] for row in json.loads(call("leaderboard", "--format", "json")[1])]
    assert len(set(scores)) == 4
    assert scores == sorted(scores, reverse=True)


def test_list_and_describe_read_the_components(call):
    assert {"gcn", "gin", "mlp", "ewgnn"} <= {
        entry["name"] for entry in json.loads(call("list", "backbones", "--json")[1])
    }
    assert "network-models" in call("list")[1]
    text = call("describe", "SDE")[1]
    assert all(part in text for part in ("softmax(", "IJCAI 2025", "k=0.1, hops=2, tau=0.6", "hops in {1, 2, 3}"))
    assert "depth=8" in call("describe", "ewgnn")[1]


def test_describe_reads_a_datasets_facts_from_its_data(call, real_data):
    (facts,) = json.loads(call("describe", "cora", "--json", "--data", real_data)[1])
    data = load_dataset("Cora", Registry(), sb.DataFiles(real_data)).dataset
    assert [facts[key] for key in ("nodes", "edges", "features", "classes")] == [2708, 5278, 1433, 7]
    assert facts["homophily"] == pytest.approx(homophily(data.graph.edge_index, data.labels))
    text = call("describe", "Cora", "--data", real_data)[1]
    assert all(part in text for part in ("train 140, val 500, test 1,000", "github.com", "McCallum", "0.771 adjusted"))


def test_describe_says_what_it_knows_of_a_dataset_that_is_missing(call, tmp_path):
    status, text, _ = call("describe", "Pokec", "--data", tmp_path)
    assert (status, "Takac" in text, "Put pokec.mat in" in text) == (0, True, True)
    assert "Did you mean 'gcn'" in call("describe", "gnc")[2]


def test_a_suite_is_listed_and_its_dry_run_is_printed(call, workspace, tmp_path):
    assert "demo" in [entry["name"] for entry in json.loads(call("list", "suites", "--json")[1])]
    (file := tmp_path / "one.toml").write_text('datasets = ["digits"]\nmethods = ["mlp"]')
    status, text, _ = call("suite", file, "--dry-run", "--add", "gcn", "--set", "epochs=2")
    assert (status, text.startswith("digits: 2 rows, 10 fits, 0 stored; about 0:00:")) == (0, True)


def test_help_loads_no_heavy_library():
    imports = shell("-X", "importtime", "-m", "smoothbench", "run", "--help")
    assert "--depth" in imports.stdout
    assert not {line.split()[-1] for line in imports.stderr.splitlines()} & {"torch", "mlflow", "numpy", "optuna"}


def test_ui_serves_the_rows_on_loopback_and_stops_cleanly(workspace):
    sb.run(node_dataset(), "gcn", seeds=1, params={"epochs": 2}, jobs=0)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "smoothbench", "ui", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui:
        try:
            assert f"http://127.0.0.1:{port}" in ui.stdout.readline()
            experiment = ui.stdout.readline().split("/experiments/")[1].split("/")[0]
            query = json.dumps({"experiment_ids": [experiment]}).encode()
            search = Request(
                f"http://127.0.0.1:{port}/api/2.0/mlflow/runs/search", query, {"Content-Type": "application/json"}
            )
            (run,) = json.load(build_opener(ProxyHandler({})).open(search))["runs"]
            servers = psutil.Process(ui.pid).children(recursive=True)
            listening = {link.laddr.ip for server in servers for link in server.net_connections()}
        finally:
            ui.send_signal(signal.SIGTERM)
    assert run["info"]["run_name"] == "gcn, depth 2, epochs=2"
    assert (listening, ui.returncode) == ({"127.0.0.1"}, 0)
    assert not any(server.is_running() and server.status() != psutil.STATUS_ZOMBIE for server in servers)


def test_a_suite_is_saved_published_and_shown(call, workspace, tmp_path):
    (tmp_path / "suite.toml").write_text('datasets = ["digits"]\nmethods = ["mlp"]\nprobes = []\nparams.epochs = 1')
    assert "has no published results" in call("leaderboard", "--suite", tmp_path)[2]
    assert call("suite", tmp_path, "--save", "--jobs=0")[0] == 0
    assert [call("publish", tmp_path, *flags)[0] for flags in (["--check"], [], ["--check"])] == [1, 0, 0]
    status, out, _ = call("leaderboard", "--suite", tmp_path, "--workspace", tmp_path / "none")
    assert (status, "published" in out) == (0, True)
