"""The report: one HTML page that needs nothing beside it."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import chain, count
from pathlib import Path

from smoothbench.errors import RequestError
from smoothbench.report.comparison import is_compared
from smoothbench.report.ranks import contest, mean_ranks
from smoothbench.report.rows import Row, boards, grouped, row_name
from smoothbench.report.selection import Selection
from smoothbench.report.sheets import leaderboard_sheet, metric_name, protocol_name, ranks_sheets
from smoothbench.report.terms import budget, flaws, num_seeds, recipe


def write_report(
    rows: Sequence[Row], out: Path, figures: Path | None = None, selection: Selection | None = None
) -> None:
    """Write the page and, with `figures`, each of its figures as PDF and SVG in that folder.

    Rows that were compared already have lost their `resampled`, so on one split they get no table of best depths.
    """
    from jinja2 import Environment, PackageLoader, StrictUndefined

    selection = selection or Selection()
    shown, at_best_depth = selection.rows(rows), selection.best_depths(rows)
    if not shown:
        raise RequestError("There are no rows to report. Run something first.")
    sections = [
        _section(board, at_best_depth, were_raw=not is_compared(rows)) | {"figures": drawn}
        for board, drawn in zip(boards(shown), _figures(boards(shown), figures), strict=True)
    ]
    entries = mean_ranks(at_best_depth if any(section["best_depth"] for section in sections) else shown)
    contested = {contest(entry) for entry in entries if entry["mean_rank"] and len(entry["ranks"]) > 1}
    ranks = ranks_sheets([entry for entry in entries if contest(entry) in contested])
    unranked = [entry for entry in entries if contest(entry) not in contested]
    templates = Environment(
        loader=PackageLoader("smoothbench.report", "web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        sections=sections,
        ranks=list(ranks),
        no_ranks=list(_no_ranks(unranked)) if len({row["dataset"] for row in shown}) > 1 else [],
        rows=shown,
        version=version("smoothbench"),
    )
    _write(out, page.encode())


def _no_ranks(entries: Sequence[Row]) -> Iterator[str]:
    for (protocol, tuning), same in grouped(entries, lambda entry: (protocol_name(entry), entry["budget"])).items():
        datasets = ", ".join(dict.fromkeys(name for entry in same for name in entry["ranks"]))
        yield f"No mean ranks on {datasets} ({protocol}, {tuning}): too few complete rows are shared between datasets."


def _section(board: Sequence[Row], at_best_depth: Sequence[Row], were_raw: bool) -> Row:
    first = board[0]
    own = [row for row in at_best_depth if (row["dataset"], row["protocol"]) == (first["dataset"], first["protocol"])]
    has_depths = len(set(map(recipe, board))) < len(board)
    has_resamples = were_raw or first["num_splits"] > 1
    return {
        "dataset": first["dataset"],
        "protocol": protocol_name(first),
        "optimistic": first["optimistic"],
        "paragraph": " ".join(_protocol(board)),
        "leaderboard": leaderboard_sheet(board),
        "best_depth": leaderboard_sheet(own) if own and has_depths and has_resamples else None,
        "undrawn": sum(bool(flaws(row)) for row in board),
        "commands": [(row_name(row), row["command"]) for row in board],
    }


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


def _figures(leaderboards: Sequence[Sequence[Row]], folder: Path | None) -> Iterator[list[Row]]:
    from smoothbench.report.figures import board_drawings

    colours: dict[str, int] = {}
    taken: set[str] = set()
    for board in leaderboards:
        found = []
        for drawing in board_drawings(board, colours):
            files, name = drawing.files("svg", "pdf") if folder else drawing.files("svg"), None
            if folder:
                name = _file_name(f"{board[0]['dataset'][:60]}-{board[0]['protocol']}-{drawing.name[:80]}", taken)
                for format, content in files.items():
                    _write(folder / f"{name}.{format}", content)
            found.append({"name": name, "caption": drawing.caption, "svg": b64encode(files["svg"]).decode()})
        yield found


def _file_name(text: str, taken: set[str]) -> str:
    """A name that any file system and LaTeX accept, and that no earlier figure has."""
    stem = re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")
    name = next(name for name in chain([stem], (f"{stem}-{number}" for number in count(2))) if name not in taken)
    taken.add(name)
    return name


def _write(path: Path, content: bytes) -> None:
    """Whole or not at all, so a browser never shows half of a page."""
    partial = path.parent / f".{path.name}.{os.getpid()}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise RequestError(f"{path} cannot be written: {error.strerror}.") from error
