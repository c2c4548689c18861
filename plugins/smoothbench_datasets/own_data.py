"""What the readers of users' own files share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Metric = Literal["accuracy", "roc_auc", "average_precision"] | None
PARTS = ("train", "val", "test")
MAX_BYTES = 64 * 2**30
MAX_LISTED = 8


def check_size(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(f"{path} has {size / 2**30:,.0f} GiB, and the limit is {MAX_BYTES // 2**30} GiB")


def own_name(path: Path) -> str:
    """The name of a file or folder, also where the path is `.` or ends in `..`."""
    return path.resolve().name if path.name in ("", "..") else path.name


def name_with(name: str, **settings: object) -> str:
    """A dataset's name, with the settings that were given in brackets."""
    given = ",".join(f"{key}={str(value).lower()}" for key, value in sorted(settings.items()) if value is not None)
    return f"{name}[{given}]" if given else name


def listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - MAX_LISTED:,} more" if len(names) > MAX_LISTED else ""
    return ", ".join(names[:MAX_LISTED]) + more


def not_read(what: Sequence[str]) -> list[str]:
    """The note, if one is due, on what a file holds in vain."""
    return [f"Not read: {listing(what)}."] if what else []


def leaks(names: Sequence[str], features: NDArray[Any], labels: NDArray[Any], labelled: NDArray[np.bool_]) -> list[str]:
    """A note on any feature that is a label under another name: it has one value for each class, and each its own."""
    copies: set[int] = set()
    for column in labels.reshape(len(labels), -1).T:
        items = np.flatnonzero(labelled & (column == column))
        _, first, classes = np.unique(column[items], return_index=True, return_inverse=True)
        if not 2 <= len(first) < len(items):
            continue
        values, suspects = features[items[first]], np.arange(features.shape[1])
        for some in (slice(64), slice(None)):  # A few items clear nearly every feature.
            suspects = suspects[
                (features[np.ix_(items[some], suspects)] == values[np.ix_(classes[some], suspects)]).all(0)
            ]
        copies.update(number for number in suspects.tolist() if len(np.unique(values[:, number])) == len(first))
    found = listing([names[number] for number in sorted(copies)])
    return [f"The feature {found} matches the label one to one, and gives it away."] if copies else []
