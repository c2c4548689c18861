"""Trains in this very process, where a debugger can stop."""

import heapq
from functools import cache
from itertools import count
from typing import Any

from smoothbench.data import Dataset
from smoothbench.training import FitResult, FitSpec, fit
from smoothbench.workers import Record


class Inline:
    def __init__(self) -> None:
        self._queue: list[tuple[float, int, str, FitSpec, Dataset]] = []
        self._numbers = count()

    def submit(self, ticket: str, spec: FitSpec, dataset: Dataset, priority: float) -> None:
        heapq.heappush(self._queue, (-priority, next(self._numbers), ticket, spec, dataset))

    def finished(self) -> tuple[str, Record]:
        *_, ticket, spec, dataset = heapq.heappop(self._queue)
        return ticket, fit_here(spec, dataset).to_json()

    def close(self) -> None:
        self._queue.clear()


def fit_here(spec: FitSpec, dataset: Dataset) -> FitResult:
    """As on a worker: on a copy of the data, and with one thread also in the BLAS of the compiled loops."""
    with _libraries().limit(limits=1, user_api="blas"):
        return fit(spec, dataset.private_copy)


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  Its BLAS must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
