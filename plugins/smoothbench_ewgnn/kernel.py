"""EWGNN's non-local kernel, over all nodes of the same graph."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import smoothbench as sb

MAX_SOFTMAX_NODES = 5000
SHORTEST = 1e-12
"""A shorter row has no direction. Dividing it by a tiny number instead would blow up its gradient."""

Array = NDArray[Any]


def linear_kernel(h: Tensor, graph: sb.Graph) -> Tensor:
    """K H, with K_ij = (1 + cos_ij) / Σ_k (1 + cos_ik). It factorises, so no n × n matrix is formed."""
    return _LinearKernel.apply(h.contiguous(), graph.ptr) if h.is_cpu else linear_kernel_expression(h, graph)


def linear_kernel_expression(h: Tensor, graph: sb.Graph) -> Tensor:
    z = _unit_rows(h)
    # At least 1 for every row, since cos_ii is 1 or, for a zero row, 0.
    total = graph.spread(graph.sizes).unsqueeze(1) + (z * graph.sum(z)).sum(1, keepdim=True)
    return (graph.attend(z, z, h) + graph.sum(h)) * total.reciprocal()


def softmax_kernel(h: Tensor, graph: sb.Graph) -> Tensor:
    """K H, with K_ij = exp(cos_ij) / Σ_k exp(cos_ik). Quadratic in the size of a graph."""
    pairs = zip(graph.split(_unit_rows(h)), graph.split(h), strict=True)
    return torch.cat([(z @ z.T).softmax(1) @ rows for z, rows in pairs])


def _unit_rows(h: Tensor) -> Tensor:
    length = torch.linalg.vector_norm(h, dim=1, keepdim=True)
    return h * torch.where(length > SHORTEST, length, torch.inf).reciprocal()


class _LinearKernel(torch.autograd.Function):
    """The expression in two passes each way around its matrix products, where autograd takes dozens."""

    @staticmethod
    def forward(ctx: Any, h: Tensor, ptr: Tensor) -> Tensor:
        graphs, width = len(ptr) - 1, h.shape[1]
        z, out = torch.empty_like(h), torch.empty_like(h)
        kept = z, h.new_empty(2, len(h)), h.new_empty(graphs, width + 1, width)
        _forward(h, ptr, *kept, out)
        ctx.save_for_backward(h, ptr, *kept, out)
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        _backward(grad.contiguous(), *ctx.saved_tensors, for_h := grad.new_empty(grad.shape))
        return for_h, None


@sb.kernel
def _forward(h: Array, ptr: Array, z: Array, inverses: Array, sums: Array, out: Array) -> None:
    """It keeps Z; per node 1 / |h| and 1 / Σ_k (1 + cos); and per graph Zᵀ H above the sum of Z's rows."""
    width, zero = h.shape[1], h.dtype.type(0)
    for graph in range(ptr.size - 1):
        start, end = ptr[graph], ptr[graph + 1]
        h_total, z_total = np.zeros(width), np.zeros(width)  # Doubles, since a graph may have millions of rows.
        for i in range(start, end):
            squares = zero
            for c in range(width):
                squares += h[i, c] * h[i, c]
            inverses[0, i] = 1 / np.sqrt(squares) if squares > SHORTEST**2 else 0
            scale = inverses[0, i]
            for c in range(width):
                z[i, c] = h[i, c] * scale
                h_total[c] += h[i, c]
                z_total[c] += h[i, c] * scale
        h_sum, z_sum = h_total.astype(h.dtype), z_total.astype(h.dtype)
        sums[graph, width] = z_sum
        np.dot(z[start:end].T, h[start:end], sums[graph, :width])
        np.dot(z[start:end], sums[graph, :width], out[start:end])
        for i in range(start, end):
            cosines = zero
            for c in range(width):
                cosines += z[i, c] * z_sum[c]
            inverses[1, i] = 1 / (end - start + cosines)
            scale = inverses[1, i]
            for c in range(width):
                out[i, c] = (out[i, c] + h_sum[c]) * scale


@sb.kernel
def _backward(
    grad: Array, h: Array, ptr: Array, z: Array, inverses: Array, sums: Array, out: Array, for_h: Array
) -> None:
    width, zero = h.shape[1], h.dtype.type(0)
    for graph in range(ptr.size - 1):
        start, end = ptr[graph], ptr[graph + 1]
        scaled, for_total = for_h[start:end], np.empty(end - start, h.dtype)
        for_h_sum, for_z_sum, z_sum = np.zeros(width, h.dtype), np.zeros(width, h.dtype), sums[graph, width].copy()
        for i in range(start, end):
            scale, along = inverses[1, i], zero
            for c in range(width):
                along -= grad[i, c] * out[i, c]
            along = for_total[i - start] = along * scale
            for c in range(width):
                for_h[i, c] = grad[i, c] * scale
                for_h_sum[c] += grad[i, c] * scale
                for_z_sum[c] += z[i, c] * along
        # Zᵀ H is Σ |h_i| z_i z_iᵀ, which is symmetric. So Z's and H's shares of its gradient take one product.
        for_product = z[start:end].T @ scaled
        for_z, through_product = scaled @ sums[graph, :width], z[start:end] @ (for_product + for_product.T)
        for i in range(start, end):
            row, scale, along, radial = i - start, inverses[0, i], for_total[i - start], zero
            for c in range(width):
                for_z[row, c] = (for_z[row, c] + along * z_sum[c] + for_z_sum[c]) * scale
                radial += z[i, c] * (for_z[row, c] + through_product[row, c] * h.dtype.type(0.5))
            for c in range(width):
                for_h[i, c] = for_z[row, c] + through_product[row, c] - radial * z[i, c] + for_h_sum[c]
