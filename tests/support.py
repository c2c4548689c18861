"""Small graphs and short cuts that the tests share."""

from dataclasses import replace

import networkx as nx
import numpy as np
import torch
from hypothesis import strategies as st
from torch import nn
from torch_geometric import nn as pyg

import smoothbench as sb
from smoothbench import api
from smoothbench.experiment.plan import plan
from smoothbench.experiment.request import Tuning
from smoothbench.training import fit
from smoothbench.training.fit import training_view

CENTER = '''
import smoothbench as sb


class Center(sb.Mitigation):
    """Subtract each graph's mean feature before every activation."""

    name = "center"
    space = {"scale": sb.Float(0.0, 1.0)}

    def __init__(self, scale: float = 1.0) -> None:
        super().__init__()
        self.scale = scale

    def before_activation(self, h, ctx):
        return h - self.scale * ctx.graph.mean(h)  # one row per node: the mean of its own graph


@sb.hookimpl
def smoothbench_mitigations():
    return [Center]
'''


def pack(graphs, width=5, seed=0):
    """networkx graphs as one batch, with random features."""
    union = nx.disjoint_union_all(graphs)
    x = np.random.RandomState(seed).randn(len(union), width)
    return sb.Graph.from_edges(np.array(union.edges, dtype=int).reshape(-1, 2).T, x, [len(graph) for graph in graphs])


def awkward_graphs():
    """A one-node graph, an edgeless one, a star, a clique, and one with isolated nodes."""
    random = nx.gnm_random_graph(12, 14, seed=1)
    random.add_nodes_from([12, 13])
    return [nx.empty_graph(1), nx.star_graph(4), nx.empty_graph(3), random, nx.complete_graph(5), nx.path_graph(7)]


def graph_lists(max_nodes=9):
    one = st.builds(
        nx.gnp_random_graph, st.integers(1, max_nodes), st.sampled_from([0, 0.2, 0.5, 1]), seed=st.integers(0, 999)
    )
    return st.lists(one, min_size=1, max_size=4)


# Stored, since the golden scores depend on it and a seeded generator may change between releases of networkx.
COMMUNITIES = (
    b"{?_Hw@@GGT_AGg_wCEi?O_C?AtbKUG`aS???O???HD????e???J?ACA????W???S??JGGO?@A_?AAVP?@G?W???WKQ??IH???@oi"
    b"??OE?AC?@A[D????@AOC??Hc_??AAPX??????G????_DG?????CG?????@G??????@O????WAC??OQ?ABp??A???T??????CE?@A"
    b"??A?O???????s???????IB?A?????RT??????aSGO?G???PCo?AG?A?Aq__G????@@a??CG??Cd`?????_?N`O???????BAd"
)


def node_dataset(width=6):
    """Three communities of 20 nodes, with noisy features and one split."""
    network = nx.from_graph6_bytes(COMMUNITIES)
    labels = np.repeat(np.arange(3), 20)
    x = np.random.RandomState(0).randn(60, width) + np.eye(3, width)[labels]
    part = np.arange(60) % 3
    graph = sb.Graph.from_edges(np.array(network.edges).T, x)
    return sb.Dataset("toy-nodes", "node", graph, labels, [sb.Split.of(part == 0, part == 1, part == 2)])


def graph_dataset(with_split=True):
    """36 graphs whose class is their density, after six awkward ones."""
    graphs = awkward_graphs() + [nx.gnp_random_graph(6 + i % 5, 0.25 + 0.3 * (i % 2), seed=i) for i in range(36)]
    part = np.arange(42) // 2 % 3
    splits = [sb.Split.of(part == 0, part == 1, part == 2)] if with_split else []
    return sb.Dataset("toy-graphs", "graph", pack(graphs), np.arange(42) % 2, splits)


DATASETS = {"node": node_dataset, "graph": graph_dataset}


def planned(
    dataset,
    methods,
    depth=None,
    trials=None,
    probes="none",
    plugins=(),
    protocol="standard",
    splits=None,
    tuning=None,
    **params,
):
    request = api.make_request(dataset, methods, depth, 1, params, protocol, splits, probes)
    return plan(
        [replace(request, tuning=tuning or (None if trials is None else Tuning(trials)))],
        api.load_plugins(plugins),
        sb.DataFiles(),
    )


def network_for(dataset, method, depth=None, **params):
    """A fresh network, and the dataset's graph as that network prepares it."""
    row = planned(dataset, [method], depth, **params)[-1]
    network = row.method.network(dataset, row.depth, row.params)
    return network, network.prepare(training_view(dataset, row.splits[0]))


def logits(network, graph):
    return network(network.context(graph))


def states(network, graph):
    return [sb.dense(h) for h in network.states(network.context(graph))]


def fitted(dataset, method, depth=None, **params):
    """One fit in this process, with no store."""
    row = planned(dataset, [method], depth, **{"epochs": 5, "hidden": 8} | params)[-1]
    return fit(row.final_specs(0, {})[0], dataset.private_copy)


def assert_same_function(ours, theirs, inputs, tolerance=1e-4):
    """Two outputs agree, and so do their gradients with respect to the inputs."""
    torch.testing.assert_close(ours, theirs, atol=tolerance, rtol=tolerance)
    direction = torch.randn_like(ours)
    gradients = [torch.autograd.grad(output, inputs, direction, retain_graph=True) for output in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=tolerance, rtol=tolerance)


def dense_normalized(graph):
    """Â, straight from its definition."""
    looped = graph.adjacency.to_dense() + torch.eye(graph.num_nodes)
    scale = looped.sum(1).rsqrt()
    return scale[:, None] * looped * scale


def install_plugin(folder, module, source):
    """Lay out a distribution with an entry point in a folder, as pip would."""
    (folder / f"{module}.py").write_text(source)
    metadata = folder / f"{module}-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(f"[smoothbench]\n{module} = {module}\n")


def with_sparse_features(dataset):
    x = torch.rand(dataset.graph.num_nodes, 50).sub(0.92).relu().mul(10)
    graph = sb.Graph.from_edges(dataset.graph.edge_index, x, dataset.graph.sizes)
    assert isinstance(graph.features, sb.SparseMatrix)
    return sb.Dataset("sparse", dataset.task, graph, dataset.labels, dataset.splits)


def randomised(network):
    for weight in network.parameters():
        nn.init.normal_(weight, std=0.5)
    return network


def gcn_conv(layer, h, edge_index):
    conv = pyg.GCNConv(*layer.linear.weight.shape)
    weights = {"lin.weight": layer.linear.weight.T, "bias": layer.bias}
    return torch.func.functional_call(conv, weights, (h, edge_index))


def call_with(module, weights, *arguments):
    """Run an oracle's module on our weights, so that gradients can be compared."""
    return torch.func.functional_call(module, weights, arguments)
