from collections.abc import Callable
from itertools import pairwise
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

import smoothbench as sb
from smoothbench_probes.edges import degree_scale
from smoothbench_probes.high_pass import ExactHighPass, PolynomialHighPass
from smoothbench_probes.rows import lengths, nan_unless_finite, quotient

EXACT_NODES = 1000

_filters: WeakKeyDictionary[sb.Graph, list[Callable[[Tensor], float]]] = WeakKeyDictionary()


class HighFrequency(sb.Probe):
    """How much of the signal varies quickly along the edges: near ½ for noise, and 0 when it is smooth.

    The share of |H|² in the floor(n / 2) eigenmodes of I - Â that have the largest eigenvalues. Modes that tie at
    the border count in equal parts, and those of eigenvalue 0 never count. Zero features have 0.
    It is exact up to 1,000 nodes. Above, it uses a polynomial filter of degree 50, which blurs the border over
    about ±0.06 in the eigenvalue. On Cora it is within 5% of shares down to 1e-3, and overstates smaller ones.
    """

    name = "high_frequency"

    @nan_unless_finite
    def measure(self, h: Tensor, graph: sb.Graph) -> Tensor:
        if graph not in _filters:
            scale = degree_scale(graph)
            _filters[graph] = [_high_pass(graph, scale, *span) for span in pairwise(graph.ptr.tolist())]
        passed = [energy(rows) for energy, rows in zip(_filters[graph], graph.split(h), strict=True)]
        total = graph.pool(lengths(h).square_())
        return quotient(total.new_tensor(passed), total).clamp_(0, 1)


def _high_pass(graph: sb.Graph, scale: Tensor, start: int, end: int) -> Callable[[Tensor], float]:
    edges = graph.adjacency if graph.num_graphs == 1 else graph.adjacency.take_blocks(torch.arange(start, end))
    return (ExactHighPass if end - start <= EXACT_NODES else PolynomialHighPass)(edges, scale[start:end])
