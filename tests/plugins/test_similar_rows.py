import networkx as nx
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from smoothbench_baselines.similar_rows import similar_rows
from support import assert_same_function, dense_normalized, graph_lists, pack


@given(graph_lists(), st.integers(1, 9), st.sampled_from([0.001, 0.5, 3]), st.booleans())
def test_it_equals_torchs_masked_attention(graphs, width, tau, mask):
    graph = pack(graphs)
    u, h = (torch.randn(width, graph.num_nodes).double().T.requires_grad_() for _ in "uh")  # Not contiguous.
    allowed = (graph.batch[:, None] == graph.batch) & ~((dense_normalized(graph) > 0) & mask)
    allowed |= torch.diag(~allowed.any(1))
    expected = F.scaled_dot_product_attention(u, u, h, allowed, scale=1 / tau)
    assert_same_function(similar_rows(graph, u, h, tau, mask), expected, [u, h], 1e-8)


@pytest.mark.parametrize("count", [1, 2])
def test_a_row_that_is_not_finite_does_not_pass_unseen(count):
    graph = pack([nx.path_graph(4)] * count)
    u = graph.x.clone()
    u[0, 0] = torch.nan
    assert similar_rows(graph, u, graph.x, 1, True)[[0, 2, 3]].isnan().all()
