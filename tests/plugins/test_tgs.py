import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smoothbench_baselines.mitigations.tgs import TGS
from smoothbench_baselines.truss import trussness_cap
from support import graph_lists, pack


def trussness(graph):
    """By networkx, from scratch."""
    found, k = {}, 2
    while (truss := nx.k_truss(graph, k)).edges:
        found |= {tuple(sorted(edge)): k for edge in truss.edges}
        k += 1
    return found


def pruned_slowly(graph, eta, delta, stop):
    graph, initial = graph.copy(), trussness(graph)
    for edge in sorted((edge for edge in initial if initial[edge] >= eta), key=lambda edge: (-initial[edge], edge)):
        current = trussness(graph)
        if min(np.mean([t for other, t in current.items() if node in other]) for node in edge) >= delta:
            graph.remove_edge(*edge)
        elif stop:
            break
    return graph


def pruned(graphs, **parameters):
    return TGS(**parameters).prepare(pack(graphs))


@given(graph_lists(max_nodes=10), st.sampled_from([2, 3, 4]), st.sampled_from([2.5, 3.0, 3.25, 5.0]), st.booleans())
def test_it_equals_recomputing_the_trussness_after_every_deletion(graphs, eta, delta, stop):
    expected = pack([pruned_slowly(graph, eta, delta, stop) for graph in graphs])
    assert pruned(graphs, eta=eta, delta=delta, stop=stop).edge_index.tolist() == expected.edge_index.tolist()


@pytest.mark.parametrize(("stop", "degrees"), [(False, [1, 1, 1, 3]), (True, [1, 2, 2, 3])])
def test_a_clique_of_four_becomes_a_star(stop, degrees):
    assert pruned([nx.complete_graph(4)], stop=stop).degree.tolist() == degrees


def test_a_graph_without_triangles_is_unchanged():
    assert pruned([nx.petersen_graph()]).digest == pack([nx.petersen_graph()]).digest


@pytest.mark.parametrize("delta", [2.5, 3.0, 4.0])
def test_capping_the_trussness_changes_no_decision(delta):
    graph = nx.compose(nx.gnp_random_graph(15, 0.2, seed=0), nx.complete_graph(range(2, 14)))
    assert trussness_cap(max(degree for _, degree in graph.degree), delta) < max(trussness(graph).values())
    expected = pack([pruned_slowly(graph, 3, delta, stop=False)])
    assert pruned([graph], delta=delta).edge_index.tolist() == expected.edge_index.tolist()
