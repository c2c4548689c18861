"""Gets the results of fits: from the store where it has them, and otherwise from a worker."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from smoothbench.experiment.progress import FitProgress
from smoothbench.experiment.row_plan import RowPlan
from smoothbench.report import row_name
from smoothbench.store.fits import FitAddress, FitStore
from smoothbench.store.rows import board_name
from smoothbench.training import FitResult, FitSpec
from smoothbench.workers import Workers


@dataclass
class Order:
    """One fit, however many rows ask for it. `result` is None until it has ended."""

    row: RowPlan
    split: int
    spec: FitSpec
    key: str
    result: FitResult | None = None
    cached: bool = False
    listeners: list[Callable[[], None]] = field(default_factory=list)

    @property
    def outcome(self) -> FitResult:
        assert self.result is not None
        return self.result

    @property
    def address(self) -> FitAddress:
        row = self.row
        return FitAddress(board_name(row.dataset.name, row.protocol.name), not self.spec.test, row.family, self.key)

    @property
    def name(self) -> str:
        which = f"seed {self.spec.seed}" if self.spec.test else "trial"
        return f"{row_name(self.row.identity)}, split {self.split}, {which}"


class Scheduler:
    """Without `workers`, what the store lacks is never trained."""

    def __init__(self, store: FitStore, workers: Workers | None, progress: FitProgress) -> None:
        self._store = store
        self._workers = workers
        self._progress = progress
        self._orders: dict[str, Order] = {}
        self._pending = 0
        self._problems: set[tuple[RowPlan, str]] = set()

    def order(self, row: RowPlan, split: int, spec: FitSpec) -> Order:
        key = row.key(spec)
        ticket = f"{row.dataset.name} {key} {[probe.name for probe in spec.probes]}"
        if known := self._orders.get(ticket):
            self._progress.advance(row.cost, trained=False)
            return known
        order = self._orders[ticket] = Order(row, split, spec, key)
        if (stored := self._store.get(order.address)) and _serves(stored, order):
            order.cached = True
            self._settle(order, replace(stored, probe_errors={}))
        elif self._workers:
            # The longest first; and trials before final fits, which nothing waits for and which fill the end.
            self._workers.submit(ticket, spec, row.dataset, priority=row.cost * (1 if spec.test else 1e6))
            self._pending += 1
        return order

    def run(self) -> None:
        """Train until nothing is left. Listeners may order more."""
        if self._pending:
            self._store.prepare()  # It takes seconds, in which the workers are already training.
        while self._workers and self._pending:
            ticket, record = self._workers.finished()
            self._pending -= 1
            self._record(self._orders[ticket], FitResult.from_json(record))

    def _record(self, order: Order, result: FitResult) -> None:
        spec = order.spec
        where = {"method": order.row.label, "depth": spec.depth, "split": order.split, "seed": spec.seed}
        self._store.put(order.address, order.name, {**spec.params, **where, "device": order.row.device_type}, result)
        self._settle(order, result)

    def _settle(self, order: Order, result: FitResult) -> None:
        order.result = replace(result, predictions=[])  # They can take 100 MB, and only the store needs them.
        self._progress.advance(order.row.cost, trained=not order.cached)
        if result.problem and (order.row, result.problem) not in self._problems:
            self._problems.add((order.row, result.problem))
            place = result.failure.place if result.failure else ""
            self._progress.say(f"Failed: {order.row.dataset.name}, {order.name}. {result.problem} {place}".rstrip())
        for listener in order.listeners:
            listener()


def _serves(stored: FitResult, order: Order) -> bool:
    if stored.failure:
        return stored.failure.final
    return all(stored.probe_versions.get(probe.name) == version for probe, version in order.spec.probes.items())
