"""What the readers of users' own files share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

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
