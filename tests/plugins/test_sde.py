import math

import networkx as nx
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import smoothbench as sb
from smoothbench.model import Context
from smoothbench_sde.entropy import subgraph_entropy
from smoothbench_sde.gumbel import gumbel_noise, softmax_at, softmax_at_in_torch
from smoothbench_sde.sde import SDE
from smoothbench_sde.selection import select_nodes
from support import assert_same_function, awkward_graphs, fitted, graph_lists, node_dataset, pack, planned


def brute_force_entropy(graph, node, hops):
    degrees = [degree for _, degree in nx.ego_graph(graph, node, hops).degree]
    return stats.entropy(degrees) if sum(degrees) else 0.0


@given(graph_lists(max_nodes=14), st.integers(1, 4))
def test_entropy_equals_brute_force(graphs, hops):
    expected = [brute_force_entropy(graph, node, hops) for graph in graphs for node in graph]
    assert subgraph_entropy(pack(graphs), hops).tolist() == pytest.approx(expected, abs=1e-12)


def test_entropy_of_a_star_and_a_clique():
    entropy = subgraph_entropy(pack([nx.star_graph(4), nx.complete_graph(5)]), 1)
    assert entropy.exp().tolist() == pytest.approx([4, 2, 2, 2, 2, 5, 5, 5, 5, 5])


