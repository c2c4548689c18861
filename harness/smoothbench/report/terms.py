"""The terms that a row was run under, and the marks that it gets where they are not those of its leaderboard."""

from collections import Counter
from collections.abc import Sequence
from statistics import multimode
from typing import NamedTuple

from smoothbench.report.rows import Row, settings_text

OPTIMISTIC = "optimistic"
FAILED = "failed fits"
MISSING = "missing fits"
FAILED_TRIALS = "failed trials"
FAILED_SEARCH = "most trials failed"
FEWER_SEEDS = "fewer seeds"
OTHER_BUDGET = "other budget"
OLD = "old version"
PARTITIONS = "random partitions"
DEPTHS_LEFT_OUT = "depths left out"
PUBLISHED = "published"
EARLIER_CODE = "earlier code"
MEANINGS = {
    OPTIMISTIC: "the epoch, and any tuned setting or best depth, were chosen on the test data.",
    FAILED: "the mean is over the fits that finished.",
    MISSING: "some split lacks some or all of its fits.",
    FAILED_TRIALS: "the search chose among the other trials. The count is over all splits.",
    FAILED_SEARCH: "over all splits, less than half of the budget was of use, so the row is compared with no other.",
    FEWER_SEEDS: "fewer seeds per split than most rows of the leaderboard.",
    OTHER_BUDGET: "not tuned as the other rows were. A row is compared only with rows of its own budget.",
    OLD: "from before its code or its data was edited.",
    PARTITIONS: "trained on random parts of the graph, not on the whole.",
    DEPTHS_LEFT_OUT: "a depth with failed or missing fits, or with fewer seeds, could not be chosen.",
    PUBLISHED: "taken from a suite's results.csv. The version named trained it, and its seconds are another machine's.",
    EARLIER_CODE: "the code has changed since it was published. `suite --rerun` trains today's.",
}


class Budget(NamedTuple):
    trials: int
    sampler: str
    prune: bool

    def __str__(self) -> str:
        if not self.trials:
            return "no tuning"
        return f"{self.trials} trials of {self.sampler.replace('tpe', 'TPE')} search" + (
            " with pruning" if self.prune else ""
        )


def budget(row: Row) -> Budget:
    # A tuned row that has no record of its study is from a release that knew only this search.
    study = row.get("study") or {"sampler": "tpe", "prune": False}
    return Budget(row["trials"], study["sampler"], study["prune"])


def recipe(row: Row) -> tuple[str, str, Budget]:
    """What the rows of one method at several depths have in common."""
    return row["method"], settings_text(row), budget(row)


def has_depths(board: Sequence[Row]) -> bool:
    """Whether some method was run at several."""
    return len(set(map(recipe, board))) < len(board)


def is_current(row: Row) -> bool:
    return row.get("current", True)


def num_seeds(row: Row) -> int:
    return max(Counter(fit["split"] for fit in row["fits"]).values(), default=0)


def all_trials(row: Row) -> int:
    """Over all of the row's searches. Each split has its own, unless the protocol is optimistic."""
    return row.get("all_trials", row["trials"] * (1 if row.get("optimistic") else row.get("num_splits") or 1))


def failed_trials(row: Row) -> int:
    return row.get("failed_trials", 0)


def search_failed(row: Row) -> bool:
    """A few trials diverge in any search. Where most do, the row has not had the budget of its rivals."""
    return 2 * failed_trials(row) > all_trials(row)


def flaws(row: Row) -> list[str]:
    """The marks that keep a row out of every comparison."""
    expected = max(1, num_seeds(row)) * (row.get("num_splits") or len({fit["split"] for fit in row["fits"]}))
    found = {FAILED: row["failed"] > 0, MISSING: len(row["fits"]) < expected, OLD: not is_current(row)}
    return [mark for mark, applies in found.items() if applies]


def usual_seeds(board: Sequence[Row]) -> int:
    return max(multimode(num_seeds(row) for row in board if is_current(row)), default=0)


def marks(board: Sequence[Row]) -> list[list[str]]:
    """For each row of a leaderboard, whatever a reader must know before setting its score beside another."""
    seeds = usual_seeds(board)
    usual_budget = min(multimode(budget(row) for row in board if is_current(row)), default=None)

    def differences(row: Row) -> list[str]:
        found = {
            FAILED_SEARCH if search_failed(row) else FAILED_TRIALS: failed_trials(row),
            FEWER_SEEDS: 0 < num_seeds(row) < seeds,
            OTHER_BUDGET: budget(row) != usual_budget,
            DEPTHS_LEFT_OUT: row.get("left_out"),
            PARTITIONS: PARTITIONS in row.get("batching", ""),
            OPTIMISTIC: row.get("optimistic"),
            PUBLISHED: row.get("published"),
            EARLIER_CODE: row.get("earlier_code"),
        }
        return [mark for mark, applies in found.items() if applies]

    return [flaws(row) + differences(row) for row in board]
