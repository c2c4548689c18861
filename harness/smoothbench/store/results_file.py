"""A suite's results.csv: one line per fit, from which its rows can be rebuilt. docs/leaderboards.md has the columns."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, Json, ValidationError

from smoothbench.errors import RequestError
from smoothbench.report import IDENTITY, Row, as_csv, grouped, identity_of, row_name, summarise, write_whole

MAX_BYTES = 2**30
DIGITS = 4
"""Significant ones, of probes, times and drawings. Scores and parameters are kept whole."""
_ROUNDED = ("seconds", "probes", "untrained_probes", "reports")

Score = Annotated[float, Field(ge=0, le=1)]
Number = Annotated[int, Field(ge=0)]
Series = dict[str, list[float | None]]


class _Details(BaseModel):
    """What the fits of a row share. One of its lines has it."""

    metric: str
    data_version: str
    version: str
    conditions: str
    code: dict[str, str]
    num_splits: Number
    test_to_train: float
    optimistic: bool
    protocol_text: str
    plain: Row | None
    batching: str
    device: str
    notes: list[str]
    command: str | None
    failed_trials: Number
    study: Row | None
    exhibits: list[Row]


class _Line(BaseModel):
    dataset: str
    protocol: str
    method: str
    depth: Number
    settings: Json[Row]
    trials: Number
    split: Number
    seed: Number
    val: Score | None
    test: Score | None
    best_epoch: Number | None
    epochs: Number
    num_parameters: Number
    seconds: float
    error: str | None
    published: str
    params: Json[Row]
    probes: Json[Series]
    untrained_probes: Json[Series]
    reports: Json[Series]
    resampled: Json[list[Score | None]] | None
    row: Json[_Details] | None
    key: str


COLUMNS = tuple(_Line.model_fields)
_FIT_FIELDS = [name for name in COLUMNS if name not in (*IDENTITY, "published", "row")]


def write_results(path: Path, rows: Sequence[Row]) -> None:
    """In an order that depends on the rows alone, so that saving again changes only what is new."""
    ordered = sorted(
        rows, key=lambda row: (row["dataset"], row["protocol"], row["method"], row["depth"], row_name(row))
    )
    lines = ({name: _cell(line[name]) for name in COLUMNS} for row in ordered for line in _lines(row))
    write_whole(path, f"{as_csv(COLUMNS, lines)}\n".encode())


def _lines(row: Row) -> Iterator[Row]:
    details = {name: row[name] for name in _Details.model_fields} | {"exhibits": _rounded(row["exhibits"])}
    shared = {name: row[name] for name in (*IDENTITY, "published")}
    for place, fit in enumerate(row["fits"]):
        yield shared | fit | {name: _rounded(fit[name]) for name in _ROUNDED} | {"row": None if place else details}


def _rounded(value: Any) -> Any:
    match value:
        case float():
            return float(f"{value:.{DIGITS}g}")
        case list():
            return [_rounded(item) for item in value]
        case dict():
            return {key: _rounded(item) for key, item in value.items()}
    return value


def _cell(value: Any) -> Any:
    """An apostrophe goes before text that starts like a formula, so text that starts with one gets another."""
    if isinstance(value, dict | list):
        return json.dumps(value, separators=(",", ":"))
    return f"'{value}" if isinstance(value, str) and value.startswith("'") else value


def read_results(path: Path) -> list[Row]:
    """The rows, each with the release that trained it in `published`."""
    from pandas import read_csv

    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError("it is over the limit of 1 GiB")
        header = read_csv(path, nrows=0, index_col=False).columns
        if lacking := [name for name in COLUMNS if name not in header]:
            raise ValueError(f"its first line should name the columns, with commas between, and lacks {lacking[0]}")
        table = read_csv(path, dtype=str, na_filter=False, index_col=False)
        records = enumerate(table[list(COLUMNS)].to_dict("records"), start=1)
        lines = [_parsed(number, record) for number, record in records if any(record.values())]
        return [_row(same) for same in grouped(lines, identity_of).values()]
    except (OSError, ValueError) as error:
        raise RequestError(f"{path}: {str(getattr(error, 'strerror', None) or error).strip()}.") from error


def _parsed(number: int, record: dict[str, str]) -> Row:
    try:
        return _Line.model_validate(
            {name: text.removeprefix("'") or None for name, text in record.items()}
        ).model_dump()
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"fit {number} has a bad {'.'.join(map(str, first['loc']))}. {first['msg']}") from error


def _row(lines: Sequence[Row]) -> Row:
    first, lines = lines[0], sorted(lines, key=lambda line: (line["split"], line["seed"]))
    name = f"{row_name(first)} on {first['dataset']}"
    if len({(line["split"], line["seed"]) for line in lines}) < len(lines):
        raise ValueError(f"a fit of {name} is there twice")
    if (details := next((line["row"] for line in lines if line["row"]), None)) is None:
        raise ValueError(f"{name} has lost the line that fills the column row")
    if not details["optimistic"] and any((line["val"] is None) != (line["test"] is None) for line in lines):
        raise ValueError(f"a fit of {name} has only one of val and test")
    fits = [{field: line[field] for field in _FIT_FIELDS} | {"cached": True} for line in lines]
    identity = {field: first[field] for field in (*IDENTITY, "published")}
    return identity | details | summarise(fits) | {"earlier_code": False, "unsettled": None, "fits": fits}
