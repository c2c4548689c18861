"""Datasets in NumPy's .npz archives."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import smoothbench as sb
from smoothbench_datasets.archives import read_arrays
from smoothbench_datasets.own_data import PARTS, Metric, leaks, listing, name_with, not_read, own_name

Array = NDArray[Any]

# PyG's name for an array: its name in the heterophilous benchmark
ALIASES = {"x": "node_features", "y": "node_labels", "edge_index": "edges"} | {
    f"{part}_mask": f"{part}_masks" for part in PARTS
}
KEYS = {*ALIASES, *ALIASES.values(), "edge_weight", "batch", "ptr"}


class Npz(sb.DatasetSource):
    """Your own data, as a NumPy archive. Give its path in place of a dataset's name.

    The arrays have PyG's names, or those of the heterophilous benchmark (Platonov et al. 2023):

        x            node_features  nodes × features; without it, one-hot degrees
        y            node_labels    a class per item, or items × labels of 0 and 1
        edge_index   edges          2 × edges for edge_index, edges × 2 for edges; nodes count from 0
        edge_weight                 optional: a positive number per edge
        train_mask   train_masks    optional, with val_ and test_: a flag per item; for several splits,
                                    items × splits for _mask, splits × items for _masks
        batch or ptr                for a graph task: each node's graph, or where each graph starts

    A node whose class is negative, NaN or empty text has no label. Nothing is ever unpickled.
    """

    name = "npz"

    def __init__(self, path: str = "", metric: Metric = None) -> None:
        super().__init__()
        self.path = path
        self.metric = metric

    @classmethod
    def recognise(cls, text: str, files: sb.DataFiles) -> Mapping[str, str] | None:
        return {"path": text} if Path(text).suffix.lower() == ".npz" and Path(text).is_file() else None

    def load(self, files: sb.DataFiles) -> sb.Dataset:
        if not self.path:
            raise ValueError("give the file, as in npz[path=FILE]")
        path = Path(self.path).expanduser()
        return read_npz(path, name_with(own_name(path), metric=self.metric), self.metric)


def read_npz(path: Path, name: str, metric: str | None = None) -> sb.Dataset:
    try:
        return _dataset(*read_arrays(path, KEYS), name, metric)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _dataset(arrays: dict[str, Array], others: list[str], name: str, metric: str | None) -> sb.Dataset:
    keys = {role: _key(arrays, role) for role in ALIASES}
    for role in ("edge_index", "y"):
        if keys[role] not in arrays:
            raise ValueError(f"it has neither {role} nor {ALIASES[role]}, only {listing([*arrays, *others])}")
    for key, array in arrays.items():
        if array.ndim not in (1, 2):
            raise ValueError(f"{key} has shape {array.shape}, but needs one or two dimensions")
        if array.dtype.kind not in ("biufUS" if key == keys["y"] else "biuf"):
            raise ValueError(f"{key} holds {array.dtype.name}, not real numbers")

    x, labels = arrays.get(keys["x"]), arrays[keys["y"]]
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    sizes = _sizes(arrays, None if x is None else len(x))
    is_node_task = sizes is None or len(sizes) == 1
    if not is_node_task and keys["y"] != "y":
        raise ValueError("with several graphs the task is to classify them, so it needs y, a label per graph")
    sizes = np.array([len(labels if x is None else x)]) if sizes is None else sizes
    features = None if x is None else x[:, None] if x.ndim == 1 else x
    graph = sb.Graph.from_edges(_edges(arrays, keys["edge_index"]), features, sizes, arrays.get("edge_weight"))
    labelled, notes = _labelled(labels, is_node_task), not_read(others)
    if is_node_task and features is not None and len(features) == len(labels):
        names = [f"in column {number}" for number in range(features.shape[1])]
        notes += leaks(names, features, labels, np.ones(len(labels), bool) if labelled is None else labelled)
    return sb.Dataset(
        name,
        "node" if is_node_task else "graph",
        graph,
        labels.astype(str) if labels.dtype.kind == "S" else labels,
        _splits(arrays, [keys[f"{part}_mask"] for part in PARTS], len(labels)),
        labelled,
        metric=metric,
        notes=notes,
    )


def _key(arrays: Mapping[str, Array], role: str) -> str:
    if role in arrays and ALIASES[role] in arrays:
        raise ValueError(f"it has both {role} and {ALIASES[role]}; keep one")
    return ALIASES[role] if ALIASES[role] in arrays else role


def _edges(arrays: Mapping[str, Array], key: str) -> Array:
    """2 × edges. The key decides the orientation, since the shape cannot where there are two edges."""
    edges, form = (arrays[key], "2 × edges") if key == "edge_index" else (arrays[key].T, "edges × 2")
    if edges.ndim != 2 or len(edges) != 2:
        raise ValueError(f"{key} has shape {arrays[key].shape}, but must be {form}")
    return edges


def _sizes(arrays: Mapping[str, Array], nodes: int | None) -> Array | None:
    """The number of nodes in each graph, if the archive says."""
    sizes = None
    if (batch := arrays.get("batch")) is not None:
        if batch.ndim != 1 or batch[:1].tolist() != [0] or not np.isin(np.diff(batch.astype(float)), (0, 1)).all():
            raise ValueError("batch does not number the graphs 0, 1, 2, ... in order")
        sizes = np.bincount(batch.astype(np.int64))
    if (ptr := arrays.get("ptr")) is not None:
        steps = np.diff(ptr.astype(float))
        if ptr.ndim != 1 or len(ptr) < 2 or ptr[0] != 0 or not ((steps > 0) & (steps % 1 == 0)).all():
            raise ValueError("ptr does not rise from 0 to the number of nodes")
        if sizes is not None and not np.array_equal(sizes, steps):
            raise ValueError("batch and ptr disagree")
        sizes = steps
    if sizes is not None and nodes is not None and sizes.sum() != nodes:
        raise ValueError(f"the graphs have {sizes.sum():,.0f} nodes, but the features have {nodes:,} rows")
    return sizes


def _labelled(labels: Array, is_node_task: bool) -> Array | None:
    if labels.ndim == 2:
        return None
    if labels.dtype.kind in "US":
        return np.strings.str_len(labels) > 0
    return labels >= 0 if is_node_task else ~np.isnan(labels)  # Graphs are often classed as -1 and 1.


def _splits(arrays: Mapping[str, Array], keys: list[str], items: int) -> list[sb.Split]:
    """A single mask serves every split."""
    missing = [key for key in keys if key not in arrays]
    if len(missing) == len(keys):
        return []
    if missing:
        raise ValueError(f"{missing[0]} is missing; give the masks of train, val and test, or none")
    masks = []  # each splits × items
    for key in keys:
        mask, form = (arrays[key], f"splits × {items}") if key.endswith("s") else (arrays[key].T, f"{items} × splits")
        if mask.shape[-1] != items:
            raise ValueError(f"{key} has shape {arrays[key].shape}, but must be {items} flags, or {form}")
        if not ((mask == 0) | (mask == 1)).all():
            raise ValueError(f"{key} holds numbers other than 0 and 1; a mask has flags, not indices")
        masks.append(np.atleast_2d(mask).astype(bool))
    if len({len(mask) for mask in masks} - {1}) > 1:
        raise ValueError(f"{', '.join(keys)} hold different numbers of splits")
    return [sb.Split.of(*parts) for parts in zip(*np.broadcast_arrays(*masks), strict=True)]
