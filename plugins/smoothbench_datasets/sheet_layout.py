"""Where a table's header is, and what it says."""

import csv
import glob
import itertools
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from smoothbench_datasets.own_data import check_size, listing

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MAX_COLUMNS = 30_000
MAX_LINE_BYTES = 2_000_000
MAX_TITLE_ROWS = 50

CSV_OPTIONS = f"""header = false, quote = '"', escape = '"', comment = '', compression = 'none',
    hive_partitioning = false, max_line_size = {MAX_LINE_BYTES}"""


@dataclass(frozen=True)
class Layout:
    """What must be known of a file before its rows are read.

    Attributes:
        lines: The numbers of the lines that are not empty. DuckDB skips the others, and does not count them.
        header: Which of those is the header, from 0.
        names: The header's cells in lower case, up to the last that is filled.
    """

    lines: NDArray[np.int64]
    header: int
    separator: str
    names: list[str]


def read_layout(connection: "DuckDBPyConnection", path: Path, needs: Sequence[str]) -> Layout:
    """The header is the first line with the names that are needed."""
    check_size(path)
    try:
        with path.open(encoding="utf-8-sig") as file:
            starts = iter(lambda: file.readline(MAX_LINE_BYTES), "")
            top = list(itertools.islice(filter("\n".__ne__, starts), MAX_TITLE_ROWS + 1))
            if not any(map(str.strip, top)):
                raise ValueError(f"{path} is empty")
            if max(map(len, top)) == MAX_LINE_BYTES or max(len(_cells(line)) for line in top) > MAX_COLUMNS:
                raise ValueError(f"{path}: a row is limited to {MAX_COLUMNS:,} columns and {MAX_LINE_BYTES:,} bytes")
            file.seek(0)
            lines = np.flatnonzero(np.fromiter(map("\n".__ne__, file), bool)) + 1
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error

    header = int(np.argmax([bool(line.strip()) + len(set(needs).intersection(_cells(line))) for line in top]))
    separator = _separator(connection, top[header])
    cells = next(csv.reader([top[header]], delimiter=separator, skipinitialspace=True))
    names = [":".join(map(str.strip, cell.lower().split(":"))) for cell in cells]
    if missing := [name for name in needs if name not in names]:
        found = listing([repr(name[:60]) for name in names])
        raise ValueError(f"{path}, row {lines[header]}: the header has no column {missing[0]}, only {found}")
    return Layout(lines, header, separator, names[: max(number for number, name in enumerate(names, 1) if name)])


def literal(path: Path) -> str:
    """A path for DuckDB, which takes every path for a pattern."""
    return glob.escape(str(path.resolve()))


def _cells(line: str) -> list[str]:
    return [cell.strip().strip('"').strip() for cell in re.split(r"[,;\t|]", line.lower())]


def _separator(connection: "DuckDBPyConnection", header: str) -> str:
    """DuckDB sees the header alone. A title, a ragged row or a column of decimal commas would mislead it."""
    with tempfile.TemporaryDirectory() as scratch:
        (sample := Path(scratch, "header.csv")).write_text(header.rstrip("\n") + "\n", encoding="utf-8")
        sql = f"SELECT Delimiter FROM sniff_csv($1, {CSV_OPTIONS}, all_varchar = true)"
        return connection.execute(sql, [literal(sample)]).fetchall()[0][0]
