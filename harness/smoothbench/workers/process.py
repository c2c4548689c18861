"""One long-lived worker process. A shared pool would die whole with any of its workers."""

import os
import sys
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.backend.context import LokyContext

from smoothbench.workers import Record, worker

START_ATTEMPTS = 3

ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA")},
    # Otherwise glibc returns each freed activation to the system, and faults its pages in again next epoch.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    # Huge pages: on a large graph, faulting and looking up small ones takes a quarter of the time.
    "GLIBC_TUNABLES": os.environ.get("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"),
    # Otherwise loky takes a deep model's activations for a leak, and restarts the worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}


class Process:
    """It starts with its first fit, and again after a crash. If its parent dies, it deletes `folder` and exits."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._log = folder / f"{uuid.uuid4().hex}.log"
        self._executor: ProcessPoolExecutor | None = None
        self._lock = threading.Lock()  # Another thread may call `stop`.
        self._stopped = False

    def run(self, job: worker.Job, dataset: Path) -> Record:
        """A process that died before the fit began, as when it was killed while idle, costs the fit nothing."""
        for _ in range(START_ATTEMPTS):
            self._log.write_text("")
            try:
                record = self._submit(worker.run, job, dataset, self._log, sys.path).result()
                if record["failure"] and "CUDA error" in record["failure"]["message"]:
                    self._discard()  # After one, every call to the device fails in that process.
                return record
            except BrokenProcessPool as error:
                self._discard()
                log, exit_codes = self._log.read_text(encoding="utf-8", errors="replace"), str(error)
                if log.startswith(worker.STARTED):
                    break
        return {"failure": _failure(job, log.removeprefix(worker.STARTED), exit_codes)}

    def start(self) -> None:
        """Begin the imports, ahead of the first fit."""
        self._submit(int)

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with self._lock:
            if self._stopped:
                raise CancelledError
            # The context is named, since joblib registers its own copy of loky as the default.
            self._executor = self._executor or ProcessPoolExecutor(
                1,
                context=LokyContext(),
                initializer=worker.start,
                initargs=(os.getpid(), self._folder),
                env=ENVIRONMENT,
            )
            return self._executor.submit(function, *arguments)

    def _discard(self) -> None:
        with self._lock:
            if self._executor:
                self._executor.shutdown(kill_workers=True)
            self._executor = None

    def stop(self) -> None:
        self._stopped = True
        self._discard()


def _failure(job: worker.Job, log: str, exit_codes: str) -> Record:
    if log.startswith("Timeout"):
        return {"kind": "timed out", "message": f"Timed out after {job.timeout:g} s.", "traceback": log}
    cause = log.partition("\n")[0].removeprefix("Fatal Python error: ") or "it was killed, ran out of memory or exited"
    return {"kind": "crashed", "message": f"The worker process died: {cause}.", "traceback": log or exit_codes}
