"""A linear map that also takes sparse input features."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from smoothbench.graph.kernels import Array, is_compiled_for, kernel
from smoothbench.graph.sparse import Features

COMPILED_VALUES = 2**15
"""For a smaller input, the compiled path saves less than it costs to enter."""
BLOCK_ROWS = 128
COMPILED_WEIGHTS = 10**6 // BLOCK_ROWS
"""With more, the blocks take half as long again as torch's one product: OpenBLAS is quick on small ones only."""


class Linear(nn.Module):
    """h W + b. The weight is stored as (inputs, outputs), the layout that a sparse product reads.

    It starts as `torch.nn.Linear` does or, with `glorot`, from Glorot's uniform weights and a zero bias.
    """

    def __init__(self, inputs: int, outputs: int, bias: bool = True, glorot: bool = False) -> None:
        super().__init__()
        bound = (6 / (inputs + outputs) if glorot else 1 / inputs) ** 0.5
        self.weight = nn.Parameter(torch.empty(inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None
        if self.bias is not None and not glorot:
            nn.init.uniform_(self.bias, -bound, bound)

    def forward(self, h: Features, relu: bool = False) -> Tensor:
        return affine(h, self.weight, self.bias, relu)


def affine(h: Features, weight: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    """h W + b, and then a relu if `relu`."""
    if isinstance(h, Tensor) and h.numel() >= COMPILED_VALUES and weight.numel() <= COMPILED_WEIGHTS:
        offset = weight.new_zeros(weight.shape[1]) if bias is None else bias
        if is_compiled_for(h, weight, offset) and (*h.shape[1:], *offset.shape) == weight.shape:
            return _Affine.apply(h.contiguous(), weight.contiguous(), offset, relu)
    return finish(h @ weight, bias, relu)


def finish(out: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    """Add the bias and apply the relu, in place."""
    out = out if bias is None else out.add_(bias)
    return out.relu_() if relu else out


class _Affine(torch.autograd.Function):
    """A block of rows at a time, so that the bias, the relu and their gradients find it still in the cache."""

    @staticmethod
    def forward(ctx: Any, h: Tensor, weight: Tensor, bias: Tensor, relu: bool) -> Tensor:
        _forward(h, weight, bias, relu, out := h.new_empty(h.shape[0], weight.shape[1]))
        ctx.save_for_backward(h, weight, out if relu else None)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor, Tensor, None]:
        h, weight, out = ctx.saved_tensors
        if torch.is_grad_enabled():  # For a second derivative.
            grad = grad if out is None else grad * (out > 0)
            return grad @ weight.T, h.T @ grad, grad.sum(0), None
        for_h = h.new_empty(h.shape[0] * ctx.needs_input_grad[0], h.shape[1])
        for_weight, for_bias, grad = torch.zeros_like(weight), weight.new_zeros(weight.shape[1]), grad.contiguous()
        _backward(grad, h, weight, out is not None, grad if out is None else out, for_h, for_weight, for_bias)
        return for_h if len(for_h) else None, for_weight, for_bias, None


@kernel
def _forward(h: Array, weight: Array, bias: Array, relu: bool, out: Array) -> None:
    floor, shift = h.dtype.type(0 if relu else -np.inf), bias.copy()
    for start in range(0, len(h), BLOCK_ROWS):
        block = out[start : start + BLOCK_ROWS]
        np.dot(h[start : start + BLOCK_ROWS], weight, block)
        for i in range(len(block)):
            for c in range(shift.size):
                value = block[i, c] + shift[c]
                block[i, c] = floor if value < floor else value


@kernel
def _backward(
    grad: Array, h: Array, weight: Array, relu: bool, out: Array, for_h: Array, for_weight: Array, for_bias: Array
) -> None:
    """`for_h` has no rows if it is not wanted."""
    transposed, share, total = np.ascontiguousarray(weight.T), np.empty_like(weight), np.zeros_like(for_bias)
    scratch, zero = np.empty((BLOCK_ROWS, total.size), h.dtype), h.dtype.type(0)
    for start in range(0, len(h), BLOCK_ROWS):
        slope, outputs = grad[start : start + BLOCK_ROWS], out[start : start + BLOCK_ROWS]
        passed = scratch[: len(slope)]
        for i in range(len(slope)):
            for c in range(total.size):
                value = slope[i, c]
                value = zero if relu & (outputs[i, c] <= zero) else value
                passed[i, c] = value
                total[c] += value
        np.dot(h[start : start + BLOCK_ROWS].T, passed, share)
        for i in range(len(share)):
            for c in range(total.size):
                for_weight[i, c] += share[i, c]
        if len(for_h):
            np.dot(passed, transposed, for_h[start : start + BLOCK_ROWS])
    for_bias[:] = total
