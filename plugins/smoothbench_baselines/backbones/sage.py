from torch import Tensor, nn

import smoothbench as sb
from smoothbench_baselines.first_layer_decay import FirstLayerDecay


class SAGE(FirstLayerDecay):
    """GraphSAGE with the mean aggregator, over whole neighbourhoods.

    h_i' = relu(W1 h_i + W2 mean_{j in N(i)} h_j + b). It trains as `gcn` does.
    """

    name = "sage"
    paper = "Hamilton, Ying and Leskovec, Inductive Representation Learning on Large Graphs, NeurIPS 2017"
    provides = ("edges", "messages")
    fuses_relu = True

    def make_layer(self, slot: sb.Slot) -> nn.Module:
        return SAGELayer(slot.inputs, slot.outputs, slot.relu)


class SAGELayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, relu: bool) -> None:
        super().__init__()
        self.relu = relu
        self.own = sb.Linear(inputs, outputs)
        self.neighbours = sb.Linear(inputs, outputs, bias=False)

    def forward(self, h: sb.Features, ctx: sb.Context) -> Tensor:
        out = self.own(h).add_(ctx.convolve(ctx.graph.operator(_mean), h, self.neighbours))
        return out.relu_() if self.relu else out


def _mean(graph: sb.Graph) -> sb.SparseMatrix:
    return graph.adjacency.row_normalized()
