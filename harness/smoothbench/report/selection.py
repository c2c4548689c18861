"""Which rows to show. A filter hides rows only after they were compared, so it changes no verdict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from smoothbench.errors import RequestError, unknown
from smoothbench.report.comparison import compared
from smoothbench.report.depths import best_depths
from smoothbench.report.rows import SHALLOW, Row, boards, ranked
from smoothbench.report.terms import OTHER_BUDGET, budget

KINDS = {"dataset": "leaderboard", "protocol": "protocol", "method": "method", "depth": "depth", "trials": "budget"}


@dataclass(frozen=True)
class Selection:
    """The values wanted of each field; none means any. Case is ignored, and * stands for any text."""

    dataset: Sequence[str] = ()
    protocol: Sequence[str] = ()
    method: Sequence[str] = ()
    depth: Sequence[str] = ()
    trials: Sequence[str] = ()

    def rows(self, stored: Sequence[Row]) -> list[Row]:
        """The wanted rows with their statistics, best first."""
        return self._among(ranked(compared(self._boards(stored))), "method", "depth", "trials")

    def best_depths(self, stored: Sequence[Row]) -> list[Row]:
        """The wanted methods, each at the best of the wanted depths. No filter hides a shallow plain model."""
        rows = self._boards(stored)
        depths = [row["depth"] for row in self._among(rows, "depth")] if self.depth else []
        shown = []
        for board in boards(ranked(compared(best_depths(rows, depths)))):
            wanted = self._among([row for row in board if row["plain"]], "method", "trials")
            identities, budgets = set(map(id, wanted)), set(map(budget, wanted))
            for row in board:
                if id(row) in identities or (wanted and row["method"] == SHALLOW):
                    if budget(row) not in budgets and OTHER_BUDGET not in row["marks"]:
                        row["marks"].append(OTHER_BUDGET)
                    shown.append(row)
        return shown

    def _boards(self, stored: Sequence[Row]) -> list[Row]:
        for field, kind in KINDS.items():
            known = {str(row[field]) for row in stored}
            for value in getattr(self, field):
                if not any(map(_pattern([value]).fullmatch, known)):
                    raise unknown(kind, value, known)
        if stored and not self._among(stored, *KINDS):
            raise RequestError("No stored row passes all of these filters at once.")
        return self._among(stored, "dataset", "protocol")

    def _among(self, rows: Sequence[Row], *fields: str) -> list[Row]:
        patterns = {field: _pattern(getattr(self, field) or ["*"]) for field in fields}
        return [row for row in rows if all(patterns[field].fullmatch(str(row[field])) for field in fields)]


def _pattern(values: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(".*".join(map(re.escape, value.split("*"))) for value in values), re.I | re.S)
