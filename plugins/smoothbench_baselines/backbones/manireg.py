from torch import Tensor

import smoothbench as sb
from smoothbench_baselines.backbones.mlp import MLP


class ManiReg(MLP):
    """Manifold regularisation: a perceptron whose loss asks neighbours to agree. Prediction uses no edges.

    loss += λ mean over the edges (i, j) of |z_i - z_j|², with z the logits and λ the `strength`.
    This is the neural form, linear in the edges; the paper's kernel method is cubic in the nodes.
    """

    name = "manireg"
    paper = (
        "Belkin, Niyogi and Sindhwani, Manifold Regularization: A Geometric Framework for Learning from Labeled "
        "and Unlabeled Examples, JMLR 2006"
    )
    tasks = ("node",)
    space = {"strength": sb.Float(1e-3, 10.0, log=True)}
    provides = ("edges",)
    reads_weights = False

    def __init__(self, strength: sb.NonNegative = 1.0) -> None:
        super().__init__()
        self.strength = strength

    def extra_loss(self, logits: Tensor, ctx: sb.Context) -> Tensor:
        distances = ctx.graph.adjacency.squared_distances(logits)
        return self.strength * distances.sum() / max(1, len(distances))
