"""The discretisation of some rows of a state, as a torch expression and as compiled loops for the CPU."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import smoothbench as sb

Array = NDArray[Any]


def gumbel_noise(count: int, h: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """-g = ln(-ln u), for `count` rows like those of h."""
    uniform = torch.rand(count, h.shape[1], dtype=h.dtype, device=h.device, generator=generator)
    return uniform.clamp_(min=torch.finfo(h.dtype).tiny).log_().neg_().log_()


def softmax_at(h: Tensor, rows: Tensor, noise: Tensor, tau: float) -> Tensor:
    """h, with these distinct rows replaced by softmax((h - noise) / τ)."""
    return _SoftmaxAt.apply(h, rows, noise, tau) if h.is_cpu else softmax_at_in_torch(h, rows, noise, tau)


def softmax_at_in_torch(h: Tensor, rows: Tensor, noise: Tensor, tau: float) -> Tensor:
    return h.index_copy(0, rows, ((h.index_select(0, rows) - noise) / tau).softmax(1))


class _SoftmaxAt(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, rows: Tensor, noise: Tensor, tau: float) -> Tensor:
        out, soft = h.clone(memory_format=torch.contiguous_format), np.empty(noise.shape)
        ctx.saved = rows.numpy(), soft, tau
        _forward(out, *ctx.saved, noise)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None, None]:
        out = grad.clone(memory_format=torch.contiguous_format)
        _backward(out, *ctx.saved)
        return out, None, None, None


@sb.kernel
def _forward(h: Array, rows: Array, soft: Array, tau: float, noise: Array) -> None:
    for i, row in enumerate(rows):
        top, total = h[row, 0] - noise[i, 0], 0.0
        for c in range(h.shape[1]):
            h[row, c] -= noise[i, c]
            top = max(top, h[row, c])
        for c in range(h.shape[1]):
            soft[i, c] = np.exp(h.dtype.type((h[row, c] - top) * (1 / tau)))
            total += soft[i, c]
        for c in range(h.shape[1]):
            soft[i, c] *= 1 / total
            h[row, c] = soft[i, c]


@sb.kernel
def _backward(grad: Array, rows: Array, soft: Array, tau: float) -> None:
    for i, row in enumerate(rows):
        mean = 0.0
        for c in range(grad.shape[1]):
            mean += grad[row, c] * soft[i, c]
        for c in range(grad.shape[1]):
            grad[row, c] = soft[i, c] * (grad[row, c] - mean) * (1 / tau)
