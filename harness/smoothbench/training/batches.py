"""How the items of a split are put before the network."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from smoothbench.data.dataset import Task
from smoothbench.graph import Graph
from smoothbench.model import Settings

EVALUATION_NODES = 4096
"""About how many nodes an evaluation batch holds: few enough to stay in the processor's cache."""


@dataclass(frozen=True)
class Batch:
    """A graph or graphs, the rows of the logits that count (None for all), and their labels."""

    graph: Graph
    rows: Tensor | None
    labels: Tensor

    def pick(self, logits: Tensor) -> Tensor:
        return logits if self.rows is None else logits.index_select(0, self.rows)


def training_batches(
    task: Task, graph: Graph, items: Tensor, labels: Tensor, settings: Settings, order: torch.Generator
) -> Iterator[Batch]:
    """One epoch: shuffled mini-batches of graphs; or on a node task the whole graph, or random parts of it."""
    if task == "graph":
        for picks in torch.randperm(len(items), generator=order).to(items.device).split(settings.batch_size):
            yield Batch(graph.select(items.index_select(0, picks)), None, labels.index_select(0, picks))
    elif settings.parts == 1:
        yield Batch(graph, items, labels)
    else:
        yield from _random_parts(graph, items, labels, settings.parts, order)


def _random_parts(graph: Graph, items: Tensor, labels: Tensor, count: int, order: torch.Generator) -> Iterator[Batch]:
    """Subgraphs of equal size that share out the nodes. One without a training node has no loss, and is skipped."""
    position = items.new_full((graph.num_nodes,), -1).index_copy_(
        0, items, torch.arange(len(items), device=items.device)
    )
    shuffled = torch.randperm(graph.num_nodes, generator=order).to(items.device)
    parts = [nodes.sort().values for nodes in shuffled.tensor_split(count)]
    parts = [nodes for nodes in parts if (position[nodes] >= 0).any()]
    for nodes, part in zip(parts, graph.partition(parts), strict=True):
        rows = (position[nodes] >= 0).nonzero()[:, 0]
        yield Batch(part, rows, labels[position[nodes[rows]]])


def evaluation_batches(task: Task, graph: Graph, items: Tensor, labels: Tensor) -> list[Batch]:
    """Batches that cover the items in order. A node task is always evaluated on its whole graph."""
    if task == "node":
        return [Batch(graph, items, labels)]
    _, counts = (graph.sizes[items].cumsum(0) // EVALUATION_NODES).unique_consecutive(return_counts=True)
    pieces = zip(items.split_with_sizes(counts.tolist()), labels.split_with_sizes(counts.tolist()), strict=True)
    return [Batch(graph.select(picks), None, piece) for picks, piece in pieces]
