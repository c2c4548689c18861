from typing import Any

import torch
from torch import Tensor, nn

import smoothbench as sb
from smoothbench_ewgnn.energies import energy_ratio
from smoothbench_ewgnn.feedback import Feedback


class Wave(sb.Mitigation):
    """EWGNN's damped wave update, around any backbone's layer F.

    H(l+1) = (1 - α) H(l) + β(l) (H(l) - H(l-1)) + η (F(H(l)) - H(l)),  H(-1) = H(0).
    β(l) is learned, per graph, from the ratio of kinetic to potential energy, unless `beta` fixes it.
    `norm` adds a LayerNorm after each step. The fit reports `beta` and `energy_ratio` per step.
    """

    name = "wave"
    paper = (
        "Wu et al., Wave-driven Graph Neural Networks with Energy Dynamics for Over-smoothing Mitigation, IJCAI 2025"
    )
    space = {"alpha": sb.Float(0.0, 0.2), "eta": sb.Float(0.05, 0.9)}

    def __init__(
        self, alpha: sb.Share = 0.0, eta: sb.Share = 0.5, beta: sb.Share | None = None, norm: bool = False
    ) -> None:
        super().__init__()
        self.alpha = alpha
        self.eta = eta
        self.beta = beta
        self.norm = norm

    def build(self, layout: sb.Layout) -> None:
        self.steady = nn.Buffer(torch.tensor([1 - self.alpha - self.eta, 0, self.eta]), persistent=False)
        self.momentum = nn.Buffer(torch.tensor([1.0, -1.0, 0.0]), persistent=False)
        self.feedback = Feedback() if self.beta is None else None
        self.norms = nn.ModuleList(nn.LayerNorm(layout.width) for _ in range(layout.depth if self.norm else 0))

    def parameter_groups(self) -> list[dict[str, Any]]:
        return self.feedback.parameter_groups() if self.feedback else []

    def update(self, h: Tensor, step: sb.Step, ctx: sb.Context) -> Tensor:
        previous, ctx.carry[self] = ctx.carry.get(self, h), h
        # The weights of H(l), H(l-1) and F(H(l)), in which β is the only part that varies.
        weights = torch.addcmul(self.steady, self._beta(h, previous, ctx), self.momentum)
        out = ctx.graph.blend(weights, [h, previous, step(h)])
        return self.norms[ctx.layer](out) if self.norm else out

    def _beta(self, h: Tensor, previous: Tensor, ctx: sb.Context) -> Tensor:
        """One row per graph."""
        if self.feedback or ctx.showing:
            ctx.report("energy_ratio", ratio := energy_ratio(h, previous, ctx.graph))
        beta = self.feedback(ratio) if self.feedback else h.new_full((ctx.graph.num_graphs, 1), self.beta or 0.0)
        ctx.report("beta", beta)
        return beta
