"""The structural entropy of each node's neighbourhood."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import smoothbench as sb


def most_steps(graph: sb.Graph, hops: int, enough: float) -> float:
    """A bound on the entries that the searches read, tightened only if the plainest one is over `enough`."""
    degree = graph.degree.float().unsqueeze(1)
    whole = graph.sum(degree)  # A search reads no more than its own graph, and no more than its walks reach.
    if (plainest := float(whole.double().sum())) <= enough:
        return plainest
    reached = degree
    for _ in range(hops):
        if (steps := float((reached := (graph.adjacency @ reached + reached).minimum(whole)).double().sum())) > enough:
            break
    return steps


def subgraph_entropy(graph: sb.Graph, hops: int) -> Tensor:
    """H_u = ln D - Σ_v d_v ln d_v / D, over the subgraph induced by the nodes within `hops` of u.

    d_v are the degrees inside that subgraph and D is their sum. An isolated node has 0.
    """
    entropy = torch.zeros(graph.num_nodes, dtype=torch.float64)
    _search(graph.adjacency.indptr, graph.adjacency.columns.int(), hops, entropy)
    return entropy


@sb.kernel
def _search(indptr: NDArray[Any], columns: NDArray[Any], hops: int, entropy: NDArray[Any]) -> None:
    """One breadth-first search per node. Marking a node with the search's root saves clearing the marks."""
    reached_from = np.full(entropy.size, -1, np.int32)
    queue = np.empty(entropy.size, np.int32)
    d_log_d = np.zeros(np.diff(indptr).max() + 1)
    for d in range(2, d_log_d.size):
        d_log_d[d] = d * np.log(d)

    for root in range(entropy.size):
        queue[0], reached_from[root] = root, root
        head, tail, total, weighted = 0, 1, 0, 0.0
        hop = 0
        while hop < hops and head < tail:
            # A node short of the last hop has all its neighbours inside, so it keeps its full degree.
            for v in queue[head:tail]:
                for w in columns[indptr[v] : indptr[v + 1]]:
                    if reached_from[w] != root:
                        queue[tail], reached_from[w] = w, root
                        tail += 1
                total += indptr[v + 1] - indptr[v]
                weighted += d_log_d[indptr[v + 1] - indptr[v]]
                head += 1
            hop += 1
        for v in queue[head:tail]:
            degree = 0
            for w in columns[indptr[v] : indptr[v + 1]]:
                degree += reached_from[w] == root
            total += degree
            weighted += d_log_d[degree]
        if total:
            entropy[root] = np.log(total) - weighted / total
