"""Mean ranks across datasets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from statistics import fmean

from smoothbench.report.rows import DIGITS, Row, grouped, row_name
from smoothbench.report.terms import FAILED, FEWER_SEEDS, MISSING, OTHER_BUDGET, budget, is_current

UNRANKED = (FAILED, MISSING, FEWER_SEEDS)


def mean_ranks(rows: Iterable[Row]) -> list[Row]:
    """From compared rows, an entry for each method, depth and settings: best first within a protocol and budget.

    Only an entry that is complete on every dataset is ranked, so that all ranks are among the same rivals.
    """
    contests = grouped(filter(is_current, rows), lambda row: (row["protocol"], budget(row)))
    return [entry for _, contest in sorted(contests.items()) for entry in _entries(contest)]


def _entries(rows: Sequence[Row]) -> list[Row]:
    datasets = sorted({row["dataset"] for row in rows}, key=str.lower)
    entrants = [{row["dataset"]: row for row in same} for same in grouped(rows, row_name).values()]
    entries = [_entry(entrant, datasets) for entrant in entrants]
    rivals = [(entry, entrant) for entry, entrant in zip(entries, entrants, strict=True) if not entry["reason"]]
    for dataset in datasets:
        losses = [-round(entrant[dataset]["test_mean"], DIGITS) for _, entrant in rivals]
        order = sorted(losses)
        for (entry, _), loss in zip(rivals, losses, strict=True):
            entry["ranks"][dataset] = (bisect_left(order, loss) + 1 + bisect_right(order, loss)) / 2
    for entry, _ in rivals:
        entry["mean_rank"] = fmean(entry["ranks"].values())
    return sorted(entries, key=lambda entry: (entry["mean_rank"] or len(entries) + 1, row_name(entry)))


def _entry(entrant: dict[str, Row], datasets: Sequence[str]) -> Row:
    first = next(iter(entrant.values()))
    gaps: dict[str, list[str]] = {}
    for dataset in datasets:
        for mark in entrant[dataset]["marks"] if dataset in entrant else [None]:
            if mark is None or mark in UNRANKED:
                gaps.setdefault(mark or "not run", []).append(dataset)
    marks = {mark for row in entrant.values() for mark in row["marks"]}
    return {
        **{field: first[field] for field in ("protocol", "method", "depth", "settings", "trials", "optimistic")},
        "budget": str(budget(first)),
        "marks": sorted(marks - {*UNRANKED, OTHER_BUDGET}),
        "mean_rank": None,
        "ranks": dict.fromkeys(datasets),
        "reason": "; ".join(f"{gap} on {', '.join(where)}" for gap, where in gaps.items()) or None,
    }
