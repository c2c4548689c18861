"""Nothing phones home."""

import os
import subprocess
import sys

from processes import finish, start

# Every Python process with this folder on its path logs its start, and stops a connection before it is made.
GUARD = """
import ipaddress, os, sys

def note(line):
    with open(os.environ["GUARD_LOG"], "a") as log:
        log.write(line + "\\n")

def is_local(host):
    try:
        return host in (None, "", "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False

def guard(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    elif event == "http.client.connect":  # Also one to a proxy on loopback.
        host = f"http://{arguments[1]}"
    else:
        return
    if not is_local(host):
        note(f"attempt {host}")
        raise PermissionError(host)

sys.addaudithook(guard)
note("started")
"""


def guarded(folder):
    (folder / "sitecustomize.py").write_text(GUARD)
    opt_outs = ("CI", "PYTEST_CURRENT_TEST", "MLFLOW_DISABLE_TELEMETRY", "DO_NOT_TRACK", "SMOOTHBENCH_OFFLINE")
    environment = {name: value for name, value in os.environ.items() if name not in opt_outs}
    return environment | {"PYTHONPATH": str(folder), "GUARD_LOG": str(folder / "guard.log")}


def test_the_demo_attempts_no_connection(tmp_path):
    status, out, errors = finish(start("demo", "--jobs=2", cwd=tmp_path, env=guarded(tmp_path)))
    assert status == 0, errors
    assert "gin+sde" in out
    assert "ewgnn" in (tmp_path / "smoothbench-results/report.html").read_text("utf-8")
    log = (tmp_path / "guard.log").read_text().splitlines()
    assert set(log) == {"started"}
    assert len(log) >= 3  # The workers were guarded too.


def test_the_guard_notices_an_attempt(tmp_path):
    # Only the event is raised, so that not even a broken guard lets anything out.
    code = "import sys; sys.audit('socket.getaddrinfo', 'server.invalid', 443, 0, 0, 0)"
    assert subprocess.run([sys.executable, "-c", code], env=guarded(tmp_path), capture_output=True).returncode == 1
    assert "attempt server.invalid" in (tmp_path / "guard.log").read_text()
