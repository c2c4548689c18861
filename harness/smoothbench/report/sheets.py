"""What a table for people says, whichever format shows it: a title, cells and notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from smoothbench.report.rows import Row, settings_text
from smoothbench.report.terms import (
    FAILED,
    MEANINGS,
    OLD,
    OPTIMISTIC,
)


class Cell(NamedTuple):
    text: str
    value: float | None = None
    """What the cell sorts by, in a column of numbers."""
    kind: str = ""
    hint: str = ""


class Column(NamedTuple):
    name: str
    cells: list[Cell]
    is_text: bool = False


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: list[Column]
    notes: list[str]

    @classmethod
    def of(cls, title: str, columns: Sequence[Column], notes: Sequence[str]) -> Sheet:
        """A sheet without the columns that no row fills."""
        return cls(title, [column for column in columns if any(cell.text for cell in column.cells)], list(notes))

    @property
    def lines(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def metric_name(row: Row) -> str:
    return {"roc_auc": "ROC-AUC"}.get(row["metric"], row["metric"].replace("_", " "))


def protocol_name(row: Row) -> str:
    return f"{row['protocol']} protocol" + (f" ({OPTIMISTIC})" if row.get("optimistic") else "")


def identity_columns(rows: Sequence[Row], shared: Row) -> list[Column]:
    return [
        Column("method", [Cell(row["method"], kind="name") for row in rows], True),
        Column("depth", [Cell("" if row["depth"] is None else str(row["depth"]), row["depth"]) for row in rows]),
        Column("settings", [Cell(settings_text(row, shared), kind="long") for row in rows], True),
    ]


def shared_note(shared: Row) -> list[str]:
    return [f"Set for every method: {settings_text({'settings': shared})}."] if shared else []


def mark_meanings(rows: Sequence[Row]) -> list[str]:
    used = {mark for row in rows for mark in row["marks"]}
    return [f"{mark.capitalize()}: {meaning}" for mark, meaning in MEANINGS.items() if mark in used]


def marks_text(row: Row) -> str:
    """Those that have no column of their own."""
    return ", ".join(mark for mark in row["marks"] if mark not in (FAILED, OLD))


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{100 * fraction:.1f}"


def number_cell(value: float | None, format: str) -> Cell:
    return Cell("-" if value is None else f"{value:{format}}", value)
