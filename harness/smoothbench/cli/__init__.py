"""The command line. Commands import what they need when they run, which keeps `--help` quick."""

import gc
import signal
import sys
import warnings
from typing import Annotated

import typer

from smoothbench.cli import browse, catalogue, develop, train
from smoothbench.errors import RequestError

app = typer.Typer(
    help="Compare remedies for over-smoothing in graph neural networks.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (train.demo, train.run, train.tune, train.suite):
    app.command()(command)
for command in (browse.leaderboard, browse.report, browse.publish, browse.ui):
    app.command()(command)
app.command("list")(catalogue.list_components)
app.command()(catalogue.describe)
app.command()(develop.new_plugin)
app.command()(develop.check)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"smoothbench {version('smoothbench')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Exit with 0 when done, 1 if some fit failed, and 2 for a bad request."""
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A batch system's stop is as clean as Ctrl-C.
    gc.set_threshold(100_000)  # Collecting among the objects that imports make costs a fifth of their time.
    try:
        app(prog_name="smoothbench")
    except RequestError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Nor need the exit walk through them.
