"""The one treatment of a list of edges: it becomes a simple undirected graph."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from smoothbench.graph.pattern import Pattern
from smoothbench.graph.sparse import SparseMatrix

MAX_NODES = 1_000_000_000
"""Above any public graph, and low enough for a pair of nodes and a direction to fit one 64-bit code."""


@dataclass(frozen=True)
class EdgeCounts:
    """What a list of edges held.

    Attributes:
        listed: Its length.
        loops: The self-loops, which were dropped.
        repeats: Further listings of an edge in the same direction, which were merged.
        one_way: The edges whose reverse was not listed, and was added.
    """

    listed: int
    loops: int
    repeats: int
    one_way: int

    @property
    def treatment(self) -> list[str]:
        """What was done, in words."""
        steps = {
            "added the reverse of {} edge": self.one_way,
            "merged {} repeated edge": self.repeats,
            "dropped {} self-loop": self.loops,
        }
        return [step.format(f"{count:,}") + "s" * (count > 1) for step, count in steps.items() if count]


def simple_undirected(
    edges: ArrayLike, sizes: NDArray[np.int64], weights: ArrayLike | None
) -> tuple[SparseMatrix, EdgeCounts]:
    """The adjacency. An edge's weight is the mean over its listings, in either direction."""
    n = int(sizes.sum())
    source, target = _checked_ends(edges, sizes)
    proper = source != target
    # Each listing twice: as given with a last bit of 0, and reversed with 1. One sort then finds everything.
    codes = np.concatenate([(source * (2 * n) + 2 * target)[proper], (target * (2 * n) + 2 * source + 1)[proper]])
    if weights is None:
        codes.sort()
    else:
        listed_weights = np.tile(_checked_weights(weights, len(source))[proper], 2)
        order = np.lexsort((listed_weights, codes >> 1))  # By weight too, so that both directions round alike.
        codes, listed_weights = np.sort(codes), listed_weights[order]
    distinct = int(np.count_nonzero(_starts_run(codes))) // 2
    codes >>= 1
    is_first = _starts_run(codes)
    codes = codes[is_first]
    values = np.ones(len(codes), dtype=np.float32)
    if weights is not None:
        entry = is_first.cumsum() - 1
        values[:] = np.bincount(entry, listed_weights) / np.bincount(entry)

    indptr = np.searchsorted(codes, np.arange(n + 1) * n)
    codes %= max(n, 1)
    pattern = Pattern(torch.from_numpy(indptr), torch.from_numpy(codes), n)
    kept = int(np.count_nonzero(proper))
    counts = EdgeCounts(len(source), len(source) - kept, kept - distinct, len(codes) - distinct)
    return SparseMatrix(pattern, torch.from_numpy(values), symmetric=True), counts


def _starts_run(values: NDArray[np.int64]) -> NDArray[np.bool_]:
    starts = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def _checked_ends(edges: ArrayLike, sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    if (n := int(sizes.sum())) > MAX_NODES:
        raise ValueError(f"there are {n:,} nodes, and the limit is {MAX_NODES:,}")
    if (given := np.asarray(edges)).ndim != 2 or len(given) != 2:
        raise ValueError(f"the edges need two rows, sources and targets, but have shape {given.shape}")
    if given.dtype.kind == "f" and len(broken := np.flatnonzero((given % 1 != 0).any(0))):
        raise ValueError(f"edge {broken[0]} has an end that is not a whole number")
    ends = given.astype(np.int64, copy=False)
    if ends.size and not 0 <= ends.min() <= ends.max() < n:
        raise ValueError(f"edge {((ends < 0) | (ends >= n)).any(0).argmax()} leads to a node outside 0 to {n - 1}")
    if len(sizes) > 1:
        owner = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        if (across := owner[ends[0]] != owner[ends[1]]).any():
            raise ValueError(f"edge {across.argmax()} joins two different graphs")
    return ends


def _checked_weights(weights: ArrayLike, count: int) -> NDArray[np.float64]:
    if (values := np.asarray(weights, dtype=np.float64)).shape != (count,):
        raise ValueError(f"{count} edges need one weight each, but the weights have shape {values.shape}")
    limits = np.finfo(np.float32)
    if len(bad := np.flatnonzero(~((values >= limits.tiny) & (values <= limits.max)))):
        raise ValueError(f"edge {bad[0]} has the weight {values[bad[0]]:g}, but weights must be positive and finite")
    return values
