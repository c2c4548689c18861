"""What attention does on the edges, for all heads at once.

Heads are few and narrow. A loop that short is vectorised only if its length is known when it is compiled, so each
kernel takes that length as `lanes`, a tuple of so many zeros.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from smoothbench.graph.kernels import Array, kernel
from smoothbench.graph.pattern import Pattern

MAX_LANES = 32

Lanes = tuple[int, ...]


class RowSoftmax(torch.autograd.Function):
    """The softmax of `scores` (entries × heads) within each row. The exponential is torch's, which is vectorised."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, pattern: Pattern) -> Tensor:
        ctx.pattern, ctx.lanes = pattern, (0,) * scores.shape[1]
        _less_maximum(scores, pattern.indptr, ctx.lanes, out := torch.empty_like(scores))
        _over_sum(out.exp_(), pattern.indptr, ctx.lanes)
        ctx.save_for_backward(out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        (out,), pattern = ctx.saved_tensors, ctx.pattern
        if torch.is_grad_enabled():  # For a second derivative.
            along = out.new_zeros(pattern.shape[0], out.shape[1]).index_add(0, pattern.rows, grad * out)
            return out * (grad - along[pattern.rows]), None
        _softmax_backward(grad.contiguous(), out, pattern.indptr, ctx.lanes, for_scores := torch.empty_like(out))
        return for_scores, None


class HeadProduct(torch.autograd.Function):
    """For each head of `h` (nodes × heads × width), the product with the matrix that has its column of `weights`."""

    @staticmethod
    def forward(ctx: Any, weights: Tensor, h: Tensor, pattern: Pattern) -> Tensor:
        ctx.edges = pattern.indptr, pattern.columns, (0,) * h.shape[2]
        ctx.save_for_backward(weights, h)
        _product(*ctx.edges, weights, h, out := h.new_empty(pattern.shape[0], *h.shape[1:]))
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        weights, h = ctx.saved_tensors
        for_weights, for_h = torch.empty_like(weights), torch.zeros_like(h)
        _product_backward(*ctx.edges, weights, h, grad.contiguous(), for_weights, for_h)
        return for_weights, for_h, None


@kernel
def _less_maximum(scores: Array, indptr: Array, lanes: Lanes, out: Array) -> None:
    highest = np.empty(len(lanes), scores.dtype)
    for row in range(indptr.size - 1):
        highest[:] = -np.inf
        for entry in range(indptr[row], indptr[row + 1]):
            for k in range(len(lanes)):
                highest[k] = max(highest[k], scores[entry, k])
        for entry in range(indptr[row], indptr[row + 1]):
            for k in range(len(lanes)):
                out[entry, k] = scores[entry, k] - highest[k]


@kernel
def _over_sum(values: Array, indptr: Array, lanes: Lanes) -> None:
    total = np.empty(len(lanes), values.dtype)
    for row in range(indptr.size - 1):
        total[:] = 0
        for entry in range(indptr[row], indptr[row + 1]):
            for k in range(len(lanes)):
                total[k] += values[entry, k]
        for entry in range(indptr[row], indptr[row + 1]):
            for k in range(len(lanes)):
                values[entry, k] /= total[k]


@kernel
def _softmax_backward(grad: Array, out: Array, indptr: Array, lanes: Lanes, for_scores: Array) -> None:
    along = np.empty(len(lanes), out.dtype)
    for row in range(indptr.size - 1):
        along[:] = 0
        for entry in range(indptr[row], indptr[row + 1]):
            for k in range(len(lanes)):
                along[k] += grad[entry, k] * out[entry, k]
        for entry in range(indptr[row], indptr[row + 1]):
            for k in range(len(lanes)):
                for_scores[entry, k] = out[entry, k] * (grad[entry, k] - along[k])


@kernel
def _product(indptr: Array, columns: Array, lanes: Lanes, weights: Array, h: Array, out: Array) -> None:
    total = np.empty(h.shape[1:], h.dtype)
    for row in range(indptr.size - 1):
        total[:] = 0
        for entry in range(indptr[row], indptr[row + 1]):
            source = h[columns[entry]]
            for k in range(len(source)):
                weight = weights[entry, k]
                for c in range(len(lanes)):
                    total[k, c] += weight * source[k, c]
        for k in range(len(total)):
            for c in range(len(lanes)):
                out[row, k, c] = total[k, c]


@kernel
def _product_backward(
    indptr: Array, columns: Array, lanes: Lanes, weights: Array, h: Array, grad: Array, for_weights: Array, for_h: Array
) -> None:
    for row in range(indptr.size - 1):
        slope = grad[row]
        for entry in range(indptr[row], indptr[row + 1]):
            source, for_source = h[columns[entry]], for_h[columns[entry]]
            for k in range(len(source)):
                weight, along = weights[entry, k], h.dtype.type(0)
                for c in range(len(lanes)):
                    along += slope[k, c] * source[k, c]
                for_weights[entry, k] = along
                for c in range(len(lanes)):
                    for_source[k, c] += weight * slope[k, c]
