"""Leaderboards as text, in each format. Names come from users, so each format escapes them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence

from smoothbench.errors import RequestError
from smoothbench.report.comparison import compared
from smoothbench.report.depth_sheet import depth_sheet
from smoothbench.report.latex import latex
from smoothbench.report.leaderboard_sheet import chosen_text, leaderboard_sheet
from smoothbench.report.ranks_sheets import ranks_sheets
from smoothbench.report.rows import Row, boards, settings_text
from smoothbench.report.sheets import Sheet
from smoothbench.report.terms import budget

ROW_FIELDS = (
    "dataset", "protocol", "method", "depth", "settings", "trials", "metric", "n", "failed",
    "val_mean", "test_mean", "test_std", "num_parameters", "seconds", "version",
    "test_low", "test_high", "no_interval", "best",
    "vs_plain_verdict", "vs_plain_difference", "vs_plain_p", "vs_plain_against", "vs_plain_reason",
    "vs_best_verdict", "vs_best_difference", "vs_best_p", "vs_best_against", "vs_best_reason",
    "optimistic", "marks", "budget", "edges", "chosen", "batching", "device", "command", "failed_trials", "published",
)  # fmt: skip
RANK_FIELDS = (
    "protocol",
    "method",
    "depth",
    "settings",
    "trials",
    "budget",
    "optimistic",
    "marks",
    "mean_rank",
    "reason",
)
FIT_FIELDS = ("split", "seed", "val", "test", "best_epoch", "seconds", "error", "key")


def render(rows: Sequence[Row], format: str) -> str:
    """Compared rows, in the order given. Formats for people have one table per dataset and protocol."""
    rows = compared(rows)
    return _render(format, rows, ROW_FIELDS, map(_record, rows), map(leaderboard_sheet, boards(rows)))


def render_by_depth(rows: Sequence[Row], format: str) -> str:
    """A line for each method and a column for each depth."""
    if format not in _LAYOUTS:
        raise RequestError(f"--by-depth is a layout for people. In {format}, every row already has its depth.")
    return "\n\n".join(_LAYOUTS[format](depth_sheet(board)) for board in boards(compared(rows)))


def render_ranks(entries: Sequence[Row], format: str) -> str:
    ranks = [{f"rank on {name}": rank for name, rank in entry["ranks"].items()} for entry in entries]
    fields = (*RANK_FIELDS, *dict.fromkeys(column for own in ranks for column in own))
    records = (_flat(entry) | own for entry, own in zip(entries, ranks, strict=True))
    return _render(format, entries, fields, records, ranks_sheets(entries))


def fits_csv(row: Row) -> str:
    """A row's fits, one per line, with their parameters."""
    return as_csv((*FIT_FIELDS, *row["fits"][0]["params"]), [fit | fit["params"] for fit in row["fits"]])


def _render(
    format: str, data: Sequence[Row], fields: Sequence[str], records: Iterable[Row], sheets: Iterable[Sheet]
) -> str:
    if format == "json":
        from pydantic_core import to_json  # The standard encoder takes seconds over a large workspace's probes.

        return to_json(list(data), indent=2, inf_nan_mode="null").decode()
    if format == "csv":
        return as_csv(fields, records)
    return "\n\n".join(map(_LAYOUTS[format], sheets))


def _flat(row: Row) -> Row:
    return row | {"settings": settings_text(row), "marks": "; ".join(row["marks"])}


def _record(row: Row) -> Row:
    low, high = row["test_interval"] or (None, None)
    return {
        **_flat(row),
        **{f"{field}_{key}": value for field in ("vs_plain", "vs_best") for key, value in (row[field] or {}).items()},
        "test_low": low,
        "test_high": high,
        "budget": str(budget(row)),
        "edges": " ".join(row["study"]["edges"]) if row.get("study") else "",
        "chosen": chosen_text(row),
    }


def as_csv(fields: Sequence[str], records: Iterable[Row]) -> str:
    def inert(value: object) -> object:
        """A spreadsheet would run text that starts like a formula."""
        return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(fields)
    writer.writerows([inert(record.get(field)) for field in fields] for record in records)
    return text.getvalue().removesuffix("\n")


def _aligned(sheet: Sheet, escape: Callable[[str], str]) -> list[tuple[str, ...]]:
    """The header and the lines, with the cells of each column padded to one width."""
    columns = []
    for column in sheet.columns:
        texts = [escape(column.name), *(escape(cell.text) for cell in column.cells)]
        pad, width = str.ljust if column.is_text else str.rjust, max(2, *map(len, texts))
        columns.append([pad(text, width) for text in texts])
    return list(zip(*columns, strict=True))


def _plain(sheet: Sheet) -> str:
    header, *lines = _aligned(sheet, str)
    rule = tuple("-" * len(name) for name in header)
    return "\n".join([sheet.title, *("  ".join(line).rstrip() for line in [header, rule, *lines]), *sheet.notes])


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", " ".join(text.split()))


def markdown(sheet: Sheet) -> str:
    header, *lines = _aligned(sheet, markdown_text)
    rule = tuple(
        "-" * (len(name) - 1) + ("-" if column.is_text else ":")
        for name, column in zip(header, sheet.columns, strict=True)
    )
    table = "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *lines])
    notes = "\n".join(f"- {markdown_text(note)}" for note in sheet.notes)
    return "\n\n".join(filter(None, [f"**{markdown_text(sheet.title)}**", table, notes]))


_LAYOUTS: dict[str, Callable[[Sheet], str]] = {"table": _plain, "md": markdown, "latex": latex}
FORMATS = (*_LAYOUTS, "csv", "json")
