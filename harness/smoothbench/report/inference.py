"""Confidence intervals and paired tests. docs/statistics.md gives the reasons for these choices."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy.special import stdtr, stdtrit

from smoothbench.report.rows import DIGITS, Row, by_split

ALPHA = 0.05
BISECTIONS = 40


@dataclass(frozen=True)
class Scores:
    """What the rows of one leaderboard, or differences between them, are known from.

    Attributes:
        mean: [rows]
        paired: [rows, draws]. The mean over seeds on each split or, on a single split, on each resample of its items.
        scale: From the variance over those draws to the variance of the mean.
        seed_variance, seed_freedom: [rows]. The seeds' share of the variance of the mean. It is 0 on several splits,
            where the variance over splits holds it.
        step: The least distance between two values of the leaderboard's `paired`: how fine its scores are.
    """

    mean: np.ndarray
    paired: np.ndarray
    scale: float
    seed_variance: np.ndarray
    seed_freedom: np.ndarray
    step: float

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Scores:
        return _over_splits(rows) if rows[0]["num_splits"] > 1 else _over_items_and_seeds(rows)

    def differences(self, first: Sequence[int], second: Sequence[int]) -> Scores:
        return self.combined(np.array([first, second], dtype=int).T, np.array([1.0, -1.0]))

    def combined(self, places: np.ndarray, weights: np.ndarray) -> Scores:
        """Weighted sums of distinct rows: `places` is [sums, terms], and `weights` is [terms]."""
        variances = weights**2 * self.seed_variance[places]
        total, spread = variances.sum(1), (variances**2 / self.seed_freedom[places]).sum(1)
        welch = np.divide(total**2, spread, out=np.ones_like(total), where=spread > 0)
        mean = (self.mean[places] @ weights).round(DIGITS)
        return Scores(mean, weights @ self.paired[places], self.scale, total, welch, self.step)

    def _errors(self) -> tuple[np.ndarray, np.ndarray]:
        """The two standard errors of each mean, and their degrees of freedom: each [2, rows]."""
        variances = np.array([self.scale * self.paired.var(1, ddof=1), self.seed_variance])
        freedoms = np.array([np.full(len(self.mean), self.paired.shape[1] - 1), self.seed_freedom])
        return np.sqrt(variances).round(DIGITS), freedoms

    def margins(self) -> np.ndarray:
        """Half of each interval. Each error has its own t quantile (Banerjee), since a few seeds tell little."""
        errors, freedoms = self._errors()
        return np.hypot(*(stdtrit(freedoms, 1 - ALPHA / 2) * errors))

    def p_values(self) -> np.ndarray:
        """The level at which the interval of each mean just reaches zero."""
        errors, freedoms = self._errors()
        # A difference that never varies has no t. It is given the least error it could have: one draw off by a step.
        errors[0, ~errors.any(0)] = self.step * np.sqrt(self.scale / self.paired.shape[1])
        # The mean is the hypotenuse of the two margins. Bisect for the angle at which both have the same level.
        low, high = np.zeros_like(self.mean), np.full_like(self.mean, np.pi / 2)
        for _ in range(BISECTIONS):
            angle = (low + high) / 2
            sides = np.abs(self.mean) * np.array([np.cos(angle), np.sin(angle)])
            t = np.divide(sides, errors, out=np.full_like(sides, np.inf), where=errors > 0)
            levels = 2 * stdtr(freedoms, -t)
            low, high = np.where(levels[0] < levels[1], [angle, high], [low, angle])
        return np.where(self.mean == 0, 1.0, levels.max(0))


def _over_splits(rows: Sequence[Row]) -> Scores:
    """Nadeau and Bengio's correction: splits share training data, so their scores are not independent."""
    paired = np.array([[fmean([fit["test"] for fit in fits]) for fits in by_split(row).values()] for row in rows])
    splits = paired.shape[1]
    scale = 1 / splits + rows[0]["test_to_train"]
    return Scores(paired.mean(1), paired, scale, np.zeros(len(rows)), np.ones(len(rows)), _step(paired))


def _over_items_and_seeds(rows: Sequence[Row]) -> Scores:
    """A bootstrap over both. That over seeds has a closed form, which is used here without its small-sample bias."""
    paired = np.array([np.array([fit["resampled"] for fit in row["fits"]], dtype=float).mean(0) for row in rows])
    paired = paired[:, np.isfinite(paired).all(0)]
    seeds = [np.array([fit["test"] for fit in row["fits"]]) for row in rows]
    mean, variance, freedom = np.array([(s.mean(), s.var(ddof=1) / len(s), len(s) - 1) for s in seeds]).T
    return Scores(mean, paired, 1.0, variance, freedom, _step(paired))


def _step(paired: np.ndarray) -> float:
    return float(np.diff(np.unique(paired.round(DIGITS))).min(initial=1))


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def over_all_pairs(p_values: np.ndarray, num_rows: int) -> np.ndarray:
    """Bonferroni's correction for a pair that was picked after the fact, when any pair might have been."""
    return (p_values * num_rows * (num_rows - 1) / 2).clip(max=1)
