"""A leaderboard folded into a grid of methods and depths."""

from collections.abc import Sequence

from smoothbench.report.rows import Row, grouped, row_name, shared_settings, standing
from smoothbench.report.sheets import (
    Cell,
    Column,
    Sheet,
    mark_meanings,
    metric_name,
    percent,
    protocol_name,
    shared_note,
)
from smoothbench.report.terms import (
    flaws,
    recipe,
)


def depth_sheet(rows: Sequence[Row]) -> Sheet:
    """The compared rows of one leaderboard, with a line for each method and a column for each depth."""
    shared, depths = shared_settings(rows), sorted({row["depth"] for row in rows})
    lines = [{row["depth"]: row for row in same} for same in grouped(rows, recipe).values()]
    # An order by each method's best depth would choose that depth on the test data.
    lines.sort(key=lambda line: (-max(line), standing(line[max(line)])))

    def score(row: Row | None) -> Cell:
        if row is None:
            return Cell("")
        return Cell(flaws(row)[0], kind="mark") if flaws(row) else Cell(percent(row["test_mean"]), row["test_mean"])

    def marks(line: dict[int, Row]) -> Cell:
        found = (mark for row in line.values() if not flaws(row) for mark in row["marks"])
        return Cell(", ".join(dict.fromkeys(found)), kind="mark")

    columns = [
        Column("method", [Cell(row_name(line[max(line)] | {"depth": None}, shared)) for line in lines], True),
        *(Column(str(depth), [score(line.get(depth)) for line in lines]) for depth in depths),
        Column("marks", [marks(line) for line in lines], True),
    ]
    title = f"{rows[0]['dataset']}, {protocol_name(rows[0])}, mean test {metric_name(rows[0])} in %, by depth"
    return Sheet.of(title, columns, [*shared_note(shared), *mark_meanings([row for row in rows if not flaws(row)])])
