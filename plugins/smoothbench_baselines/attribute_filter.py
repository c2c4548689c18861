"""CSF's filter over the features' own similarity graph: F = I - γ ((1 + γ) I + G)^-1."""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

import smoothbench as sb

Operator = Callable[[Tensor], Tensor]
CHUNK_ENTRIES = 2**23
TOLERANCE = 1e-6


def exact_filter(graph: sb.Graph, gamma: float) -> Tensor:
    """F as a matrix: cubic time and quadratic memory."""
    distances = torch.cat(list(_distances(graph)))
    identity = torch.eye(graph.num_nodes)
    similar = _similarity(distances, distances.sum() / distances.count_nonzero()) + identity
    return identity - gamma * torch.linalg.inv((1 + gamma) * identity + similar / similar.sum(1, keepdim=True))


def nearest(graph: sb.Graph, neighbours: int) -> list[Tensor]:
    """Each node's nearest neighbours in feature space, and its similarity to them: quadratic time, linear memory."""
    total, count, found = 0.0, 0, []
    for distances in _distances(graph):
        total, count = total + float(distances.sum()), count + int(distances.count_nonzero())
        found.append(
            distances.masked_fill(distances == 0, torch.inf).topk(min(neighbours, graph.num_nodes), largest=False)
        )
    scale = torch.tensor(total / count if count else 1.0)
    return [torch.cat([top.indices for top in found]), _similarity(torch.cat([top.values for top in found]), scale)]


def sparse_filter(columns: Tensor, similar: Tensor, gamma: float) -> Operator:
    """V -> F V for the G of `nearest`, by Jacobi's iteration. It converges, as the matrix is diagonally dominant."""
    n, sums = len(columns), 1 + similar.sum(1, keepdim=True)
    diagonal = 1 + gamma + 1 / sums
    weights = similar / sums / diagonal
    rows = torch.arange(n, device=columns.device).repeat_interleave(columns.shape[1])
    others = sb.SparseMatrix.from_entries(rows, columns.flatten(), weights.flatten(), (n, n))
    steps = math.ceil(math.log(TOLERANCE) / math.log(max(float(weights.sum(1).max()), TOLERANCE)))

    def apply(v: Tensor) -> Tensor:
        solution = start = v / diagonal
        for _ in range(steps):
            solution = start - others @ solution
        return v - gamma * solution

    return apply


def _distances(graph: sb.Graph) -> Iterator[Tensor]:
    """The Euclidean distances between feature rows, some rows at a time. Equal rows get exactly 0."""
    x = graph.x.double()
    squares = x.square().sum(1)
    wide = graph.features if isinstance(graph.features, sb.SparseMatrix) else x
    for rows in torch.arange(len(x)).split(max(1, CHUNK_ENTRIES // len(x))):
        both = squares[rows].unsqueeze(1) + squares
        squared = both - 2 * (wide @ x[rows].T).T
        yield squared.masked_fill(squared <= 1e-12 * both, 0).sqrt().float()


def _similarity(distances: Tensor, scale: Tensor) -> Tensor:
    return torch.where(distances > 0, (-((distances / scale) ** 2)).exp(), 0.0)
