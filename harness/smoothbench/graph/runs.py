"""Operations within each run of consecutive rows. In a batch, graph g is the run from ptr[g] to ptr[g + 1]."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from smoothbench.graph import kernels
from smoothbench.graph.kernels import Array, is_compiled_for, kernel
from smoothbench.graph.pattern import offsets, ranges

TILE_ROWS = 32


def sum_runs(matrices: Sequence[Tensor], ptr: Tensor) -> Tensor:
    """A row per run: the sums of its rows in each matrix, side by side."""
    if is_compiled_for(*matrices):
        return _SumRuns.apply(ptr, *matrices)
    rows = torch.cat(list(matrices), 1)
    owner = torch.repeat_interleave(ptr.diff(), output_size=len(rows))
    return rows.new_zeros(len(ptr) - 1, rows.shape[1]).index_add_(0, owner, rows)


class _SumRuns(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, ptr: Tensor, *matrices: Tensor) -> Tensor:
        ends = np.cumsum([0, *(h.shape[1] for h in matrices)]).tolist()
        ctx.ptr, ctx.spans = ptr, list(pairwise(ends))
        out = matrices[0].new_empty(len(ptr) - 1, ends[-1])
        runs, columns = ptr.numpy(), out.numpy()
        for h, (start, end) in zip(matrices, ctx.spans, strict=True):
            kernels.sum_runs(h.contiguous(), runs, columns[:, start:end])
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():  # For a second derivative.
            return None, *(grad[:, start:end].repeat_interleave(ctx.ptr.diff(), 0) for start, end in ctx.spans)
        runs, columns = ctx.ptr.numpy(), grad.numpy()
        found = [
            grad.new_empty(runs[-1], end - start) if needed else None
            for needed, (start, end) in zip(ctx.needs_input_grad[1:], ctx.spans, strict=True)
        ]
        for out, (start, end) in zip(found, ctx.spans, strict=True):
            if out is not None:
                kernels.repeat_rows(columns[:, start:end], runs, out)
        return None, *found


def attend_within(queries: Tensor, keys: Tensor, values: Tensor, ptr: Tensor) -> Tensor:
    """Q (Kᵀ V) within each run."""
    if len(ptr) == 2:
        return (queries @ keys.T) @ values if len(keys) < keys.shape[1] else queries @ (keys.T @ values)
    attend = _Attend.apply if is_compiled_for(queries, keys, values) else attend_by_tiles
    return attend(queries, keys, values, ptr)


def attend_by_tiles(queries: Tensor, keys: Tensor, values: Tensor, ptr: Tensor) -> Tensor:
    """Two batched products serve all runs. Each is padded to whole tiles, so a long one does not widen the others."""
    sizes = ptr.diff()
    tiles = -(-sizes // TILE_ROWS)
    tile_ptr = offsets(tiles)
    count, places = int(tile_ptr[-1]), ranges(tile_ptr[:-1] * TILE_ROWS, sizes)
    q, k, v = (
        h.new_zeros(count * TILE_ROWS, h.shape[1]).index_copy_(0, places, h).unflatten(0, (count, TILE_ROWS))
        for h in (queries, keys, values)
    )
    products = k.mT @ v
    totals = sum_runs([products.flatten(1)], tile_ptr).repeat_interleave(tiles, 0, output_size=count)
    return (q @ totals.view_as(products)).flatten(0, 1).index_select(0, places)


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, queries: Tensor, keys: Tensor, values: Tensor, ptr: Tensor) -> Tensor:
        ctx.save_for_backward(queries, keys, values, ptr)
        out = values.new_empty(values.shape)
        _attend(queries.contiguous(), keys.contiguous(), values.contiguous(), ptr, out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        q, k, v, ptr = ctx.saved_tensors
        roles = (grad, v, k), (v, grad, q), (k, q, grad)  # Each gradient is the same product, of other factors.
        found = zip(roles, ctx.needs_input_grad, strict=False)
        return *(_Attend.apply(*factors, ptr) if needed else None for factors, needed in found), None


@kernel
def _attend(queries: Array, keys: Array, values: Array, ptr: Array, out: Array) -> None:
    for run in range(ptr.size - 1):
        start, end = ptr[run], ptr[run + 1]
        q, k, v = queries[start:end], keys[start:end], values[start:end]
        if end - start < min(k.shape[1], v.shape[1]):
            np.dot(q @ k.T, v, out[start:end])
        else:
            np.dot(q, k.T @ v, out[start:end])
