import torch
from torch import Tensor

import smoothbench as sb
from smoothbench_probes.edges import degree_scale, entry_blocks
from smoothbench_probes.rows import lengths, nan_unless_finite, row_blocks

PAPER = "The energies of the EWGNN paper (Wu et al., IJCAI 2025)"
TOP_EXPONENT = 50
"""Values up to 2^50 leave float32 room to add their squares, and the most room below for small differences."""


class Kinetic(sb.Probe):
    """How far a layer moves the features.

    ½ |H(l) - H(l-1)|². The input has no value, nor has a layer that changes the width.
    """

    name = "kinetic"
    paper = PAPER

    @nan_unless_finite
    def compare(self, h: Tensor, previous: Tensor | None, graph: sb.Graph) -> Tensor:
        if previous is None or previous.shape != h.shape:
            return torch.tensor(torch.nan)
        return graph.pool(lengths(h, previous).square_()) / 2


class Potential(sb.Probe):
    """How much neighbours differ: 0 when the rows of each connected component are equal.

    ½ Σ_ij Â_ij |h_i - h_j|², with the edges' weights in Â.
    """

    name = "potential"
    paper = PAPER

    @nan_unless_finite
    def measure(self, h: Tensor, graph: sb.Graph) -> Tensor:
        h, factor = _rescaled(h, graph)
        scale = degree_scale(graph)
        sums = torch.zeros_like(scale)
        for rows, columns, weights in entry_blocks(graph.adjacency):
            squares = sb.SparseMatrix.from_entries(rows, columns, weights, graph.adjacency.shape).squared_distances(h)
            sums.index_add_(0, rows, scale[columns].mul_(weights).mul_(squares))
        return graph.pool(sums.mul_(scale)) / 2 / factor / factor


class EnergyRatio(sb.Probe):
    """The balance that EWGNN's feedback aims to hold at 1.

    `kinetic` / (`potential` + 1e-8), in each graph. It has no value where `kinetic` has none.
    """

    name = "energy_ratio"
    paper = PAPER

    def compare(self, h: Tensor, previous: Tensor | None, graph: sb.Graph) -> Tensor:
        kinetic = Kinetic().compare(h, previous, graph)
        return kinetic if kinetic.isnan().all() else kinetic / (Potential().measure(h, graph) + 1e-8)


def _rescaled(h: Tensor, graph: sb.Graph) -> tuple[Tensor, Tensor]:
    """Each graph's rows times a power of two, which loses no digit; and those factors."""
    longest = torch.segment_reduce(lengths(h), "max", offsets=graph.ptr)
    factor = torch.exp2((TOP_EXPONENT - longest.frexp().exponent).double())
    per_node, out = graph.spread(factor).unsqueeze(1), h.new_empty(h.shape)
    for block in row_blocks(h):
        out[block] = h[block] * per_node[block]
    return out, factor