@given(graph_lists(max_nodes=14), st.sampled_from([1, 10, 30, 50, 100]), st.sampled_from(["high", "low"]))
def test_each_graph_gives_its_own_extremes(graphs, percent, select):
    graph = pack(graphs)
    selected = select_nodes(graph, percent / 100, 2, select)["selected"]
    scores = subgraph_entropy(graph, 2) * (1 if select == "high" else -1)
    for chosen, score in zip(graph.split(selected), graph.split(scores), strict=True):
        assert chosen.sum() == -(-percent * len(chosen) // 100)
        assert (score[~chosen] <= score[chosen].min() + 1e-9).all()


def test_rounding_does_not_move_the_ceiling():
    assert math.ceil(0.07 * 100) == 8
    assert select_nodes(pack([nx.path_graph(100)]), 0.07, 1, "high")["selected"].sum() == 7


def test_ties_are_broken_by_lot_not_by_order_or_rounding_noise():
    # Every node reaches the whole graph, but adds up its degrees in another order.
    graph = pack([nx.gnp_random_graph(60, 0.5, seed=0)])
    assert len(subgraph_entropy(graph, 2).unique()) > 1
    high, low, by_lot = (select_nodes(graph, 0.2, 2, select) for select in ("high", "low", "random"))
    assert torch.equal(high["selected"], low["selected"])
    assert torch.equal(high["selected"], by_lot["selected"])
    assert torch.equal(high["tied"], high["selected"])
    assert not high["selected"][:12].all()


def test_a_clear_winner_is_not_tied_and_all_means_all():
    graph = pack([nx.star_graph(9)])
    nodes = select_nodes(graph, 0.1, 1, "high")
    assert (nodes["selected"].nonzero().tolist(), nodes["tied"].any()) == ([[0]], False)
    assert select_nodes(graph, 0.1, 1, "all")["selected"].all()


@pytest.mark.parametrize(("tau", "logits"), [(0.6, "log"), (5.0, "log"), (0.6, "prob")])
def test_only_selected_rows_change_and_evaluation_has_no_noise(tau, logits):
    sde = SDE(k=0.3, tau=tau, logits=logits)
    graph = sde.prepare(pack(awkward_graphs()))
    selected, h = graph.node_data["sde_selected"], graph.x
    for training in (True, False):
        out = sde.train(training).between_layers(h, Context(graph))
        assert torch.equal(out[~selected], h[~selected])
        torch.testing.assert_close(out[selected].sum(1), torch.ones(int(selected.sum())))
    fed = h[selected].softmax(1) if logits == "prob" else h[selected]
    torch.testing.assert_close(out[selected], (fed / max(tau, 1)).softmax(1))


@pytest.mark.parametrize("logits", ["log", "prob"])
def test_training_rows_are_distributed_as_torchs_gumbel_softmax(logits):
    h = torch.tensor([[0.0, 1.0, 2.5]]).repeat(5000, 1)
    sde = SDE(tau=0.6, logits=logits, select="all")
    ours = sde.between_layers(h, Context(sde.prepare(pack([nx.empty_graph(5000)]))))
    theirs = F.gumbel_softmax(h.log_softmax(1) if logits == "log" else h.softmax(1), tau=0.6)
    assert all(stats.ks_2samp(ours[:, column], theirs[:, column]).pvalue > 1e-3 for column in range(3))


def test_ego_networks_default_to_one_hop():
    def hops(graphs):
        return planned(sb.Dataset("x", "graph", pack(graphs), [0, 1] * 5), "gin+sde")[0].params["sde.hops"]

    assert hops([nx.wheel_graph(6)] * 10) == 1
    assert hops([nx.wheel_graph(6)] * 9 + [nx.path_graph(6)]) == 2


def test_it_serves_node_tasks_and_reports_the_tied_share():
    plain, changed = (fitted(node_dataset(), method) for method in ("gcn", "gcn+sde[select=random]"))
    assert changed.reports == {"tied_share": [1.0]}
    assert changed.curves != plain.curves


@pytest.mark.parametrize(("scale", "tau"), [(1, 0.6), (1, 5.0), (1e4, 0.1)])
@pytest.mark.parametrize("rows", [[], [7, 0, 3]])
def test_the_compiled_step_equals_its_torch_expression(rows, scale, tau):
    h, rows = (torch.randn(6, 9) * scale).requires_grad_(), torch.tensor(rows, dtype=torch.int64)
    arguments = h.T, rows, gumbel_noise(len(rows), h.T), tau
    assert_same_function(softmax_at(*arguments), softmax_at_in_torch(*arguments), [h], 1e-5)


def shown(sde, graph, h, showing=True):
    ctx = Context(graph)
    ctx.showing = showing
    torch.manual_seed(1)
    return sde.between_layers(h, ctx), ctx.exhibits


def test_the_exhibits_show_the_selection_and_the_closest_two_rows_of_one_graph():
    sde = SDE(k=0.3, hops=1)
    graph = sde.prepare(pack([nx.barbell_graph(5, 2), nx.star_graph(5)]))
    rows, h = graph.node_data["sde_selected"].nonzero()[:, 0].tolist(), graph.x.clone()
    h[rows[3]], h[rows[4]] = h[rows[1]] + 0.01 * h[0], h[rows[0]]
    out, (drawing, plot) = shown(sde, graph, h)
    assert torch.equal(out, shown(sde, graph, h, showing=False)[0])
    assert drawing["marked"] == rows[:4]
    assert drawing["values"] == pytest.approx([brute_force_entropy(nx.barbell_graph(5, 2), v, 1) for v in range(12)])
    before, after = (torch.tensor(list(plot["panels"][name].values())) for name in ("before", "after"))
    torch.testing.assert_close(before, h[[rows[1], rows[3]]].softmax(1))
    torch.testing.assert_close(after.sum(1), torch.ones(2))
    assert after.diff(dim=0).norm() > 10 * before.diff(dim=0).norm()
    assert "noisy training form" in plot["title"]


def test_a_fit_keeps_the_exhibits_and_one_selected_node_gives_no_plot():
    kinds = [[shown["kind"] for shown in fitted(node_dataset(), f"gcn+sde[k={k}]").exhibits] for k in (0.1, 0.01)]
    assert kinds == [["graph", "lines"], ["graph"]]


def test_an_entropy_that_would_take_hours_is_refused_but_not_for_size_alone():
    n = 1_000_000  # Two hops from any leaf of a star reach all of it.
    star = sb.Graph.from_edges([np.zeros(n - 1), np.arange(1, n)], np.ones((n, 1)))
    ring = sb.Graph.from_edges([np.arange(n), (np.arange(n) + 1) % n], np.ones((n, 1)))
    datasets = [
        sb.Dataset("x", "node", graph, np.arange(n) % 2, [sb.Split.of([0], [1], [2])]) for graph in (star, ring)
    ]
    with pytest.raises(sb.RequestError, match=r"lower sde\.hops"):
        planned(datasets[0], "gcn+sde")
    assert planned(datasets[1], "gcn+sde[hops=3]")
