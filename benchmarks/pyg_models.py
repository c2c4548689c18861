"""PyG's own version of each method that it has, as its examples write them. methods.py times them."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric import nn as pyg
from torch_geometric.utils import dropout_edge


def _gin(inputs, outputs, hidden):
    norm = [nn.BatchNorm1d(outputs)] if outputs == hidden else []
    first = nn.Linear(inputs, hidden, bias=False), nn.BatchNorm1d(hidden), nn.ReLU()
    return pyg.GINConv(nn.Sequential(*first, nn.Linear(hidden, outputs, bias=not norm), *norm))


class _Linear(nn.Linear):
    def forward(self, h, edge_index):
        return super().forward(h)


class Model(nn.Module):
    """`states` gives H(0) ... H(L). A graph task sums each of them over each graph, as smoothbench does."""

    def __init__(self, features, hidden, classes, depth, on_nodes, dropout):
        super().__init__()
        self.features, self.hidden, self.classes, self.depth = features, hidden, classes, depth
        self.on_nodes, self.dropout = on_nodes, dropout
        self.rate = dropout * on_nodes
        self.classifier = nn.Identity() if on_nodes else nn.LazyLinear(classes)

    def drop(self, h):
        return F.dropout(h, self.rate, self.training)

    def forward(self, data):
        states = self.states(data.x, data.edge_index, data.batch)
        if self.on_nodes:
            return self.classifier(states[-1])
        pooled = torch.cat([pyg.global_add_pool(h, data.batch) for h in states], 1)
        return self.classifier(F.dropout(pooled, self.dropout, self.training))

    def loss(self, data):
        rows = data.train_mask if self.on_nodes else slice(None)
        return F.cross_entropy(self(data)[rows], data.y[rows])


class Stack(Model):
    def __init__(self, *sizes, conv="gcn", norm=None, drop_edges=False, jump=None):
        super().__init__(*sizes)
        hidden, self.ends_in_logits = self.hidden, self.on_nodes and not jump
        widths = [self.features, *[hidden] * (self.depth - 1), self.classes if self.ends_in_logits else hidden]
        make = {
            "gcn": lambda a, b: pyg.GCNConv(a, b, cached=self.on_nodes and not drop_edges),
            "gin": lambda a, b: _gin(a, b, hidden),
            "gat": lambda a, b: pyg.GATConv(a, *((b // 8, 8) if b == hidden else (b, 1)), dropout=self.rate),
            "sage": pyg.SAGEConv,
            "mlp": _Linear,
        }[conv]
        self.convs = nn.ModuleList(map(make, widths[:-1], widths[1:], strict=True))
        self.norms = nn.ModuleList(norm(hidden) for _ in self.convs) if norm else None
        self.activation, self.drop_edges = F.elu if conv == "gat" else F.relu, drop_edges
        self.jump = jump and pyg.JumpingKnowledge(jump)
        if jump and self.on_nodes:
            self.classifier = nn.Sequential(nn.Dropout(self.rate), nn.LazyLinear(self.classes))

    def states(self, x, edges, batch):
        states, edges = [x], dropout_edge(edges, 0.3, training=self.training)[0] if self.drop_edges else edges
        for layer, conv in enumerate(self.convs):
            h = conv(self.drop(states[-1]), edges)
            if layer < self.depth - self.ends_in_logits:
                if self.norms:
                    h = self.norms[layer](h, *[batch] * isinstance(self.norms[layer], pyg.PairNorm))
                h = self.activation(h)
            states.append(h)
        return [self.jump(states[1:])] if self.jump else states


class Propagated(Model):
    """One call does all the steps, so a graph task reads the last state only."""

    def __init__(self, *sizes, kind):
        super().__init__(*sizes)
        width, cached = self.classes if self.on_nodes else self.hidden, self.on_nodes
        self.predictor = nn.Identity()
        if kind == "appnp":
            drop = nn.Dropout(self.rate)
            layers = drop, nn.Linear(self.features, self.hidden), nn.ReLU(), drop, nn.Linear(self.hidden, width)
            self.predictor, self.conv = nn.Sequential(*layers), pyg.APPNP(self.depth, 0.1, cached=cached)
        elif kind == "sgc":
            self.conv = pyg.SGConv(self.features, width, self.depth, cached)
        else:
            self.conv = pyg.SSGConv(self.features, width, 0.05, self.depth, cached)

    def states(self, x, edges, batch):
        return [self.conv(self.predictor(x), edges)]


class Anchored(Model):
    """Layers that also read H(0), between an encoder and a decoder."""

    def __init__(self, *sizes, kind):
        super().__init__(*sizes)
        self.encoder, self.is_gcnii = nn.Linear(self.features, self.hidden), kind == "gcnii"
        self.convs = nn.ModuleList(
            pyg.GCN2Conv(self.hidden, 0.1, 0.5, layer + 1, cached=self.on_nodes)
            if self.is_gcnii
            else pyg.FAConv(self.hidden, 0.3, self.rate, cached=self.on_nodes)
            for layer in range(self.depth)
        )
        if self.on_nodes:
            self.classifier = nn.Sequential(nn.Dropout(self.rate), nn.Linear(self.hidden, self.classes))

    def states(self, x, edges, batch):
        states = [self.encoder(self.drop(x)).relu()]
        for conv in self.convs:
            h = states[-1]
            states.append(conv(self.drop(h), states[0], edges).relu() if self.is_gcnii else conv(h, states[0], edges))
        return states


class Labels(Model):
    def forward(self, data):
        return pyg.LabelPropagation(self.depth, 0.9)(data.y, data.edge_index, data.train_mask)


class Infomax(Model):
    def __init__(self, *sizes):
        super().__init__(*sizes)
        widths = [self.features, *[self.hidden] * self.depth]
        layers = []
        for inputs, outputs in pairwise(widths):
            layers += [(pyg.GCNConv(inputs, outputs, cached=True), "x, e -> x"), nn.PReLU()]
        self.model = pyg.DeepGraphInfomax(
            self.hidden,
            pyg.Sequential("x, e", layers),
            summary=lambda z, *_: z.mean(0).sigmoid(),
            corruption=lambda x, edges: (x[torch.randperm(len(x))], edges),
        )

    def loss(self, data):
        return self.model.loss(*self.model(data.x, data.edge_index))


MODELS = {
    **{name: (Stack, {"conv": name}) for name in ("gcn", "gin", "gat", "sage", "mlp")},
    **{name: (Propagated, {"kind": name}) for name in ("sgc", "s2gc", "appnp")},
    **{name: (Anchored, {"kind": name}) for name in ("gcnii", "fagcn")},
    "jknet": (Stack, {"jump": "cat"}),
    "lp": (Labels, {}),
    "dgi": (Infomax, {}),
    "gcn+jk": (Stack, {"jump": "cat"}),
    "gcn+dropedge": (Stack, {"drop_edges": True}),
    "gcn+batchnorm": (Stack, {"norm": pyg.BatchNorm}),
    "gcn+layernorm": (Stack, {"norm": lambda width: pyg.LayerNorm(width, mode="node")}),
    "gcn+pairnorm": (Stack, {"norm": lambda width: pyg.PairNorm()}),
    "gcn+groupnorm": (Stack, {"norm": lambda width: pyg.DiffGroupNorm(width, 10)}),
}
