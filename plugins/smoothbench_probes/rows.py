"""Reading a state in blocks of doubles, whose squares neither underflow nor overflow, and which take little memory."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import ParamSpec

import torch
from torch import Tensor

BLOCK_VALUES = 2**17

P = ParamSpec("P")


def nan_unless_finite(measure: Callable[P, Tensor]) -> Callable[P, Tensor]:
    """Give no value for a state that holds NaN or infinity, even where a sample would have missed it."""

    @wraps(measure)
    def checked(*args: P.args, **kwargs: P.kwargs) -> Tensor:
        states = [arg for arg in (*args, *kwargs.values()) if isinstance(arg, Tensor)]
        if all(extreme.isfinite() for h in states for extreme in h.aminmax()):
            return measure(*args, **kwargs)
        return torch.tensor(torch.nan)

    return checked


def row_blocks(h: Tensor) -> Iterator[slice]:
    step = max(1, BLOCK_VALUES // h.shape[1])
    return (slice(start, start + step) for start in range(0, len(h), step))


def lengths(h: Tensor, origin: Tensor | None = None) -> Tensor:
    """The length of each row of h, or of h - origin."""
    out = h.new_empty(len(h), dtype=torch.float64)
    for block in row_blocks(h):
        rows = h[block].double()
        torch.linalg.vector_norm(rows if origin is None else rows - origin[block], dim=1, out=out[block])
    return out


def quotient(numerator: Tensor, denominator: Tensor) -> Tensor:
    """With 0 / 0 = 0."""
    return torch.where(numerator == 0, 0.0, numerator / denominator)
