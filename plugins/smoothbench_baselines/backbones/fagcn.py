import torch
from torch import Tensor, nn

import smoothbench as sb
from smoothbench_baselines.linear_propagation import LinearPropagation


class FAGCN(LinearPropagation):
    """Frequency adaptation GCN: signed edge weights pass low or high frequencies.

    g_ij = tanh(wᵀ [h_i ‖ h_j] + b), and h_i' = ε h0_i + Σ_{j in N(i)} dropout(g_ij) h_j / sqrt(deg_i deg_j).
    """

    name = "fagcn"
    paper = "Bo, Wang, Shi and Shen, Beyond Low-frequency Information in Graph Convolutional Networks, AAAI 2021"
    _citations = {"depth": 4, "hidden": 16, "dropout": 0.6, "weight_decay": 1e-3}
    presets = {
        "node": {"hidden": 32, "weight_decay": 5e-5, "epochs": 500, "patience": 100},
        "Cora": {**_citations, "eps": 0.2},
        "CiteSeer": _citations,
        "PubMed": _citations,
    }
    space = {"eps": sb.Float(0.1, 1.0)}
    reads_weights = False

    def __init__(self, eps: sb.Positive = 0.3) -> None:
        super().__init__()
        self.eps = eps

    def encoder(self, layout: sb.Layout) -> nn.Module:
        first = _linear(layout.features, layout.width)
        return nn.Sequential(sb.Dropout(layout.dropout), first, nn.ReLU(), sb.Dropout(layout.dropout))

    def make_layer(self, slot: sb.Slot) -> nn.Module:
        return FAGCNLayer(slot.outputs, self.eps, self.layout.dropout)

    def decoder(self, layout: sb.Layout, width: int) -> nn.Module:
        return _linear(width, layout.classes)


class FAGCNLayer(nn.Module):
    def __init__(self, width: int, eps: float, dropout: float) -> None:
        super().__init__()
        self.eps = eps
        self.gate = _linear(2 * width, 1).weight
        self.bias = nn.Parameter(torch.zeros(()))
        self.dropout = sb.Dropout(dropout)

    def forward(self, h: Tensor, ctx: sb.Context) -> Tensor:
        edges = ctx.graph.operator(_normalized_without_loops)
        as_target, as_source = (h @ self.gate.view(2, -1).T).unbind(1)
        gates = as_target.index_select(0, edges.rows) + as_source.index_select(0, edges.columns)
        weights = self.dropout((gates + self.bias).tanh()) * edges.values
        return ctx.propagate(edges.with_values(weights), h).add(ctx.h0, alpha=self.eps)


def _linear(inputs: int, outputs: int) -> sb.Linear:
    linear = sb.Linear(inputs, outputs)
    nn.init.xavier_normal_(linear.weight, gain=2**0.5)
    return linear


def _normalized_without_loops(graph: sb.Graph) -> sb.SparseMatrix:
    # With sampled edges a node can send without receiving, and its degree of 0 must not silence it.
    edges, scale = graph.adjacency, graph.degree.clamp(min=1).rsqrt()
    return edges.with_values(scale[edges.rows] * scale[edges.columns])
