import torch
from torch import Tensor

import smoothbench as sb
from smoothbench_probes.rows import nan_unless_finite
from smoothbench_probes.singular import singular_values


class Spectrum(sb.Probe):
    """What the EWGNN paper calls high-frequency information. It grows with the scale of H, and ignores the edges.

    The sum of the larger half of the min(n, width) singular values of H, rounding their number up.
    """

    name = "spectrum"
    paper = "The measure of the EWGNN paper (Wu et al., IJCAI 2025)"

    @nan_unless_finite
    def measure(self, h: Tensor, graph: sb.Graph) -> Tensor:
        sigma = singular_values(h, graph)
        half = graph.sizes.clamp(max=h.shape[1]).unsqueeze(1) / 2
        return (sigma * (torch.arange(sigma.shape[1]) < half)).sum(1)
