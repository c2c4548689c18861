"""What runs on a Dask worker. Each fit goes to a process of ours, as it does locally.

So a crash or a timeout costs no Dask worker, and a worker's threads share no random numbers.
"""

import multiprocessing
import shutil
import tempfile
import threading
from collections.abc import Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loky.process_executor import ShutdownExecutorError

from smoothbench.workers import Record
from smoothbench.workers.process import Process
from smoothbench.workers.worker import SOURCES, Job

IDLE_SECONDS = 300
"""After this long without a fit, a command's processes and files go, since its coordinator may have been killed."""

_lock = threading.Lock()
_visits: dict[str, _Visit] = {}


@dataclass(frozen=True)
class Parcel:
    """Keeps Dask from looking for tasks inside a value."""

    content: Any


def unwrap(parcel: Parcel) -> Any:
    return parcel.content


class _Visit:
    """One command's files and processes on this worker."""

    def __init__(self, sources: Mapping[str, bytes]) -> None:
        from distributed import get_worker

        # Dask starts its workers as daemons, which may have no children. Ours exit with their parent.
        multiprocessing.current_process().daemon = False
        self.folder = Path(tempfile.mkdtemp(prefix="smoothbench-", dir=get_worker().local_directory))
        self.processes: list[Process] = []
        self.idle: list[Process] = []
        self.timer: threading.Timer | None = None
        for name, source in sources.items():
            (file := self.folder / SOURCES / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(source)

    def take(self, name: str, data: bytes) -> Process:
        if not (self.folder / name).exists():
            (self.folder / "partial").write_bytes(data)
            (self.folder / "partial").replace(self.folder / name)
        if self.timer:
            self.timer.cancel()
        if not self.idle:
            self.processes.append(Process(self.folder))
            return self.processes[-1]
        return self.idle.pop()

    def give_back(self, process: Process, command: str) -> None:
        self.idle.append(process)
        if len(self.idle) == len(self.processes):
            self.timer = threading.Timer(IDLE_SECONDS, release, (command,))
            self.timer.daemon = True
            self.timer.start()


def run(command: str, job: Job, sources: Mapping[str, bytes], name: str, data: bytes) -> Record:
    with _lock:
        visit = _visits[command] = _visits.get(command) or _Visit(sources)
        process = visit.take(name, data)
    try:
        return process.run(job, visit.folder / name)
    except CancelledError, ShutdownExecutorError:
        return {"failure": {"kind": "crashed", "message": "The command had ended."}}
    finally:
        with _lock:
            visit.give_back(process, command)


def release(command: str) -> None:
    with _lock:
        visit = _visits.pop(command, None)
    if visit:
        for process in visit.processes:
            process.stop()
        shutil.rmtree(visit.folder, ignore_errors=True)
