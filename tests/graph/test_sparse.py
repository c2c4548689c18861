import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.utils import softmax

import smoothbench as sb
from smoothbench.model import Context
from support import assert_same_function, graph_lists, pack


@st.composite
def matrices(draw, square=False):
    height = draw(st.integers(1, 7))
    width = height if square else draw(st.integers(1, 7))
    torch.manual_seed(draw(st.integers(0, 999)))
    return torch.rand(height, width).add(0.1) * (torch.rand(height, width) < draw(st.sampled_from([0, 0.3, 1])))


@given(matrices(), st.integers(1, 20))
def test_product_equals_the_dense_one_in_values_and_gradients(full, width):
    values = full[full != 0].requires_grad_()
    h = torch.randn(width, full.shape[1]).T.requires_grad_()  # Not contiguous.
    matrix = sb.SparseMatrix.from_dense(full).with_values(values)
    assert_same_function(matrix @ h, torch.zeros_like(full).masked_scatter(full != 0, values) @ h, [values, h])


def test_product_has_second_derivatives():
    matrix = sb.SparseMatrix.from_dense(torch.rand(4, 3).double().mul(2).floor())
    inputs = matrix.values.clone().requires_grad_(), torch.randn(3, 2, dtype=torch.double, requires_grad=True)
    assert torch.autograd.gradgradcheck(lambda values, h: matrix.with_values(values) @ h, inputs)


@given(matrices(square=True))
def test_rearrangements_equal_the_dense_ones(full):
    matrix, n = sb.SparseMatrix.from_dense(full), len(full)
    rows = torch.randint(n, (4,))
    inverse = full.sum(1).reciprocal().nan_to_num(posinf=0)
    for ours, expected in [
        (matrix.T, full.T),
        (matrix.plus_identity(), full + torch.eye(n)),
        (matrix.plus_identity().T, full.T + torch.eye(n)),
        (matrix.filtered(matrix.values > 0.6), full * (full > 0.6)),
        (matrix.take_rows(rows), full[rows]),
        (matrix.row_normalized(), inverse[:, None] * full),
        (matrix.normalized(), inverse.sqrt()[:, None] * full * inverse.sqrt()),
    ]:
        torch.testing.assert_close(ours.to_dense(), expected)


@given(matrices(square=True), st.booleans())
def test_compiled_and_torch_entry_operations_equal_their_definitions(full, tracked):
    matrix = sb.SparseMatrix.from_dense(full)
    a, b = torch.randn(2, len(full), 19, requires_grad=tracked)
    torch.testing.assert_close(matrix.dots(a, b), (a @ b.T)[full != 0])
    torch.testing.assert_close(matrix.squared_distances(a), (a[:, None] - a).square().sum(2)[full != 0])


def test_a_tensor_of_the_wrong_height_is_refused():
    matrix = sb.SparseMatrix.from_dense(torch.eye(3))
    with pytest.raises(ValueError, match="Cannot multiply"):
        matrix @ torch.ones(4, 2)
    with pytest.raises(ValueError, match="do not fit"):
        matrix.squared_distances(torch.ones(2, 2))


def test_linear_gives_the_same_for_sparse_and_dense_input():
    x, linear = torch.rand(9, 40).mul(1.2).floor(), sb.Linear(40, 3)
    expected = torch.nn.functional.linear(x, linear.weight.T, linear.bias)
    for given_x in (x, sb.SparseMatrix.from_dense(x)):
        assert_same_function(linear(given_x), expected, list(linear.parameters()))


@given(matrices())
def test_the_softmax_of_each_row_equals_pygs(full):
    matrix = sb.SparseMatrix.from_dense(full)
    scores = torch.randn(len(matrix.values), 3).mul(50).requires_grad_()
    assert_same_function(matrix.softmax_rows(scores), softmax(scores, matrix.rows, num_nodes=len(full)), [scores])


@given(graph_lists(), st.integers(1, 3), st.sampled_from([1, 8, 40]))
def test_all_heads_propagate_as_each_would_alone(graphs, heads, width):
    graph = pack(graphs)
    edges = graph.adjacency
    weights = torch.randn(len(edges.columns), heads).double().requires_grad_()
    h = torch.randn(graph.num_nodes, heads, width).double().requires_grad_()
    expected = torch.zeros_like(h).index_add(0, edges.rows, weights.unsqueeze(2) * h[edges.columns])
    assert_same_function(Context(graph).propagate_heads(edges, weights, h), expected, [weights, h], 1e-9)
