"""The small drawings that a method supplies with its row."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path

from smoothbench.report import panels
from smoothbench.report.drawing import COLOURS, GREY, Drawing, Look
from smoothbench.report.rows import Row

LAYOUT_STEPS = 100


def exhibit_drawing(name: str, caption: str, exhibit: Row) -> Drawing:
    if exhibit["kind"] == "graph":
        caption += " The marked nodes are ringed." if exhibit["marked"] else ""
        return Drawing(name, caption, [partial(_graph, exhibit)], size=(3.6, 2.7), left=0.15)
    names = dict.fromkeys(line for lines in exhibit["panels"].values() for line in lines)
    # Dashes let a line show through one that lies on it. Panels are read side by side, so none is on a log scale alone.
    looks = {line: Look.number(place)._replace(dashes="--" if place % 2 else "-") for place, line in enumerate(names)}
    linear = not all(
        panels.spans_orders(panels.drawable(y) for ys in lines.values() for y in ys if y is not None)
        for lines in exhibit["panels"].values()
    )
    drawn = [
        partial(
            panels.bands,
            title,
            exhibit["xlabel"],
            exhibit["ylabel"],
            [(looks[line], {x: [y] for x, y in enumerate(ys) if y is not None}) for line, ys in lines.items()],
            linear=linear,
        )
        for title, lines in exhibit["panels"].items()
    ]
    return Drawing(name, caption, drawn, looks)


def _graph(exhibit: Row, axes: Axes) -> None:
    edges = np.array(exhibit["edges"], dtype=int).reshape(-1, 2)
    places = layout(exhibit["nodes"], edges)
    size = float(np.clip(2000 / exhibit["nodes"], 12, 70))
    axes.add_collection(LineCollection(list(places[edges]), colors=GREY, linewidths=0.6, zorder=1))
    shades = {"color": COLOURS[5]} if exhibit["values"] is None else {"c": np.array(exhibit["values"], dtype=float)}
    nodes = axes.scatter(*places.T, s=size, linewidths=0, zorder=2, **shades)  # type: ignore[misc]
    axes.scatter(*places[exhibit["marked"]].T, s=2.4 * size, facecolors="none", edgecolors=COLOURS[1], zorder=3)  # type: ignore[misc]
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()
    panels.label(axes, exhibit["title"])
    if exhibit["values"] is not None:
        axes.figure.colorbar(nodes, ax=axes, label=exhibit["legend"], shrink=0.8, fraction=0.2, pad=0.03)


def layout(nodes: int, edges: np.ndarray) -> np.ndarray:
    """[nodes, 2]: places whose distances follow those in the graph, by stress majorisation from a seeded start."""
    hops = shortest_path(coo_array((np.ones(len(edges)), edges.T), (nodes, nodes)).tocsr(), directed=False)
    joined = np.isfinite(hops)
    hops[~joined] = hops[joined].max() / 2 + 2
    weights = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
    solve = np.linalg.pinv(np.diag(weights.sum(1)) - weights, hermitian=True)
    # Classical scaling is the start. The noise parts nodes that it would put on one spot.
    centring = np.eye(nodes) - 1 / nodes
    values, vectors = np.linalg.eigh(-centring @ hops**2 @ centring / 2)
    places = np.random.default_rng(0).normal(scale=0.05, size=(nodes, 2))
    places[:, :nodes] += (vectors * np.sqrt(values.clip(min=0)))[:, ::-1][:, :2]
    for _ in range(LAYOUT_STEPS):
        points = places @ [1, 1j]
        pull = weights * hops / np.abs(points[:, None] - points).clip(min=1e-9)
        places = solve @ (pull.sum(1)[:, None] * places - pull @ places)
    return places
