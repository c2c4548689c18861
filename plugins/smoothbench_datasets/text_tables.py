"""Files that hold nothing but rows of numbers."""

import itertools
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smoothbench_datasets.own_data import check_size

_content = methodcaller("rstrip", " \t\n,;")


def read_numbers(path: Path, columns: int | None) -> NDArray[np.int64]:
    """A table of whole numbers, among which 1.0 is one."""
    table = read_reals(path, columns)
    refuse_rows(path, (table != np.rint(table)) | (np.abs(table) >= 2**53), "expected whole numbers")
    return table.astype(np.int64)


def read_reals(path: Path, columns: int | None = None) -> NDArray[np.float64]:
    """A table without a header, separated by commas, semicolons or tabs. Blank rows are skipped."""
    check_size(path)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = filter(None, map(_content, file))
        if (first := next(lines, None)) is None:
            raise ValueError(f"{path} is empty")
        separator = next((mark for mark in ",;\t" if mark in first.strip()), ",")
        try:
            table = _parsed(itertools.chain([first], lines), separator)
        except ValueError as error:
            raise _first_fault(path, first, separator) from error
    if columns and table.shape[1] != columns:
        raise ValueError(f"{path} has {table.shape[1]} columns, not {columns}")
    refuse_rows(path, ~(np.abs(table) <= np.finfo(np.float32).max), "a number is not finite")
    return table


def line_numbers(path: Path) -> NDArray[np.int64]:
    """The line that each row of the table is on."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return np.flatnonzero(np.fromiter(map(bool, map(_content, file)), bool)) + 1


def refuse_rows(path: Path, faulty: NDArray[np.bool_], cause: str) -> None:
    """Raise for the first row with a flag."""
    if faulty.any():
        raise ValueError(f"{path}, row {line_numbers(path)[np.argwhere(faulty)[0, 0]]}: {cause}")


def _parsed(lines: Any, separator: str) -> NDArray[np.float64]:
    # No comments, or a spreadsheet's #VALUE! would silently take its row with it.
    return np.loadtxt(lines, comments=None, delimiter=separator, ndmin=2, quotechar='"')


def _first_fault(path: Path, first: str, separator: str) -> ValueError:
    """NumPy's own message does not count blank lines, so the row is found by halving."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = list(filter(None, map(_content, file)))
    low, high = 0, len(lines)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            _parsed([first, *lines[low:middle]], separator)
            low = middle
        except ValueError:
            high = middle
    width = first.count(separator) + 1
    expected = "one number" if width == 1 else f"{width} numbers"
    return ValueError(f"{path}, row {line_numbers(path)[low]}: expected {expected}, not {lines[low].strip()[:60]!r}")
