import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import smoothbench as sb
from smoothbench.experiment.datasets import load_dataset
from smoothbench_datasets import network_models
from smoothbench_datasets.csbm import ContextualBlockModel
from support import fitted

from .public_layouts import load, registry


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("network-models", "6b6a6a20e00447a4"),
        ("network-models[graphs=30,nodes=6,links=1,seed=3]", "9f15451cc42c647a"),
        ("network-models[graphs=30,nodes=33,links=10,seed=2]", "b9575508608e03f7"),
        ("csbm", "bc4ec1a7964e4685"),
    ],
)
def test_a_generated_set_never_changes(name, digest):
    assert load(name).digest.startswith(digest)


def test_generated_classes_differ_in_shape_but_not_in_density():
    dataset = load("network-models[graphs=60,nodes=30]")
    graph = dataset.graph
    assert torch.equal(graph.pool(graph.degree.float()), 4.0 * graph.sizes)
    spread = graph.pool((graph.degree - 4.0) ** 2) / graph.sizes
    uniform, small_world, preferential = (spread[dataset.labels == label].mean() for label in range(3))
    assert small_world < uniform < preferential
    assert load(dataset.name).digest == dataset.digest != load("network-models[graphs=60,nodes=30,seed=1]").digest


@pytest.mark.parametrize(("steps", "graphs", "scope"), [(10**9, 30, "all nodes"), (1, 3, "the first 3 graphs")])
def test_the_mean_entropy_is_that_of_the_two_hop_subgraphs(monkeypatch, steps, graphs, scope):
    monkeypatch.setattr(network_models, "ENTROPY_STEPS", steps)
    loaded = load_dataset("network-models[graphs=30,nodes=12]", registry(), sb.DataFiles())
    graph = loaded.dataset.graph
    network = nx.empty_graph(graph.num_nodes)
    network.add_edges_from(graph.edge_index.T.tolist())
    degrees = [list(dict(nx.ego_graph(network, node, 2).degree).values()) for node in range(graph.ptr[graphs])]
    expected = np.mean([stats.entropy(values) if any(values) else 0 for values in degrees])
    line = loaded.source.facts(loaded.dataset)["mean entropy"]
    assert float(line.split()[0]) == pytest.approx(expected, abs=1e-3)
    assert scope in line


@given(
    nodes=st.integers(80, 200),
    classes=st.integers(2, 5),
    degree=st.floats(0, 7),
    homophily=st.floats(0, 1),
    seed=st.integers(0, 2**32 - 1),
)
def test_a_block_model_has_exactly_its_degree_and_homophily(nodes, classes, degree, homophily, seed):
    dataset = ContextualBlockModel(nodes, classes, degree, homophily, 3, 1.0, seed).load(sb.DataFiles())
    ends, edges = dataset.labels[dataset.graph.edge_index], round(nodes * degree / 2)
    assert (ends.shape[1], int((ends[0] == ends[1]).sum())) == (2 * edges, 2 * round(homophily * edges))
    assert set(dataset.labels.bincount().tolist()) <= {nodes // classes, nodes // classes + 1}


def test_a_block_model_is_uniform_within_its_constraints():
    dataset = load("csbm[nodes=9001,classes=3,degree=20,homophily=0.4,features=8,signal=2]")
    graph, labels = dataset.graph, dataset.labels
    means = torch.stack([graph.x[labels == label].mean(0) for label in range(3)])
    assert means.norm(dim=1).tolist() == pytest.approx([2] * 3, abs=0.06)
    assert float((graph.x - means[labels]).std()) == pytest.approx(1, abs=0.02)
    assert float(graph.degree.float().var()) == pytest.approx(20, rel=0.06)  # Poisson
    blocks = (labels[graph.edge_index[0]] * 3 + labels[graph.edge_index[1]]).bincount() / graph.edge_index.shape[1]
    assert blocks.tolist() == pytest.approx((0.1 + np.eye(3) / 30).ravel().tolist(), abs=0.004)


def test_homophily_changes_only_the_edges_and_helps_a_gcn():
    low, high = (load(f"csbm[nodes=400,homophily={share}]") for share in (0.25, 0.9))
    assert torch.equal(low.graph.x, high.graph.x)
    assert torch.equal(low.labels, high.labels)
    assert fitted(high, "gcn", 2, epochs=40).test > fitted(low, "gcn", 2, epochs=40).test + 0.3


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("network-models[nodes=6,links=2]", "4 nodes is too small for 2 links"),
        ("network-models[graphs=100000,nodes=1000]", "200,000,000 edges, and the limit is 50,000,000"),
        ("csbm[nodes=20,classes=5]", "5 classes need 25 nodes"),
        ("csbm[nodes=40,degree=20,homophily=1]", "400 edges within classes, and the limit is half of the 180 pairs"),
        ("csbm[nodes=40,degree=20,homophily=0]", "400 edges across classes, and the limit is half of the 600 pairs"),
        ("csbm[nodes=10000000,degree=100]", "500,000,000 edges, and the limit"),
        ("csbm[nodes=10000000,features=1000]", "10,000,000,000 values, and the limit"),
        ("csbm[homophily=1.5]", "homophily"),
    ],
)
def test_impossible_or_oversized_parameters_are_refused(name, cause):
    with pytest.raises(sb.RequestError, match=cause):
        load(name)
