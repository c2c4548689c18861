"""The tables of mean ranks across datasets."""

from collections import Counter
from collections.abc import Iterator, Sequence

from smoothbench.report.ranks import contest
from smoothbench.report.rows import Row, grouped, shared_settings
from smoothbench.report.sheets import (
    Cell,
    Column,
    Sheet,
    identity_columns,
    mark_meanings,
    marks_text,
    number_cell,
    protocol_name,
    shared_note,
)


def ranks_sheets(entries: Sequence[Row]) -> Iterator[Sheet]:
    contests = grouped(entries, contest)
    tables = Counter((protocol, tuning) for protocol, tuning, _ in contests)
    for (protocol, tuning, datasets), rivals in contests.items():
        first, shared = rivals[0], shared_settings(rivals)
        columns = identity_columns(rivals, shared)
        notes = shared_note(shared)
        if first["mean_rank"]:
            columns.append(Column("mean rank", [number_cell(entry["mean_rank"], ".2f") for entry in rivals]))
            columns += (Column(name, [number_cell(entry["ranks"][name], "g") for entry in rivals]) for name in datasets)
            notes.append("Rank 1 is the best test mean among the ranked rows. Tied rows share ranks.")
        columns.append(Column("marks", [Cell(marks_text(entry), kind="mark") for entry in rivals], True))
        columns.append(Column("not ranked", [Cell(entry["reason"] or "", kind="mark") for entry in rivals], True))
        if tables[protocol, tuning] > 1:
            notes.append("The other datasets have other rows, and are not ranked with these.")
        depth = ", at the best depth" if first["depth"] is None else ""
        yield Sheet.of(f"Mean ranks, {protocol_name(first)}, {tuning}{depth}", columns, notes + mark_meanings(rivals))
