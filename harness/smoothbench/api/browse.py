"""The verbs that show stored results."""

from typing import TYPE_CHECKING

from smoothbench.api.arguments import Folder, frame, listed
from smoothbench.errors import unknown
from smoothbench.report import Row, ranked
from smoothbench.store import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame


def leaderboard(dataset: str | None = None, *, workspace: Folder = None, old_versions: bool = False) -> "DataFrame":
    """The stored rows of one dataset or of all, best first.

    With `old_versions`, also the rows from before a plugin or a dataset was edited.
    """
    return frame(stored_rows(dataset, workspace, old_versions))


def stored_rows(dataset: str | None, workspace: Folder, old_versions: bool = False) -> list[Row]:
    place = Workspace(workspace).require()
    from smoothbench.store.rows import RowStore
    from smoothbench.store.tracking import Tracking

    rows = RowStore(Tracking(place)).all(old_versions)
    if dataset is None:
        return ranked(rows)
    names = {row["dataset"].lower(): row["dataset"] for row in rows}
    wanted = [dataset.lower()] if dataset.lower() in names else listed(dataset.lower())
    for name in wanted:
        if name not in names:
            raise unknown("leaderboard", name, names.values())
    return ranked(row for row in rows if row["dataset"].lower() in wanted)
