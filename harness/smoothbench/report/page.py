"""The report: one HTML page that needs nothing beside it."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from smoothbench.report.contents import Section, contents
from smoothbench.report.files import write_whole
from smoothbench.report.rows import Row, row_name
from smoothbench.report.selection import Selection
from smoothbench.report.terms import flaws


def write_report(
    rows: Sequence[Row], out: Path, figures: Path | None = None, selection: Selection | None = None
) -> None:
    """Write the page and, with `figures`, each of its figures as PDF and SVG in that folder."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    held = contents(rows, selection or Selection())
    templates = Environment(
        loader=PackageLoader("smoothbench.report", "web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        sections=[_section(section, figures) for section in held.sections],
        ranks=held.ranks,
        no_ranks=held.no_ranks,
        rows=[row for section in held.sections for row in section.rows],
        version=version("smoothbench"),
    )
    write_whole(out, page.encode())


def _section(section: Section, folder: Path | None) -> Row:
    return vars(section) | {
        "dataset": section.dataset,
        "protocol": section.protocol,
        "optimistic": section.rows[0]["optimistic"],
        "figures": list(_figures(section, folder)),
        "undrawn": sum(bool(flaws(row)) for row in section.rows),
        "commands": [(row_name(row), row["command"]) for row in section.rows],
    }


def _figures(section: Section, folder: Path | None) -> Iterator[Row]:
    for name, drawing in section.drawings.items():
        files = drawing.files("svg", "pdf") if folder else drawing.files("svg")
        if folder:
            for format, content in files.items():
                write_whole(folder / f"{name}.{format}", content)
        yield {"name": folder and name, "caption": drawing.caption, "svg": b64encode(files["svg"]).decode()}
