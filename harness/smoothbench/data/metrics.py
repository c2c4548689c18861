"""Scores of predictions. Each takes counts per item, so that one definition also serves the bootstrap."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from smoothbench.data.labels import UNLABELLED

Array = NDArray[Any]
RESAMPLES = 200
CHUNK_VALUES = 2**22


def predictions(metric: str, logits: Tensor, multi_label: bool) -> Array:
    """What the metric judges: a class per item for accuracy, and otherwise a score per item and label."""
    if metric == "accuracy":
        return logits.argmax(1).numpy(force=True)
    return (logits if multi_label else logits[:, 1:] - logits[:, :1]).numpy(force=True)


def score(metric: str, predicted: Array, labels: Tensor) -> float:
    return float(METRICS[metric](predicted, labels.numpy(force=True), np.ones((1, len(labels))))[0])


def resampled_scores(metric: str, predicted: Array, labels: Tensor) -> list[float | None]:
    """The score on bootstrap resamples of the items. They are the same in every fit, so that fits pair."""
    random, n, scores = np.random.RandomState(0), len(labels), []
    step = max(1, CHUNK_VALUES // n)
    for start in range(0, RESAMPLES, step):
        counts = [np.bincount(random.randint(n, size=n), minlength=n) for _ in range(min(step, RESAMPLES - start))]
        scores += METRICS[metric](predicted, labels.numpy(force=True), np.array(counts, dtype=float)).tolist()
    return [None if np.isnan(value) else round(value, 6) for value in scores]


def is_defined(metric: str, labels: Tensor) -> bool:
    """A ranking can be scored only if some label has items of both classes."""
    return metric == "accuracy" or bool(((labels == 0).any(0) & (labels == 1).any(0)).any())


def _accuracy(predicted: Array, labels: Array, counts: Array) -> Array:
    return counts @ (predicted == labels) / len(labels)


def _ranking(measure: Callable[[Array, Array], Array]) -> Callable[[Array, Array, Array], Array]:
    """The mean of `measure` over the labels that have both classes.

    `measure` gets the counts of positive and of negative items at each distinct score, the highest first.
    """

    def metric(predicted: Array, labels: Array, counts: Array) -> Array:
        total, defined = np.zeros((2, len(counts)))
        with np.errstate(invalid="ignore"):
            for scores, truth in zip(predicted.T, labels.reshape(predicted.shape).T, strict=True):
                if not len(known := np.flatnonzero(truth != UNLABELLED)):
                    continue
                order = known[np.argsort(-scores[known])]
                ties = np.flatnonzero(np.r_[True, scores[order[1:]] != scores[order[:-1]]])
                ordered = counts.take(order, axis=1)
                positive = np.add.reduceat(ordered * truth[order], ties, axis=1)
                negative = np.add.reduceat(ordered, ties, axis=1) - positive
                has_both = positive.any(1) & negative.any(1)
                total += np.where(has_both, measure(positive, negative), 0)
                defined += has_both
            return total / defined

    return metric


def _roc_auc(positive: Array, negative: Array) -> Array:
    return (negative * (positive.cumsum(1) - positive / 2)).sum(1) / (positive.sum(1) * negative.sum(1))


def _average_precision(positive: Array, negative: Array) -> Array:
    precision = positive.cumsum(1) / np.maximum(1, (positive + negative).cumsum(1))
    return (positive * precision).sum(1) / positive.sum(1)


METRICS = {"accuracy": _accuracy, "roc_auc": _ranking(_roc_auc), "average_precision": _ranking(_average_precision)}
