"""Train a seeded sample of the published rows again, each by its own command, and compare the test scores.

python benchmarks/reproduce.py --data DIR [--rows 10] [--seconds 60] [--seed 0]

It exits with 1 if a row's mean is outside the tolerance: the published row's 95% interval.
"""

import argparse
import json
import os
import random
import shlex
import sys
import tempfile

from measure import measured

from smoothbench.experiment.suites import load_suite, shipped_suites
from smoothbench.report import compared, row_name


def cost(row):
    return row["seconds"] * (row["n"] + row["trials"] * row["num_splits"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", default=os.environ.get("SMOOTHBENCH_DATA", ""))
    parser.add_argument("--rows", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=60, help="leave out the rows that took longer")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rows = [row for name in shipped_suites() for row in compared(load_suite(name).published_rows())]
    rows = [row for row in rows if row["test_interval"] and cost(row) <= args.seconds]
    print(
        "| Row | Fits with the same score | Largest gap of a fit | Gap of the mean | Tolerance |\n|---|--:|--:|--:|--:|"
    )
    agree = bool(rows)
    for row in random.Random(args.seed).sample(rows, min(args.rows, len(rows))):
        with tempfile.TemporaryDirectory() as empty:
            words = [*shlex.split(row["command"]), "--probes=none", "--json", f"--workspace={empty}"]
            again = json.loads(measured("-m", *words, SMOOTHBENCH_DATA=args.data).output)[-1]
        gaps = [100 * abs(old["test"] - new["test"]) for old, new in zip(row["fits"], again["fits"], strict=True)]
        low, high = (100 * (end - row["test_mean"]) for end in row["test_interval"])
        shift = 100 * (again["test_mean"] - row["test_mean"])
        agree &= low - 1e-9 <= shift <= high + 1e-9
        figures = f"{gaps.count(0)} of {len(gaps)} | {max(gaps):.1f} | {shift:+.1f} | {low:+.1f} to {high:+.1f}"
        print(f"| {row['dataset']}, {row_name(row)} | {figures} |", flush=True)
    sys.exit(not agree)


if __name__ == "__main__":
    main()
