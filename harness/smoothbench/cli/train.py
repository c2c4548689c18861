"""The commands that train: run, tune, suite and demo."""

import json
import math
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Annotated

import typer

from smoothbench import api
from smoothbench.cli.options import (
    Assignments,
    Datasets,
    Depth,
    Jobs,
    Manner,
    Methods,
    Probes,
    Protocol,
    Seeds,
    Splits,
    WorkspaceFolder,
    with_manner,
)
from smoothbench.experiment.notation import parse_assignments
from smoothbench.experiment.request import Tuning
from smoothbench.experiment.resources import Resources
from smoothbench.report import Row, boards, has_depths, ranked, render, render_by_depth
from smoothbench.store import Workspace

SCREENFUL = 40
"""A longer leaderboard of several depths is followed by its table by depth."""


@with_manner
def run(
    manner: Manner,
    datasets: Datasets,
    methods: Methods,
    depth: Depth = None,
    seeds: Seeds = None,
    assignments: Assignments = None,
    protocol: Protocol = "standard",
    splits: Splits = None,
    probes: Probes = None,
) -> None:
    """Train and score methods. Stored fits are reused."""
    params = parse_assignments(assignments or [])
    request = api.make_request(datasets, methods, depth or None, seeds, params, protocol, splits, probes)
    _train(partial(api.results, [request]), manner)


@with_manner
def tune(
    manner: Manner,
    datasets: Datasets,
    methods: Methods,
    trials: Annotated[
        int | None, typer.Option(metavar="N", help="Per method, depth and split. Default: 20, or the largest grid.")
    ] = None,
    sampler: Annotated[str, typer.Option(metavar="tpe|random|grid")] = "tpe",
    ranges: Annotated[
        list[str] | None, typer.Option("--range", metavar="KEY=RANGE", help="LOW:HIGH, LOW:HIGH:log or A,B,C.")
    ] = None,
    prune: Annotated[bool, typer.Option("--prune", help="Stop trials that fall below the median.")] = False,
    depth: Depth = None,
    seeds: Seeds = None,
    assignments: Assignments = None,
    protocol: Protocol = "standard",
    splits: Splits = None,
    probes: Probes = None,
) -> None:
    """Search on validation data, then score the choice on fresh seeds.

    A key that is set is held fixed. A larger --trials continues the same studies.
    """
    params = parse_assignments(assignments or [])
    request = api.make_request(datasets, methods, depth or None, seeds, params, protocol, splits, probes)
    tuning = Tuning(trials, sampler, prune, parse_assignments(ranges or []))
    _train(partial(api.results, [replace(request, tuning=tuning)]), manner)


@with_manner
def suite(
    manner: Manner,
    name: Annotated[str, typer.Argument(metavar="SUITE", help="A name from `list suites`, or a TOML file.")],
    add: Annotated[list[str] | None, typer.Option(metavar="METHOD", help="Run it too, under the same terms.")] = None,
    assignments: Assignments = None,
    dataset: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Only these of its datasets.")] = None,
    rerun: Annotated[bool, typer.Option("--rerun", help="Train the published rows too.")] = False,
    save: Annotated[bool, typer.Option("--save", help="Write the results to the suite's results.csv.")] = False,
) -> None:
    """Run the comparisons of a suite. Its published rows are not trained again."""
    params = parse_assignments(assignments or [])
    _train(
        partial(api.suite_results, name, add=add or [], params=params, dataset=dataset, rerun=rerun, save=save), manner
    )


def demo(jobs: Jobs = None, workspace: WorkspaceFolder = None) -> None:
    """A small comparison, a small study and their report, with no download."""
    _train(partial(api.suite_results, "demo"), Manner(Resources(jobs=jobs, workspace=workspace)))
    page = api.write_report(Workspace(workspace).folder / "report.html", workspace=workspace)
    print(
        f"\nThe report is {page}\nTo browse these results: smoothbench leaderboard, or smoothbench ui", file=sys.stderr
    )


def _train(results: Callable[[Resources, bool], list[Row]], manner: Manner) -> None:
    try:
        with redirect_stdout(sys.stderr):  # Plugins may print.
            rows = results(manner.resources, manner.dry_run)
    except KeyboardInterrupt:
        print("Stopped. Finished fits are stored: run the same command to continue.", file=sys.stderr)
        raise
    if manner.dry_run:
        print(json.dumps(rows, indent=2) if manner.as_json else _forecast_text(rows))
        return
    print(render(rows, "json") if manner.as_json else _results_text(ranked(rows)))
    own = (row for row in rows if not row["published"])
    if any(row["failed_trials"] or any(fit["error"] for fit in row["fits"]) for row in own):
        raise typer.Exit(1)


def _results_text(rows: Sequence[Row]) -> str:
    long = [board for board in boards(rows) if len(board) > SCREENFUL and has_depths(board)]
    return "\n\n".join([render(rows, "table"), *(render_by_depth(board, "table") for board in long)])


def _forecast_text(rows: Sequence[Row]) -> str:
    def line(name: str, group: Sequence[Row]) -> str:
        fits, stored, seconds = (sum(row[field] for row in group) for field in ("fits", "stored", "seconds"))
        time = f"about {timedelta(seconds=math.ceil(seconds))}" if stored < fits else "nothing to train"
        return f"{name}: {len(group):,} rows, {fits:,} fits, {stored:,} stored; {time}"

    names = dict.fromkeys(row["dataset"] for row in rows)
    parts = [line(name, [row for row in rows if row["dataset"] == name]) for name in names]
    return "\n".join([*parts, line("In all", rows)] if len(parts) > 1 else parts)
