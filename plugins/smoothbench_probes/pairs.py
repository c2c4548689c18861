"""The pairs of nodes over which a probe takes a mean."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import torch
from torch import Tensor

import smoothbench as sb

PAIRS_IN_ALL = 16_384
PAIRS_PER_GRAPH = 512
BLOCK_NODES = 4096


def pair_mean(h: Tensor, graph: sb.Graph, per_pair: Callable[[Tensor, sb.SparseMatrix], Tensor]) -> Tensor:
    """Per graph, the mean over its pairs; 0 if it has none.

    `per_pair` gets a copy of some rows, as doubles, and a matrix with an entry for each pair among them.
    """
    means = torch.zeros(graph.num_graphs, dtype=torch.float64)
    for nodes, pairs in _blocks(tuple(graph.sizes.tolist())):
        values = per_pair(h.index_select(0, nodes).double(), pairs) * pairs.values
        means.index_add_(0, graph.batch[nodes], torch.segment_reduce(values, "sum", offsets=pairs.indptr, unsafe=True))
    return means


def node_pairs(sizes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Pairs of different nodes of the same graph, and the graph of each.

    A graph gives all its pairs if they number at most max(512, 16,384 / graphs), and otherwise a seeded
    uniform sample of that many.
    """
    limit = max(PAIRS_PER_GRAPH, PAIRS_IN_ALL // len(sizes))
    available = sizes * (sizes - 1) // 2
    counts = available.clamp(max=limit)
    owner = torch.repeat_interleave(counts)
    rank = torch.arange(len(owner)) - (counts.cumsum(0) - counts)[owner]
    draws = torch.rand(len(owner), dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    rank = torch.where((available > limit)[owner], (draws * available[owner]).long(), rank)
    # Pair number i (i - 1) / 2 + j is (i, j), with j < i.
    first = ((1 + (1 + 8 * rank.double()).sqrt()) / 2).long()
    start = (sizes.cumsum(0) - sizes)[owner]
    return start + first, start + rank - first * (first - 1) // 2, owner


@lru_cache(maxsize=2)  # Every state of every fit on a dataset has the same pairs.
def _blocks(sizes: tuple[int, ...]) -> list[tuple[Tensor, sb.SparseMatrix]]:
    first, second, owner = node_pairs(torch.tensor(sizes))
    return list(_halved(torch.stack([first, second]), torch.bincount(owner).double().reciprocal()[owner]))


def _halved(ends: Tensor, weights: Tensor) -> Iterator[tuple[Tensor, sb.SparseMatrix]]:
    """Sets of at most BLOCK_NODES nodes, each with its pairs and their weights in the mean."""
    if not len(weights):
        return
    offset = ends.min()
    is_used = torch.bincount((ends - offset).flatten()) > 0
    nodes = is_used.nonzero()[:, 0] + offset
    if len(nodes) > BLOCK_NODES:
        for half in zip(ends.chunk(2, dim=1), weights.chunk(2), strict=True):
            yield from _halved(*half)
    else:
        first, second = (is_used.cumsum(0) - 1)[ends - offset]
        yield nodes, sb.SparseMatrix.from_entries(first, second, weights, (len(nodes), len(nodes)))
