import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.nn.conv.gcn_conv import gcn_norm

import smoothbench as sb
from support import pack

listings = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.sampled_from([0.1, 1, 2.5, 7])), max_size=30)


def from_listings(listed):
    table = np.array(listed).reshape(-1, 3)
    return sb.Graph.from_edges(table[:, :2].T, None, [6], weights=table[:, 2])


@given(listings)
def test_an_edge_gets_the_mean_of_its_listings_and_the_treatment_is_counted(listed):
    graph, proper = from_listings(listed), [(u, v) for u, v, _ in listed if u != v]
    expected = torch.zeros(6, 6)
    for u, v in proper:
        expected[u, v] = expected[v, u] = np.mean([w for a, b, w in listed if {a, b} == {u, v}])
    adjacency = graph.adjacency.to_dense()
    torch.testing.assert_close(adjacency, expected)
    assert torch.equal(adjacency, adjacency.T)
    counts = graph.edge_counts
    assert (counts.listed, counts.loops) == (len(listed), len(listed) - len(proper))
    assert counts.repeats == len(proper) - len(set(proper))
    assert counts.one_way == sum((v, u) not in proper for u, v in set(proper))
    assert from_listings(listed[::-1]).digest == graph.digest


@given(listings)
def test_weights_enter_the_normalisation_as_in_pyg(listed):
    graph = from_listings(listed)
    (sources, targets), weights = gcn_norm(graph.edge_index, graph.adjacency.values, 6)
    torch.testing.assert_close(graph.normalized.to_dense(), torch.zeros(6, 6).index_put_((targets, sources), weights))


@pytest.mark.parametrize("weight", [0, -1, np.nan, np.inf, 1e300])
def test_a_weight_is_positive_and_finite(weight):
    with pytest.raises(ValueError, match="edge 1 has the weight"):
        from_listings([(0, 1, 1), (1, 2, weight)])


def test_a_fractional_end_is_not_rounded():
    with pytest.raises(ValueError, match="not a whole number"):
        from_listings([(0, 1.5, 1)])


@given(st.integers(0, 999), st.integers(1, 12))
def test_the_parts_are_the_induced_subgraphs(seed, count):
    network = nx.gnp_random_graph(12, 0.4, seed=seed)
    graph = pack([network]).replace(tag=torch.arange(12))
    parts = torch.randperm(12, generator=torch.Generator().manual_seed(seed))[:10].tensor_split(min(count, 10))
    for nodes, part in zip(parts, graph.partition(parts), strict=True):
        assert np.array_equal(part.adjacency.to_dense(), nx.to_numpy_array(network, nodelist=nodes.tolist()))
        assert torch.equal(part.node_data["tag"], nodes)
        assert torch.equal(part.x, graph.x[nodes])
