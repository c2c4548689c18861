"""Adds to each row its interval, its marks, and its verdicts against its plain backbone and the best row."""

from collections.abc import Iterable, Sequence
from typing import Any

from smoothbench.report.rows import Row, boards, grouped, row_name, standing
from smoothbench.report.terms import FAILED_SEARCH, budget, flaws, marks, search_failed


def compared(rows: Iterable[Row]) -> list[Row]:
    """Copies of the rows, in the same order, with their statistics and without their fits' `resampled`.

    Each correction is over the rows given. Rows that have been through here already come back as they are.
    """
    rows = list(rows)
    if is_compared(rows):
        return rows
    rows = [dict(row) for row in rows]
    for board in boards(rows):
        for row, found in zip(board, marks(board), strict=True):
            row.update(marks=found, test_interval=None, no_interval=_obstacle(row), best=False)
            row["vs_plain"] = _no_verdict(row["no_interval"]) if row.get("plain") else None
            row["vs_best"] = _no_verdict(row["no_interval"])
        sound = (row for row in board if not row["no_interval"])
        for peers in grouped(sound, lambda row: (row["data_version"], budget(row))).values():
            _compare(peers, board)
    for row in rows:
        row["fits"] = [dict(fit) for fit in row["fits"]]
        for fit in row["fits"]:
            fit.pop("resampled", None)
    return rows


def is_compared(rows: Iterable[Row]) -> bool:
    return all("vs_best" in row for row in rows)


def _obstacle(row: Row) -> str | None:
    """Why the row can have neither an interval nor a verdict."""
    if found := flaws(row) or [FAILED_SEARCH] * search_failed(row):
        return f"The row is marked '{found[0]}'."
    if row.get("optimistic") and row["num_splits"] == 1:
        return "The one test set also chose the epoch, so resampling it would say nothing."
    resamples = [fit.get("resampled") for fit in row["fits"]] if row.get("num_splits") == 1 else []
    if row.get("test_to_train") is None or None in resamples:
        return "The row was stored by an earlier release. Running it again gives an interval and verdicts."
    if row["n"] == 1:
        return "One seed on one split cannot show how seeds vary. Run more with --seeds."
    if resamples and sum(score is not None for score in resamples[0]) < 2:
        return "The metric is undefined on resamples of so few test items."
    return None


def _no_verdict(reason: str | None) -> dict[str, Any]:
    return {"verdict": None, "against": None, "difference": None, "p": None, "reason": reason}


def _compare(peers: Sequence[Row], board: Sequence[Row]) -> None:
    """Fill in the statistics of complete rows that have the same data and budget."""
    from smoothbench.report.inference import ALPHA, Scores, holm, over_all_pairs

    scores = Scores.of(peers)
    for row, mean, margin in zip(peers, scores.mean.tolist(), scores.margins().tolist(), strict=True):
        row["test_interval"] = [max(0.0, mean - margin), min(1.0, mean + margin)]

    names = [row_name(row) for row in peers]
    best = min(range(len(peers)), key=lambda place: standing(peers[place]))
    if len(peers) > 1:
        peers[best].update(best=True, vs_best=None)
    else:
        peers[best]["vs_best"] = _no_verdict("No other complete row has this budget.")

    rivals = {
        "vs_plain": (_plain_rows(peers, board), holm),
        "vs_best": (
            {place: best for place in range(len(peers)) if place != best},
            lambda p_values: over_all_pairs(p_values, len(peers)),
        ),
    }
    # The two kinds of verdict share one risk of error, unless two rows leave only one comparison to make.
    kinds = 2 if rivals["vs_plain"][0] and len(peers) > 2 else 1
    for field, (rival, corrected) in rivals.items():
        gaps = scores.differences(list(rival), list(rival.values()))
        p_values = corrected(kinds * gaps.p_values())
        for place, gap, p in zip(rival, gaps.mean.tolist(), p_values.tolist(), strict=True):
            verdict = "inconclusive" if p > ALPHA else "better" if gap > 0 else "worse"
            against = names[rival[place]]
            peers[place][field] = {"verdict": verdict, "against": against, "difference": gap, "p": p, "reason": None}


def _plain_rows(peers: Sequence[Row], board: Sequence[Row]) -> dict[int, int]:
    """The place of each row's plain backbone among its peers. A row that finds none is told why."""
    places = {row_name(row): place for place, row in enumerate(peers)}
    on_board = set(map(row_name, board))
    found = {}
    for place, row in enumerate(peers):
        if row.get("plain"):
            name = row_name(row | row["plain"])
            if name in places:
                found[place] = places[name]
            elif name in on_board:
                row["vs_plain"] = _no_verdict("The plain row has no interval, or another budget.")
            else:
                row["vs_plain"] = _no_verdict(f"There is no row of {row['plain']['method']} under the same terms.")
    return found
