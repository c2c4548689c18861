"""Carries one row through its studies and its final fits."""

from collections.abc import Callable, Generator
from typing import TYPE_CHECKING

from smoothbench.experiment.row_plan import RowPlan
from smoothbench.experiment.row_record import row_record
from smoothbench.experiment.scheduler import Order, Scheduler
from smoothbench.experiment.trials import Trial, best_point
from smoothbench.model.method import Params
from smoothbench.report import Row
from smoothbench.training import FitResult, FitSpec

if TYPE_CHECKING:
    from smoothbench.experiment.study_storage import StudyStorage

Stage = list[tuple[int, FitSpec]]
Stages = Generator[Stage, list[FitResult]]


class RowJob:
    """Each group of splits goes through its stages on its own, so the studies of a row run side by side.

    Attributes:
        orders: The fits ordered so far, each with its split.
        row: The result, once all have ended.
    """

    def __init__(
        self, plan: RowPlan, scheduler: Scheduler, storage: "StudyStorage | None", on_end: Callable[[Row], None]
    ) -> None:
        self.plan = plan
        self.orders: list[tuple[int, Order]] = []
        self.row: Row = {}
        self._scheduler = scheduler
        self._storage = storage
        self._on_end = on_end
        self._studies: dict[int, list[Trial]] = {}
        self._groups_left = len(plan.protocol.groups)
        for splits in plan.protocol.groups:
            stages = self._stages(splits)
            self._advance(stages, next(stages))

    def _stages(self, splits: list[int]) -> Stages:
        point: Params = {}
        if self.plan.search:
            from smoothbench.experiment.studies import study  # Only tuning pays for importing Optuna.

            self._studies[splits[0]] = yield from study(self.plan, splits, self._storage)
            point = best_point(self._studies[splits[0]])
        yield [(split, spec) for split in splits for spec in self.plan.final_specs(split, point)]

    def _advance(self, stages: Stages, stage: Stage | None) -> None:
        """Order stage after stage, until one has to be waited for."""
        while stage is not None:
            orders = [self._scheduler.order(self.plan, split, spec) for split, spec in stage]
            self.orders += [(split, order) for (split, _), order in zip(stage, orders, strict=True)]
            if any(order.result is None for order in orders):
                _when_ended(orders, lambda ended: self._advance(stages, _next_stage(stages, ended)))
                return
            stage = _next_stage(stages, orders)
        self._groups_left -= 1
        if not self._groups_left:
            self.row = row_record(self.plan, self.orders, dict(sorted(self._studies.items())))
            self._on_end(self.row)


def _when_ended(orders: list[Order], then: Callable[[list[Order]], None]) -> None:
    """Call `then` once all the orders have a result."""
    if waiting := next((order for order in reversed(orders) if order.result is None), None):
        waiting.listeners.append(lambda: _when_ended(orders, then))
    else:
        then(orders)


def _next_stage(stages: Stages, orders: list[Order]) -> Stage | None:
    try:
        return stages.send([order.result for order in orders if order.result])
    except StopIteration:
        return None
