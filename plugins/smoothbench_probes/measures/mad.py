import torch
from torch import Tensor

import smoothbench as sb
from smoothbench_probes.edges import variation
from smoothbench_probes.rows import lengths, nan_unless_finite, quotient


class MAD(sb.Probe):
    """Mean average distance: 0 when neighbours point the same way, at most 2.

    The mean over edges of 1 - cos(h_i, h_j), whatever their weights. A zero row is at 0 from another zero row,
    and at 1 from any other. A graph without edges has 0.
    """

    name = "mad"
    paper = (
        "Chen et al., Measuring and Relieving the Over-smoothing Problem for Graph Neural Networks from the "
        "Topological View, AAAI 2020"
    )

    @nan_unless_finite
    def measure(self, h: Tensor, graph: sb.Graph) -> Tensor:
        # For unit rows 1 - cos is half their squared distance, which does not cancel as they come together.
        length = lengths(h)
        is_zero = length == 0
        total = variation(h, length.reciprocal().masked_fill_(is_zero, 0), graph, weighted=False)
        if is_zero.any():  # These count as unit rows along an axis of their own.
            total += variation(is_zero.to(h.dtype).unsqueeze(1), torch.ones_like(length), graph, weighted=False)
        return quotient(total, graph.pool(graph.degree.double()))
