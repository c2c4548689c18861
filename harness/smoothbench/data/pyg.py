"""Datasets from PyTorch Geometric objects."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from smoothbench.data.dataset import Dataset, Split
from smoothbench.graph import Graph

MASKS = ("train_mask", "val_mask", "test_mask")


def from_pyg(source: Any) -> Dataset:
    """A node task from one `Data`; a graph task from a PyG dataset or a list that holds several.

    A label that is NaN, or negative on a node, means none. Several columns of labels make a multi-label task.
    Without a `name` attribute, the dataset is named after its content.
    """
    graphs = [source] if hasattr(source, "to_namedtuple") else list(source)
    if not graphs:
        raise ValueError("there are no graphs")
    for number, data in enumerate(graphs):
        for field in ("edge_index", "y"):
            if getattr(data, field, None) is None:
                raise ValueError(f"graph {number} has no {field}")
        if data.edge_index.dim() != 2 or data.edge_index.shape[0] != 2:
            raise ValueError(f"graph {number} has an edge_index of shape {tuple(data.edge_index.shape)}, not (2, m)")
        if data.edge_index.numel() and not 0 <= data.edge_index.min() <= data.edge_index.max() < data.num_nodes:
            raise ValueError(f"graph {number} has an edge to a node outside 0 to {data.num_nodes - 1}")

    sizes = np.array([data.num_nodes for data in graphs])
    starts = sizes.cumsum() - sizes
    edges = torch.cat([data.edge_index.cpu() + int(start) for data, start in zip(graphs, starts, strict=True)], 1)
    graph = Graph.from_edges(edges, _features(graphs), sizes, _weights(graphs))
    notes = ["Not read: edge_attr."] if any(data.edge_attr is not None for data in graphs) else []
    if len(graphs) == 1:
        labels = _classes_or_flags(_array(graphs[0].y))
        labelled = labels >= 0 if labels.ndim == 1 else None
        dataset = Dataset("", "node", graph, labels, _splits(graphs[0]), labelled, notes=notes)
    else:
        labels = _classes_or_flags(_graph_labels(graphs))
        dataset = Dataset("", "graph", graph, labels, (), ~np.isnan(labels) if labels.ndim == 1 else None, notes=notes)
    name = getattr(source, "name", None)
    dataset.name = name if isinstance(name, str) else f"data-{dataset.edition[:8]}"
    return dataset


def _array(values: Any) -> NDArray[Any]:
    return torch.as_tensor(values).numpy(force=True)


def _graph_labels(graphs: list[Any]) -> NDArray[Any]:
    rows = [_array(data.y).reshape(-1) for data in graphs]
    for number, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise ValueError(f"graph {number} has {len(row)} labels, but graph 0 has {len(rows[0])}")
    if len(rows[0]) > 1 and all(data.y.shape[0] == data.num_nodes > 1 for data in graphs):
        raise ValueError("y has a label per node, but several graphs are a graph task; give y the shape (1, labels)")
    return np.stack(rows)


def _classes_or_flags(labels: NDArray[Any]) -> NDArray[Any]:
    """A single row or column holds classes."""
    return labels.reshape(-1) if labels.ndim < 2 or labels.size == max(labels.shape) else labels


def _weights(graphs: list[Any]) -> NDArray[Any] | None:
    if all(data.edge_weight is None or (data.edge_weight == 1).all() for data in graphs):
        return None
    weights = [np.empty(0) if data.edge_weight is None else _array(data.edge_weight).reshape(-1) for data in graphs]
    for number, (data, given) in enumerate(zip(graphs, weights, strict=True)):
        if len(given) != data.edge_index.shape[1]:
            raise ValueError(f"graph {number} has {len(given)} edge weights for {data.edge_index.shape[1]} edges")
    return np.concatenate(weights)


def _features(graphs: list[Any]) -> Tensor | None:
    present = [data.x is not None and data.x.numel() > 0 for data in graphs]
    if not any(present):
        return None
    if not all(present) or len({data.x.shape[1:] for data in graphs}) > 1:
        raise ValueError("the graphs do not all have the same number of features")
    return torch.cat([data.x.detach().to_dense().cpu() for data in graphs]).float()


def _splits(data: Any) -> list[Split]:
    """One split per column of the masks. A mask with a single column serves them all."""
    missing = [name for name in MASKS if name not in data]
    if len(missing) == len(MASKS):
        return []
    if missing:
        raise ValueError(f"{missing[0]} is missing; give all of {', '.join(MASKS)}, or none")
    for name in MASKS:
        if data[name].shape[0] != data.num_nodes:
            raise ValueError(f"{name} has {data[name].shape[0]} rows for {data.num_nodes} nodes")
    masks = np.broadcast_arrays(*(data[name].cpu().bool().reshape(data.num_nodes, -1).numpy() for name in MASKS))
    return [Split.of(*(mask[:, column] for mask in masks)) for column in range(masks[0].shape[1])]
