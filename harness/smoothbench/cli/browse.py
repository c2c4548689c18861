"""The commands that show stored results: leaderboard, report, publish and ui."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from smoothbench import api
from smoothbench.api.browse import make_selection, opened
from smoothbench.cli.options import AsJson, TrackingUri, WorkspaceFolder
from smoothbench.errors import RequestError, unknown
from smoothbench.report import FORMATS, render, render_by_depth, render_ranks

Datasets = Annotated[str | None, typer.Argument(help="One name, or several with commas between. Default: all.")]
Methods = Annotated[list[str] | None, typer.Option(metavar="A,B", help="Only these methods; * stands for any text.")]
Depths = Annotated[list[str] | None, typer.Option(metavar="N,N", help="Only these depths.")]
Protocols = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this protocol.")]
Trials = Annotated[list[str] | None, typer.Option(metavar="N", help="Only this budget; 0 is no tuning.")]
Suite = Annotated[str | None, typer.Option(metavar="NAME", help="A suite's published rows, in place of your own.")]


def leaderboard(
    dataset: Datasets = None,
    format: Annotated[str, typer.Option(metavar="|".join(FORMATS))] = "table",
    method: Methods = None,
    depth: Depths = None,
    protocol: Protocols = None,
    trials: Trials = None,
    best_depth: Annotated[
        bool, typer.Option("--best-depth", help="One row per method, at the depth chosen on validation data.")
    ] = False,
    by_depth: Annotated[bool, typer.Option("--by-depth", help="A line per method, and a column per depth.")] = False,
    ranks: Annotated[bool, typer.Option("--ranks", help="Mean ranks across the datasets.")] = False,
    old_versions: Annotated[
        bool, typer.Option("--old-versions", help="Include rows from before a plugin or dataset was edited.")
    ] = False,
    suite: Suite = None,
    workspace: WorkspaceFolder = None,
    tracking_uri: TrackingUri = None,
    as_json: AsJson = False,
) -> None:
    """Print the stored rows, best first.

    Filters hide rows and change no verdict: those are always from the whole leaderboard.
    """
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    if by_depth and (best_depth or ranks or old_versions):
        raise RequestError("--by-depth cannot be combined with --best-depth, --ranks or --old-versions.")
    selection = make_selection(dataset, method, depth, protocol, trials)
    rows = api.shown_rows(api.stored_rows(suite, workspace, tracking_uri, old_versions), selection, best_depth, ranks)
    layout = render_by_depth if by_depth else render_ranks if ranks else render
    print(layout(rows, "json" if as_json else format))


def report(
    dataset: Datasets = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.")] = Path("report.html"),
    figures: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write each figure as PDF and SVG.")] = None,
    method: Methods = None,
    depth: Depths = None,
    protocol: Protocols = None,
    trials: Trials = None,
    suite: Suite = None,
    workspace: WorkspaceFolder = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Write leaderboards, figures and commands as one self-contained HTML page."""
    filters: dict[str, Any] = {"method": method, "depth": depth, "protocol": protocol, "trials": trials, "suite": suite}
    page = api.write_report(out, dataset, figures=figures, workspace=workspace, tracking_uri=tracking_uri, **filters)
    print(f"Wrote {page}" + (f", and its figures in {figures}" if figures else ""))


def publish(
    folders: Annotated[list[Path], typer.Argument(metavar="FOLDERS...", help="Each holds a suite.toml.")],
    check: Annotated[bool, typer.Option("--check", help="Write nothing; exit with 1 if a README differs.")] = False,
) -> None:
    """Write a suite's README.md and figures from its results.csv."""
    stale = [folder for folder in folders if api.publish(folder, check=check)]
    for folder in stale:
        print(f"{folder / 'README.md'} {'does not match its results.csv' if check else 'is updated'}.")
    if check and stale:
        raise typer.Exit(1)


def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N")] = 5000,
    workspace: WorkspaceFolder = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Serve the MLflow UI for the workspace on 127.0.0.1, and print a link to each leaderboard.

    With --tracking-uri it only prints the links, to that server.
    """
    from smoothbench.store.server import HOST, links, serving

    def show(heading: str) -> None:
        print(heading, *(f"{name}: {link}" for name, link in links(tracking, port).items()), sep="\n", flush=True)

    if not (tracking := opened(workspace, tracking_uri)).is_local:
        return show(f"MLflow is at {tracking.address}.")
    with suppress(KeyboardInterrupt), serving(tracking, port) as server:
        show(f"MLflow is at http://{HOST}:{port}. Ctrl-C stops it.")
        raise typer.Exit(1 if server.wait() else 0)
