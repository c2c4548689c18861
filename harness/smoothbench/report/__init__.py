"""Statistics, tables, figures and the report: functions of result rows, which are plain dicts that JSON can hold.

numpy, scipy and matplotlib are imported only by the calls that need them, which keeps `--help` quick.
"""

from smoothbench.report.attachments import row_figures
from smoothbench.report.comparison import compared
from smoothbench.report.files import write_whole
from smoothbench.report.page import write_report
from smoothbench.report.ranks import mean_ranks
from smoothbench.report.rows import (
    IDENTITY,
    Row,
    boards,
    grouped,
    identity_of,
    mean_by_layer,
    ranked,
    row_name,
    settings_text,
    summarise,
)
from smoothbench.report.selection import Selection
from smoothbench.report.tables import FORMATS, as_csv, fits_csv, render, render_by_depth, render_ranks
from smoothbench.report.terms import has_depths

__all__ = [
    "FORMATS", "IDENTITY", "Row", "Selection", "as_csv", "boards", "compared", "fits_csv", "grouped", "has_depths",
    "identity_of", "mean_by_layer", "mean_ranks", "ranked", "render", "render_by_depth", "render_ranks", "row_figures",
    "row_name", "settings_text", "summarise", "write_report", "write_whole",
]  # fmt: skip
