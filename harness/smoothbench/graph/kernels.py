"""Compiled loops. Each is serial, since parallelism comes from running one fit per core."""

import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numpy as np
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
        _compiled(loop)(*[arg.detach().numpy() if isinstance(arg, Tensor) else arg for arg in args])

    return call


@cache
def _compiled(loop: Callable[..., None]) -> Callable[..., None]:
    import numba  # Half a second that a process which trains nothing need not pay.

    # numba can reload compiled code only for a module that it can import.
    importable = loop.__module__ != "__main__" and loop.__module__ in sys.modules
    # Sums may be reordered, which lets them vectorise; NaN and infinity keep their meaning.
    return numba.njit(loop, cache=importable, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@kernel
def drop(values: Array, seed: int, threshold: int, scale: float, out: Array) -> None:
    """Scale the values whose position hashes to at least `threshold`, and zero the others."""
    low, high = np.uint32(seed), np.uint32(seed >> 32)
    limit, factor, zero = np.uint32(threshold), values.dtype.type(scale), values.dtype.type(0)
    for i in range(values.size):
        # The mixer's constants are Wellons's "lowbias32". numba widens every product, hence the casts.
        x = np.uint32(np.uint32(i) * np.uint32(0x9E3779B1) + low)
        x = np.uint32(np.uint32(x ^ (x >> np.uint32(16))) * np.uint32(0x7FEB352D))
        x = np.uint32(np.uint32(x ^ high ^ (x >> np.uint32(15))) * np.uint32(0x846CA68B))
        x = np.uint32(x ^ (x >> np.uint32(16)))
        out[i] = values[i] * (factor if x >= limit else zero)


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
def cut_blocks(indptr: Array, columns: Array, rows: Array, cut_indptr: Array, entries: Array, out: Array) -> None:
    """Copy whole diagonal blocks of a CSR matrix. A column moves by as much as its row does."""
    for i in range(rows.size):
        first = indptr[rows[i]] - cut_indptr[i]
        for at in range(cut_indptr[i], cut_indptr[i + 1]):
            entries[at] = first + at
            out[at] = columns[first + at] + i - rows[i]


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
