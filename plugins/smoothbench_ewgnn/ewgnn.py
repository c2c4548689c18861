from typing import Any, Literal

import torch
from torch import Tensor, nn

import smoothbench as sb
from smoothbench_baselines.linear_propagation import LinearPropagation
from smoothbench_ewgnn.kernel import MAX_SOFTMAX_NODES, linear_kernel, softmax_kernel
from smoothbench_ewgnn.wave import Wave


class EWGNN(LinearPropagation):
    """A damped wave over the graph, whose momentum is steered by its energies.

    H(0) = dropout(relu(Linear(dropout(X)))),  H(-1) = H(0),  logits = Linear(dropout(H(L))),
    H(l+1) = (1 - α) H(l) + β(l) (H(l) - H(l-1)) + η (G H(l) - H(l)),  G = (1 - mix) Â + mix K.
    K_ij is 1 + cos(h_i, h_j), or exp(cos) with kernel=softmax (quadratic: up to 5,000 nodes a graph),
    normalised over i's graph. β(l) = sigmoid(FC(E_kin / E_pot - 1)), unless `beta` fixes it.
    There is no dropout between steps, since the momentum would amplify it.
    The control with neither wave nor kernel is ewgnn[beta=0,mix=0].
    """

    name = "ewgnn"
    paper = Wave.paper
    space = {**Wave.space, "mix": sb.Float(0.01, 1.0, log=True)}
    presets = {"node": {"depth": 8}}

    def __init__(
        self,
        alpha: sb.Share = 0.0,
        eta: sb.Share = 0.5,
        mix: sb.Share = 0.05,
        beta: sb.Share | None = None,
        kernel: Literal["linear", "softmax"] = "linear",
        norm: bool = False,
    ) -> None:
        super().__init__()
        self.wave = Wave(alpha, eta, beta, norm)
        self.mix = mix
        self.kernel = kernel

    def build(self, layout: sb.Layout) -> None:
        if self.kernel == "softmax":
            layout.limit_nodes(MAX_SOFTMAX_NODES, "the quadratic kernel=softmax", "use kernel=linear")
        self.wave.build(layout)

    def encoder(self, layout: sb.Layout) -> nn.Module:
        return nn.Sequential(super().encoder(layout), sb.Dropout(layout.dropout))

    def make_layer(self, slot: sb.Slot) -> nn.Module:
        return _Propagation(self.mix, self.kernel)

    def update(self, h: Tensor, step: sb.Step, ctx: sb.Context) -> Tensor:
        return self.wave.update(h, step, ctx)

    def parameter_groups(self) -> list[dict[str, Any]]:
        return self.wave.parameter_groups()


class _Propagation(nn.Module):
    """G H."""

    def __init__(self, mix: float, kernel: str) -> None:
        super().__init__()
        self.mix = mix
        self.kernel = linear_kernel if kernel == "linear" else softmax_kernel

    def forward(self, h: Tensor, ctx: sb.Context) -> Tensor:
        local = ctx.propagate(ctx.graph.normalized, h)
        return torch.lerp(local, self.kernel(h, ctx.graph), self.mix) if self.mix else local
