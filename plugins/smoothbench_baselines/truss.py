"""TGS's pruning, with the trussness of every edge kept exact, as far as it matters, while edges are deleted."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import smoothbench as sb

Array = NDArray[Any]


def surviving_entries(graph: sb.Graph, eta: int, delta: float, stop: bool) -> Tensor:
    """For each entry of the adjacency, whether its edge is kept."""
    indptr, columns, degree = graph.adjacency.indptr.numpy(), graph.adjacency.columns.numpy(), graph.degree.numpy()
    keep = np.ones(len(columns), dtype=bool)
    for start, end in pairwise(graph.ptr.tolist()):
        n, entries = end - start, slice(indptr[start], indptr[end])
        u, v = np.repeat(np.arange(n), degree[start:end]), columns[entries] - start
        codes, edge_of = np.unique(np.minimum(u, v) * n + np.maximum(u, v), return_inverse=True)
        ends, alive = np.stack(np.divmod(codes, n), axis=1).astype(np.uint32), np.ones(len(codes), dtype=bool)
        cap = trussness_cap(int(degree[start:end].max()), delta)
        _prune(indptr[start : end + 1] - indptr[start], ends, eta, float(delta), stop, cap, alive)
        keep[entries] = alive[edge_of]
    return torch.from_numpy(keep)


def trussness_cap(max_degree: int, delta: float) -> int:
    """A trussness c such that counting all higher ones as c changes no decision.

    A node with one edge of trussness c has c - 1 of them, and its other edges have 2 or more. So its strength
    reaches δ as soon as (c - 1) (c - 2) ≥ (δ - 2) degree.
    """
    return 3 + math.ceil(min(math.sqrt(max(delta - 2, 0) * max_degree), max_degree))


@sb.kernel
def _prune(indptr: Array, ends: Array, eta: int, delta: float, stop: bool, cap: int, alive: Array) -> None:
    """Prune one graph. Peeling gives the first trussness, and so the order of the visits.

    Trussness t is the greatest labelling in which each edge lies in t - 2 triangles whose other edges have at
    least its t. So from then on, count such triangles, and lower an edge whenever it has too few.
    """
    n, m = indptr.size - 1, alive.size
    # Indices are unsigned, which spares each look-up numba's test for a negative one.
    neighbour, edge_at = np.empty(2 * m, np.uint32), np.empty(2 * m, np.uint32)  # Each row's living edges come first.
    place, degree = np.empty((m, 2), np.int64), np.zeros(n, np.int64)
    centre, spoke = np.zeros(1, np.int64), np.full(n, m, np.uint32)  # The edge from one node to each other, or m.
    near, far = np.empty(n, np.uint32), np.empty(n, np.uint32)
    truss, support = np.zeros(m, np.int32), np.zeros(m, np.int32)
    pending, is_pending = np.empty(m, np.uint32), np.zeros(m, np.bool_)
    total = np.zeros(n, np.int64)  # Per node, the sum of its edges' trussness.

    def link_all() -> None:
        degree[:], spoke[:], centre[0] = 0, m, -1
        for edge in range(m):
            for side in range(2):
                node = ends[edge, side]
                at = place[edge, side] = indptr[node] + degree[node]
                neighbour[at], edge_at[at] = ends[edge, 1 - side], edge
                degree[node] += 1

    def unlink(edge: int) -> None:
        for side in range(2):
            node, at = ends[edge, side], place[edge, side]
            if node == centre[0]:
                spoke[neighbour[at]] = m
            degree[node] -= 1
            last = indptr[node] + degree[node]
            neighbour[at], edge_at[at] = neighbour[last], edge_at[last]
            place[edge_at[at], int(node > neighbour[at])] = at

    def row(node: int) -> range:
        return range(np.uint64(indptr[node]), np.uint64(indptr[node] + degree[node]))

    def triangles(edge: int) -> int:
        """Fill `near` and `far` with the other two edges of each triangle, and count them."""
        u, v = ends[edge, 0], ends[edge, 1]
        if v == centre[0]:
            u, v = v, u
        elif u != centre[0]:
            if centre[0] >= 0:
                for at in row(centre[0]):
                    spoke[neighbour[at]] = m
            for at in row(u):
                spoke[neighbour[at]] = edge_at[at]
            centre[0] = u
        found = np.uint64(0)
        for at in row(v):
            other = spoke[neighbour[at]]
            near[found], far[found] = other, edge_at[at]
            found += np.uint64(other != m)
        return int(np.int64(found))

    def peel() -> None:
        """Remove the edges that are in the fewest triangles, level by level."""
        left = np.arange(m)
        while left.size:
            fewest, head, tail = support[left].min(), 0, 0
            for edge in left[support[left] == fewest]:
                pending[tail] = edge
                tail += 1
            while head < tail < left.size:  # Once all are queued, as in a clique, nothing remains to be learned.
                for triangle in range(triangles(pending[head])):
                    for other in (near[triangle], far[triangle]):
                        support[other] -= 1
                        if support[other] == fewest:
                            pending[tail] = other
                            tail += 1
                unlink(pending[head])
                head += 1
            truss[pending[:tail]] = fewest + 2
            left = left[truss[left] == 0]

    def move(edge: int, level: int, waiting: int) -> int:
        """Set an edge's trussness, no higher than before, and queue the edges that this leaves short of support."""
        before, truss[edge], count = truss[edge], level, 0
        total[ends[edge, 0]] += level - before
        total[ends[edge, 1]] += level - before
        for triangle in range(triangles(edge)):
            lower = min(truss[near[triangle]], truss[far[triangle]])
            count += lower >= level
            if level < min(lower, before):
                for other in (near[triangle], far[triangle]):
                    if truss[other] == lower <= before:
                        support[other] -= 1
                        if support[other] < lower - 2 and not is_pending[other]:
                            pending[waiting], is_pending[other] = other, True
                            waiting += 1
        support[edge] = count
        return waiting

    def settle(waiting: int) -> None:
        while waiting:
            waiting -= 1
            edge = pending[waiting]
            while support[edge] < truss[edge] - 2:
                waiting = move(edge, truss[edge] - 1, waiting)
            is_pending[edge] = False

    link_all()
    for edge in range(m):
        support[edge] = triangles(edge)
    peel()
    candidates = np.argsort(-truss, kind="mergesort")[: (truss >= eta).sum()]

    link_all()
    np.minimum(truss, np.int32(cap), truss)
    for edge in range(m):
        total[ends[edge, 0]] += truss[edge]
        total[ends[edge, 1]] += truss[edge]
        move(edge, truss[edge], 0)  # Only counts the support.
    for edge in candidates:
        u, v = ends[edge, 0], ends[edge, 1]
        if total[u] >= delta * degree[u] and total[v] >= delta * degree[v]:
            waiting = move(edge, 0, 0)
            alive[edge] = False
            unlink(edge)
            settle(waiting)
        elif stop:
            break
