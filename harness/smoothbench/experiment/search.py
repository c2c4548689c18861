"""What a row's studies search: the space, the sampler and the grid."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from smoothbench.errors import RequestError, unknown
from smoothbench.experiment.assignments import assigned
from smoothbench.experiment.notation import value_text
from smoothbench.experiment.request import Tuning
from smoothbench.model.method import Method, Params
from smoothbench.model.parameters import Parameter
from smoothbench.model.values import Choice, Float, Int, Range, Value

SAMPLERS = ("tpe", "random", "grid")
MAX_TRIALS = 10_000


@dataclass(frozen=True)
class Search:
    """Attributes:
    start: The defaults of the keys in `space`. They are the first trial.
    given: The ranges that the request set.
    axes: For a grid, the values of each key that it covers.
    """

    sampler: str
    prune: bool
    space: Mapping[str, Range]
    start: Params
    given: Mapping[str, Range]
    axes: Mapping[str, tuple[Value, ...]]

    @cached_property
    def points(self) -> list[Params]:
        """The trials that no sampler draws. A grid is shuffled, so that a smaller budget covers it evenly."""
        grid = [{**self.start, **dict(zip(self.axes, values, strict=True))} for values in product(*self.axes.values())]
        shuffled = (grid[index] for index in np.random.RandomState(0).permutation(len(grid)))
        return [self.start, *(point for point in shuffled if point != self.start)]

    @property
    def settings(self) -> dict[str, Value]:
        """The terms that differ from the default. They are part of a row's identity."""
        terms: dict[str, Value] = {key: str(where) for key, where in self.given.items()}
        terms |= {"sampler": self.sampler} if self.sampler != "tpe" else {}
        return terms | ({"prune": True} if self.prune else {})

    @property
    def terms(self) -> list[Any]:
        """All that decides the trials."""
        return [
            self.sampler,
            self.prune,
            {key: range_text(where) for key, where in self.space.items()},
            list(self.axes),
        ]


def plan_search(tuning: Tuning, method: Method, params: Params, fixed: Params) -> Search:
    """The search over the method's `params`, except for those that are `fixed`."""
    if (sampler := tuning.sampler.lower()) not in SAMPLERS:
        raise unknown("sampler", tuning.sampler, SAMPLERS)
    given = {
        key: parse_range(key, where, method.parameters[key])
        for key, where in assigned(tuning.space, method).items()
        if key in params and key not in fixed
    }
    space = {key: where for key, where in (method.space | given).items() if key in params and key not in fixed}
    for key, where in space.items():
        for value in where.examples:
            method.parameters[key].check(f"the search range of {key} is invalid: {key}", value)
    axes = {}
    if sampler == "grid":
        axes = {key: _axis(key, where, method) for key, where in space.items() if "." in key or key in given}
        if (size := math.prod(map(len, axes.values()))) > MAX_TRIALS:
            raise RequestError(f"The grid has {size:,} points, and the limit is {MAX_TRIALS:,}.")
    return Search(sampler, bool(tuning.prune), space, {key: params[key] for key in space}, given, axes)


def _axis(key: str, where: Range, method: Method) -> tuple[Value, ...]:
    if isinstance(where, Float) or (isinstance(where, Int) and where.high - where.low >= MAX_TRIALS):
        raise RequestError(
            f"A grid cannot cover {key} from {where}. List values with --range {key}=A,B,C, or fix one with --set."
        )
    values = where.values if isinstance(where, Choice) else range(int(where.low), int(where.high) + 1)
    return tuple(dict.fromkeys(method.parameters[key].check(key, value) for value in values))


def parse_range(key: str, given: Any, parameter: Parameter) -> Range:
    """A range from LOW:HIGH, LOW:HIGH:log, A,B,C or a list of values. The parameter's type decides its kind."""
    if isinstance(given, Range):
        return given
    if not isinstance(given, str) or ":" not in given:
        listed = given if isinstance(given, list | tuple) else [piece.strip() for piece in str(given).split(",")]
        if not (values := dict.fromkeys(parameter.check(key, value) for value in listed)):
            raise RequestError(f"The range of {key} lists no values.")
        return Choice(*values)
    low, high, *scale = (piece.strip() for piece in given.split(":"))
    ends: list[Any] = [parameter.check(key, end) for end in (low, high)]
    if scale not in ([], ["log"]) or any(type(end) not in (int, float) for end in ends):
        raise RequestError(f"Cannot read {key}={given}. The form is LOW:HIGH, LOW:HIGH:log or A,B,C.")
    try:
        return (Int if all(isinstance(end, int) for end in ends) else Float)(ends[0], ends[1], log=bool(scale))
    except ValueError as error:
        raise RequestError(f"{key}={given} is not a range: {error}") from error


def range_text(where: Range) -> str:
    """What `parse_range` reads back."""
    if isinstance(where, Choice):
        return ",".join(map(value_text, where.values))
    kind = float if isinstance(where, Float) else int
    return f"{kind(where.low)}:{kind(where.high)}" + ":log" * where.log
