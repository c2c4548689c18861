"""A weighted sum of states, in one compiled pass per term each way."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from smoothbench.graph.kernels import Array, is_compiled_for, kernel

STRETCH = 2048
"""So many values are taken through all the terms while they are in the fastest cache."""


def blend(weights: Tensor, states: Sequence[Tensor], ptr: Tensor) -> Tensor:
    """Σ_k weights[g, k] states[k], in the rows of each run g."""
    if is_compiled_for(weights, *states):
        return _Blend.apply(weights.contiguous(), ptr, *(h.contiguous() for h in states))
    per_row = weights.repeat_interleave(ptr.diff(), 0, output_size=len(states[0]))
    first, *others = (h * weight for h, weight in zip(states, per_row.split(1, 1), strict=True))
    return sum(others, first)


class _Blend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, ptr: Tensor, *states: Tensor) -> Tensor:
        ctx.save_for_backward(weights, ptr, *states)
        _forward(weights, ptr, _arrays(states), out := torch.empty_like(states[0]))
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        weights, ptr, *states = ctx.saved_tensors
        for_weights, for_states = torch.empty_like(weights), [torch.empty_like(h) for h in states]
        _backward(grad.contiguous(), weights, ptr, _arrays(states), for_weights, _arrays(for_states))
        return for_weights, None, *for_states


def _arrays(tensors: Sequence[Tensor]) -> tuple[Array, ...]:
    return tuple(tensor.numpy() for tensor in tensors)


@kernel
def _forward(weights: Array, ptr: Array, states: tuple[Array, ...], out: Array) -> None:
    width = out.shape[1]
    for run in range(ptr.size - 1):
        for start in range(ptr[run] * width, ptr[run + 1] * width, STRETCH):
            end = min(start + STRETCH, ptr[run + 1] * width)
            total = out.reshape(-1)[start:end]
            total[:] = 0
            for term in range(len(states)):
                weight, values = weights[run, term], states[term].reshape(-1)[start:end]
                for i in range(total.size):
                    total[i] += weight * values[i]


@kernel
def _backward(
    grad: Array,
    weights: Array,
    ptr: Array,
    states: tuple[Array, ...],
    for_weights: Array,
    for_states: tuple[Array, ...],
) -> None:
    width = grad.shape[1]
    for run in range(ptr.size - 1):
        totals = np.zeros(len(states))
        for start in range(ptr[run] * width, ptr[run + 1] * width, STRETCH):
            end = min(start + STRETCH, ptr[run + 1] * width)
            slope = grad.reshape(-1)[start:end]
            for term in range(len(states)):
                weight, along = weights[run, term], grad.dtype.type(0)
                values, out = states[term].reshape(-1)[start:end], for_states[term].reshape(-1)[start:end]
                for i in range(slope.size):
                    along += slope[i] * values[i]
                    out[i] = weight * slope[i]
                totals[term] += along
        for_weights[run] = totals
