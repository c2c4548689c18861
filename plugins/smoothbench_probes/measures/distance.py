from torch import Tensor

import smoothbench as sb
from smoothbench_probes.pairs import pair_mean
from smoothbench_probes.rows import nan_unless_finite


class Distance(sb.Probe):
    """How far apart the nodes are: 0 when all rows are equal.

    The mean of |h_i - h_j| over pairs of different nodes, which are the same pairs as for `jsd`.
    A one-node graph has 0.
    """

    name = "distance"
    paper = "Figure 1 of the SDE paper (Qian et al., IJCAI 2025)"

    @nan_unless_finite
    def measure(self, h: Tensor, graph: sb.Graph) -> Tensor:
        return pair_mean(h, graph, lambda rows, pairs: pairs.squared_distances(rows).sqrt_())
