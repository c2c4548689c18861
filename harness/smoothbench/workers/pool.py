"""Local worker processes. A thread feeds each, so that none waits while the coordinator writes results."""

import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from queue import PriorityQueue, SimpleQueue
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from smoothbench.errors import RequestError
from smoothbench.workers import Record
from smoothbench.workers.process import Process
from smoothbench.workers.worker import Job

if TYPE_CHECKING:
    from smoothbench.data import Dataset
    from smoothbench.training import FitSpec
    from smoothbench.workers.transport import Shipper


class Pool:
    """Processes that start as there is work for them. Making one imports no torch, so it can come before the plan."""

    def __init__(self) -> None:
        self._folder: TemporaryDirectory[str] | None = None
        self._processes: list[Process] = []
        self._queue: PriorityQueue[tuple[float, int, tuple[str, Job, Path] | None]] = PriorityQueue()
        self._results: SimpleQueue[tuple[str, Record] | BaseException] = SimpleQueue()
        self._numbers = count()
        self._unfinished = 0

    def start_one(self) -> None:
        with suppress(OSError):  # The first fit will meet the same fault, and report it.
            self._add_process().start()

    def sized(self, size: int, shipper: "Shipper") -> "Pool":
        self._size, self._shipper = size, shipper
        return self

    def submit(self, ticket: str, spec: "FitSpec", dataset: "Dataset", priority: float) -> None:
        try:
            # Datasets travel as files, so that any worker can take any fit and each is serialised once.
            if not (path := self._path() / dataset.digest).exists():
                with path.open("wb") as file:
                    self._shipper.write(dataset, file)
        except (OSError, RuntimeError) as error:
            raise _no_room(error) from error
        self._queue.put((-priority, next(self._numbers), (ticket, self._shipper.job(spec), path)))
        self._unfinished += 1
        if len(self._processes) < min(self._size, self._unfinished):
            self._add_process()

    def _path(self) -> Path:
        self._folder = self._folder or TemporaryDirectory(prefix="smoothbench-", ignore_cleanup_errors=True)
        return Path(self._folder.name)

    def _add_process(self) -> Process:
        self._processes.append(process := Process(self._path()))
        threading.Thread(target=self._feed, args=(process,), daemon=True).start()
        return process

    def _feed(self, process: Process) -> None:
        while task := self._queue.get()[-1]:
            ticket, job, dataset = task
            try:
                self._results.put((ticket, process.run(job, dataset)))
            except BaseException as error:
                self._results.put(_no_room(error) if isinstance(error, OSError) else error)
                return

    def finished(self) -> tuple[str, Record]:
        if isinstance(result := self._results.get(), BaseException):
            raise result
        self._unfinished -= 1
        return result

    def close(self) -> None:
        for _ in self._processes:
            self._queue.put((-float("inf"), next(self._numbers), None))
        while self._processes:
            self._processes.pop().stop()
        if self._folder:
            self._folder.cleanup()


def _no_room(error: BaseException) -> RequestError:
    return RequestError(
        f"The workers cannot use the temporary folder, $TMPDIR or else /tmp: {error.__context__ or error}. "
        "Stored fits are kept, and the same command carries on from them."
    )
