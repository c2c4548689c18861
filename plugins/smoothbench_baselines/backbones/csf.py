from collections.abc import Callable
from typing import Annotated

import torch
from annotated_types import Le
from torch import Tensor, nn

import smoothbench as sb
from smoothbench_baselines.attribute_filter import Operator, exact_filter, nearest, sparse_filter

MAX_EXACT_NODES = 10_000
MAX_NODES = 200_000


class CSF(sb.LayeredBackbone):
    """Cross-space filter: a filter over the edges, merged with one over feature similarity.

    G_ij = exp(-δ_ij² / s²) for the distances δ > 0 between feature rows and their mean s, plus I, rows scaled to 1.
    F = I - γ ((1 + γ) I + G)^-1, and Φ = (P + F) / 2 + r (P - F)², with P = D^-1 (A + I).
    H_1 = relu(Φ X W), and then H' = relu(Φ [dropout(H) ‖ X] W).
    Φ takes cubic time and quadratic memory, for up to 10,000 nodes. With `neighbours` (20 is usual), G keeps that
    many per node and Φ is applied as an operator, for up to 200,000.
    """

    name = "csf"
    paper = (
        "Huang et al., Cross-Space Adaptive Filter: Integrating Graph Topology and Node Attributes for "
        "Alleviating the Over-smoothing Problem, WWW 2024"
    )
    tasks = ("node",)
    whole_graph = True
    defaults = {"hidden": 16, "lr": 0.1, "epochs": 150}
    space = {"r": sb.Float(0.0, 1.0), "lr": sb.Float(0.01, 0.2, log=True)}
    provides = ("structure",)
    sparse_input = True

    def __init__(
        self, gamma: sb.Positive = 10.0, r: sb.NonNegative = 0.1, neighbours: Annotated[sb.Count, Le(200)] | None = None
    ) -> None:
        super().__init__()
        self.gamma = gamma
        self.r = r
        self.neighbours = neighbours

    def build(self, layout: sb.Layout) -> None:
        layout.limit_nodes(MAX_NODES, "csf, which compares all pairs of nodes,")
        if self.neighbours is None:
            layout.limit_nodes(MAX_EXACT_NODES, "the cubic csf", "use csf[neighbours=20]")

    def prepare(self, graph: sb.Graph) -> sb.Graph:
        if self.neighbours is None:
            return graph.replace(csf_filter=sb.cached(_exact, graph, gamma=self.gamma, r=self.r))
        columns, similar = sb.cached(nearest, graph, neighbours=self.neighbours)
        return graph.replace(csf_columns=columns, csf_similar=similar)

    def make_layer(self, slot: sb.Slot) -> nn.Module:
        return CSFLayer(slot, self.layout, self.phi)

    def phi(self, v: Tensor, ctx: sb.Context) -> Tensor:
        data = ctx.graph.node_data
        if self.neighbours is None:
            return data["csf_filter"] @ v
        if self not in ctx.carry:
            attribute = sparse_filter(data["csf_columns"], data["csf_similar"], self.gamma)
            ctx.carry[self] = _combined(ctx.graph, attribute, self.r)
        return ctx.carry[self](v)

    def drop(self, h: sb.Features) -> sb.Features:
        return h  # The first layer has no dropout, so the layers do their own.


class CSFLayer(nn.Module):
    def __init__(self, slot: sb.Slot, layout: sb.Layout, phi: Callable[[Tensor, sb.Context], Tensor]) -> None:
        super().__init__()
        self.phi = phi
        self.dropout = sb.Dropout(layout.dropout if slot.index else 0.0)
        self.inputs = slot.inputs
        self.linear = sb.Linear(slot.inputs + (layout.features if slot.index else 0), slot.outputs, False, glorot=True)

    def forward(self, h: sb.Features, ctx: sb.Context) -> Tensor:
        for_state, for_features = self.linear.weight.tensor_split([self.inputs])
        z = self.dropout(h) @ for_state
        return self.phi(z + ctx.graph.features @ for_features if len(for_features) else z, ctx)


def _combined(graph: sb.Graph, attribute: Operator, r: float) -> Operator:
    def apply(v: Tensor) -> Tensor:
        walked, filtered = graph.random_walk @ v, attribute(v)
        gap = walked - filtered
        return (walked + filtered) / 2 + r * (graph.random_walk @ gap - attribute(gap))

    return apply


def _exact(graph: sb.Graph, gamma: float, r: float) -> Tensor:
    return _combined(graph, exact_filter(graph, gamma).matmul, r)(torch.eye(graph.num_nodes))
