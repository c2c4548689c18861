"""Real commands and servers, on loopback, for the tests that need them."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil


def start(*arguments, **options):
    """The command line, as a process of its own."""
    words = [sys.executable, "-m", "smoothbench", *map(str, arguments)]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def finish(process):
    out, errors = process.communicate(timeout=600)
    return process.returncode, out, errors


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def server(words, folder, port=None, environment=None, **options):
    """A process in `folder`, killed with its descendants afterwards."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "log.txt").open("a") as log:
        process = subprocess.Popen(
            list(map(str, words)), cwd=folder, stdout=log, stderr=log, env=os.environ | (environment or {}), **options
        )
    try:
        if port:
            wait_for(lambda: is_listening(port) or process.poll() is not None)
            assert process.poll() is None, (folder / "log.txt").read_text()
        yield process
    finally:
        kill_tree(process)


def kill_tree(process):
    if process.poll() is None:
        for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()
