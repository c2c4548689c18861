"""The full table of a leaderboard, with its verdicts and notes."""

from collections import Counter
from collections.abc import Iterator, Sequence

from smoothbench.report.depths import SHALLOW_DEPTH
from smoothbench.report.rows import DIGITS, SHALLOW, Row, row_name, settings_text, shared_settings
from smoothbench.report.sheets import (
    Cell,
    Column,
    Sheet,
    identity_columns,
    mark_meanings,
    marks_text,
    metric_name,
    number_cell,
    percent,
    protocol_name,
    shared_note,
)
from smoothbench.report.terms import (
    all_trials,
    budget,
    failed_trials,
    is_current,
)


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
        return Cell(" to ".join(map(percent, ends)), ends[0])

    def verdict(row: Row, field: str) -> Cell:
        if not (found := row[field]):
            return _best(row, rows) if field == "vs_best" else Cell("")
        if not found["verdict"]:
            is_plain_to_see = found["reason"] == row["no_interval"] or (field == "vs_best" and len(rows) == 1)
            return Cell("") if is_plain_to_see else missing(found["reason"])
        hint = f"Against {found['against']}: corrected p = {found['p']:.2g}"
        return Cell(f"{100 * found['difference']:+.1f} {found['verdict']}", found["difference"], found["verdict"], hint)

    columns = [
        *identity_columns(rows, shared),
        Column("chosen depth", [Cell(chosen_text(row), kind="long") for row in rows], True),
        Column("among", [Cell(",".join(map(str, row.get("depths", [])))) for row in rows], True),
        Column("trials", [Cell(_trials(row), row["trials"]) for row in rows]),
        Column("fits", [Cell(_fits(row), row["n"]) for row in rows]),
        Column("marks", [Cell(marks_text(row), kind="mark") for row in rows], True),
        Column("validation", [Cell(_validation(row), row["val_mean"]) for row in rows]),
        Column("test", [Cell(_score(row), row["test_mean"], "best" if row["best"] else "") for row in rows]),
        Column("95% interval", [interval(row) for row in rows]),
        Column("vs shallow" if at_best_depth else "vs plain", [verdict(row, "vs_plain") for row in rows], True),
        Column("vs best", [verdict(row, "vs_best") for row in rows], True),
        Column("parameters", [number_cell(row["num_parameters"], ",.0f") for row in rows]),
        Column("s/fit", [number_cell(row["seconds"], ".2f") for row in rows]),
        Column("version", [Cell(_version(row)) for row in rows], True),
    ]
    title = f"{first['dataset']}, {protocol_name(first)}, {metric_name(first)} in %"
    notes = [*_notes(rows, shared), *(f"({number}) {reason}" for reason, number in reasons.items())]
    return Sheet.of(title + (", at the best depth" if at_best_depth else ""), columns, notes)


def _notes(rows: Sequence[Row], shared: Row) -> Iterator[str]:
    yield from shared_note(shared)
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
    yield from mark_meanings(rows)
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


def chosen_text(row: Row) -> str:
    """The depths that the splits chose, the commonest first, each with its number of splits if they disagree."""

    def described(pick: Row) -> str:
        if pick["method"] == row["method"]:
            return str(pick["depth"])
        return " ".join(filter(None, [pick["method"], settings_text(pick, row["settings"]), f"at {pick['depth']}"]))

    counts = Counter(map(described, row.get("chosen", [])))
    return ", ".join(f"{name} ({count}x)" if len(counts) > 1 else name for name, count in counts.most_common())


def _best(row: Row, rows: Sequence[Row]) -> Cell:
    """A row that had no verdict, or another budget, may have scored higher."""
    is_topped = any(round((other["test_mean"] or 0) - row["test_mean"], DIGITS) > 0 for other in rows)
    return Cell("best of those compared" if is_topped else "best", 0, "best")


def _trials(row: Row) -> str:
    failed = f" ({failed_trials(row)} of {all_trials(row)} failed)" if failed_trials(row) else ""
    return f"{row['trials'] or ''}{failed}"


def _fits(row: Row) -> str:
    return f"{row['n']} ({row['failed']} failed)" if row["failed"] else str(row["n"])


def _version(row: Row) -> str:
    return (row.get("published") or "") if is_current(row) else f"old: {row['version'][:8]}"


def _validation(row: Row) -> str:
    return "" if row.get("optimistic") else percent(row["val_mean"])


def _score(row: Row) -> str:
    return percent(row["test_mean"]) + (f" ± {percent(row['test_std'])}" if row["n"] > 1 else "")
