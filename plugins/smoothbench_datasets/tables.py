"""Datasets in a folder of tables: nodes.csv, edges.csv and, for a graph task, graphs.csv."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import smoothbench as sb
from smoothbench_datasets.own_data import Metric, leaks, listing, name_with, own_name
from smoothbench_datasets.sheet import Sheet, database
from smoothbench_datasets.sheet_numbers import Decimal, read_cells
from smoothbench_datasets.sheet_targets import label_columns, read_labels, read_split

FILES = ("nodes.csv", "edges.csv", "graphs.csv")
# labels, label_2, true label: more likely a target than a feature.
_LIKE_A_LABEL = re.compile(r"(?!feature:).*(?<![a-z])labels?(?![a-z]).*")
_LIKE_A_MASK = re.compile(r"(train|val|valid|test)[ _]?masks?")
_LIKE_A_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


class Tables(sb.DatasetSource):
    """Your own data, as a folder of CSV files. Give its path in place of a dataset's name.

        nodes.csv    id, label, optional split (train, val or test); the other columns are features
        edges.csv    source, target, optional weight
        graphs.csv   for a graph task: graph, label, optional split

    In a graph task nodes.csv and edges.csv have a graph column, and an id need only be unique in its graph.
    Ids and labels are any text, and an empty label is none. For several labels per item, give columns
    label:NAME of 0, 1 or nothing. Without feature columns, nodes get one-hot degrees.

    Commas, semicolons or tabs separate the cells. `decimal` settles a number such as 1,234.
    """

    name = "tables"

    def __init__(self, path: str = "", metric: Metric = None, decimal: Decimal = None) -> None:
        super().__init__()
        self.path = path
        self.metric = metric
        self.decimal = decimal

    @classmethod
    def recognise(cls, text: str, files: sb.DataFiles) -> Mapping[str, str] | None:
        return {"path": text} if text and _files_in(Path(text)) else None

    def load(self, files: sb.DataFiles) -> sb.Dataset:
        if not self.path:
            raise ValueError("give the folder, as in tables[path=DIR]")
        folder = Path(self.path).expanduser()
        name = name_with(own_name(folder), metric=self.metric, decimal=self.decimal)
        return read_tables(folder, name, self.metric, self.decimal)


def read_tables(folder: Path, name: str, metric: str | None = None, decimal: Decimal = None) -> sb.Dataset:
    paths = _files_in(folder)
    for file in FILES[:2]:
        if file not in paths:
            raise ValueError(f"there is no {folder / file}")
    scope = ["graph"] if "graphs.csv" in paths else []
    with database() as connection:
        nodes = Sheet(connection, "nodes", paths["nodes.csv"], ["id", *scope])
        if not scope and "graph" in nodes.columns:
            raise ValueError(f"{nodes.path} has a graph column, but there is no graphs.csv with the graphs' labels")
        nodes.check_key(["id", *scope])
        items = Sheet(connection, "graphs", paths["graphs.csv"], scope) if scope else nodes
        labels, labelled = read_labels(items)
        splits = read_split(items, labelled)
        owner = _owners(nodes, items) if scope else np.zeros(len(nodes), dtype=np.int64)
        columns = _feature_columns(nodes)
        features = read_cells(nodes, columns, decimal).astype(np.float32) if columns else None

        edges = Sheet(connection, "edges", paths["edges.csv"], ["source", "target", *scope])
        edges.check_title(nodes, ["source", "target"], "id")
        ends = np.stack([edges.rows_in(nodes, [end, *scope], ["id", *scope]) for end in ("source", "target")])
        if not scope and not labelled[-1]:
            _refuse_totals(nodes, ends)
        weights = _weights(edges, decimal) if "weight" in edges.columns else None

    notes = [f"Features: {listing(columns) or 'one-hot degrees'}.", *nodes.notes, *edges.notes]
    if features is not None:
        notes += leaks(columns, features, labels[owner] if scope else labels, labelled[owner] if scope else labelled)
    notes += _unread(edges, {"source", "target", "weight", *scope})
    if scope:
        notes += items.notes + _unread(items, {"graph", "split", *label_columns(items)})
        notes += _unread(nodes, {"id", "graph", *columns})
        order = np.argsort(owner, kind="stable")
        ends, features = np.argsort(order)[ends], None if features is None else features[order]
    graph = sb.Graph.from_edges(ends, features, np.bincount(owner), weights)
    task: Any = "graph" if scope else "node"
    rows = str(items.path), items.rows
    return sb.Dataset(name, task, graph, labels, splits, labelled, metric=metric, notes=notes, rows=rows)


def _files_in(folder: Path) -> dict[str, Path]:
    """The tables that the folder holds, in any case. An exact name wins."""
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    return {path.name.lower(): path for path in paths if path.name.lower() in FILES and path.is_file()}


def _owners(nodes: Sheet, graphs: Sheet) -> NDArray[np.int64]:
    """The graph of each node."""
    graphs.check_key(["graph"])
    owner = nodes.rows_in(graphs, ["graph"], ["graph"])
    if len(bare := np.flatnonzero(np.bincount(owner, minlength=len(graphs)) == 0)):
        raise graphs.fault(bare[0], f"graph {graphs.cell(bare[0], 'graph')!r} has no node in {nodes.path.name}")
    return owner


def _feature_columns(nodes: Sheet) -> list[str]:
    reserved = {"id", "graph", "split", *label_columns(nodes)}
    columns = [name for name in nodes.columns if name not in reserved]
    for name in filter(_LIKE_A_LABEL.fullmatch, columns):
        raise ValueError(
            f"{nodes.path}: the column {name} would be a feature, but is named like a label; "
            f"call it label:NAME or feature:{name}, or delete it"
        )
    for name in filter(_LIKE_A_MASK.fullmatch, columns):
        raise ValueError(
            f"{nodes.path}: the column {name} would be a feature; give one column split, of train, val or test"
        )
    return columns


def _refuse_totals(nodes: Sheet, ends: NDArray[np.int64]) -> None:
    """A spreadsheet's last row would pass for a node without a label."""
    last = len(nodes) - 1
    if _LIKE_A_TOTAL.fullmatch(nodes.cell(last, "id")) and last not in ends:
        raise nodes.fault(last, f"{nodes.cell(last, 'id')!r} has no label and no edge; delete a row of totals")


def _weights(edges: Sheet, decimal: Decimal) -> NDArray[np.float64]:
    weights = read_cells(edges, ["weight"], decimal)[:, 0]
    if len(bad := np.flatnonzero(weights < np.finfo(np.float32).tiny)):
        raise edges.fault(bad[0], f"the weight is {edges.cell(bad[0], 'weight')}, but must be positive")
    return weights


def _unread(sheet: Sheet, read: Collection[str]) -> list[str]:
    columns = [name for name in sheet.columns if name not in read]
    return [f"Not read: column {listing(columns)} of {sheet.path.name}."] if columns else []
