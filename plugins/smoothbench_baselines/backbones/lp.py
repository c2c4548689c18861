import torch
import torch.nn.functional as F
from torch import Tensor

import smoothbench as sb


class LabelPropagation(sb.Backbone):
    """Label propagation: the control that uses no features, and has no weights.

    Y' = α S Y + (1 - α) Y0, where S = D^-1/2 A D^-1/2 and Y0 is one-hot on the training nodes.
    A component without a training node stays zero, and predicts the first class.
    """

    name = "lp"
    paper = "Zhou, Bousquet, Lal, Weston and Schölkopf, Learning with Local and Global Consistency, NIPS 2003"
    tasks = ("node",)
    defaults = {"depth": 50, "epochs": 1}
    space = {"alpha": sb.Float(0.5, 0.99)}
    training_space = {}
    provides = ("structure",)
    propagates_logits = True
    multi_label = False
    whole_graph = True

    def __init__(self, alpha: sb.Share = 0.9) -> None:
        super().__init__()
        self.alpha = alpha

    def fit(self, trainer: sb.Trainer) -> None:
        trainer.validate()

    def forward(self, ctx: sb.Context) -> list[Tensor]:
        matrix = ctx.graph.adjacency.normalized()
        known = F.one_hot(ctx.graph.node_data["train_label"] + 1, self.layout.classes + 1)[:, 1:].float()
        states = [known]
        for _ in range(self.layout.depth):
            states.append(torch.lerp(known, matrix @ states[-1], self.alpha))
        return states
