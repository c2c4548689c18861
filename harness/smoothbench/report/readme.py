"""A suite's README.md and figures, from its published rows."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from smoothbench.errors import RequestError, unknown
from smoothbench.report.contents import Section, contents
from smoothbench.report.depth_sheet import depth_sheet
from smoothbench.report.drawing import Drawing
from smoothbench.report.files import write_whole
from smoothbench.report.rows import Row
from smoothbench.report.selection import Selection
from smoothbench.report.tables import markdown, markdown_text

MARK = "<!-- Written by `smoothbench publish` from suite.toml and results.csv. -->"
ON_EVERY_BOARD = ("depth", "probes", "history")
"""The other figures are drawn for the first leaderboard only, which keeps the wheel small."""
_FIGURE = re.compile(r"\]\((figures/[a-z0-9-]+\.svg)\)$", re.MULTILINE)


class Readme:
    def __init__(
        self, folder: Path, description: str, datasets: Sequence[str], rows: Sequence[Row], featured: Sequence[str]
    ) -> None:
        self._folder = folder
        self._path = folder / "README.md"
        self._figures: dict[str, Drawing] = {}
        blocks = [MARK, f"# {markdown_text(folder.name)}", markdown_text(description), *_status(datasets, rows)]
        if rows:
            methods = {row["method"] for row in rows}
            if absent := [name for name in featured if name not in methods]:
                raise unknown("featured method", absent[0], sorted(methods))
            unmarked = [row | {"published": None} for row in rows]  # The status says it once.
            held = contents(unmarked, Selection(), featured)
            blocks += ["## Mean ranks", *map(markdown, held.ranks)] if held.ranks else []
            for section in held.sections:
                drawings = {
                    f"figures/{name}.svg": drawing
                    for name, drawing in section.drawings.items()
                    if drawing.name in ON_EVERY_BOARD or section is held.sections[0]
                }
                self._figures |= drawings
                blocks += _tables(section)
                for file, drawing in drawings.items():
                    blocks += f"![{markdown_text(drawing.name)}]({file})", markdown_text(drawing.caption)
        self._text = "\n\n".join(filter(None, blocks)) + "\n"

    def _present(self) -> str:
        return self._path.read_text("utf-8", errors="replace") if self._path.exists() else ""

    def is_stale(self) -> bool:
        return self._present() != self._text or not all((self._folder / file).exists() for file in self._figures)

    def write(self) -> None:
        """It replaces only what an earlier call wrote."""
        if (present := self._present()) and MARK not in present:
            raise RequestError(f"{self._path} was not written by this command. Move it away first.")
        for file, drawing in self._figures.items():
            write_whole(self._folder / file, drawing.files("svg")["svg"])
        write_whole(self._path, self._text.encode())
        for file in set(_FIGURE.findall(present)) - set(self._figures):
            (self._folder / file).unlink(missing_ok=True)


def _status(datasets: Sequence[str], rows: Sequence[Row]) -> Iterator[str]:
    if not rows:
        yield "**Not run.** The [suite](suite.toml) is ready, and has no results."
        return
    releases = markdown_text(", ".join(sorted({row["published"] for row in rows})))
    fits = sum(len(row["fits"]) for row in rows)
    yield (
        f"Rows: {len(rows):,}. Fits: {fits:,}. Trained by smoothbench {releases}. The terms are in "
        "[suite.toml](suite.toml), and each fit is in [results.csv](results.csv)."
    )
    run = {row["dataset"].lower() for row in rows}
    if len(run) < len(datasets):
        yield f"**Not run** on {markdown_text(', '.join(name for name in datasets if name.lower() not in run))}."


def _tables(section: Section) -> Iterator[str]:
    yield f"## {markdown_text(f'{section.dataset}, {section.protocol}')}"
    yield markdown_text(section.paragraph)
    if not section.best_depth:
        yield markdown(section.leaderboard)
        return
    yield from (markdown(depth_sheet(section.rows)), markdown(section.best_depth))
    yield from ("<details><summary>Every row, with its interval and verdicts</summary>", markdown(section.leaderboard))
    yield "</details>"
