"""Seeded, stratified splits for datasets that bring none. Every method gets the same ones."""

import numpy as np
from numpy.typing import NDArray

from smoothbench.data.dataset import Split
from smoothbench.data.labels import UNLABELLED

Indices = NDArray[np.int64]


def stratified_folds(labels: Indices, folds: int, val_share: float) -> list[Split]:
    """Each fold is the test set once, and `val_share` of the rest is held out for validation."""
    order = _by_class(labels, np.flatnonzero(labels != UNLABELLED), seed=0)
    fold_of = np.arange(len(order)) % folds
    splits = []
    for fold in range(folds):
        val, train = _take(_by_class(labels, order[fold_of != fold], seed=1 + fold), val_share)
        splits.append(Split.of(train, val, order[fold_of == fold]))
    return splits


def stratified_shares(labels: Indices, count: int, val_share: float, test_share: float) -> list[Split]:
    """Independent random splits; what is neither validation nor test is for training."""
    splits = []
    for seed in range(count):
        test, rest = _take(_by_class(labels, np.flatnonzero(labels != UNLABELLED), seed), test_share)
        val, train = _take(rest, val_share / (1 - test_share))
        splits.append(Split.of(train, val, test))
    return splits


def few_per_class(labels: Indices, count: int, per_class: int, val: int, test: int) -> list[Split]:
    """Independent random splits that train on `per_class` items of each class, and draw the others from the rest."""
    splits = []
    for seed in range(count):
        order = _by_class(labels, np.flatnonzero(labels != UNLABELLED), seed)
        is_train = np.arange(len(order)) - np.searchsorted(labels[order], labels[order]) < per_class
        rest = np.random.RandomState(count + seed).permutation(order[~is_train])
        splits.append(Split.of(order[is_train], rest[:val], rest[val : val + test]))
    return splits


def _by_class(labels: Indices, items: Indices, seed: int) -> Indices:
    """The items, grouped by class and shuffled within it. Evenly spaced picks are then stratified."""
    # NumPy promises that RandomState's stream never changes, and stored fits depend on these splits.
    shuffled = np.random.RandomState(seed).permutation(items)
    return shuffled[np.argsort(labels[shuffled], kind="stable")]


def _take(order: Indices, share: float) -> tuple[Indices, Indices]:
    """An evenly spaced share of the items, and the rest."""
    count = max(1, round(share * len(order)))
    picks = (2 * np.arange(count) + 1) * len(order) // (2 * count)
    return order[picks], np.delete(order, picks)
