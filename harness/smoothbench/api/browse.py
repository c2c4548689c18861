"""The verbs that show stored results."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from smoothbench import report
from smoothbench.api.arguments import Folder, frame, listed
from smoothbench.errors import RequestError
from smoothbench.report import Row, Selection
from smoothbench.store import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame

    from smoothbench.store.tracking import Tracking


def leaderboard(
    dataset: Any = None,
    *,
    method: Any = None,
    depth: Any = None,
    protocol: Any = None,
    trials: Any = None,
    best_depth: bool = False,
    ranks: bool = False,
    suite: str | Path | None = None,
    workspace: Folder = None,
    tracking_uri: str | None = None,
    old_versions: bool = False,
) -> "DataFrame":
    """The stored rows with their intervals and verdicts, best first.

    Args:
        dataset, method, depth, protocol, trials: Filters, each one value or several, where * stands for any text.
            They hide rows, and change no verdict: those are always from the whole leaderboard.
        best_depth: One row per method, at the depth that each split chose on its validation data.
        ranks: Mean ranks across the datasets, in place of the rows.
        suite: Show this suite's published rows, in place of the workspace's.
        old_versions: Also the rows from before a plugin or a dataset was edited.
    """
    selection = make_selection(dataset, method, depth, protocol, trials)
    return frame(shown_rows(stored_rows(suite, workspace, tracking_uri, old_versions), selection, best_depth, ranks))


def write_report(
    out: str | Path = "report.html",
    dataset: Any = None,
    *,
    figures: Folder = None,
    method: Any = None,
    depth: Any = None,
    protocol: Any = None,
    trials: Any = None,
    suite: str | Path | None = None,
    workspace: Folder = None,
    tracking_uri: str | None = None,
) -> Path:
    """Write the stored results as one self-contained HTML page, and give its path.

    With `figures`, every figure is also written to that folder as PDF and SVG. The filters are `leaderboard`'s.
    """
    rows = stored_rows(suite, workspace, tracking_uri)
    selection = _cut(make_selection(dataset, method, depth, protocol, trials), rows)
    page = Path(out).expanduser()
    report.write_report(rows, page, Path(figures).expanduser() if figures else None, selection)
    return page


def make_selection(dataset: Any, method: Any, depth: Any, protocol: Any, trials: Any) -> Selection:
    """A selection from filters that may each be one thing, several, or text with commas."""

    def texts(value: Any) -> list[str]:
        several = hasattr(value, "__iter__") and not isinstance(value, str)
        return [] if value is None else [str(item) for item in (value if several else [value])]

    return Selection(*map(texts, (dataset, protocol, method, depth, trials)))


def opened(workspace: Folder, tracking_uri: str | None) -> "Tracking":
    """The record to read. It must exist."""
    from smoothbench.store.tracking import Tracking

    if (tracking := Tracking(Workspace(workspace), tracking_uri)).is_local:
        tracking.workspace.require()
    return tracking


def stored_rows(
    suite: str | Path | None, workspace: Folder, tracking_uri: str | None, old_versions: bool = False
) -> list[Row]:
    """A suite's published rows, or else those of the record."""
    from smoothbench.store.rows import RowStore

    if suite is None:
        return RowStore(opened(workspace, tracking_uri)).all(old_versions)
    from smoothbench.experiment.suites import load_suite

    if not (rows := (loaded := load_suite(suite)).published_rows()):
        raise RequestError(f"The suite {loaded.name} has no published results.")
    return rows


def shown_rows(rows: list[Row], selection: Selection, best_depth: bool, ranks: bool) -> list[Row]:
    selection = _cut(selection, rows)
    rows = selection.best_depths(rows) if best_depth else selection.rows(rows)
    return report.mean_ranks(rows) if ranks else rows


def _cut(selection: Selection, rows: list[Row]) -> Selection:
    """The selection with its text cut at commas, unless that text is one stored name."""

    def cut(field: str, texts: list[str]) -> list[str]:
        names = {str(row[field]).lower() for row in rows}
        return [piece for text in texts for piece in ([text] if text.lower() in names else listed(text))]

    return replace(selection, **{field: cut(field, texts) for field, texts in vars(selection).items()})
