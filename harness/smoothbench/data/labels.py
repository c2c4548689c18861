"""Labels in the form that training reads, each with what its columns or numbers stand for."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

UNLABELLED = -1
MAX_CLASSES = 100_000


def class_labels(given: NDArray[Any], known: NDArray[np.bool_]) -> tuple[Tensor, list[Any]]:
    """One class number per item."""
    if given.dtype.kind == "f" and (given[known] % 1 != 0).any():
        raise ValueError("the labels are not whole numbers, so they are not classes")
    classes, numbers = np.unique(given[known], return_inverse=True)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise ValueError(f"classification needs two classes or more, up to {MAX_CLASSES:,}, not {len(classes):,}")
    labels = np.full(len(given), UNLABELLED)
    labels[known] = numbers
    return torch.from_numpy(labels), classes.tolist()


def multi_labels(given: NDArray[Any], known: NDArray[np.bool_]) -> tuple[Tensor, list[Any]]:
    """0, 1 or UNLABELLED, per item and label."""
    is_set = (given == 0) | (given == 1)
    if len(bad := np.argwhere(known[:, None] & ~is_set & (given != UNLABELLED) & (given == given))):
        item, column = bad[0]
        raise ValueError(f"label {column} of item {item} is {given[item, column]}, but several labels are each 0 or 1")
    if not 2 <= given.shape[1] <= MAX_CLASSES:
        raise ValueError(f"a multi-label task has 2 to {MAX_CLASSES:,} labels, not {given.shape[1]:,}")
    labels = np.where(is_set & known[:, None], given == 1, np.int8(UNLABELLED)).astype(np.int8)
    # Scored as several labels, a one-hot code would give a plausible number for another task.
    if (labels == 1).sum(1).max() <= 1 and is_set[known & is_set.any(1)].all():
        raise ValueError("no item has two labels, so they are a one-hot code; give each item's class instead")
    return torch.from_numpy(labels), list(range(given.shape[1]))
