"""How a claim is put to the published results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import inf
from pathlib import Path

import numpy as np

from smoothbench.experiment.suites import load_suite
from smoothbench.report.inference import ALPHA, Scores, holm
from smoothbench.report.terms import flaws, search_failed

LEADERBOARDS = Path(__file__).parents[2] / "leaderboards"


@dataclass(frozen=True)
class Pick:
    """One published row. `depth` and `stem` are needed where the suite has several."""

    suite: str
    dataset: str
    method: str
    depth: int | None = None
    stem: str | None = None
    protocol: str = "standard"

    def row(self):
        """None if the suite has not been run on the dataset."""
        board = [r for r in published(self.suite) if (r["dataset"], r["protocol"]) == (self.dataset, self.protocol)]
        found = [
            row
            for row in board
            if row["method"] == self.method
            and self.depth in (None, row["depth"])
            and self.stem in (None, row["fits"][0]["params"].get("stem"))
        ]
        if board and len(found) != 1:
            raise LookupError(f"{self} matches {len(found)} rows")
        return found[0] if board else None


@cache
def published(suite):
    return load_suite(LEADERBOARDS / suite).published_rows()


Terms = Sequence[tuple[float, Pick]]
"""A weighted sum of rows."""


def gap(first: Pick | Sequence[Pick], second: Pick | Sequence[Pick]) -> Terms:
    """The first less the second. Several rows stand for their mean."""
    sides = ([side] if isinstance(side, Pick) else side for side in (first, second))
    return [(sign / len(side), pick) for sign, side in zip((1, -1), sides, strict=True) for pick in side]


@dataclass(frozen=True)
class Measure:
    unit: str
    of: Callable[[dict], float | None] | None = None
    """A fit's value, if not its test score."""


POINTS = Measure("points of test accuracy")


def last_layer(probe: str) -> Measure:
    return Measure(f"`{probe}` at the last layer", lambda fit: fit["probes"][probe][-1])


@dataclass(frozen=True)
class Claim:
    """It says that every line lies within `band`. Each of the `forms` is put in the method's place in turn.

    Attributes:
        lines: For a form, each line's name and terms.
        exceptions: How many lines it allows to lie outside.
        unjudged: Forms that are shown but get no verdict, since they differ from their rivals in other ways too.
    """

    text: str
    forms: Sequence[str]
    lines: Callable[[str], Mapping[str, Terms]]
    measure: Measure = POINTS
    band: tuple[float, float] = (0, inf)
    exceptions: int = 0
    unjudged: Sequence[str] = ()
    note: str = ""


@dataclass(frozen=True)
class Estimate:
    """`p` is against the nearer end of the band."""

    mean: float
    margin: float
    is_inside: bool
    p: float


def estimate(terms: Terms, measure: Measure, band: tuple[float, float]) -> Estimate | str:
    """Or why there is none."""
    weights: dict[Pick, float] = {}
    for weight, pick in terms:
        weights[pick] = weights.get(pick, 0) + weight * (1 if measure.of else 100)
    if None in (rows := [pick.row() for pick in weights]):
        return "not run"
    if any(flaws(row) or search_failed(row) for row in rows):
        return "failed fits"
    if measure.of:
        if any(measure.of(fit) is None for row in rows for fit in row["fits"]):
            return "not finite"
        # Such a value does not depend on the test items, so it is the same on every resample of them.
        rows = [
            row | {"fits": [fit | {"test": measure.of(fit), "resampled": [measure.of(fit)] * 2} for fit in row["fits"]]}
            for row in rows
        ]
    scores = Scores.of(rows).combined(np.arange(len(rows))[None], np.array(list(weights.values())))
    scores = replace(scores, step=scores.step * (1 if measure.of else 100))
    mean = float(scores.mean[0])
    edge = min(band, key=lambda end: abs(end - mean))
    p = replace(scores, mean=scores.mean - edge).p_values()[0]
    return Estimate(mean, float(scores.margins()[0]), band[0] < mean < band[1], float(p))


def verdict(estimates: Sequence[Estimate | str], exceptions: int = 0) -> str:
    """Where any of several lines would do, for the claim or against it, their p-values take Holm's correction."""
    known = [one for one in estimates if isinstance(one, Estimate)]
    inside, p = np.array([one.is_inside for one in known], dtype=bool), np.array([one.p for one in known])
    if (~inside & (holm(p) <= ALPHA)).sum() > exceptions:
        return "does not hold"
    if (inside & ((holm(p) if exceptions else p) <= ALPHA)).sum() >= len(estimates) - exceptions:
        return "holds"
    if "not run" in estimates:
        return "not run" if set(estimates) == {"not run"} else "inconclusive (partly run)"
    return "inconclusive"
