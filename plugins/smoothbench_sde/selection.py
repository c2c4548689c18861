"""Which nodes of each graph are discretised."""

import math
import zlib
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

import smoothbench as sb
from smoothbench_sde.entropy import subgraph_entropy

TIE = 1e-9
"""Entropies closer than this are equal: the order of a sum must not decide between two nodes."""


def select_nodes(graph: sb.Graph, k: float, hops: int, select: str) -> dict[str, Tensor]:
    """Per node, whether it is `selected`, and whether it is `tied`: selected by lot over a node just as good.

    There is also its `entropy`, where that decides.
    """
    selected, tied = np.zeros((2, graph.num_nodes), dtype=bool)
    found = {}
    if select in ("high", "low"):
        found["entropy"] = sb.cached(subgraph_entropy, graph, hops=hops)
        entropy = found["entropy"].numpy()
        scores = -entropy if select == "high" else entropy
    else:
        scores = np.zeros(graph.num_nodes)
    degree, ptr = graph.degree.numpy(), graph.ptr.tolist()
    for start, end in pairwise(ptr):
        n = end - start
        # Rounded first, as 0.07 * 100 is above 7 in floating point.
        count = n if select == "all" else max(1, math.ceil(round(k * n, 9)))
        ranks = _ranks(scores[start:end])
        # The lot is seeded by the graph itself, so it does not depend on the graph's place in the dataset.
        lot = np.random.RandomState(zlib.crc32(degree[start:end].astype("<i8").tobytes())).permutation(n)
        order = np.lexsort((lot, ranks))
        chosen = order[:count]
        selected[start + chosen] = True
        if count < n:
            tied[start + chosen] = ranks[chosen] == ranks[order[count]]
    return found | {"selected": torch.from_numpy(selected), "tied": torch.from_numpy(tied)}


def _ranks(scores: np.ndarray) -> np.ndarray:
    """0 for the lowest score, with equal ranks for ties."""
    order = np.argsort(scores)
    ranks = np.empty(len(scores), dtype=np.int64)
    ranks[order] = np.cumsum(np.diff(scores[order], prepend=scores[order[0]]) > TIE)
    return ranks
