import math
from typing import Any

import torch
from torch import Tensor, nn

import smoothbench as sb


class GCNII(sb.LayeredBackbone):
    """GCN with an initial residual and an identity mapping.

    S = (1 - α) Â dropout(H) + α H0, and H' = relu((1 - β) S + β S W), with β = ln(1 + λ / l) for layer l from 1.
    λ is `theta`. The W decay by `layer_decay`, and the encoder and decoder by `weight_decay`.
    """

    name = "gcnii"
    paper = "Chen, Wei, Huang, Ding and Li, Simple and Deep Graph Convolutional Networks, ICML 2020"
    presets = {
        "node": {"depth": 64, "dropout": 0.6, "epochs": 1500, "patience": 100},
        "graph": {"layer_decay": 0.0},
        "CiteSeer": {"depth": 32, "hidden": 256, "theta": 0.6, "dropout": 0.7},
        "PubMed": {"depth": 16, "hidden": 256, "theta": 0.4, "dropout": 0.5, "layer_decay": 5e-4},
    }
    space = {"alpha": sb.Float(0.05, 0.5), "theta": sb.Float(0.2, 1.5)}
    provides = ("edges", "messages")
    stems = ("linear",)
    keeps_width = True

    def __init__(self, alpha: sb.Rate = 0.1, theta: sb.Positive = 0.5, layer_decay: sb.NonNegative = 0.01) -> None:
        super().__init__()
        self.alpha = alpha
        self.theta = theta
        self.layer_decay = layer_decay

    def make_layer(self, slot: sb.Slot) -> nn.Module:
        return GCNIILayer(slot.outputs, self.alpha, beta=math.log(1 + self.theta / (slot.index + 1)))

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": [layer.weight for layer in self.stacked], "weight_decay": self.layer_decay}]


class GCNIILayer(nn.Module):
    def __init__(self, width: int, alpha: float, beta: float) -> None:
        super().__init__()
        self.alpha = alpha
        self.beta = beta
        self.weight = nn.Parameter(torch.empty(width, width).uniform_(-(width**-0.5), width**-0.5))

    def forward(self, h: Tensor, ctx: sb.Context) -> Tensor:
        # Both mixtures are folded into the small matrix, which saves passes over the large ones.
        mapping = self.weight * self.beta
        mapping.diagonal().add_(1 - self.beta)
        smoothed = ctx.propagate(ctx.graph.normalized, h)
        return smoothed.add_(ctx.h0, alpha=self.alpha / (1 - self.alpha)) @ (mapping * (1 - self.alpha))
