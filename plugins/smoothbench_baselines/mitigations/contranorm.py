import torch.nn.functional as F
from torch import Tensor, nn

import smoothbench as sb
from smoothbench_baselines.row_blocks import MAX_NODES
from smoothbench_baselines.similar_rows import similar_rows


class ContraNorm(sb.Mitigation):
    """Push each node away from the similar nodes of its graph, before every activation.

    H' = LN((1 + s) H - s softmax_rows(C) H), with C_ij = cos(h_i, h_j) / τ and s the scale.
    With `mask`, a node ignores itself and its neighbours, and one that is left with nothing keeps its row.
    It takes quadratic time, for graphs of up to 30,000 nodes, but works in blocks of rows to bound its memory.
    """

    name = "contranorm"
    paper = "Guo et al., ContraNorm: A Contrastive Learning Perspective on Oversmoothing and Beyond, ICLR 2023"
    space = {"scale": sb.Choice(0.2, 0.5, 0.8, 1.0)}

    def __init__(self, scale: sb.NonNegative = 0.5, tau: sb.Positive = 1.0, mask: bool = True) -> None:
        super().__init__()
        self.scale = scale
        self.tau = tau
        self.mask = mask

    def build(self, layout: sb.Layout) -> None:
        layout.limit_nodes(MAX_NODES, "the quadratic contranorm")
        self.norms = nn.ModuleList(nn.LayerNorm(layout.width) for _ in range(layout.hidden_layers))

    def before_activation(self, h: Tensor, ctx: sb.Context) -> Tensor:
        push = h - similar_rows(ctx.graph, F.normalize(h, eps=1e-6), h, self.tau, self.mask)
        return self.norms[ctx.layer](h.add(push, alpha=self.scale))
