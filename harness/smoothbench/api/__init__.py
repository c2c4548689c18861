"""The Python verbs. The command line calls the same functions."""

from smoothbench.api.browse import leaderboard, shown_rows, stored_rows, write_report
from smoothbench.api.develop import check, load_plugins
from smoothbench.api.suites import publish, suite, suite_results
from smoothbench.api.train import make_request, results, run, tune

__all__ = [
    "check", "leaderboard", "load_plugins", "make_request", "publish", "results", "run", "shown_rows", "stored_rows",
    "suite", "suite_results", "tune", "write_report",
]  # fmt: skip
