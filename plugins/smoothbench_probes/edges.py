"""Sums over the edges, with no array as long as the adjacency."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import smoothbench as sb

Array = NDArray[Any]
BLOCK_ENTRIES = 2**16


def entry_blocks(matrix: sb.SparseMatrix) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """The rows, columns and values of the entries, a few rows at a time.

    Blocks grow with the matrix's height, so that work per row in each block still adds up to linear time.
    """
    indptr, height = matrix.indptr, matrix.shape[0]
    marks = torch.arange(0, len(matrix.columns), max(BLOCK_ENTRIES, height // 4))
    for start, end in pairwise([*torch.searchsorted(indptr, marks).tolist(), height]):
        entries = slice(int(indptr[start]), int(indptr[end]))
        rows = torch.repeat_interleave(indptr[start : end + 1].diff()).add_(start)
        yield rows, matrix.columns[entries], matrix.values[entries]


def degree_scale(graph: sb.Graph) -> Tensor:
    """The diagonal of D^-1/2, with D the weighted degrees of A + I."""
    if not graph.weighted:
        return graph.degree.double().add_(1).rsqrt_()
    degree = torch.ones(graph.num_nodes, dtype=torch.float64)
    for rows, _, weights in entry_blocks(graph.adjacency):
        degree.index_add_(0, rows, weights.double())
    return degree.rsqrt_()


def variation(h: Tensor, scale: Tensor, graph: sb.Graph, weighted: bool) -> Tensor:
    """Per graph, ½ Σ_ij A_ij |s_i h_i - s_j h_j|², with s the `scale`. Unless `weighted`, A_ij is 1 on every edge."""
    edges, out = graph.adjacency, torch.empty_like(scale)
    _variation(edges.indptr, edges.columns, edges.values, weighted, h.contiguous(), scale, out)
    return graph.pool(out)


@sb.kernel
def _variation(
    indptr: Array, columns: Array, weights: Array, weighted: bool, h: Array, scale: Array, out: Array
) -> None:
    for i in range(out.size):
        total = 0.0
        for entry in range(indptr[i], indptr[i + 1]):
            j, square = columns[entry], 0.0
            if j < i:  # The adjacency is symmetric.
                for c in range(h.shape[1]):
                    square += (np.float64(h[i, c]) * scale[i] - np.float64(h[j, c]) * scale[j]) ** 2
                total += square * weights[entry] if weighted else square
        out[i] = total
