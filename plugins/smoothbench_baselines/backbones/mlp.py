from collections.abc import Collection
from typing import ClassVar

from torch import Tensor, nn

import smoothbench as sb
from smoothbench_baselines.first_layer_decay import FirstLayerDecay


class MLP(FirstLayerDecay):
    """Multi-layer perceptron: the control that uses no edges.

    H' = relu(dropout(H) W + b). It trains as `gcn` does.
    """

    name = "mlp"
    paper = "A customary baseline, as in Veličković et al., Graph Attention Networks, ICLR 2018"
    provides: ClassVar[Collection[str]] = ()
    fuses_relu = True

    def make_layer(self, slot: sb.Slot) -> nn.Module:
        return _Layer(slot)


class _Layer(nn.Module):
    def __init__(self, slot: sb.Slot) -> None:
        super().__init__()
        self.relu = slot.relu
        self.linear = sb.Linear(slot.inputs, slot.outputs, glorot=True)

    def forward(self, h: sb.Features, ctx: sb.Context) -> Tensor:
        return self.linear(h, self.relu)
