"""A trial's outcome, the choice among trials, and the bars that prune later ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Literal

from smoothbench.model.method import Params
from smoothbench.training import FitResult
from smoothbench.training.spec import Bars

CHECKPOINTS = (0.25, 0.5, 0.75)
"""The shares of the epochs after which a trial can be pruned."""


@dataclass(frozen=True)
class Trial:
    """A point, scored on validation data. `curve` is the validation score per epoch."""

    point: Params
    state: Literal["complete", "pruned", "failed"]
    val: float | None = None
    val_loss: float | None = None
    curve: Sequence[float] = ()

    @classmethod
    def of(cls, point: Params, results: Sequence[FitResult]) -> Trial:
        """From one fit, or from those of all the splits that share an epoch."""
        if any(result.failure for result in results):
            return cls(point, "failed")
        curve = mean_curve(results)
        if any(result.pruned for result in results):
            return cls(point, "pruned", curve=curve)
        val = results[0].val if len(results) == 1 else max(curve)
        return cls(point, "complete", val, fmean(result.val_loss or 0 for result in results), curve)


def mean_curve(results: Sequence[FitResult]) -> list[float]:
    """The mean validation score at each epoch that all the fits reached."""
    curves = (result.curves["val"] for result in results)
    return [fmean(score or 0 for score in scores) for scores in zip(*curves, strict=False)]


def best_point(trials: Sequence[Trial]) -> Params:
    """By score, then by loss, then the earliest. Without any complete trial, the defaults."""
    complete = [trial for trial in trials if trial.state == "complete"] or trials[:1]
    return max(complete, key=lambda trial: (trial.val, -(trial.val_loss or 0))).point


def pruning_bars(trials: Sequence[Trial], epochs: int) -> Bars:
    """The median rule: at each checkpoint, the median of what the complete trials had reached by then."""
    curves = [trial.curve for trial in trials if trial.state == "complete"]
    checkpoints = sorted({int(share * epochs) for share in CHECKPOINTS} - {0})
    return tuple((epoch, median(max(curve[:epoch]) for curve in curves)) for epoch in checkpoints if curves)
