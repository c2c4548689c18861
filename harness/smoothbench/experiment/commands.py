"""The command that reproduces a row. It names no store and no cluster, whose addresses may hold passwords."""

import shlex

from smoothbench.experiment.datasets import Loaded
from smoothbench.experiment.notation import value_text
from smoothbench.experiment.request import Request
from smoothbench.experiment.row_plan import RowPlan
from smoothbench.experiment.search import range_text
from smoothbench.registry import Registry


def command_for(row: RowPlan, loaded: Loaded, request: Request, registry: Registry) -> str | None:
    """None if the data or a class was passed from Python."""
    if loaded.source is None:
        return None
    plugins = [registry.plugin_of(component) for component in (type(loaded.source), *row.method.parts)]
    if any(plugin.origin == "Python" for plugin in plugins):
        return None
    words = [
        "smoothbench",
        "tune" if row.search else "run",
        loaded.text,
        row.label,
        "--depth",
        row.depth,
        "--seeds",
        row.seeds,
    ]
    for key, value in row.fixed.items():
        words += ["--set", f"{key}={value_text(value)}"]
    if search := row.search:
        words += [
            "--trials",
            row.trials,
            *["--sampler", search.sampler] * (search.sampler != "tpe"),
            *["--prune"] * search.prune,
        ]
        for key, where in search.given.items():
            words += ["--range", f"{key}={range_text(where)}"]
    if request.protocol.lower() != "standard":
        words += ["--protocol", request.protocol.lower()]
    if request.splits is not None:
        words += ["--splits", str(request.splits)]
    if row.device_type != "cpu":
        words += ["--device", row.device_type]
    for file in dict.fromkeys(plugin.file for plugin in plugins if plugin.file):
        words += ["--plugin", file]
    return shlex.join(map(str, words))
