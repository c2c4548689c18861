from typing import Any

from torch import Tensor

import smoothbench as sb
from smoothbench_baselines.backbones.grand import GRAND


class GRANDpp(GRAND):
    """GRAND++: diffusion with a source at each training node.

    With E = Linear(dropout(X)) and μ its mean over the training nodes, C has the rows s (e_i - μ) there and 0
    elsewhere, with s the `source`.
    H(0) = E + C, and dH/dt = sigmoid(a) (M - I) H + C. It reads which nodes are for training, but not their labels.
    The rest, and the settings, are GRAND's. C enters in the first step, so probes and mitigations see E as H0.
    """

    name = "grandpp"
    paper = "Thorpe et al., GRAND++: Graph Neural Diffusion with a Source Term, ICLR 2022"
    tasks = ("node",)
    space = {**GRAND.space, "source": sb.Float(0.01, 1.0, log=True)}

    def __init__(self, source: sb.NonNegative = 1.0, **grand: Any) -> None:
        super().__init__(**grand)
        self.source = source

    def build_source(self) -> None:
        """The source has no weight of its own."""

    def start(self, h: Tensor, ctx: sb.Context) -> tuple[Tensor, Tensor]:
        mask = (ctx.graph.node_data["train_label"].view(len(h), -1) >= 0).any(1, keepdim=True)
        source = (h - (h * mask).sum(0) / mask.sum().clamp(min=1)) * (self.source * mask)
        return h + source, source
