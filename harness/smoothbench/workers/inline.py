"""Trains in this very process, where a debugger can stop."""

import heapq
from dataclasses import asdict
from itertools import count

from smoothbench.data import Dataset
from smoothbench.training import FitSpec, fit
from smoothbench.workers import Record


class Inline:
    def __init__(self) -> None:
        self._queue: list[tuple[float, int, str, FitSpec, Dataset]] = []
        self._numbers = count()

    def submit(self, ticket: str, spec: FitSpec, dataset: Dataset, priority: float) -> None:
        heapq.heappush(self._queue, (-priority, next(self._numbers), ticket, spec, dataset))

    def finished(self) -> tuple[str, Record]:
        *_, ticket, spec, dataset = heapq.heappop(self._queue)
        return ticket, asdict(fit(spec, dataset.private_copy()))

    def close(self) -> None:
        self._queue.clear()
