"""What a table for people says, whichever format shows it: a title, cells and notes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from smoothbench.report.depths import SHALLOW_DEPTH
from smoothbench.report.ranks import contest
from smoothbench.report.rows import DIGITS, SHALLOW, Row, grouped, row_name, settings_text, shared_settings, standing
from smoothbench.report.terms import (
    FAILED,
    MEANINGS,
    OLD,
    OPTIMISTIC,
    all_trials,
    budget,
    failed_trials,
    flaws,
    is_current,
    recipe,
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
    first, shared = rows[0], shared_settings(rows)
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
            return _best(row, rows) if field == "vs_best" else Cell("")
        if not found["verdict"]:
            is_plain_to_see = found["reason"] == row["no_interval"] or (field == "vs_best" and len(rows) == 1)
            return Cell("") if is_plain_to_see else missing(found["reason"])
        hint = f"Against {found['against']}: corrected p = {found['p']:.2g}"
        return Cell(f"{100 * found['difference']:+.1f} {found['verdict']}", found["difference"], found["verdict"], hint)

    columns = [
        *_identity(rows, shared),
        Column("chosen depth", [Cell(chosen_text(row), kind="long") for row in rows], True),
        Column("among", [Cell(",".join(map(str, row.get("depths", [])))) for row in rows], True),
        Column("trials", [Cell(_trials(row), row["trials"]) for row in rows]),
        Column("fits", [Cell(_fits(row), row["n"]) for row in rows]),
        Column("marks", [Cell(_marks(row), kind="mark") for row in rows], True),
        Column("validation", [Cell(_validation(row), row["val_mean"]) for row in rows]),
        Column("test", [Cell(_score(row), row["test_mean"], "best" if row["best"] else "") for row in rows]),
        Column("95% interval", [interval(row) for row in rows]),
        Column("vs shallow" if at_best_depth else "vs plain", [verdict(row, "vs_plain") for row in rows], True),
        Column("vs best", [verdict(row, "vs_best") for row in rows], True),
        Column("parameters", [_number(row["num_parameters"], ",.0f") for row in rows]),
        Column("s/fit", [_number(row["seconds"], ".2f") for row in rows]),
        Column("version", [Cell(_version(row)) for row in rows], True),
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
        if any(row[field] and row[field]["verdict"] for row in rows for field in ("vs_plain", "vs_best")):
            yield f"± is the deviation over fits. Intervals and verdicts: {test}, corrected for multiple comparisons."
        else:
            yield f"± is the deviation over fits. Intervals: {test}."
    if any(row["test_interval"] and row["num_splits"] > 1 and row["test_to_train"] > 1 for row in rows):
        yield (
            "The test sets are larger than the training sets, where Nadeau and Bengio's correction is very "
            "conservative: intervals are wide, and even a clear gap may be inconclusive."
        )
    if _is_apart_yet_inconclusive(rows):
        yield (
            "A verdict can be inconclusive where two intervals lie apart. An interval is for its row alone, while the "
            "verdicts share one risk of error, which takes a far larger gap if the seeds or splits are few."
        )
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


def _is_apart_yet_inconclusive(rows: Sequence[Row]) -> bool:
    intervals = {row_name(row): row["test_interval"] for row in rows}
    pairs = (
        sorted([row["test_interval"], intervals[found["against"]]])
        for row in rows
        for found in (row["vs_plain"], row["vs_best"])
        if found and found["verdict"] == "inconclusive" and intervals.get(found["against"])
    )
    return any(lower[1] < upper[0] for lower, upper in pairs)


def depth_sheet(rows: Sequence[Row]) -> Sheet:
    """The compared rows of one leaderboard, with a line for each method and a column for each depth."""
    shared, depths = shared_settings(rows), sorted({row["depth"] for row in rows})
    lines = [{row["depth"]: row for row in same} for same in grouped(rows, recipe).values()]
    # An order by each method's best depth would choose that depth on the test data.
    lines.sort(key=lambda line: (-max(line), standing(line[max(line)])))

    def score(row: Row | None) -> Cell:
        if row is None:
            return Cell("")
        return Cell(flaws(row)[0], kind="mark") if flaws(row) else Cell(_percent(row["test_mean"]), row["test_mean"])

    def marks(line: dict[int, Row]) -> Cell:
        found = (mark for row in line.values() if not flaws(row) for mark in row["marks"])
        return Cell(", ".join(dict.fromkeys(found)), kind="mark")

    columns = [
        Column("method", [Cell(row_name(line[max(line)] | {"depth": None}, shared)) for line in lines], True),
        *(Column(str(depth), [score(line.get(depth)) for line in lines]) for depth in depths),
        Column("marks", [marks(line) for line in lines], True),
    ]
    title = f"{rows[0]['dataset']}, {protocol_name(rows[0])}, mean test {metric_name(rows[0])} in %, by depth"
    return Sheet.of(title, columns, [*_shared_note(shared), *_meanings([row for row in rows if not flaws(row)])])


def _meanings(rows: Sequence[Row]) -> list[str]:
    used = {mark for row in rows for mark in row["marks"]}
    return [f"{mark.capitalize()}: {meaning}" for mark, meaning in MEANINGS.items() if mark in used]


def ranks_sheets(entries: Sequence[Row]) -> Iterator[Sheet]:
    contests = grouped(entries, contest)
    tables = Counter((protocol, tuning) for protocol, tuning, _ in contests)
    for (protocol, tuning, datasets), rivals in contests.items():
        first, shared = rivals[0], shared_settings(rivals)
        columns = _identity(rivals, shared)
        notes = _shared_note(shared)
        if first["mean_rank"]:
            columns.append(Column("mean rank", [_number(entry["mean_rank"], ".2f") for entry in rivals]))
            columns += (Column(name, [_number(entry["ranks"][name], "g") for entry in rivals]) for name in datasets)
            notes.append("Rank 1 is the best test mean among the ranked rows. Tied rows share ranks.")
        columns.append(Column("marks", [Cell(_marks(entry), kind="mark") for entry in rivals], True))
        columns.append(Column("not ranked", [Cell(entry["reason"] or "", kind="mark") for entry in rivals], True))
        if tables[protocol, tuning] > 1:
            notes.append("The other datasets have other rows, and are not ranked with these.")
        depth = ", at the best depth" if first["depth"] is None else ""
        yield Sheet.of(f"Mean ranks, {protocol_name(first)}, {tuning}{depth}", columns, notes + _meanings(rivals))


def chosen_text(row: Row) -> str:
    """The depths that the splits chose, the commonest first, each with its number of splits if they disagree."""

    def described(pick: Row) -> str:
        if pick["method"] == row["method"]:
            return str(pick["depth"])
        return " ".join(filter(None, [pick["method"], settings_text(pick, row["settings"]), f"at {pick['depth']}"]))

    counts = Counter(map(described, row.get("chosen", [])))
    return ", ".join(f"{name} ({count}x)" if len(counts) > 1 else name for name, count in counts.most_common())


def _identity(rows: Sequence[Row], shared: Row) -> list[Column]:
    return [
        Column("method", [Cell(row["method"], kind="name") for row in rows], True),
        Column("depth", [Cell("" if row["depth"] is None else str(row["depth"]), row["depth"]) for row in rows]),
        Column("settings", [Cell(settings_text(row, shared), kind="long") for row in rows], True),
    ]


def _shared_note(shared: Row) -> list[str]:
    return [f"Set for every method: {settings_text({'settings': shared})}."] if shared else []


def _best(row: Row, rows: Sequence[Row]) -> Cell:
    """A row that had no verdict, or another budget, may have scored higher."""
    is_topped = any(round((other["test_mean"] or 0) - row["test_mean"], DIGITS) > 0 for other in rows)
    return Cell("best of those compared" if is_topped else "best", 0, "best")


def _trials(row: Row) -> str:
    failed = f" ({failed_trials(row)} of {all_trials(row)} failed)" if failed_trials(row) else ""
    return f"{row['trials'] or ''}{failed}"


def _fits(row: Row) -> str:
    return f"{row['n']} ({row['failed']} failed)" if row["failed"] else str(row["n"])


def _marks(row: Row) -> str:
    """Those that have no column of their own."""
    return ", ".join(mark for mark in row["marks"] if mark not in (FAILED, OLD))


def _version(row: Row) -> str:
    return (row.get("published") or "") if is_current(row) else f"old: {row['version'][:8]}"


def _validation(row: Row) -> str:
    return "" if row.get("optimistic") else _percent(row["val_mean"])


def _score(row: Row) -> str:
    return _percent(row["test_mean"]) + (f" ± {_percent(row['test_std'])}" if row["n"] > 1 else "")


def _percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{100 * fraction:.1f}"


def _number(value: float | None, format: str) -> Cell:
    return Cell("-" if value is None else f"{value:{format}}", value)
