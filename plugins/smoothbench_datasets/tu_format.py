"""A folder in the TU format, whose nodes and graphs are numbered from 1."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import smoothbench as sb
from smoothbench_datasets.own_data import not_read
from smoothbench_datasets.text_tables import line_numbers, read_numbers, read_reals, refuse_rows

Array = NDArray[Any]
NEVER_READ = ("edge_labels", "edge_attributes", "graph_attributes")
REGRESSION = "is a regression set, and smoothbench only classifies"


def names_in(folder: Path) -> list[str]:
    """The datasets whose files lie directly in the folder."""
    files = sorted(path.name for path in folder.iterdir()) if folder.is_dir() else []
    return [file[: -len("_A.txt")] for file in files if file.lower().endswith("_a.txt") and not file.startswith(".")]


def read_tu(folder: Path, name: str, attributes: bool | None = None, metric: str | None = None) -> sb.Dataset:
    """The files NAME_*.txt. By default node attributes are read only where there are no node labels."""
    present = {path.name.lower(): path for path in folder.iterdir()}

    def has(part: str) -> bool:
        return f"{name}_{part}.txt".lower() in present

    def path(part: str) -> Path:
        if not has(part):
            raise ValueError(f"there is no {folder / f'{name}_{part}.txt'}")
        return present[f"{name}_{part}.txt".lower()]

    def table(part: str, read: Callable[[Path, None], Array], rows: int, of: str) -> Array:
        values = read(path(part), None)
        if len(values) != rows:
            raise ValueError(f"{path(part)} has {len(values)} rows for {rows} {of}")
        return values

    if has("graph_attributes") and not has("graph_labels"):
        raise ValueError(f"{name} has graph attributes but no graph labels: it {REGRESSION}")
    owner = _owners(path("graph_indicator"))
    sizes = np.bincount(owner)
    labels = table("graph_labels", read_reals, len(sizes), "graphs")
    refuse_rows(path("graph_labels"), labels % 1 != 0, f"the label is not a whole number: {name} {REGRESSION}")

    if attributes is None:
        attributes = has("node_attributes") and not has("node_labels")
    blocks: list[Any] = [table("node_attributes", read_reals, len(owner), "nodes")] if attributes else []
    notes = [f"Node attributes: {blocks[0].shape[1]} per node."] if attributes else []
    if has("node_labels"):
        blocks += map(sb.one_hot, table("node_labels", read_numbers, len(owner), "nodes").T)
    unread = [part.replace("_", " ") for part in NEVER_READ if has(part)]
    if has("node_attributes") and not attributes:
        unread.insert(0, "node attributes (attributes=true reads them)")
    notes += not_read(unread)

    graph = sb.Graph.from_edges(_edges(path("A"), owner), _side_by_side(blocks), sizes)
    rows = str(path("graph_labels")), line_numbers(path("graph_labels"))
    return sb.Dataset(name, "graph", graph, labels.astype(np.int64), metric=metric, notes=notes, rows=rows)


def _owners(path: Path) -> Array:
    """The graph of each node, from 0."""
    owner = read_numbers(path, 1)[:, 0] - 1
    steps = np.diff(owner, prepend=-1)
    refuse_rows(path, (owner < 0) | (steps < 0) | (steps > 1), "the graphs must be numbered 1, 2, 3, ... in order")
    return owner


def _edges(path: Path, owner: Array) -> Array:
    edges = read_numbers(path, 2) - 1
    refuse_rows(path, (edges < 0) | (edges >= len(owner)), f"the nodes are numbered 1 to {len(owner)}")
    refuse_rows(path, np.diff(owner[edges]) != 0, "the edge joins two different graphs")
    return edges.T


def _side_by_side(blocks: list[Any]) -> Any:
    if len(blocks) > 1:
        return np.hstack([block if isinstance(block, np.ndarray) else sb.dense(block).numpy() for block in blocks])
    return blocks[0] if blocks else None
