import torch
from torch import Tensor, nn

import smoothbench as sb


class GIN(sb.LayeredBackbone):
    """Graph isomorphism network.

    h_i' = relu(BatchNorm(MLP((1 + ε) h_i + Σ_{j in N(i)} h_j))), where MLP is Linear, BatchNorm, relu, Linear.
    ε is 0, or learned per layer with `learn_eps`. The learning rate halves every 50 epochs.
    The paper's "5 layers" count the input: they are depth 4. The authors train at width 64 for 17,500 steps; the
    defaults here are the smaller ones that every backbone has on graph tasks.
    """

    name = "gin"
    paper = "Xu, Hu, Leskovec and Jegelka, How Powerful are Graph Neural Networks?, ICLR 2019"
    provides = ("edges", "messages")
    sparse_input = True
    fuses_relu = True

    def __init__(self, learn_eps: bool = False) -> None:
        super().__init__()
        self.learn_eps = learn_eps

    def make_layer(self, slot: sb.Slot) -> nn.Module:
        return GINLayer(slot, self.layout.hidden, self.learn_eps)

    def schedule(self, epoch: int) -> float:
        return 0.5 ** ((epoch - 1) // 50)


class GINLayer(nn.Module):
    def __init__(self, slot: sb.Slot, hidden: int, learn_eps: bool) -> None:
        super().__init__()
        self.eps = nn.Parameter(torch.zeros(())) if learn_eps else None
        # A bias in front of a batch norm would only be subtracted again.
        self.first = sb.Linear(slot.inputs, hidden, bias=False)
        self.inner_norm = sb.Standardize(hidden, relu=True)
        self.second = sb.Linear(hidden, slot.outputs, bias=slot.logits)
        self.outer_norm = nn.Identity() if slot.logits else sb.Standardize(slot.outputs, slot.relu)

    def forward(self, h: sb.Features, ctx: sb.Context) -> Tensor:
        z = ctx.convolve(ctx.graph.looped, h, self.first)  # The MLP's first map commutes with the sum.
        if self.eps is not None:
            z = z + self.eps * self.first(h)
        return self.outer_norm(self.second(self.inner_norm(z)))
