"""Small drawings that a method can put in the report, with `ctx.show`. They are stored as plain data."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from smoothbench.graph import Graph

Exhibit = dict[str, Any]
MAX_NODES = 200


def graph_exhibit(title: str, graph: Graph, marked: Tensor, values: Tensor | None = None, legend: str = "") -> Exhibit:
    """The batch's first graph, with the nodes of the mask `marked` set off, and shaded by `values` if given.

    Of a graph of over 200 nodes, it shows the 200 around the first marked one.
    """
    _require_vectors([marked, *([] if values is None else [values])], graph.num_nodes)
    graph, marked = graph.to("cpu"), marked.cpu()
    nodes = torch.arange(int(graph.sizes[0]))
    if len(nodes) > MAX_NODES:
        nodes = _around(int(marked[: len(nodes)].int().argmax()), graph)
    (part,) = graph.partition([nodes])
    return {
        "kind": "graph",
        "title": title,
        "nodes": len(nodes),
        "edges": [[u, v] for u, v in part.edge_index.T.tolist() if u < v],
        "marked": marked[nodes].nonzero()[:, 0].tolist(),
        "values": None if values is None else values[nodes].nan_to_num().tolist(),
        "legend": legend,
    }


def lines_exhibit(title: str, xlabel: str, ylabel: str, panels: Mapping[str, Mapping[str, Tensor]]) -> Exhibit:
    """Plots side by side, each with its title and its named lines."""
    _require_vectors([line for lines in panels.values() for line in lines.values()])
    drawn = {name: {key: line.nan_to_num().tolist() for key, line in lines.items()} for name, lines in panels.items()}
    return {"kind": "lines", "title": title, "xlabel": xlabel, "ylabel": ylabel, "panels": drawn}


def _require_vectors(tensors: list[Tensor], length: int | None = None) -> None:
    for tensor in tensors:
        if tensor.dim() != 1 or length not in (None, len(tensor)):
            raise ValueError(
                f"An exhibit takes vectors{f' of {length} values' * bool(length)}, not shape {tuple(tensor.shape)}."
            )


def _around(centre: int, graph: Graph) -> Tensor:
    """The first nodes that a breadth-first search reaches."""
    edges, found = graph.adjacency, [centre]
    for node in found:
        neighbours = edges.columns[edges.indptr[node] : edges.indptr[node + 1]][: 2 * MAX_NODES].tolist()
        found += [other for other in neighbours if other not in found][: MAX_NODES - len(found)]
    return torch.tensor(sorted(found))
