from typing import cast

import torch
from torch import Tensor, nn

import smoothbench as sb

EPSILON = 1e-5


class GroupNorm(sb.Mitigation):
    """Differentiable group normalisation (DGN), before every activation.

    S = softmax(Linear(H)) over the groups, and H' = H + λ Σ_g BatchNorm_g(S[:, g] ⊙ H).
    Unless `strength` fixes λ, it is 0.001 below 6 layers and `deep_strength` from there on.
    """

    name = "groupnorm"
    paper = "Zhou et al., Towards Deeper Graph Neural Networks with Differentiable Group Normalization, NeurIPS 2020"
    space = {"strength": sb.Float(5e-4, 0.1, log=True), "groups": sb.Choice(5, 10)}
    presets = {"Cora": {"deep_strength": 0.03}, "CiteSeer": {"deep_strength": 0.005}}

    def __init__(
        self, groups: sb.Count = 10, strength: sb.Positive | None = None, deep_strength: sb.Positive = 0.01
    ) -> None:
        super().__init__()
        self.groups = groups
        self.strength = strength
        self.deep_strength = deep_strength

    def build(self, layout: sb.Layout) -> None:
        self.weight = self.strength or (0.001 if layout.depth < 6 else self.deep_strength)
        layers, width = range(layout.hidden_layers), layout.width
        self.assign = nn.ModuleList(sb.Linear(width, self.groups) for _ in layers)
        self.norms = nn.ModuleList(sb.Standardize(self.groups * width, momentum=0.3) for _ in layers)

    def before_activation(self, h: Tensor, ctx: sb.Context) -> Tensor:
        shares, norm = self.assign[ctx.layer](h).softmax(1), cast(sb.Standardize, self.norms[ctx.layer])
        # The moments of every S[:, g] ⊙ H are two matrix products, so no tensor of nodes × groups × width is formed.
        if self.training and (n := len(h)) > 1:
            s, x = shares.double(), h.double()
            mean = s.T @ x / n
            mean, variance = mean.to(h.dtype), ((s * s).T @ (x * x) / n - mean * mean).clamp(min=0).to(h.dtype)
            norm.running.lerp_(torch.stack([mean, variance * n / (n - 1)]).detach().flatten(1), norm.momentum)
        else:
            mean, variance = norm.running.view(2, self.groups, -1)
        gain = self.weight * norm.weight.view_as(mean) * (variance + EPSILON).rsqrt()
        shift = (self.weight * norm.bias.view_as(mean) - mean * gain).sum(0)
        return torch.addcmul(h + shift, h, shares @ gain)
