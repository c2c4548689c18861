"""The Python verbs. The command line calls the same functions."""

from smoothbench.api.browse import leaderboard, stored_rows, write_report
from smoothbench.api.develop import check, load_plugins
from smoothbench.api.train import make_request, results, run, suite, suite_requests, tune

__all__ = [
    "check", "leaderboard", "load_plugins", "make_request", "results", "run", "stored_rows", "suite", "suite_requests",
    "tune", "write_report",
]  # fmt: skip
