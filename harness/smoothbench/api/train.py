"""The verbs that train."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from smoothbench.api.arguments import frame, listed
from smoothbench.api.develop import load_plugins
from smoothbench.experiment.request import Request, Tuning
from smoothbench.experiment.resources import Resources
from smoothbench.report import Row, compared

if TYPE_CHECKING:
    from pandas import DataFrame


def run(
    dataset: Any,
    methods: Any,
    *,
    depth: int | Iterable[int] | None = None,
    seeds: int | None = None,
    params: Mapping[str, Any] | None = None,
    protocol: str = "standard",
    splits: str | Path | None = None,
    probes: Any = None,
    dry_run: bool = False,
    **resources: Any,
) -> "DataFrame":
    """Train and score each method at each depth, reusing every fit that is stored.

    Args:
        dataset: A name, a path, a PyG `Data` (node task), a PyG dataset or list of `Data` (graph task), an
            `sb.Dataset`, or a `DatasetSource` class. A list gives several.
        methods: A list of methods, or one. A method is text such as "a+b[key=value]", a backbone class,
            or a tuple of such text and classes, backbone first.
        depth: One or several; by default, each backbone's own.
        seeds: Fits per split; by default 5 on a single split, and otherwise 1.
        params: Settings such as `hidden` or `epochs`, and components' parameters as "COMPONENT.PARAM".
        protocol: "standard", "few-labels" or "best-epoch".
        splits: A JSON file of splits, in the layout of Errica et al.
        probes: "all", "none", or names and classes; by default, the probes that are marked `default`.
        dry_run: Store nothing, and return each row's number of `fits`, those `stored`, and the `seconds` to go.
        resources: `plugins`, `data`, `device`, `jobs`, `scheduler`, `timeout`, `workspace`, `tracking_uri` and
            `storage`, as on the command line, and `progress`. `plugins` may hold classes, and `scheduler` may be a
            Dask client.

    Returns:
        One row per dataset, method and depth. A fit that failed has its `error` in the row's `fits`.

    Raises:
        RequestError: Before any training, if the request cannot be honoured; or later, if a store or the
            scheduler cannot be used.
    """
    request = make_request(dataset, methods, depth, seeds, params, protocol, splits, probes)
    return frame(results([request], Resources(**resources), dry_run))


def tune(
    dataset: Any,
    methods: Any,
    *,
    trials: int | None = None,
    sampler: str = "tpe",
    prune: bool = False,
    space: Mapping[str, Any] | None = None,
    depth: int | Iterable[int] | None = None,
    seeds: int | None = None,
    params: Mapping[str, Any] | None = None,
    protocol: str = "standard",
    splits: str | Path | None = None,
    probes: Any = None,
    dry_run: bool = False,
    **resources: Any,
) -> "DataFrame":
    """Search each split's validation data, then score the choice on fresh seeds.

    Whatever `params` or brackets set is held fixed. The other arguments are as for `run`.

    Args:
        trials: The budget of each study; by default 20, or the size of the largest grid.
        sampler: "tpe", "random" or "grid".
        prune: Stop a trial that falls below the median of the earlier ones.
        space: Ranges by key: each an `sb.Float`, `sb.Int` or `sb.Choice`, a list of values, or text as for --range.
    """
    request = make_request(dataset, methods, depth, seeds, params, protocol, splits, probes)
    tuning = Tuning(trials, sampler, prune, space or {})
    return frame(results([replace(request, tuning=tuning)], Resources(**resources), dry_run))


def make_request(
    dataset: Any, methods: Any, depth: Any, seeds: Any, params: Any, protocol: str, splits: Any, probes: Any
) -> Request:
    """A request from arguments that may each be one thing, several, or text with commas."""
    is_graph_list = isinstance(dataset, list | tuple) and any(hasattr(item, "edge_index") for item in dataset)
    is_one_path = isinstance(dataset, str) and "," in dataset and os.path.exists(dataset)  # noqa: PTH110
    if isinstance(depth, Iterable) and not isinstance(depth, str):
        depth = list(depth)
    return Request(
        datasets=[dataset] if is_graph_list or is_one_path else listed(dataset),
        methods=listed_methods(methods),
        depths=None if depth is None else listed(depth),
        seeds=seeds,
        params=params or {},
        protocol=protocol,
        splits=splits,
        probes=None if probes is None else listed(probes),
    )


def listed_methods(given: Any) -> list[Any]:
    is_one = isinstance(given, tuple) and any(hasattr(item, "between_layers") for item in given)
    return [given] if is_one else listed(given)


def results(requests: Sequence[Request], resources: Resources, dry_run: bool = False) -> list[Row]:
    """The rows with their statistics, or the forecast."""
    rows = carry_out(requests, resources, dry_run)
    return rows if dry_run else compared(rows)


def carry_out(
    requests: Sequence[Request], resources: Resources, dry_run: bool, offered: Sequence[Row] = ()
) -> list[Row]:
    """The rows as they are stored, or the forecast. Published rows that are `offered` stand in where they match."""
    from smoothbench.workers.pool import Pool

    with closing(Pool()) as pool:
        if "torch" not in sys.modules and resources.jobs != 0 and resources.scheduler is None and not dry_run:
            pool.start_one()  # It imports torch on another core while this process does.
        from smoothbench.experiment.datasets import data_files
        from smoothbench.experiment.execute import execute
        from smoothbench.experiment.forecast import forecast
        from smoothbench.experiment.plan import plan
        from smoothbench.experiment.published import Published
        from smoothbench.store import Workspace
        from smoothbench.store.tracking import Tracking
        from smoothbench.training.devices import checked_device

        trains_here = resources.scheduler is None or dry_run
        device = checked_device(resources.device, trains_here)
        registry = load_plugins(resources.plugins)
        rows = plan(requests, registry, data_files(resources.data), device, trains_here)
        tracking = Tracking(Workspace(resources.workspace), resources.tracking_uri)
        published = Published.among(rows, offered, registry, tracking)
        if dry_run:
            return forecast(rows, published, tracking, resources)
        return execute(rows, published, tracking, resources, pool)
