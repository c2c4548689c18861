import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.nn import global_add_pool, global_mean_pool
from torch_geometric.utils import to_dense_adj

import smoothbench as sb
from smoothbench.graph.runs import TILE_ROWS, attend_by_tiles
from support import assert_same_function, dense_normalized, graph_lists, pack


@given(graph_lists())
def test_operators_equal_their_definitions(graphs):
    graph = pack(graphs)
    adjacency = torch.tensor(nx.to_numpy_array(nx.disjoint_union_all(graphs)), dtype=torch.float)
    looped = adjacency + torch.eye(graph.num_nodes)
    torch.testing.assert_close(to_dense_adj(graph.edge_index, max_num_nodes=graph.num_nodes)[0], adjacency)
    h = torch.randn(graph.num_nodes, 3, requires_grad=True)
    for ours, expected in [
        (graph.adjacency, adjacency),
        (graph.looped, looped),
        (graph.normalized, dense_normalized(graph)),
        (graph.random_walk, looped / looped.sum(1, keepdim=True)),
    ]:
        assert_same_function(ours @ h, expected @ h, [h])


@given(graph_lists(), st.data(), st.booleans())
def test_a_selection_equals_packing_those_graphs(graphs, data, sparse):
    whole = pack(graphs)
    features = sb.SparseMatrix.from_dense(whole.x.relu()) if sparse else whole.x.relu()
    whole = whole.replace(features=features, number=torch.arange(whole.num_nodes))
    picks = data.draw(st.lists(st.integers(0, len(graphs) - 1), min_size=1, max_size=5))
    batch, expected = whole.select(torch.tensor(picks)), pack([graphs[i] for i in picks])
    nodes = torch.cat([(whole.batch == i).nonzero()[:, 0] for i in picks])
    assert torch.equal(batch.node_data["number"], nodes)
    assert torch.equal(batch.x, whole.x[nodes])
    assert torch.equal(batch.edge_index, expected.edge_index)
    torch.testing.assert_close(batch.normalized.to_dense(), dense_normalized(expected))
    torch.testing.assert_close(batch.pool(batch.features), global_add_pool(batch.x, expected.batch))


@given(graph_lists())
def test_reductions_stay_within_each_graph(graphs):
    graph = pack(graphs)
    q, k, v = inputs = [torch.randn(graph.num_nodes, 4, requires_grad=True) for _ in range(3)]
    same_graph = graph.batch[:, None] == graph.batch
    assert_same_function(graph.pool(v), global_add_pool(v, graph.batch), [v])
    assert_same_function(graph.sum(v), same_graph.float() @ v, [v])
    assert_same_function(graph.mean(v), global_mean_pool(v, graph.batch)[graph.batch], [v])
    assert_same_function(graph.mean(v.view(-1, 2, 2)), graph.mean(v).reshape(-1, 2, 2), [v])
    assert_same_function(graph.attend(q, k, v), (q @ k.T * same_graph) @ v, inputs)


@given(st.lists(st.integers(1, 3 * TILE_ROWS) | st.just(TILE_ROWS), min_size=1, max_size=4))
def test_attention_by_tiles_equals_its_dense_form(sizes):
    graph = sb.Graph.from_edges([[], []], None, sizes)
    q, k, v = inputs = [torch.randn(graph.num_nodes, width).double().requires_grad_() for width in (3, 3, 4)]
    expected = (q @ k.T * (graph.batch[:, None] == graph.batch)) @ v
    assert_same_function(attend_by_tiles(q, k, v, graph.ptr), expected, inputs, 1e-9)


def test_other_edges_give_other_operators():
    batch = pack([nx.path_graph(3), nx.path_graph(4)]).select(torch.tensor([1]))
    assert batch.normalized.to_dense()[0, 1] > 0
    bare = batch.replace(adjacency=batch.adjacency.filtered(torch.zeros(6, dtype=torch.bool)))
    assert torch.equal(bare.normalized.to_dense(), torch.eye(4))


def test_edges_become_simple_and_undirected():
    graph = sb.Graph.from_edges([[0, 0, 1, 2, 2], [1, 1, 0, 2, 1]], None, [4])
    assert graph.edge_index.T.tolist() == [[1, 0], [0, 1], [2, 1], [1, 2]]
    assert graph.x.argmax(1).tolist() == [1, 2, 1, 0]


def test_wide_mostly_zero_features_are_stored_sparse():
    assert isinstance(sb.Graph.from_edges([[], []], np.eye(40)).features, sb.SparseMatrix)
    assert isinstance(sb.Graph.from_edges([[], []], np.ones((40, 40))).features, torch.Tensor)


@pytest.mark.parametrize(
    ("edges", "x", "cause"),
    [
        ([[0], [4]], np.ones((4, 1)), "outside 0 to 3"),
        ([[-1], [0]], np.ones((4, 1)), "outside 0 to 3"),
        ([[1], [2]], np.ones((4, 1)), "two different graphs"),
        ([[0, 1], [1, 0], [2, 3]], np.ones((4, 1)), "two rows"),
        ([[0], [1]], np.ones((3, 1)), "4 nodes need a row each"),
        ([[0], [1]], np.array([[0], [0], [np.nan], [0]]), "node 2 has a feature that is not finite"),
    ],
)
def test_bad_graphs_are_refused(edges, x, cause):
    with pytest.raises(ValueError, match=cause):
        sb.Graph.from_edges(edges, x, [2, 2])


@given(graph_lists())
def test_pooling_and_attention_equal_their_dense_forms_with_first_and_second_derivatives(graphs):
    graph = pack(graphs)
    member = torch.eye(graph.num_graphs).double()[graph.batch]
    q, k, v = (torch.randn(graph.num_nodes, width).double().requires_grad_() for width in (3, 3, 4))
    pairs = [
        (graph.pool_each([q, k.detach(), v]), member.T @ torch.cat([q, k.detach(), v], 1)),
        (graph.attend(q, k, v), (q @ k.T * (member @ member.T)) @ v),
    ]
    for pair in pairs:
        assert_same_function(*pair, [q, v], 1e-9)
        slopes = [torch.autograd.grad(out.square().sum(), q, create_graph=True)[0] for out in pair]
        assert_same_function(*slopes, [q], 1e-9)


@given(graph_lists(), st.sampled_from([1, 700]))
def test_a_blend_equals_its_expression(graphs, width):
    graph = pack(graphs)
    a, b = (torch.randn(graph.num_nodes, width).double().requires_grad_() for _ in range(2))
    weights = torch.randn(graph.num_graphs, 3).double().requires_grad_()
    w = weights[graph.batch]
    expected = (w[:, :1] + w[:, 2:]) * a + w[:, 1:2] * b
    assert_same_function(graph.blend(weights, [a, b, a]), expected, [a, b, weights], 1e-9)
