"""What runs inside a worker process."""

import gc
import os
import pickle
import signal
import threading
import time
from functools import lru_cache
from pathlib import Path

import psutil
import torch

from smoothbench.data import Dataset
from smoothbench.graph import dropout
from smoothbench.training import Failure, FitResult, fit


def start(coordinator: int) -> None:
    os.dup2(2, 1)  # A plugin's print() must not land among the results.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the coordinator, which stops its workers.
    threading.Thread(target=_exit_after, args=(coordinator,), daemon=True).start()
    dropout(torch.ones(1), 0.5, training=True)  # Loads numba while the coordinator is still opening the store.
    gc.freeze()  # Collections then skip the many objects that the imports made.


def _exit_after(coordinator: int) -> None:
    while psutil.pid_exists(coordinator):
        time.sleep(1)
    os._exit(1)


def run(spec: bytes, dataset: Path) -> FitResult:
    try:
        return fit(pickle.loads(spec), _load(dataset).private_copy())
    except Exception as error:
        return FitResult(failure=Failure.raised(error))


@lru_cache(maxsize=2)
def _load(dataset: Path) -> Dataset:
    return pickle.loads(dataset.read_bytes())
