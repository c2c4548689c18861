from torch import Tensor

import smoothbench as sb
from smoothbench_probes.edges import degree_scale, variation
from smoothbench_probes.rows import lengths, nan_unless_finite, quotient


class Dirichlet(sb.Probe):
    """Dirichlet energy per node: 0 when propagation no longer changes H, but also when H vanishes.

    tr(Hᵀ (I - Â) H) / n, with the edges' weights in Â.
    """

    name = "dirichlet"

    @nan_unless_finite
    def measure(self, h: Tensor, graph: sb.Graph) -> Tensor:
        return _trace(h, graph) / graph.sizes


class Rayleigh(sb.Probe):
    """Dirichlet energy without regard to scale: 0 when propagation no longer changes H.

    tr(Hᵀ (I - Â) H) / |H|², with the edges' weights in Â, and 0 for zero features.
    """

    name = "rayleigh"
    default = True

    @nan_unless_finite
    def measure(self, h: Tensor, graph: sb.Graph) -> Tensor:
        return quotient(_trace(h, graph), graph.pool(lengths(h).square_()))


def _trace(h: Tensor, graph: sb.Graph) -> Tensor:
    # As ½ Σ_ij A_ij |h_i / √d_i - h_j / √d_j|², which does not cancel as H becomes smooth.
    return variation(h, degree_scale(graph), graph, weighted=True)
