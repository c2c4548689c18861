"""The ratio of a step's kinetic to its potential energy."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

import smoothbench as sb

EPSILON = 1e-8

Array = NDArray[Any]


@torch.no_grad()
def energy_ratio(h: Tensor, previous: Tensor, graph: sb.Graph) -> Tensor:
    """Per graph, r = E_kin / (E_pot + 1e-8), with E_kin = ½ |H - previous|² and E_pot = ½ Σ_ij Â_ij |h_i - h_j|².

    E_pot is summed over edges: the shorter Σ s_i |h_i|² - <H, ÂH> cancels to noise just when features become smooth.
    """
    matrix = graph.normalized
    if not h.is_cpu:
        kinetic = graph.pool((h - previous).square().sum(1, keepdim=True)) / 2
        potential = graph.pool(matrix.sum_rows(matrix.squared_distances(h) * matrix.values).unsqueeze(1)) / 2
        return kinetic / (potential + EPSILON)
    if not h.shape == previous.shape == (graph.num_nodes, h.shape[1]):  # Compiled loops do not check their bounds.
        raise ValueError(f"States of shapes {tuple(h.shape)} and {tuple(previous.shape)} do not fit the graph.")
    ratio = h.new_empty(graph.num_graphs, 1)
    edges = matrix.indptr, matrix.columns, matrix.values, matrix.symmetric
    _ratio(h.contiguous(), previous.contiguous(), graph.ptr, *edges, ratio)
    return ratio


@sb.kernel
def _ratio(
    h: Array, previous: Array, ptr: Array, indptr: Array, columns: Array, values: Array, symmetric: bool, ratio: Array
) -> None:
    """Of a symmetric matrix it reads one triangle."""

    def squared_distance(a: Array, b: Array) -> float:
        total = h.dtype.type(0)
        for c in range(a.size):
            total += (a[c] - b[c]) * (a[c] - b[c])
        return total

    for graph in range(ptr.size - 1):
        kinetic, potential = 0.0, 0.0
        for i in range(ptr[graph], ptr[graph + 1]):
            kinetic += squared_distance(h[i], previous[i]) / 2
            for entry in range(indptr[i], indptr[i + 1]):
                if columns[entry] < i or not symmetric:
                    potential += values[entry] * squared_distance(h[i], h[columns[entry]])
        ratio[graph, 0] = kinetic / (potential * (1.0 if symmetric else 0.5) + EPSILON)
