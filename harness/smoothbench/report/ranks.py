"""Mean ranks across datasets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations_with_replacement
from statistics import fmean

from smoothbench.report.rows import DIGITS, SHALLOW, Row, grouped, row_name
from smoothbench.report.terms import FAILED, FAILED_SEARCH, FEWER_SEEDS, MISSING, OTHER_BUDGET, budget, is_current

UNRANKED = (FAILED, MISSING, FAILED_SEARCH, FEWER_SEEDS)


def mean_ranks(rows: Iterable[Row]) -> list[Row]:
    """From compared rows, an entry for each method, depth and settings: best first within each `contest`.

    Only an entry that is complete on every dataset of its contest is ranked, so all ranks are among the same rivals.
    """
    real = (row for row in rows if is_current(row) and row["method"] != SHALLOW)
    terms = grouped(real, lambda row: (row["protocol"], budget(row)))
    return [entry for _, same in sorted(terms.items()) for group in _dataset_groups(same) for entry in _entries(group)]


def contest(entry: Row) -> tuple[str, str, tuple[str, ...]]:
    """The protocol, budget and datasets of the entry's table."""
    return entry["protocol"], entry["budget"], tuple(entry["ranks"])


def _dataset_groups(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """The rows, parted by dataset. Each group in turn is the one that gives the most ranks."""
    while rows:
        complete = grouped((row for row in rows if set(UNRANKED).isdisjoint(row["marks"])), row_name)
        datasets = _fullest([frozenset(row["dataset"] for row in same) for same in complete.values()])
        yield [row for row in rows if not datasets or row["dataset"] in datasets]
        rows = [row for row in rows if datasets and row["dataset"] not in datasets]


def _fullest(covered: Sequence[frozenset[str]]) -> frozenset[str]:
    """From the datasets on which each entry is complete. Rivals matter most, and then several datasets."""

    def worth(datasets: frozenset[str]) -> tuple[bool, bool, int]:
        rivals = sum(datasets <= own for own in covered)
        return rivals > 1, len(datasets) > 1, rivals * len(datasets)

    shared = {first & second for first, second in combinations_with_replacement(set(covered), 2)}
    return max(sorted(filter(None, shared), key=sorted), key=worth, default=frozenset())


def _entries(rows: Sequence[Row]) -> list[Row]:
    datasets = sorted({row["dataset"] for row in rows}, key=str.lower)
    entrants = [{row["dataset"]: row for row in same} for same in grouped(rows, row_name).values()]
    entries = [_entry(entrant, datasets) for entrant in entrants]
    rivals = [(entry, entrant) for entry, entrant in zip(entries, entrants, strict=True) if not entry["reason"]]
    if len(rivals) == 1:
        rivals.pop()[0]["reason"] = f"no complete rival on {', '.join(datasets)}"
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
