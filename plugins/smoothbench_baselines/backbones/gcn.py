from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

import smoothbench as sb
from smoothbench_baselines.first_layer_decay import FirstLayerDecay


class GCN(FirstLayerDecay):
    """Graph convolutional network, with no normalisation of hidden features.

    H' = relu(Â dropout(H) W + b), where Â = D^-1/2 (A + I) D^-1/2.
    Weight decay acts on the first layer only, as in the paper, unless decay=all. The paper has width 16 and stops
    early; the default here is 64, which does better on validation data.
    """

    name = "gcn"
    paper = "Kipf and Welling, Semi-Supervised Classification with Graph Convolutional Networks, ICLR 2017"
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"graph": {"depth": 5}}
    provides = ("edges", "messages")
    fuses_relu = True

    def make_layer(self, slot: sb.Slot) -> nn.Module:
        return GCNLayer(slot.inputs, slot.outputs, slot.relu)


class GCNLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, relu: bool = False) -> None:
        super().__init__()
        self.relu = relu
        self.linear = sb.Linear(inputs, outputs, bias=False, glorot=True)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, h: sb.Features, ctx: sb.Context) -> Tensor:
        return ctx.convolve(ctx.graph.normalized, h, self.linear, self.bias, self.relu)
