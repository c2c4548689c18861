"""The line of a file that each row of its table is on, so that a message can name it."""

import itertools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from smoothbench_datasets.own_data import check_size

MAX_COLUMNS = 30_000
MAX_LINE_BYTES = 2_000_000
MAX_TITLE_ROWS = 50


def filled_lines(path: Path) -> NDArray[np.int64]:
    """The numbers of the lines that are not empty. DuckDB skips the others, and does not count them."""
    check_size(path)
    try:
        with path.open(encoding="utf-8-sig") as file:
            for line in itertools.islice(iter(lambda: file.readline(MAX_LINE_BYTES), ""), MAX_TITLE_ROWS + 1):
                if len(line) == MAX_LINE_BYTES or max(map(line.count, ",;\t")) >= MAX_COLUMNS:
                    raise ValueError(
                        f"{path}: a row is limited to {MAX_COLUMNS:,} columns and {MAX_LINE_BYTES:,} bytes"
                    )
            file.seek(0)
            lines = np.flatnonzero(np.fromiter(map("\n".__ne__, file), bool)) + 1
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    if not len(lines):
        raise ValueError(f"{path} is empty")
    return lines
