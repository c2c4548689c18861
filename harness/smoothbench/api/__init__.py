"""The Python verbs. The command line calls the same functions."""

from smoothbench.api.browse import leaderboard, stored_rows, write_report
from smoothbench.api.develop import check, load_plugins
from smoothbench.api.train import DEFAULT_TRIALS, make_request, results, run, tune

__all__ = [
    "DEFAULT_TRIALS", "check", "leaderboard", "load_plugins", "make_request", "results", "run", "stored_rows", "tune",
    "write_report",
]  # fmt: skip
