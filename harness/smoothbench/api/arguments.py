"""What the verbs share: how they read their arguments, and what they return."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from smoothbench.experiment.notation import split_outside_brackets
from smoothbench.report import Row

if TYPE_CHECKING:
    from pandas import DataFrame

Folder = str | Path | None


def listed(value: Any) -> list[Any]:
    items = value if isinstance(value, list | tuple) else [value]
    return [
        piece.strip() if isinstance(piece, str) else piece
        for item in items
        for piece in (split_outside_brackets(item, ",") if isinstance(item, str) else [item])
    ]


def frame(rows: list[Row]) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(rows)
