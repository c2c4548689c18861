"""Finds tuned values that lie on the edge of their range, where a wider range might have done better."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from smoothbench.errors import RequestError
from smoothbench.experiment.row_plan import RowPlan
from smoothbench.model.method import Params
from smoothbench.model.parameters import Parameter
from smoothbench.model.values import Choice, Range, Value

MARGIN = 0.05
"""The share of an interval, at each end, that counts as its edge."""


def edge_notes(row: RowPlan, best: Sequence[Params]) -> list[str]:
    """A sentence per key and end, given the best point of each study."""
    assert row.search
    space = row.search.space
    if row.search.axes and row.trials <= len(row.search.points):  # The other keys never moved.
        space = {key: space[key] for key in row.search.axes}
    ends = Counter(
        (key, end)
        for key, where in space.items()
        for point in best
        if (end := _end(point[key], where, row.method.parameters[key]))
    )
    return [
        f"The best {key} is at the {end} of its range, {space[key]}"
        + (f", on {count} of {len(best)} splits." if len(best) > 1 else ".")
        for (key, end), count in ends.items()
    ]


def _end(value: Value, where: Range, parameter: Parameter) -> str | None:
    """Which end the value is at, if any, and if the parameter may go beyond it."""
    if not isinstance(value, int | float) or isinstance(value, bool):
        return None
    scale: Callable[[float], float]
    if isinstance(where, Choice):
        numbers = [number for number in where.values if isinstance(number, int | float)]
        if len(numbers) < 2:
            return None
        low, high, scale, margin = min(numbers), max(numbers), float, 0.0
    else:
        low, high, scale, margin = where.low, where.high, math.log if where.log else float, MARGIN
    place = (scale(min(max(value, low), high)) - scale(low)) / (scale(high) - scale(low)) if low < high else 0.5
    if place <= margin and _allows(parameter, math.nextafter(low, -math.inf), low - 1):
        return "bottom"
    if place >= 1 - margin and _allows(parameter, math.nextafter(high, math.inf), high + 1):
        return "top"
    return None


def _allows(parameter: Parameter, *values: float) -> bool:
    for value in values:
        with suppress(RequestError):
            parameter.check("", value)
            return True
    return False
