from torch import Tensor

import smoothbench as sb
from smoothbench_probes.rows import lengths, nan_unless_finite

PAPER = "Park et al., The Oversmoothing Fallacy: A Misguided Narrative in GNN Research, arXiv 2506.04653"


class Norm(sb.Probe):
    """The mean length of a node's row. It tells a vanishing signal from a smooth one."""

    name = "norm"
    paper = PAPER
    default = True

    @nan_unless_finite
    def measure(self, h: Tensor, graph: sb.Graph) -> Tensor:
        return graph.pool(lengths(h)) / graph.sizes


class GradientNorm(sb.Probe):
    """How much of the training signal reaches a layer. It tells vanishing gradients from smoothing.

    The Frobenius norm of ∂ loss / ∂ H, for the training loss on one fixed batch, in evaluation mode.
    A state that the loss does not reach through autograd has no value.
    """

    name = "gradient_norm"
    paper = PAPER
    reads = "gradients"

    @nan_unless_finite
    def measure(self, h: Tensor, graph: sb.Graph) -> Tensor:
        return graph.pool(lengths(h).square_()).sqrt()
