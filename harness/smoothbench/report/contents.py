"""What a report holds, whether it is written as HTML or as Markdown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import TYPE_CHECKING

from smoothbench.errors import RequestError
from smoothbench.report.comparison import is_compared
from smoothbench.report.leaderboard_sheet import leaderboard_sheet
from smoothbench.report.ranks import contest, mean_ranks
from smoothbench.report.ranks_sheets import ranks_sheets
from smoothbench.report.rows import Row, boards, grouped
from smoothbench.report.selection import Selection
from smoothbench.report.sheets import Sheet, metric_name, protocol_name
from smoothbench.report.terms import budget, has_depths, num_seeds

if TYPE_CHECKING:
    from smoothbench.report.drawing import Drawing


@dataclass(frozen=True)
class Section:
    """One leaderboard. Its `drawings` are by file name, and are yet to be drawn."""

    rows: Sequence[Row]
    paragraph: str
    leaderboard: Sheet
    best_depth: Sheet | None
    drawings: dict[str, "Drawing"]

    @property
    def dataset(self) -> str:
        return self.rows[0]["dataset"]

    @property
    def protocol(self) -> str:
        return protocol_name(self.rows[0])


@dataclass(frozen=True)
class Contents:
    """`no_ranks` says which datasets have no mean ranks."""

    sections: list[Section]
    ranks: list[Sheet]
    no_ranks: list[str]


def contents(rows: Sequence[Row], selection: Selection, featured: Sequence[str] = ()) -> Contents:
    """Rows that were compared already have lost their `resampled`, so on one split they get no table of best depths."""
    shown, at_best_depth = selection.rows(rows), selection.best_depths(rows)
    if not shown:
        raise RequestError("There are no rows to report. Run something first.")
    sections = [
        Section(
            board,
            " ".join(_protocol(board)),
            leaderboard_sheet(board),
            _best_depth(board, at_best_depth, were_raw=not is_compared(rows)),
            drawings,
        )
        for board, drawings in zip(boards(shown), _drawings(boards(shown), featured), strict=True)
    ]
    entries = mean_ranks(at_best_depth if any(section.best_depth for section in sections) else shown)
    contested = {contest(entry) for entry in entries if entry["mean_rank"] and len(entry["ranks"]) > 1}
    ranks = ranks_sheets([entry for entry in entries if contest(entry) in contested])
    unranked = [entry for entry in entries if contest(entry) not in contested]
    has_datasets = len({row["dataset"] for row in shown}) > 1
    return Contents(sections, list(ranks), list(_no_ranks(unranked)) if has_datasets else [])


def _no_ranks(entries: Sequence[Row]) -> Iterator[str]:
    for (protocol, tuning), same in grouped(entries, lambda entry: (protocol_name(entry), entry["budget"])).items():
        datasets = ", ".join(dict.fromkeys(name for entry in same for name in entry["ranks"]))
        yield f"No mean ranks on {datasets} ({protocol}, {tuning}): too few complete rows are shared between datasets."


def _best_depth(board: Sequence[Row], at_best_depth: Sequence[Row], were_raw: bool) -> Sheet | None:
    first = board[0]
    own = [row for row in at_best_depth if (row["dataset"], row["protocol"]) == (first["dataset"], first["protocol"])]
    has_resamples = were_raw or first["num_splits"] > 1
    return leaderboard_sheet(own) if own and has_depths(board) and has_resamples else None


def _protocol(board: Sequence[Row]) -> Iterator[str]:
    first = board[0]
    yield from dict.fromkeys(row["protocol_text"] for row in board)
    seeds = " or ".join(map(str, sorted({num_seeds(row) for row in board})))
    where = f"each of {first['num_splits']} splits" if first["num_splits"] > 1 else "one split"
    yield f"Scores are test {metric_name(first)}, from {seeds} seed{'s' * (seeds != '1')} on {where}."
    budgets = sorted(set(map(budget, board)))
    if len(budgets) > 1:
        yield f"Tuning budgets differ between the rows ({'; '.join(map(str, budgets))})."
    else:
        yield f"Each method had {budgets[0]} at each depth." if budgets[0].trials else "No row was tuned."
    if first["num_splits"] > 1:
        yield "Seeds are averaged within a split; intervals and paired tests use Nadeau and Bengio's corrected t."
    else:
        yield "Intervals and paired tests come from a bootstrap over seeds and test items."
    yield (
        "Verdicts among the rows of one budget share a 5% risk of any false claim: those against the plain backbone "
        "are Holm-corrected, and those against the best row Bonferroni-corrected over all pairs."
    )
    yield from dict.fromkeys(note for row in board for note in row["notes"])


def _drawings(leaderboards: Sequence[Sequence[Row]], featured: Sequence[str]) -> Iterator[dict[str, "Drawing"]]:
    from smoothbench.report.figures import board_drawings

    colours: dict[str, int] = {}
    taken: set[str] = set()
    for board in leaderboards:
        stem = f"{board[0]['dataset'][:60]}-{board[0]['protocol']}"
        drawings = board_drawings(board, colours, featured)
        yield {_file_name(f"{stem}-{one.name[:80]}", taken): one for one in drawings}


def _file_name(text: str, taken: set[str]) -> str:
    """A name that any file system and LaTeX accept, and that no earlier figure has."""
    stem = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
    name = next(name for name in chain([stem], (f"{stem}-{number}" for number in count(2))) if name not in taken)
    taken.add(name)
    return name
