"""Long-lived worker processes, one thread each. They only return results."""

import os
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from loky import BrokenProcessPool, ProcessPoolExecutor

from smoothbench.data import Dataset
from smoothbench.experiment import worker
from smoothbench.experiment.transport import dumps
from smoothbench.training import Failure, FitResult, FitSpec, fit

_ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA")},
    # Otherwise glibc returns each freed activation to the system, and faults its pages in again next epoch.
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**31),
    # Otherwise loky takes a deep model's activations for a leak, and restarts the worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}


class Workers(Protocol):
    @property
    def has_room(self) -> bool: ...

    def submit(self, key: str, spec: FitSpec, dataset: Dataset) -> None: ...

    def finished(self) -> dict[str, FitResult]:
        """Wait for one or more submitted fits to end, and return them by key."""
        ...

    def close(self) -> None: ...


class _Process:
    """An executor of one worker. A shared pool would die whole with any of its workers."""

    def __init__(self) -> None:
        self.executor = ProcessPoolExecutor(1, initializer=worker.start, initargs=(os.getpid(),), env=_ENVIRONMENT)
        self.executor.submit(int)  # loky starts the process only when it has a task.

    def submit(self, spec: FitSpec, dataset: Path) -> Future[FitResult]:
        try:
            return self.executor.submit(worker.run, dumps(spec), dataset)
        except BrokenProcessPool as error:
            failed: Future[FitResult] = Future()
            failed.set_exception(error)
            return failed

    def stop(self) -> None:
        self.executor.shutdown(kill_workers=True)


class Pool:
    """Up to `size` local processes, of which `eager` start at once and the rest when there is work."""

    def __init__(self, size: int, eager: int) -> None:
        self._size = size
        # Datasets travel as files, so that any worker can take any fit and each is serialised once.
        self._folder = TemporaryDirectory(prefix="smoothbench-")
        self._idle = [_Process() for _ in range(eager)]
        self._busy: dict[Future[FitResult], tuple[str, _Process]] = {}

    @property
    def has_room(self) -> bool:
        return len(self._busy) < self._size

    def submit(self, key: str, spec: FitSpec, dataset: Dataset) -> None:
        if not (file := Path(self._folder.name, dataset.digest)).exists():
            file.write_bytes(dumps(dataset))
        process = self._idle.pop() if self._idle else _Process()
        self._busy[process.submit(spec, file)] = key, process

    def finished(self) -> dict[str, FitResult]:
        results = {}
        for future in wait(self._busy, return_when=FIRST_COMPLETED).done:
            key, process = self._busy.pop(future)
            try:
                results[key] = future.result()
                self._idle.append(process)
            except BrokenProcessPool as error:
                message = "The worker process died: it crashed, was killed or ran out of memory."
                results[key] = FitResult(failure=Failure("crashed", message, str(error)))
                process.stop()
        return results

    def close(self) -> None:
        for process in [*self._idle, *(process for _, process in self._busy.values())]:
            process.stop()
        self._folder.cleanup()


class Inline:
    """Trains in this very process, where a debugger can stop."""

    def __init__(self) -> None:
        self._next: tuple[str, FitSpec, Dataset] | None = None

    @property
    def has_room(self) -> bool:
        return self._next is None

    def submit(self, key: str, spec: FitSpec, dataset: Dataset) -> None:
        self._next = key, spec, dataset

    def finished(self) -> dict[str, FitResult]:
        assert self._next is not None
        (key, spec, dataset), self._next = self._next, None
        return {key: fit(spec, dataset.private_copy())}

    def close(self) -> None:
        self._next = None
