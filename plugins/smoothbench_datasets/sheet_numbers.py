"""The numbers in a sheet's cells, with a decimal point or a decimal comma."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from smoothbench_datasets.own_data import listing
from smoothbench_datasets.sheet import Sheet

Decimal = Literal["point", "comma"] | None
MARKS = {"point": 1, "comma": 2}
MAY_GROUP = 4
"""Added to the mark of a number such as 1,234, where it may as well group thousands."""

# `value` is NaN for what is no finite number, and infinite for an empty cell. DuckDB alone would read 1_0 as 10.
_READ = rf"""
    SELECT
        CASE WHEN text = '' THEN 'inf'::DOUBLE
            WHEN abs(number) <= {np.finfo(np.float32).max:.8e} AND NOT contains(text, '_') THEN number
            WHEN lower(text) = 'true' THEN 1 WHEN lower(text) = 'false' THEN 0 ELSE 'nan'::DOUBLE END AS value,
        (CASE WHEN contains(text, ',') THEN {MARKS["comma"]} WHEN contains(text, '.') THEN {MARKS["point"]} ELSE 0 END
            + CASE WHEN strlen(text) NOT BETWEEN 5 AND 8 OR abs(number) < 1 THEN 0
                WHEN regexp_full_match(text, '[+-]?[1-9]\d?\d?[.,]\d\d\d') THEN {MAY_GROUP} ELSE 0 END
        )::UTINYINT AS mark
    FROM (SELECT text, try_cast(replace(text, ',', '.') AS DOUBLE) AS number
        FROM (SELECT trim(unnest(list_select(cells, $1))) AS text FROM {{table}}))"""


def read_cells(sheet: Sheet, columns: Sequence[str], decimal: Decimal, optional: bool = False) -> NDArray[np.float64]:
    """Rows × columns. If the cells are `optional`, an empty one is NaN."""
    cells = sheet.query(_READ, [sheet.columns[column] for column in columns]).fetchnumpy()
    values, marks = (np.asarray(cells[part]).reshape(-1, len(columns)) for part in ("value", "mark"))

    def refuse(where: NDArray[np.bool_], cause: str) -> None:
        if where.any():
            row, column = divmod(int(where.argmax()), len(columns))
            text = sheet.cell(row, columns[column])
            raise sheet.fault(row, f"{columns[column]} is {f'{text[:60]!r}, which ' if text else ''}{cause}")

    refuse(np.isnan(values), "is not a finite number")
    if not optional:
        refuse(np.isinf(values), "missing")
    values[np.isinf(values)] = np.nan
    if decimal:
        refuse((marks != 0) & (marks & MARKS[decimal] == 0), f"is not a number with a decimal {decimal}")
    elif (is_doubtful := marks > MAY_GROUP).any():
        cause = "may have a thousands separator; remove those, or give tables[path=DIR,decimal=point] or decimal=comma"
        proven = _proven_mark(marks, sheet.separator)
        refuse(is_doubtful & (marks != MAY_GROUP + proven), cause)
        # No other number of its own column has a fraction, which is how a column of counts looks.
        if len(counts := np.flatnonzero(is_doubtful.any(0) & (marks == 0).any(0) & ~(marks == proven).any(0))):
            example = sheet.cell(int(is_doubtful[:, counts[0]].argmax()), columns[counts[0]])
            names = listing([columns[number] for number in counts.tolist()])
            sheet.notes.append(f"Read as decimals, not as thousands: numbers such as {example} in column {names}.")
    return values


def _proven_mark(marks: NDArray[np.uint8], separator: str) -> int:
    """The one decimal mark of the unambiguous numbers, or 0. Semicolons are a sign that a point groups thousands."""
    seen = [mark for mark in MARKS.values() if (marks == mark).any()]
    if not seen and separator != ";":
        return MARKS["point"]
    return seen[0] if len(seen) == 1 else 0
