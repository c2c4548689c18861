"""The settings that every backbone has."""

import math
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le

from smoothbench.graph import Graph
from smoothbench.model.values import Count, NonNegative, Positive, Rate, Value

MAX_DEPTH = 1024
PART_NODES = 200_000
PART_ENTRIES = 5_000_000


@dataclass(frozen=True)
class Settings:
    """Size and training settings. A `patience` of 0 turns early stopping off.

    A graph task trains on `batch_size` graphs at a time, and a node task on one of `parts` random parts of its graph.
    """

    hidden: Annotated[int, Ge(1), Le(65536)] = 64
    dropout: Rate = 0.5
    lr: Positive = 0.01
    weight_decay: NonNegative = 5e-4
    epochs: Count = 200
    patience: Annotated[int, Ge(0)] = 0
    batch_size: Count = 32
    parts: Count = 1


TASK_SETTINGS = {"batch_size": "graph", "parts": "node"}
"""The settings that only one task has."""
TASK_DEFAULTS: dict[str, dict[str, Value]] = {
    "node": {"depth": 2},
    "graph": {"depth": 4, "hidden": 32, "weight_decay": 0.0, "epochs": 100},
}


def default_parts(graph: Graph) -> int:
    """The same for every method and machine. One of k parts has 1 / k of the nodes and 1 / k² of the edges."""
    return math.ceil(max(graph.num_nodes / PART_NODES, math.sqrt(len(graph.adjacency.columns) / PART_ENTRIES)))
