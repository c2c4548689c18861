"""Dropout that stores no mask: a hash of each position decides, and the backward pass replays it."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from smoothbench.graph import kernels
from smoothbench.graph.sparse import Features, SparseMatrix

LEVELS = 2**16
"""A rate is rounded to a multiple of 1 / LEVELS, and the scale follows it."""


def dropout[H: Features](h: H, p: float, training: bool) -> H:
    """Zero each value with probability `p` and scale the rest by 1 / (1 - p). Sparse input stays sparse.

    It draws its seed from torch's generator, so `torch.manual_seed` fixes it.
    """
    if not 0 <= p < 1:
        raise ValueError(f"A dropout rate must be at least 0 and below 1, not {p}.")
    if not training or p == 0:
        return h
    if isinstance(h, SparseMatrix):
        return h.with_values(dropout(h.values, p, training))  # type: ignore[return-value]
    if not h.is_cpu:
        return F.dropout(h, p)  # type: ignore[return-value]
    return (_Dropout.apply if h.requires_grad else _dropped)(h, p, int(torch.randint(2**63 - 1, ())))  # type: ignore[return-value]


class Dropout(nn.Module):
    """`dropout` as a module."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self.p = p

    def forward[H: Features](self, h: H) -> H:
        return dropout(h, self.p, self.training)


class _Dropout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, p: float, seed: int) -> Tensor:
        ctx.draw = p, seed
        return _dropped(h, p, seed)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return (_Dropout.apply if torch.is_grad_enabled() else _dropped)(grad, *ctx.draw), None, None


def _dropped(h: Tensor, p: float, seed: int) -> Tensor:
    threshold, out = min(round(p * LEVELS), LEVELS - 1), h.new_empty(h.shape)
    kernels.drop(h.contiguous().view(-1), seed, threshold, LEVELS / (LEVELS - threshold), out.view(-1))
    return out
