import math
from typing import Annotated

import torch
from annotated_types import Ge, Le
from torch import Tensor, nn

import smoothbench as sb
from smoothbench_baselines.hop_pairs import MAX_PAIRS, RECIPES, most_pairs


class NodeFormer(sb.LayeredBackbone):
    """A transformer with kernelised Gumbel-softmax attention over all nodes of each graph.

    Per head, z_i = φ(q_i)ᵀ Σ_j w_j φ(k_j) v_jᵀ / φ(q_i)ᵀ Σ_j w_j φ(k_j) + Σ_{r=1..R} sigmoid(b_r) (Â_r V)_i, and
    H' = dropout(LN(H + Linear(heads))). φ gives positive random features for exp(q · k / (τ √d)), and Â_r is the
    normalised matrix of the pairs within 2^(r-1) hops, with R the `orders`.
    Training redraws the features, and averages `draws` samples of w_j = exp(Gumbel_j / τ). Evaluation has w = 1 and
    fixed features. The loss gains -λ mean(ln π_ij / deg_i) over the edges, with π the attention and λ `edge_loss`.
    Â_r can be quadratic in the nodes, so a dataset that could give over 200 million pairs is refused.
    """

    name = "nodeformer"
    paper = (
        "Wu, Zhao, Li, Wipf and Yan, NodeFormer: A Scalable Graph Structure Learning Transformer for Node "
        "Classification, NeurIPS 2022"
    )
    presets = {
        "node": {"hidden": 32, "dropout": 0.0, "epochs": 1000, "patience": 100},
        "CiteSeer": {"dropout": 0.5, "weight_decay": 5e-3},
        "PubMed": {"orders": 2, "lr": 0.001, "dropout": 0.3},
    }
    space = {"edge_loss": sb.Float(0.01, 2.0, log=True), "heads": sb.Choice(1, 2, 4)}
    provides = ("edges", "messages")
    stems = ("linear",)
    keeps_width = True
    activated = False

    def __init__(
        self,
        heads: sb.Count = 4,
        features: sb.Count = 30,
        draws: sb.Count = 10,
        tau: Annotated[float, Ge(0.2)] = 0.25,
        edge_loss: sb.NonNegative = 1.0,
        orders: Annotated[int, Ge(1), Le(len(RECIPES))] = 3,
    ) -> None:
        super().__init__()
        self.heads = heads
        self.features = features
        self.draws = draws
        self.tau = tau
        self.edge_loss = edge_loss
        self.orders = orders

    def build(self, layout: sb.Layout) -> None:
        hops = 2 ** (self.orders - 1)
        if hops > 1 and (pairs := most_pairs(layout.graph, hops)) > MAX_PAIRS:
            raise ValueError(f"up to {pairs:,} pairs lie within {hops} hops; lower nodeformer.orders")

    def encoder(self, layout: sb.Layout) -> nn.Module:
        return nn.Sequential(sb.Linear(layout.features, layout.width), nn.LayerNorm(layout.width), nn.ELU())

    def make_layer(self, slot: sb.Slot) -> nn.Module:
        return NodeFormerLayer(slot.outputs, self.heads, self.features, self.draws, self.tau, self.orders)

    def extra_loss(self, logits: Tensor, ctx: sb.Context) -> Tensor:
        return -self.edge_loss * torch.stack(ctx.carry[NodeFormerLayer]).mean()


class NodeFormerLayer(nn.Module):
    fixed_projection: Tensor

    def __init__(self, width: int, heads: int, features: int, draws: int, tau: float, orders: int) -> None:
        super().__init__()
        self.heads = heads
        self.draws = draws
        self.tau = tau
        self.query, self.key, self.value = (sb.Linear(width, heads * width) for _ in range(3))
        self.out = sb.Linear(heads * width, width)
        self.norm = nn.LayerNorm(width)
        self.relation = nn.Parameter(torch.full((orders, heads, 1), 0.1))
        self.register_buffer("fixed_projection", _orthogonal_gaussian(features, width))

    def forward(self, h: Tensor, ctx: sb.Context) -> Tensor:
        graph, values = ctx.graph, self.value(h)
        projection = self.fixed_projection
        if self.training:
            projection = _orthogonal_gaussian(*projection.shape).to(h.device)
        q = self._phi(self.query(h), projection, None)  # nodes × heads × features
        k = self._phi(self.key(h), projection, graph)
        heads = zip(q.unbind(1), k.unbind(1), values.chunk(self.heads, 1), strict=True)
        z = torch.stack([self._attend(*head, graph) for head in heads], 1)
        for recipe, weight in zip(RECIPES, self.relation.sigmoid(), strict=False):
            z = z.addcmul(weight, ctx.propagate(graph.operator(recipe), values).view_as(z))
        if self.training or torch.is_grad_enabled():
            ctx.carry.setdefault(NodeFormerLayer, []).append(_edge_likelihood(q, k, graph))
        return self.norm(h + self.out(z.flatten(1)))

    def _phi(self, x: Tensor, projection: Tensor, graph: sb.Graph | None) -> Tensor:
        """The exponent is shifted by its maximum: a query's own or, for keys, that of their whole graph."""
        u = x.unflatten(1, (self.heads, -1)) / (math.sqrt(self.tau) * projection.shape[1] ** 0.25)
        projected = u @ projection.T
        highest = projected.amax(2)
        if graph is not None:
            highest = graph.spread(torch.stack([rows.amax(0) for rows in graph.split(highest)]))
        shift = (u * u).sum(2) / 2 + highest
        return ((projected - shift.unsqueeze(2)).exp() + 1e-6) / math.sqrt(len(projection))

    def _attend(self, q: Tensor, k: Tensor, v: Tensor, graph: sb.Graph) -> Tensor:
        if self.training:  # exp(Gumbel / τ) is an exponential variable to the power -1 / τ.
            w = v.new_empty(len(v), self.draws).exponential_().clamp_(min=1e-5).pow_(-1 / self.tau)
        else:
            w = v.new_ones(len(v), 1)
        sums = graph.attend(q, k, (w.unsqueeze(2) * v.unsqueeze(1)).flatten(1)).unflatten(1, (w.shape[1], -1))
        return (sums / graph.attend(q, k, w).unsqueeze(2)).mean(1)


def _edge_likelihood(q: Tensor, k: Tensor, graph: sb.Graph) -> Tensor:
    edges = graph.looped
    affinity = (edges.at_rows(q.flatten(1)) * edges.at_columns(k.flatten(1))).unflatten(1, q.shape[1:]).sum(2)
    attention = affinity / edges.at_rows((q * graph.sum(k)).sum(2))
    return (attention.log() / (graph.degree + 1)[edges.rows].unsqueeze(1)).mean()


def _orthogonal_gaussian(count: int, width: int) -> Tensor:
    """Rows that are each Gaussian, and orthogonal within each block of `width`."""
    q, r = torch.linalg.qr(torch.randn(-(-count // width), width, width))
    directions = (q * r.diagonal(dim1=1, dim2=2).sign().unsqueeze(1)).mT.flatten(0, 1)[:count]
    return directions * torch.randn(count, width).norm(dim=1, keepdim=True)
