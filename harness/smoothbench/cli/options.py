"""The arguments and options that several commands take."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from smoothbench.experiment.resources import Resources

Datasets = Annotated[str, Argument(metavar="DATASETS", help="A name or a path, or several with commas between.")]
Methods = Annotated[
    list[str], Argument(metavar="METHODS...", help="Each is BACKBONE+MITIGATION+..., with optional [KEY=VALUE].")
]
Depth = Annotated[list[str] | None, Option(metavar="N,N,...", help="Propagation steps. Default: each backbone's own.")]
Seeds = Annotated[int | None, Option(metavar="N", help="Fits per split. Default: 5 on a single split, otherwise 1.")]
Assignments = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="hidden, dropout, lr, weight_decay, epochs, patience, batch_size, parts, stem or COMPONENT.PARAM.",
    ),
]
Protocol = Annotated[str, Option(metavar="standard|few-labels|best-epoch", help="How the data is split.")]
Splits = Annotated[Path | None, Option(metavar="FILE", help="Splits from a JSON file, as Errica et al. publish them.")]
Probes = Annotated[str | None, Option(metavar="all|none|A,B", help="Measures per layer. Default: see `list probes`.")]
Plugins = Annotated[list[Path] | None, Option("--plugin", metavar="FILE", help="A Python file with hooks.")]
Jobs = Annotated[
    int | None, Option(metavar="N", help="Worker processes. Default: one per core. 0 trains in this process.")
]
Data = Annotated[Path | None, Option(metavar="DIR", help="Datasets; only read. Default: $SMOOTHBENCH_DATA.")]
WorkspaceFolder = Annotated[
    Path | None,
    Option("--workspace", metavar="DIR", help="Results. Default: $SMOOTHBENCH_WORKSPACE or ./smoothbench-results."),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
TrackingUri = Annotated[
    str | None, Option(metavar="URL", help="An MLflow server for the results. Default: $SMOOTHBENCH_TRACKING_URI.")
]


@dataclass(frozen=True)
class Manner:
    """How a command that trains is carried out."""

    resources: Resources
    dry_run: bool = False
    as_json: bool = False


def _manner(
    plugins: Plugins = None,
    data: Data = None,
    device: Annotated[str, Option(metavar="cpu|cuda")] = "cpu",
    jobs: Jobs = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Train on this Dask cluster.")] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="Stop a fit that takes longer.")] = None,
    workspace: WorkspaceFolder = None,
    tracking_uri: TrackingUri = None,
    storage: Annotated[
        str | None, Option(metavar="URL", help="Optuna's database. Default: $SMOOTHBENCH_STORAGE.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count the fits and estimate the time; store nothing.")] = False,
    as_json: AsJson = False,
) -> Manner:
    resources = Resources(plugins or [], data, device, jobs, scheduler, timeout, workspace, tracking_uri, storage)
    return Manner(resources, dry_run, as_json)


def with_manner(command: Callable[..., None]) -> Callable[..., None]:
    """Put the options that make a `Manner` in place of the command's first parameter."""
    shared = inspect.signature(_manner).parameters
    parameters = [*list(inspect.signature(command).parameters.values())[1:], *shared.values()]

    def call(**values: Any) -> None:
        command(_manner(**{name: values.pop(name) for name in shared}), **values)

    call.__name__, call.__doc__ = command.__name__, command.__doc__
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return call
