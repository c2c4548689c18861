"""NodeFormer's relational bias: the normalised matrices of the pairs within 1, 2 and 4 hops."""

import torch

import smoothbench as sb

MAX_PAIRS = 200_000_000


def _within_one(graph: sb.Graph) -> sb.SparseMatrix:
    return graph.normalized


def _within_two(graph: sb.Graph) -> sb.SparseMatrix:
    return _twice_as_far(graph.normalized)


def _within_four(graph: sb.Graph) -> sb.SparseMatrix:
    return _twice_as_far(graph.operator(_within_two))


RECIPES = (_within_one, _within_two, _within_four)


def most_pairs(graph: sb.Graph, hops: int) -> int:
    """An upper bound on the pairs within `hops`: a node reaches no more nodes than it has walks, or its graph has."""
    reach, limit = torch.ones(graph.num_nodes, 1), graph.spread(graph.sizes).unsqueeze(1)
    for _ in range(hops):
        reach = (graph.looped @ reach).minimum(limit)
    return int(reach.double().sum())


def _twice_as_far(matrix: sb.SparseMatrix) -> sb.SparseMatrix:
    from scipy.sparse import csr_array

    matrix = matrix.to("cpu")
    reach = csr_array((matrix.values.numpy() != 0, matrix.columns.numpy(), matrix.indptr.numpy()), matrix.shape)
    rows, columns = (torch.from_numpy(axis).long() for axis in (reach @ reach).nonzero())
    return sb.SparseMatrix.from_entries(rows, columns, torch.ones(len(rows)), matrix.shape).normalized()
