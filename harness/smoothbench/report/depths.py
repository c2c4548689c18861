"""Each method at its best depth, and the best shallow plain model to set beside it."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from smoothbench.report.rows import (
    DIGITS,
    SHALLOW,
    Row,
    boards,
    by_split,
    grouped,
    row_name,
    shared_settings,
    summarise,
)
from smoothbench.report.terms import (
    all_trials,
    budget,
    failed_trials,
    flaws,
    is_current,
    num_seeds,
    recipe,
    usual_seeds,
)

SHALLOW_DEPTH = 4
INHERITED = (
    "dataset", "protocol", "method", "trials", "metric", "num_splits", "optimistic",
    "protocol_text", "data_version",
)  # fmt: skip


def best_depths(rows: Iterable[Row], depths: Sequence[int] = ()) -> list[Row]:
    """A row for each method and budget, made of the fits of the depth that each split chose among `depths`, or all.

    Its `plain` is a row made in the same way from every shallow row that has no mitigation.
    """
    found = []
    for board in boards(filter(is_current, rows)):
        seeds = usual_seeds(board)
        for peers in grouped(board, budget).values():
            baseline: Row = {"method": SHALLOW, "settings": {}}
            if shallow := [row for row in peers if _is_plain(row) and row["depth"] <= SHALLOW_DEPTH]:
                found.append(_chosen(shallow, seeds) | {"method": SHALLOW, "plain": None})
                baseline["settings"] = found[-1]["settings"]
            offered = (row for row in peers if not depths or row["depth"] in depths)
            found += [_chosen(one, seeds) | {"plain": baseline} for one in grouped(offered, recipe).values()]
    return found


def _is_plain(row: Row) -> bool:
    """Rows from an earlier release name no `plain` row, so the label is read too."""
    return not row["plain"] and "+" not in re.sub(r"\[.*?\]", "", row["method"])


def _chosen(rows: Sequence[Row], usual: int) -> Row:
    rows = sorted(rows, key=lambda row: (row["depth"], row_name(row)))  # A tie goes to the shallower.
    # Every split must weigh the same in the mean, so all candidates are cut to the same seeds.
    seeds = min(usual, max((num_seeds(row) for row in rows if not flaws(row)), default=0))
    candidates: list[Row] = []
    left_out: list[Row] = []
    for row in rows:
        (left_out if flaws(row) or num_seeds(row) < seeds else candidates).append(row)
    tables = [[fits[:seeds] for fits in by_split(row).values()] for row in candidates]  # [row][split][seed]
    splits = range(rows[0]["num_splits"] if candidates else 0)
    if rows[0]["optimistic"] and candidates:
        picks = [_highest([[fit for fits in table for fit in fits] for table in tables], "test")] * len(splits)
    else:
        picks = [_highest([table[split] for table in tables], "val") for split in splits]
    fits = [fit for split, pick in enumerate(picks) for fit in tables[pick][split]]
    winners = [candidates[pick] for pick in picks] or rows
    study = rows[0]["study"] and {
        "sampler": rows[0]["study"]["sampler"],
        "prune": rows[0]["study"]["prune"],
        "edges": list(dict.fromkeys(edge for row in winners if row["study"] for edge in row["study"]["edges"])),
    }
    return {field: rows[0][field] for field in INHERITED} | {
        "depth": None,
        "settings": shared_settings(winners),
        **summarise(fits),
        "failed_trials": sum(map(failed_trials, candidates or rows)),
        "all_trials": sum(map(all_trials, candidates or rows)),
        "depths": sorted({row["depth"] for row in candidates}),
        "chosen": [{field: candidates[pick][field] for field in ("method", "depth", "settings")} for pick in picks],
        "left_out": [row_name(row) for row in left_out],
        "test_to_train": None if any(row["test_to_train"] is None for row in winners) else winners[0]["test_to_train"],
        "batching": ", ".join(sorted({row["batching"] for row in winners})),
        "published": ", ".join(sorted({row["published"] for row in winners if row.get("published")})) or None,
        "earlier_code": any(row.get("earlier_code") for row in winners),
        "study": study,
        "fits": fits,
    }


def _highest(candidates: Sequence[Sequence[Row]], field: str) -> int:
    means = [round(fmean([fit[field] for fit in fits]), DIGITS) for fits in candidates]
    return means.index(max(means))
