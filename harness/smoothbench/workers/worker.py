"""What runs inside a worker process. To import this module does not import torch."""

import faulthandler
import gc
import hashlib
import os
import pickle
import shutil
import signal
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from smoothbench.workers import Record

STARTED = "Started.\n"
SOURCES = "sources"

_checked_modules: dict[str, str] = {}


@dataclass(frozen=True)
class Job:
    """A pickled `FitSpec`, and the versions of the code that its key stands for."""

    spec: bytes
    numerics: int
    modules: Mapping[str, str]
    timeout: float | None


def start(parent: int, folder: Path) -> None:
    os.dup2(2, 1)  # A plugin's print() must not land among the results.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the coordinator, which stops its workers.
    threading.Thread(target=_exit_after, args=(parent, folder), daemon=True).start()
    with suppress(OSError):  # When memory runs out, Linux then kills a worker, not the coordinator.
        Path("/proc/self/oom_score_adj").write_text("1000")
    sys.path.append(str(folder / SOURCES))
    gc.disable()  # Importing makes many objects and no garbage.
    import torch

    import smoothbench.training  # noqa: F401
    from smoothbench.graph import dropout

    dropout(torch.ones(1), 0.5, training=True)  # Loads numba.
    gc.freeze()
    gc.enable()


def _exit_after(parent: int, folder: Path) -> None:
    while os.getppid() == parent:
        time.sleep(0.25)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def run(job: Job, dataset: Path, log: Path, search_path: Sequence[str]) -> Record:
    """If the fit crashes or overruns its time, the process ends, and `log` holds the traceback."""
    import torch

    from smoothbench.training import Failure, FitResult, fit

    sys.path += [folder for folder in search_path if folder not in sys.path]  # A plugin file adds its own.
    with log.open("w", encoding="utf-8") as file:
        print(STARTED, end="", file=file, flush=True)
        faulthandler.enable(file, all_threads=False)
        try:
            spec = pickle.loads(job.spec)
            _check_code(job)
            # Mapped copy-on-write: workers share its memory, and an edit in place does not reach the next fit.
            fresh = partial(torch.load, dataset, mmap=True, weights_only=False)
            if job.timeout:  # It fires from a thread of C, also while compiled code holds the interpreter.
                faulthandler.dump_traceback_later(job.timeout, file=file, exit=True)
            return fit(spec, fresh).to_json()
        except Exception as error:
            return FitResult(failure=Failure.raised(error)).to_json()
        finally:
            faulthandler.cancel_dump_traceback_later()
            faulthandler.disable()


def _check_code(job: Job) -> None:
    """Other code's result must not be stored under this key. A module's file is read once, when it is new here."""
    from smoothbench.training import NUMERICS_VERSION

    if job.numerics != NUMERICS_VERSION:
        raise ImportError("The worker has another version of smoothbench than the command.")
    for name, expected in job.modules.items():
        if name not in _checked_modules and (file := getattr(sys.modules.get(name), "__file__", None)):
            _checked_modules[name] = hashlib.sha256(Path(file).read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        if _checked_modules.get(name, expected) != expected:
            raise ImportError(f"The worker's {name} differs from the command's: it was edited, or is another version.")
