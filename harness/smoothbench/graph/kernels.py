"""Compiled loops. Each is serial, since parallelism comes from running one fit per core."""

import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Array = NDArray[Any]


def kernel(loop: Callable[..., None]) -> Callable[..., None]:
    """Compile a loop over arrays with numba, on first use, and let it take CPU tensors.

    The loop writes its results into arguments that the caller allocates. A tensor on a GPU is refused, so use it in
    `prepare`, or keep a torch expression beside it.
    """

    @wraps(loop)
    def call(*args: Any) -> None:
        if torch.is_grad_enabled():
            args = tuple(arg.detach() if isinstance(arg, Tensor) and arg.requires_grad else arg for arg in args)
        _compiled(loop)(*[arg.numpy() if isinstance(arg, Tensor) else arg for arg in args])

    return call


def is_compiled_for(*tensors: Tensor) -> bool:
    """Whether compiled loops take these: they are on the CPU, and all float32 or all float64."""
    kind = tensors[0].dtype
    return kind in (torch.float32, torch.float64) and all(h.is_cpu and h.dtype == kind for h in tensors)


@cache
def _compiled(loop: Callable[..., None]) -> Callable[..., None]:
    import numba  # Half a second that a process which trains nothing need not pay.

    # numba can reload compiled code only for a module that it can import.
    importable = loop.__module__ != "__main__" and loop.__module__ in sys.modules
    # Sums may be reordered, which lets them vectorise; NaN and infinity keep their meaning.
    return numba.njit(loop, cache=importable, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@kernel
def drop(values: Array, seed: int, threshold: int, scale: float, out: Array) -> None:
    """Scale the values that draw at least `threshold` of 2^16, and zero the others. One hash draws for two."""
    low, high, half = np.uint32(seed), np.uint32(seed >> 32), values.size // 2
    limit, factor, zero = np.uint32(threshold), values.dtype.type(scale), values.dtype.type(0)

    def hashed(i: int) -> Any:
        # The mixer's constants are Wellons's "lowbias32". numba widens every product, hence the casts.
        x = np.uint32(np.uint32(i) * np.uint32(0x9E3779B1) + low)
        x = np.uint32(np.uint32(x ^ (x >> np.uint32(16))) * np.uint32(0x7FEB352D))
        x = np.uint32(np.uint32(x ^ high ^ (x >> np.uint32(15))) * np.uint32(0x846CA68B))
        return np.uint32(x ^ (x >> np.uint32(16)))

    first, second, first_out, second_out = values[:half], values[half:], out[:half], out[half:]
    for i in range(half):
        x = hashed(i)
        first_out[i] = first[i] * (factor if np.uint32(x >> np.uint32(16)) >= limit else zero)
        second_out[i] = second[i] * (factor if np.uint32(x & np.uint32(0xFFFF)) >= limit else zero)
    if values.size % 2:
        out[-1] = values[-1] * (factor if hashed(half) >> 16 >= limit else zero)


@kernel
def counting_order(keys: Array, starts: Array, out: Array) -> None:
    """The stable sorting order of `keys`, given where each key's run starts."""
    cursor = starts.copy()
    for i in range(keys.size):
        out[cursor[keys[i]]] = i
        cursor[keys[i]] += 1


@kernel
def entry_dots(indptr: Array, columns: Array, left: Array, right: Array, out: Array) -> None:
    """For each stored entry (i, j), the dot product of left[i] and right[j]."""
    for i in range(indptr.size - 1):
        for entry in range(indptr[i], indptr[i + 1]):
            a, b, total = left[i], right[columns[entry]], out.dtype.type(0)
            for c in range(a.size):
                total += a[c] * b[c]
            out[entry] = total


@kernel
def entry_distances(indptr: Array, columns: Array, h: Array, out: Array) -> None:
    """For each stored entry (i, j), the squared distance between h[i] and h[j]."""
    for i in range(indptr.size - 1):
        for entry in range(indptr[i], indptr[i + 1]):
            a, b, total = h[i], h[columns[entry]], out.dtype.type(0)
            for c in range(a.size):
                total += (a[c] - b[c]) * (a[c] - b[c])
            out[entry] = total


@kernel
def ranges(starts: Array, lengths: Array, out: Array) -> None:
    """The ranges [start, start + length), one after another."""
    at = 0
    for i in range(starts.size):
        for step in range(lengths[i]):
            out[at + step] = starts[i] + step
        at += lengths[i]


@kernel
def cut_blocks(
    indptr: Array, columns: Array, values: Array, rows: Array, cut_indptr: Array, cut_columns: Array, cut_values: Array
) -> None:
    """Copy whole diagonal blocks of a CSR matrix. A column moves by as much as its row does."""
    at = cut_indptr[0] = 0
    for i in range(rows.size):
        for entry in range(indptr[rows[i]], indptr[rows[i] + 1]):
            cut_columns[at], cut_values[at] = columns[entry] + i - rows[i], values[entry]
            at += 1
        cut_indptr[i + 1] = at


@kernel
def sum_runs(h: Array, ptr: Array, out: Array) -> None:
    """Row g of `out` is the sum of the rows ptr[g] to ptr[g + 1]."""
    total = np.empty(h.shape[1], h.dtype)
    for run in range(ptr.size - 1):
        total[:] = 0
        for i in range(ptr[run], ptr[run + 1]):
            for c in range(total.size):
                total[c] += h[i, c]
        out[run] = total


@kernel
def repeat_rows(rows: Array, ptr: Array, out: Array) -> None:
    """The rows ptr[g] to ptr[g + 1] of `out` are row g."""
    for run in range(ptr.size - 1):
        row = rows[run].copy()
        for i in range(ptr[run], ptr[run + 1]):
            for c in range(row.size):
                out[i, c] = row[c]


@kernel
def cut_induced(
    indptr: Array, columns: Array, rows: Array, place: Array, start: int, cut_indptr: Array, entries: Array, out: Array
) -> None:
    """Keep the entries of these rows whose columns are among them. Row i of `rows` has the place start + i."""
    at = 0
    for i in range(rows.size):
        for entry in range(indptr[rows[i]], indptr[rows[i] + 1]):
            local = place[columns[entry]] - start
            entries[at], out[at] = entry, local  # Overwritten unless it is kept: a branch would be mispredicted.
            at += (local >= 0) & (local < rows.size)
        cut_indptr[i + 1] = at
