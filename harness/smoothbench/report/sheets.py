"""What a table for people says, whichever format shows it: a title, cells and notes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from smoothbench.report.depths import SHALLOW, SHALLOW_DEPTH
from smoothbench.report.rows import Row, grouped, row_name, settings_text, shared_settings
from smoothbench.report.terms import FAILED, MEANINGS, OLD, OPTIMISTIC, budget, is_current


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
    def of(cls, title: str, columns: Sequence[Column], notes: Sequence[str]) -> "Sheet":
        """A sheet without the columns that no row fills."""
        return cls(title, [column for column in columns if any(cell.text for cell in column.cells)], list(notes))

    @property
    def lines(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def metric_name(row: Row) -> str:
    return {"roc_auc": "ROC-AUC"}.get(row["metric"], row["metric"].replace("_", " "))


def protocol_name(row: Row) -> str:
    return f"{row['protocol']} protocol" + (f" ({OPTIMISTIC})" if row.get("optimistic") else "")


def leaderboard_sheet(rows: Sequence[Row]) -> Sheet:
    """The compared rows of one leaderboard, or its rows at their best depths."""
    first, shared = rows[0], shared_settings([row for row in rows if row["method"] != SHALLOW] or rows)
    at_best_depth = first["depth"] is None
    reasons: dict[str, int] = {}

    def missing(reason: str) -> Cell:
        return Cell(f"n/a ({reasons.setdefault(reason, len(reasons) + 1)})", hint=reason)

    def interval(row: Row) -> Cell:
        if not (ends := row["test_interval"]):
            return missing(row["no_interval"])
        return Cell(" to ".join(map(_percent, ends)), ends[0])

    def verdict(row: Row, field: str) -> Cell:
        if not (found := row[field]):
            return Cell("best", 0, "best") if field == "vs_best" else Cell("")
        if not found["verdict"]:
            return Cell("") if found["reason"] == row["no_interval"] else missing(found["reason"])
        hint = f"Against {found['against']}: corrected p = {found['p']:.2g}"
        return Cell(f"{100 * found['difference']:+.1f} {found['verdict']}", found["difference"], found["verdict"], hint)

    columns = [
        *_identity(rows, shared),
        Column("chosen depth", [Cell(chosen_text(row), kind="long") for row in rows], True),
        Column("among", [Cell(",".join(map(str, row.get("depths", [])))) for row in rows], True),
        Column("trials", [Cell(str(row["trials"] or ""), row["trials"]) for row in rows]),
        Column("fits", [Cell(_fits(row), row["n"]) for row in rows]),
        Column("marks", [Cell(_marks(row), kind="mark") for row in rows], True),
        Column("validation", [Cell(_validation(row), row["val_mean"]) for row in rows]),
        Column("test", [Cell(_score(row), row["test_mean"], "best" if row["best"] else "") for row in rows]),
        Column("95% interval", [interval(row) for row in rows]),
        Column("vs shallow" if at_best_depth else "vs plain", [verdict(row, "vs_plain") for row in rows], True),
        Column("vs best", [verdict(row, "vs_best") for row in rows], True),
        Column("parameters", [_number(row["num_parameters"], ",.0f") for row in rows]),
        Column("s/fit", [_number(row["seconds"], ".2f") for row in rows]),
        Column("version", [Cell("" if is_current(row) else f"old: {row['version'][:8]}") for row in rows], True),
    ]
    title = f"{first['dataset']}, {protocol_name(first)}, {metric_name(first)} in %"
    notes = [*_notes(rows, shared), *(f"({number}) {reason}" for reason, number in reasons.items())]
    return Sheet.of(title + (", at the best depth" if at_best_depth else ""), columns, notes)


def _notes(rows: Sequence[Row], shared: Row) -> Iterator[str]:
    yield from _shared_note(shared)
    if rows[0]["depth"] is None:
        how = "on the test mean" if rows[0]["optimistic"] else "per split on validation data"
        yield (
            f"Depth is chosen {how}. The {SHALLOW} model is chosen likewise among backbones with no mitigation, "
            f"up to depth {SHALLOW_DEPTH}."
        )
    if any(row["test_interval"] for row in rows):
        test = "Nadeau-Bengio t over splits" if rows[0]["num_splits"] > 1 else "bootstrap over seeds and test items"
        yield f"± is the deviation over fits. Intervals and verdicts: {test}, corrected for multiple comparisons."
    shown = set(map(row_name, rows))
    for name in dict.fromkeys(row["vs_best"]["against"] for row in rows if row["vs_best"]):
        if name and name not in shown:
            yield f"The best row is not shown: {name}."
    yield from _meanings(rows)
    if len(budgets := sorted(set(map(budget, rows)))) > 1:
        yield f"Budgets: {'; '.join(map(str, budgets))}."
    for row in rows:
        if edges := row.get("study") and row["study"]["edges"]:
            yield f"{row_name(row, shared)}: {' '.join(edges)}"


def _meanings(rows: Sequence[Row]) -> list[str]:
    used = {mark for row in rows for mark in row["marks"]}
    return [f"{mark.capitalize()}: {meaning}" for mark, meaning in MEANINGS.items() if mark in used]


def ranks_sheets(entries: Sequence[Row]) -> Iterator[Sheet]:
    for contest in grouped(entries, lambda entry: (entry["protocol"], entry["budget"])).values():
        first, shared = contest[0], shared_settings([e for e in contest if e["method"] != SHALLOW] or contest)
        columns = [
            *_identity(contest, shared),
            Column("mean rank", [_number(entry["mean_rank"], ".2f") for entry in contest]),
            *(Column(name, [_number(entry["ranks"][name], "g") for entry in contest]) for name in first["ranks"]),
            Column("marks", [Cell(_marks(entry), kind="mark") for entry in contest], True),
            Column("not ranked", [Cell(entry["reason"] or "", kind="mark") for entry in contest], True),
        ]
        notes = [*_shared_note(shared), "Rank 1 is the best test mean among the ranked rows. Tied rows share ranks."]
        notes += _meanings(contest)
        depth = ", at the best depth" if first["depth"] is None else ""
        yield Sheet.of(f"Mean ranks, {protocol_name(first)}, {first['budget']}{depth}", columns, notes)


def chosen_text(row: Row) -> str:
    """The depths that the splits chose, the commonest first, each with its number of splits if they disagree."""
    counts = Counter(
        str(pick["depth"]) if pick["method"] == row["method"] else f"{pick['method']} at {pick['depth']}"
        for pick in row.get("chosen", [])
    )
    return ", ".join(f"{name} ({count}x)" if len(counts) > 1 else name for name, count in counts.most_common())


def _identity(rows: Sequence[Row], shared: Row) -> list[Column]:
    return [
        Column("method", [Cell(row["method"], kind="name") for row in rows], True),
        Column("depth", [Cell("" if row["depth"] is None else str(row["depth"]), row["depth"]) for row in rows]),
        Column("settings", [Cell(settings_text(row, shared), kind="long") for row in rows], True),
    ]


def _shared_note(shared: Row) -> list[str]:
    return [f"Set for every method: {settings_text({'settings': shared})}."] if shared else []


def _fits(row: Row) -> str:
    return f"{row['n']} ({row['failed']} failed)" if row["failed"] else str(row["n"])


def _marks(row: Row) -> str:
    """Those that have no column of their own."""
    return ", ".join(mark for mark in row["marks"] if mark not in (FAILED, OLD))


def _validation(row: Row) -> str:
    return "" if row.get("optimistic") else _percent(row["val_mean"])


def _score(row: Row) -> str:
    return _percent(row["test_mean"]) + (f" ± {_percent(row['test_std'])}" if row["n"] > 1 else "")


def _percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{100 * fraction:.1f}"


def _number(value: float | None, format: str) -> Cell:
    return Cell("-" if value is None else f"{value:{format}}", value)
