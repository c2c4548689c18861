"""The verbs that train."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from smoothbench.api.arguments import Folder, frame, listed
from smoothbench.api.develop import load_plugins
from smoothbench.experiment.request import Request
from smoothbench.report import Row
from smoothbench.store import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame


DEFAULT_TRIALS = 20


def run(
    dataset: Any,
    methods: Any,
    *,
    depth: int | Iterable[int] | None = None,
    seeds: int | None = None,
    params: Mapping[str, Any] | None = None,
    protocol: str = "standard",
    probes: Any = None,
    plugins: Any = (),
    jobs: int | None = None,
    data: Folder = None,
    workspace: Folder = None,
    progress: bool = True,
) -> "DataFrame":
    """Train and score each method at each depth, reusing every fit that the workspace holds.

    Args:
        dataset: A name, a PyG `Data` (node task), a PyG dataset or list of `Data` (graph task), an
            `sb.Dataset`, or a `DatasetSource` class. A list gives several.
        methods: A list of methods, or one. A method is text such as "a+b[key=value]", a backbone class,
            or a tuple of such text and classes, backbone first.
        depth: One or several; by default, each backbone's own.
        seeds: Fits per split; by default 5 on a single split, and otherwise 1.
        params: Settings such as `hidden` or `epochs`, and components' parameters as "COMPONENT.PARAM".
        probes: "all", "none", or names and classes; by default, the probes that are marked `default`.
        plugins: Plugin files and component classes, whose names `methods` may then use.
        jobs: Worker processes; by default one per core. With 0, fits run in this process.
        data: The data folder; by default $SMOOTHBENCH_DATA.
        workspace: The results folder; by default $SMOOTHBENCH_WORKSPACE or ./smoothbench-results.

    Returns:
        One row per dataset, method and depth. A fit that failed has its `error` in the row's `fits`.

    Raises:
        RequestError: Before any training, if the request cannot be honoured.
    """
    request = make_request(dataset, methods, depth, seeds, None, params, protocol, probes)
    return frame(results([request], plugins, jobs, data, workspace, progress))


def tune(
    dataset: Any,
    methods: Any,
    *,
    trials: int = DEFAULT_TRIALS,
    depth: int | Iterable[int] | None = None,
    seeds: int | None = None,
    params: Mapping[str, Any] | None = None,
    protocol: str = "standard",
    probes: Any = None,
    plugins: Any = (),
    jobs: int | None = None,
    data: Folder = None,
    workspace: Folder = None,
    progress: bool = True,
) -> "DataFrame":
    """Search each split's validation data for `trials` trials, then score the choice on fresh seeds.

    Whatever `params` or brackets set is held fixed. The rest is as for `run`.
    """
    request = make_request(dataset, methods, depth, seeds, trials, params, protocol, probes)
    return frame(results([request], plugins, jobs, data, workspace, progress))


def make_request(
    dataset: Any, methods: Any, depth: Any, seeds: Any, trials: Any, params: Any, protocol: str, probes: Any
) -> Request:
    """A request from arguments that may each be one thing, several, or text with commas."""
    is_graph_list = isinstance(dataset, list | tuple) and any(hasattr(item, "edge_index") for item in dataset)
    is_one_method = isinstance(methods, tuple) and any(hasattr(item, "between_layers") for item in methods)
    if isinstance(depth, Iterable) and not isinstance(depth, str):
        depth = list(depth)
    return Request(
        datasets=[dataset] if is_graph_list else listed(dataset),
        methods=[methods] if is_one_method else listed(methods),
        depths=None if depth is None else listed(depth),
        seeds=seeds,
        trials=trials,
        params=params or {},
        protocol=protocol,
        probes=None if probes is None else listed(probes),
    )


def results(
    requests: Sequence[Request], plugins: Any, jobs: int | None, data: Folder, workspace: Folder, progress: bool
) -> list[Row]:
    from smoothbench.experiment.datasets import data_files
    from smoothbench.experiment.execute import execute
    from smoothbench.experiment.plan import plan

    registry = load_plugins(plugins)
    rows = [row for request in requests for row in plan(request, registry, data_files(data))]
    return execute(rows, Workspace(workspace), jobs, progress)
