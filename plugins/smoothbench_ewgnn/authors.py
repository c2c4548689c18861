from typing import Any

import torch
from torch import Tensor, nn

import smoothbench as sb
from smoothbench_baselines.backbones.difformer import DIFFormer, DIFFormerLayer
from smoothbench_ewgnn.energies import energy_ratio
from smoothbench_ewgnn.feedback import Feedback
from smoothbench_ewgnn.wave import Wave


class AuthorsEWGNN(DIFFormer):
    """EWGNN as its authors' repository has it: DIFFormer with momentum.

    H(l+1) = dropout(LN(α (Z + Â H(l) + β(l) (H(l) - H(l-1))) + (1 - α) H(l))), with H(-1) = 0.
    Z is DIFFormer's attention, and β(l) is learned from the energies as in `ewgnn`. Its α plays the part of η there.
    The repository publishes no settings, so these are DIFFormer's.
    """

    name = "ewgnn-authors"
    paper = Wave.paper

    def build(self, layout: sb.Layout) -> None:
        super().build(layout)
        self.feedback = Feedback()

    def make_layer(self, slot: sb.Slot) -> nn.Module:
        layer = _Layer(slot.outputs, self.alpha, self.heads, self.kernel)
        layer.feedback = self.feedback
        return layer

    def parameter_groups(self) -> list[dict[str, Any]]:
        return self.feedback.parameter_groups()


class _Layer(DIFFormerLayer):
    feedback: Feedback

    def diffuse(self, h: Tensor, ctx: sb.Context) -> Tensor:
        previous = ctx.carry[self.feedback] if self.feedback in ctx.carry else torch.zeros_like(h)
        ctx.carry[self.feedback] = h
        ratio = energy_ratio(h, previous, ctx.graph)
        beta = self.feedback(ratio)
        ctx.report("energy_ratio", ratio)
        ctx.report("beta", beta)
        return super().diffuse(h, ctx).addcmul(ctx.graph.spread(beta), h - previous)
