"""Files that hold nothing but rows of numbers, separated by commas, semicolons or tabs. Blank rows are skipped."""

import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smoothbench_datasets.own_data import check_size

_SPLIT_DECIMAL = re.compile(r"\s*-?\d+,\d+")


def read_numbers(path: Path, columns: int | None) -> NDArray[np.int64]:
    """A table of whole numbers, among which 1.0 is one."""
    table = _table(path, columns)
    if table.dtype.kind == "f":
        refuse_rows(path, (table != np.rint(table)) | (np.abs(table) >= 2**53), "expected whole numbers")
    return table.astype(np.int64, copy=False)


def read_reals(path: Path, columns: int | None = None) -> NDArray[np.float64]:
    table = _table(path, columns).astype(np.float64, copy=False)
    with _lines(path) as lines:
        rows = filter(None, lines)
        if table.shape[1] == 2 and all(map(_SPLIT_DECIMAL.fullmatch, rows)):
            raise ValueError(f"{path} may have decimal commas; use points, or a space after each separating comma")
    refuse_rows(path, ~(np.abs(table) <= np.finfo(np.float32).max), "a number is not finite")
    return table


def line_numbers(path: Path) -> NDArray[np.int64]:
    """The line that each row of the table is on."""
    with _lines(path) as lines:
        return np.flatnonzero(np.fromiter(map(bool, lines), bool)) + 1


def refuse_rows(path: Path, faulty: NDArray[np.bool_], cause: str) -> None:
    """Raise for the first row with a flag."""
    if faulty.any():
        raise ValueError(f"{path}, row {line_numbers(path)[np.argwhere(faulty)[0, 0]]}: {cause}")


@contextmanager
def _lines(path: Path) -> Iterator[Iterator[str]]:
    check_size(path)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        yield map(methodcaller("rstrip", " \t\n,;"), file)


def _table(path: Path, columns: int | None) -> NDArray[Any]:
    for kind in (np.int64, np.float64):  # NumPy reads whole numbers three times as fast.
        with _lines(path) as lines:
            rows = filter(None, lines)
            if (first := next(rows, None)) is None:
                raise ValueError(f"{path} is empty")
            separator = next((mark for mark in ";\t," if mark in first.strip()), ",")
            if (table := _parsed(itertools.chain([first], rows), separator, kind)) is not None:
                break
    else:
        raise _first_fault(path, separator)
    if columns and table.shape[1] != columns:
        raise ValueError(f"{path} has {table.shape[1]} columns, not {columns}")
    return table


def _parsed(rows: Iterable[str], separator: str, kind: type) -> NDArray[Any] | None:
    if separator != "," and kind is np.float64:
        rows = map(methodcaller("replace", ",", "."), rows)
    with suppress(ValueError):
        # No comments, or a spreadsheet's #VALUE! would silently take its row with it.
        return np.loadtxt(rows, kind, comments=None, delimiter=separator, ndmin=2, quotechar='"')
    return None


def _first_fault(path: Path, separator: str) -> ValueError:
    """The row is found by halving, since NumPy gives it only in words, and without the blank lines."""
    with _lines(path) as lines:
        rows = list(filter(None, lines))
    low, high = 0, len(rows)
    while high - low > 1:
        middle = (low + high) // 2
        is_sound = _parsed([rows[0], *rows[low:middle]], separator, np.float64) is not None
        low, high = (middle, high) if is_sound else (low, middle)
    width = rows[0].count(separator) + 1
    expected = "one number" if width == 1 else f"{width} numbers"
    return ValueError(f"{path}, row {line_numbers(path)[low]}: expected {expected}, not {rows[low][:60]!r}")
