"""smoothbench: a benchmark harness for over-smoothing in graph neural networks.

The names here are the whole public API. Each is imported on first use, which keeps `--help` quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from smoothbench.api import check, leaderboard, publish, run, suite, tune, write_report
    from smoothbench.data import DataFiles, Dataset, Split, cached, parsed
    from smoothbench.errors import RequestError
    from smoothbench.graph import (
        Dropout,
        Features,
        Graph,
        Linear,
        SparseMatrix,
        Standardize,
        dense,
        dropout,
        kernel,
        one_hot,
    )
    from smoothbench.hookspecs import hookimpl
    from smoothbench.model import (
        Backbone,
        Choice,
        Context,
        Count,
        DatasetSource,
        Float,
        Int,
        LayeredBackbone,
        Layout,
        Mitigation,
        NonNegative,
        Positive,
        Probe,
        PyGBackbone,
        Rate,
        Share,
        Slot,
        Step,
        graph_exhibit,
        lines_exhibit,
    )
    from smoothbench.training import Batch, Trainer

__all__ = [
    "Backbone", "Batch", "Choice", "Context", "Count", "DataFiles", "Dataset", "DatasetSource", "Dropout",
    "Features", "Float", "Graph", "Int", "LayeredBackbone", "Layout", "Linear", "Mitigation", "NonNegative",
    "Positive", "Probe", "PyGBackbone", "Rate", "RequestError", "Share", "Slot", "SparseMatrix", "Split",
    "Standardize", "Step", "Trainer", "cached", "check", "dense", "dropout", "graph_exhibit", "hookimpl", "kernel",
    "leaderboard", "lines_exhibit", "one_hot", "parsed", "publish", "run", "suite", "tune", "write_report",
]  # fmt: skip

# From the lightest to the heaviest: a name is taken from the first that has it.
_MODULES = ("errors", "hookspecs", "graph", "data", "model", "training", "api")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'smoothbench' has no attribute {name!r}")
    modules = (import_module(f"smoothbench.{module}") for module in _MODULES)
    globals()[name] = next(getattr(module, name) for module in modules if hasattr(module, name))
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
