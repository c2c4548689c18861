"""The MLflow UI on a workspace."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import quote, urlencode

import psutil

from smoothbench.errors import RequestError
from smoothbench.store.rows import KIND, SUMMARY
from smoothbench.store.runs import OFFLINE
from smoothbench.store.tracking import Tracking

HOST = "127.0.0.1"
START_SECONDS = 120
ORDER = {"searchFilter": "tags.current = 'true'", "orderByKey": "metrics.`test_mean`", "orderByAsc": False}
COLUMNS = [f"metrics.`{name}`" for name in SUMMARY]
CHECKBOX, RUN_NAME = "1", "attributes.`Run Name`"
VIEW = ORDER | {
    "selectedColumns": COLUMNS,
    "columnOrder": [CHECKBOX, RUN_NAME, *COLUMNS],
    "columnWidths": {RUN_NAME: 330},
}


@contextmanager
def serving(tracking: Tracking, port: int) -> Iterator[subprocess.Popen[bytes]]:
    """Run MLflow's own server on loopback. It answers by the time that the block begins."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise RequestError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). Pass another --port."
        ) from error
    command = [
        sys.executable, "-P", "-m", "mlflow", "server", "--backend-store-uri", tracking.address,
        "--default-artifact-root", tracking.workspace.artifacts, "--no-serve-artifacts",
        "--host", HOST, "--port", str(port), "--workers", "1", "--uvicorn-opts", "--log-level warning",
    ]  # fmt: skip
    # The job runner, which only MLflow's GenAI features use, would start a dozen more processes.
    environment = {"PYTHONWARNINGS": "ignore", **os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"} | OFFLINE
    server = subprocess.Popen(command, env=environment, cwd=tracking.workspace.folder, stdout=subprocess.DEVNULL)
    try:
        _await_answer(server, port)
        yield server
    finally:
        _stop(server)


def links(tracking: Tracking, port: int) -> dict[str, str]:
    """For each leaderboard, the address of its current rows, best first. The server must be running."""
    found, site = {}, f"http://{HOST}:{port}" if tracking.is_local else tracking.address.removesuffix("/")
    for board in sorted(tracking.experiments(KIND), key=lambda board: board.name.lower()):
        # An address can filter and sort, but only a saved view can choose the columns.
        tag = {"experiment_id": board.experiment_id, "key": f"mlflow.sharedViewState.{KIND}", "value": json.dumps(VIEW)}
        is_saved = tracking.is_local and _accepts(port, "/api/2.0/mlflow/experiments/set-experiment-tag", tag)
        query = {"viewStateShareKey": KIND} if is_saved else ORDER | {"orderByAsc": "false"}
        text = urlencode({"workflowType": "machine_learning", **query}, quote_via=quote)
        found[board.name] = f"{site}/#/experiments/{board.experiment_id}/runs?{text}"
    return found


def _accepts(port: int, path: str, body: dict[str, str] | None = None) -> bool:
    with suppress(OSError), closing(HTTPConnection(HOST, port, timeout=30)) as connection:
        if body is None:
            connection.request("GET", path)
        else:
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
        return connection.getresponse().status == 200
    return False


def _await_answer(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        if _accepts(port, "/health"):
            return
        time.sleep(0.1)
    raise RequestError("The MLflow server did not start; its own messages are above.")


def _stop(server: subprocess.Popen[bytes]) -> None:
    if server.poll() is not None:
        return
    root = psutil.Process(server.pid)
    family = [*root.children(recursive=True), root]
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                stop(process)
        _, family = psutil.wait_procs(family, timeout=5)
