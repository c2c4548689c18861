"""softmax_rows(U Uᵀ / τ) H within each graph: the mean of the rows of H, weighted by how alike those of U are."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import smoothbench as sb
from smoothbench_baselines.row_blocks import BLOCK_ROWS, by_row_blocks

Array = NDArray[Any]


def similar_rows(graph: sb.Graph, u: Tensor, h: Tensor, tau: float, mask: bool) -> Tensor:
    """With `mask`, a node ignores itself and its neighbours, and one that is left with nothing gets its own row."""
    near = graph.looped
    # A node's own score is the lowest finite one, which has weight only if all the others are -inf.
    low = torch.where(near.rows == near.columns, h.new_tensor(torch.finfo(h.dtype).min), -torch.inf) if mask else None

    def block(rows: slice, start: int, u: Tensor, h: Tensor) -> Tensor:
        scores = (u[rows] / tau) @ u.T
        if low is not None:
            first = start + rows.start
            entries = slice(near.indptr[first], near.indptr[start + rows.stop])
            scores[near.rows[entries] - first, near.columns[entries] - start] = low[entries]
        return scores.softmax(1) @ h

    if h.is_cpu and graph.num_graphs > 1 and graph.sizes.max() <= BLOCK_ROWS:
        return _OnSmallGraphs.apply(u.contiguous(), h.contiguous(), graph, tau, low)
    return by_row_blocks(graph, block, u, h)


class _OnSmallGraphs(torch.autograd.Function):
    """One compiled loop over the graphs, since a torch call costs more than a small graph's arithmetic."""

    @staticmethod
    def forward(ctx: Any, u: Tensor, h: Tensor, graph: sb.Graph, tau: float, low: Tensor | None) -> Tensor:
        weights, out, near = h.new_empty(int(graph.sizes.square().sum())), torch.empty_like(h), graph.looped
        _scores(
            u, tau * np.log(2), graph.ptr, near.indptr, near.columns, h.new_empty(0) if low is None else low, weights
        )
        _mix(weights.exp2_(), h, graph.ptr, out)  # Unlike exp, exp2 has no slow path for -inf.
        ctx.save_for_backward(u, h, weights)
        ctx.ptr, ctx.tau = graph.ptr, tau
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        for_u, for_h = map(torch.empty_like, ctx.saved_tensors[:2])
        _gradients(grad.contiguous(), *ctx.saved_tensors, ctx.tau, ctx.ptr, for_u, for_h)
        return for_u, for_h, None, None, None


@sb.kernel
def _scores(u: Array, tau: float, ptr: Array, indptr: Array, columns: Array, low: Array, out: Array) -> None:
    """Each graph's square of scores, one after another, less the greatest of each row. `low` may be empty."""
    at, scale = 0, u.dtype.type(1 / tau)
    for graph in range(ptr.size - 1):
        start, end = ptr[graph], ptr[graph + 1]
        n = end - start
        square = out[at : at + n * n].reshape(n, n)
        np.dot(u[start:end] * scale, u[start:end].T, square)
        for i in range(n):
            row = square[i]
            if low.size:
                for entry in range(indptr[start + i], indptr[start + i + 1]):
                    row[columns[entry] - start] = low[entry]
            top = row[i]
            for j in range(n):
                top = row[j] if row[j] > top else top
            for j in range(n):
                row[j] -= top
        at += n * n


@sb.kernel
def _mix(weights: Array, h: Array, ptr: Array, out: Array) -> None:
    """Scale each row of the weights to sum to 1, and multiply."""
    at = 0
    for graph in range(ptr.size - 1):
        start, end = ptr[graph], ptr[graph + 1]
        n = end - start
        square = weights[at : at + n * n].reshape(n, n)
        for i in range(n):
            row, total = square[i], h.dtype.type(0)
            for j in range(n):
                total += row[j]
            for j in range(n):
                row[j] /= total
        np.dot(square, h[start:end], out[start:end])
        at += n * n


@sb.kernel
def _gradients(
    grad: Array, u: Array, h: Array, weights: Array, tau: float, ptr: Array, for_u: Array, for_h: Array
) -> None:
    at, scale = 0, u.dtype.type(1 / tau)
    for graph in range(ptr.size - 1):
        start, end = ptr[graph], ptr[graph + 1]
        n = end - start
        square = weights[at : at + n * n].reshape(n, n)
        np.dot(square.T, grad[start:end], for_h[start:end])
        slope = grad[start:end] @ h[start:end].T
        for i in range(n):
            mean = h.dtype.type(0)
            for j in range(n):
                mean += square[i, j] * slope[i, j]
            for j in range(n):
                slope[i, j] = scale * square[i, j] * (slope[i, j] - mean)
        np.dot(slope + slope.T, u[start:end], for_u[start:end])
        at += n * n
