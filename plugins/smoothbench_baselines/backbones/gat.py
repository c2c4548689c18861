import torch
import torch.nn.functional as F
from torch import Tensor, nn

import smoothbench as sb


class GAT(sb.LayeredBackbone):
    """Graph attention network.

    Per head, a_ij = softmax over j in N(i) + {i} of LeakyReLU_0.2(uᵀ [W h_i ‖ W h_j]), and
    h_i' = ELU(Σ_j a_ij W h_j). Hidden heads share the width `hidden` between them; output heads are averaged.
    Dropout acts on the layer's input and on a_ij.
    """

    name = "gat"
    paper = "Veličković et al., Graph Attention Networks, ICLR 2018"
    presets = {
        "node": {"dropout": 0.6, "lr": 0.005, "epochs": 1000, "patience": 100},
        "PubMed": {"output_heads": 8, "lr": 0.01, "weight_decay": 1e-3},
    }
    space = {"heads": sb.Choice(1, 2, 4, 8)}
    provides = ("edges", "messages")
    sparse_input = True
    reads_weights = False

    def __init__(self, heads: sb.Count = 8, output_heads: sb.Count = 1) -> None:
        super().__init__()
        self.heads = heads
        self.output_heads = output_heads

    def build(self, layout: sb.Layout) -> None:
        if layout.hidden % self.heads:
            raise ValueError(f"hidden={layout.hidden} cannot be shared equally by gat.heads={self.heads}")

    def make_layer(self, slot: sb.Slot) -> nn.Module:
        return GATLayer(slot, self.output_heads if slot.logits else self.heads, self.layout.dropout)

    def activation(self, h: Tensor) -> Tensor:
        return F.elu(h)


class GATLayer(nn.Module):
    def __init__(self, slot: sb.Slot, heads: int, dropout: float) -> None:
        super().__init__()
        self.average = slot.logits
        width = slot.outputs if self.average else slot.outputs // heads
        self.linear = sb.Linear(slot.inputs, heads * width, bias=False, glorot=True)
        self.target, self.source = (nn.Parameter(nn.init.xavier_uniform_(torch.empty(heads, width))) for _ in range(2))
        self.own_head = nn.Buffer(torch.eye(heads).view(heads, 1, 1, heads), persistent=False)
        self.bias = nn.Parameter(torch.zeros(slot.outputs))
        self.dropout = sb.Dropout(dropout)

    def forward(self, h: sb.Features, ctx: sb.Context) -> Tensor:
        edges = ctx.graph.looped
        z, heads = self.linear(h), len(self.source)
        # Both halves of every head's score in one product, by a block-diagonal matrix: nodes × (2 heads).
        blocks = torch.stack([self.target, self.source], 2).unsqueeze(3) * self.own_head
        as_target, as_source = (z @ blocks.view(z.shape[1], -1)).split(heads, 1)
        scores = F.leaky_relu(edges.at_rows(as_target) + edges.at_columns(as_source), 0.2)
        out = ctx.propagate_heads(edges, self.dropout(edges.softmax_rows(scores)), z.unflatten(1, self.source.shape))
        return (out.mean(1) if self.average else out.flatten(1)) + self.bias
