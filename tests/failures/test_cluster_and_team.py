"""A real Dask cluster, MLflow server and PostgreSQL, all on loopback."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import optuna
import pytest
from distributed import Client
from hypothesis import given
from hypothesis import strategies as st
from mlflow import MlflowClient

import smoothbench as sb
from processes import finish, free_port, kill_tree, server, start, wait_for
from smoothbench.store.addresses import Address
from support import CENTER, node_dataset

PASSWORD = "s3cr3t-Pa55"
DASK = Path(sys.executable).with_name("dask")


@pytest.fixture(scope="module")
def postgres():
    """The address of a database by its name."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    if not found:
        pytest.skip("needs PostgreSQL")
    programs, port = Path(found[0]).parent, free_port()
    as_user = {"user": "postgres"} if os.geteuid() == 0 else {}  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o777)
        (folder / "password").write_text(PASSWORD)
        setup = [
            programs / "initdb",
            "-D",
            "data",
            "-U",
            "team",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "--no-sync",
        ]
        subprocess.run(setup, cwd=folder, check=True, capture_output=True, **as_user)
        words = [programs / "postgres", "-D", "data", "-p", port, "-h", "127.0.0.1", "-k", "", "-F"]
        with server(words, folder, port, **as_user):
            for database in ("mlflow", "optuna"):
                create = [programs / "createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "team", database]
                environment = os.environ | {"PGPASSWORD": PASSWORD}
                wait_for(lambda: subprocess.run(create, env=environment, capture_output=True).returncode == 0)  # noqa: B023
            yield lambda database: f"postgresql+psycopg2://team:{PASSWORD}@127.0.0.1:{port}/{database}"


def mlflow_server(postgres, folder, port):
    words = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", postgres("mlflow"), "--workers", 1]
    words += ["--host", "127.0.0.1", "--port", port, "--artifacts-destination", folder / "artifacts"]
    return server(words, folder, port, {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""})


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and a function that adds a worker with its own folders."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as running:
        http = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        scheduler = running.enter_context(
            server([DASK, "scheduler", "--host", "127.0.0.1", "--port", port, *http], tmp_path / "scheduler", port)
        )

        def add_worker(name, threads=1):
            folder = tmp_path / name
            words = [DASK, "worker", address, "--host", "127.0.0.1", "--nthreads", threads, "--name", name, *http]
            own = {"SMOOTHBENCH_DATA": "", "SMOOTHBENCH_CACHE": str(folder / "cache")}
            return running.enter_context(server([*words, "--local-directory", folder], folder, environment=own))

        yield address, add_worker, scheduler


def outcomes(rows):
    return [(fit["key"], fit["val"], fit["test"], fit["params"], fit["probes"]) for row in rows for fit in row["fits"]]


def test_a_study_survives_a_killed_worker_and_a_lost_server_and_gives_the_local_scores(
    postgres, cluster, workspace, tmp_path
):
    (home := tmp_path / "home").mkdir()
    (home / "center.py").write_text(
        CENTER.replace("return h - self.scale", "return h - factor.HALF * self.scale").replace(
            "import smoothbench", "import factor\nimport smoothbench"
        )
    )
    (home / "factor.py").write_text("HALF = 0.5\n")
    words = ["tune", "digits", "gcn+center", "--trials=12", "--seeds=2", "--set=epochs=30", "--set=hidden=16"]
    words += ["--plugin=center.py", "--probes=norm", "--json"]
    _, local, _ = finish(start(*words, "--jobs=0", cwd=home))

    (address, add_worker, _), port = cluster, free_port()
    first, _ = add_worker("first"), add_worker("second")
    uri = f"http://team:{PASSWORD}@127.0.0.1:{port}"
    words += ["--scheduler", address, "--tracking-uri", uri, "--storage", postgres("optuna"), "--workspace=team"]
    client = MlflowClient(f"http://127.0.0.1:{port}")

    def trials():
        experiment = client.get_experiment_by_name("digits (standard) trials")
        return client.search_runs([experiment.experiment_id], "attributes.status = 'FINISHED'") if experiment else []

    with mlflow_server(postgres, tmp_path / "mlflow", port):
        command = start(*words, cwd=home)
        kept = {run.info.run_id for run in wait_for(trials)}
    status, _, stopped = finish(command)
    assert (status, f"The MLflow server http://127.0.0.1:{port} cannot be used" in stopped) == (2, True), stopped

    with mlflow_server(postgres, tmp_path / "mlflow", port), Client(address) as dask:
        command = start(*words, cwd=home)
        first_address = next(
            place for place, facts in dask.scheduler_info()["workers"].items() if facts["name"] == "first"
        )
        wait_for(lambda: any(key.startswith("run") for key in dask.processing()[first_address]))
        kill_tree(first)
        add_worker("third")
        status, out, errors = finish(command)
        assert status == 0, errors
        assert outcomes(json.loads(out)) == outcomes(json.loads(local))
        assert (len(trials()), kept <= {run.info.run_id for run in trials()}) == (12, True)
        assert "0 trained" in finish(start(*words, cwd=home))[2]

        (row,) = sb.leaderboard(tracking_uri=uri, workspace=tmp_path / "none").to_dict("records")
        assert outcomes([row]) == outcomes(json.loads(local))
        page = sb.write_report(tmp_path / "page.html", tracking_uri=uri).read_text("utf-8")
        runs = client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
        assert "RUNNING" not in {run.info.status for run in runs}
    assert [study.n_trials for study in optuna.get_all_study_summaries(postgres("optuna"))] == [12]
    assert not list((home / "team").glob("*.db"))
    stored = [
        file.read_bytes() for file in [*home.rglob("*"), *tmp_path.glob("mlflow/artifacts/**/*")] if file.is_file()
    ]
    assert PASSWORD not in repr([stopped, out, errors, page, runs, stored])


def test_a_client_from_python_takes_classes_and_contains_a_crash(cluster, workspace, tmp_path):
    class Crashes(sb.Mitigation):
        name = "crashes"

        def before_activation(self, h, ctx):
            os._exit(3)

    address, add_worker, _ = cluster
    options = {"seeds": 2, "params": {"epochs": 20}, "probes": "none"}
    local = sb.run(node_dataset(), "gcn", jobs=0, workspace=shutil.copytree(workspace, tmp_path / "local"), **options)
    add_worker("threaded", threads=2)
    with Client(address) as client:
        rows = sb.run(node_dataset(), ["gcn", ("gcn", Crashes)], scheduler=client, **options)
        assert client.submit(sum, [1, 2]).result() == 3
    assert (rows.n.tolist(), "process died" in rows.fits[1][0]["error"]) == ([2, 0], True)
    assert outcomes(rows.to_dict("records")[:1]) == outcomes(local.to_dict("records"))
    wait_for(lambda: not list(tmp_path.glob("threaded/**/smoothbench-*")), seconds=20)


def test_a_scheduler_that_is_lost_stops_the_command_with_a_message(cluster, workspace):
    address, _, scheduler = cluster
    command = start("run", "digits", "gcn", "--scheduler", address)
    wait_for(lambda: "no workers yet" in command.stderr.readline())
    kill_tree(scheduler)
    status, _, errors = finish(command)
    assert (status, "connection to the Dask scheduler was lost" in errors) == (2, True), errors


def test_a_wrong_password_is_reported_without_showing_it(postgres, workspace):
    with pytest.raises(sb.RequestError, match="password authentication failed") as caught:
        sb.tune(node_dataset(), "gcn", storage=postgres("optuna").replace(PASSWORD, "wr0ng"), jobs=0)
    assert "wr0ng" not in str(caught.value)


@pytest.mark.parametrize(
    ("option", "scheme", "cause"),
    [("storage", "postgresql", "Optuna storage.*refused"), ("tracking_uri", "postgresql", "http or https address")],
)
def test_an_unusable_address_is_named_without_its_password(workspace, option, scheme, cause):
    with pytest.raises(sb.RequestError, match=cause) as caught:
        sb.tune(node_dataset(), "gcn", jobs=0, **{option: f"{scheme}://team:{PASSWORD}@127.0.0.1:{free_port()}/db"})
    assert PASSWORD not in str(caught.value)


@given(st.text("ab/?#@:%1[ ", max_size=6))
def test_no_password_reaches_the_text_of_an_address(symbols):
    try:
        shown = str(Address(f"https://me:XX{symbols}YY@127.0.0.1:5000/path", "--tracking-uri"))
    except sb.RequestError as error:
        shown = str(error)
    assert "XX" not in shown.upper()
    assert "YY" not in shown.upper()
