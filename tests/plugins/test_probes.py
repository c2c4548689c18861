import inspect
import re
from decimal import Decimal, localcontext
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import jensenshannon, pdist
from scipy.special import softmax
from torch.profiler import profile

import smoothbench as sb
import smoothbench_probes as functions
from smoothbench_ewgnn.energies import energy_ratio
from smoothbench_probes.pairs import node_pairs
from support import DATASETS, awkward_graphs, fitted, graph_lists, node_dataset, pack

PROBES = {probe.name: probe for probe in functions.smoothbench_probes()}


def normalized(a):
    scale = (a.sum(1) + 1) ** -0.5
    return scale[:, None] * (a + np.eye(len(a))) * scale


def trace(h, a):
    return np.trace(h.T @ (np.eye(len(h)) - normalized(a)) @ h)


def sigma(h):
    return np.linalg.svd(h, compute_uv=False)


def potential(h, a):
    return (normalized(a) * ((h[:, None] - h) ** 2).sum(2)).sum() / 2


def mad(h, a):
    unit = h / np.linalg.norm(h, axis=1, keepdims=True)
    return (1 - unit @ unit.T)[a > 0].mean() if a.any() else 0


def high_frequency(h, a):
    values, vectors = np.linalg.eigh(np.eye(len(a)) - normalized(a))
    is_upper = np.arange(len(a)) >= len(a) / 2
    shares = [is_upper[abs(values - value) < 1e-9].mean() * (value > 1e-9) for value in values]
    return shares @ ((vectors.T @ h) ** 2).sum(1) / (h**2).sum()


def separability(h, y):
    h, y = h[y >= 0], y[y >= 0]
    within = sum((y == c).mean() * h[y == c].var(0).sum() for c in set(y))
    return h.var(0).sum() / within - 1


# Of one graph's state and dense adjacency. The state before is its mirror image, h[:, ::-1].
DEFINITIONS = {
    "jsd": lambda h, a: np.mean(pdist(softmax(h, 1), jensenshannon) ** 2) if len(h) > 1 else 0,
    "distance": lambda h, a: pdist(h).mean() if len(h) > 1 else 0,
    "mad": mad,
    "dirichlet": lambda h, a: trace(h, a) / len(h),
    "rayleigh": lambda h, a: trace(h, a) / (h**2).sum(),
    "numerical_rank": lambda h, a: (h**2).sum() / sigma(h)[0] ** 2,
    "effective_rank": lambda h, a: np.exp(stats.entropy(sigma(h))),
    "kinetic": lambda h, a: ((h - h[:, ::-1]) ** 2).sum() / 2,
    "potential": potential,
    "energy_ratio": lambda h, a: ((h - h[:, ::-1]) ** 2).sum() / 2 / (potential(h, a) + 1e-8),
    "spectrum": lambda h, a: sigma(h)[: (min(h.shape) + 1) // 2].sum(),
    "high_frequency": high_frequency,
    "norm": lambda h, a: np.linalg.norm(h, axis=1).mean(),
    "gradient_norm": lambda h, a: np.linalg.norm(h),
}


def by_definition(name, h, graph):
    singles = [graph.select(torch.tensor([number])) for number in range(graph.num_graphs)]
    parts = zip(graph.split(h.double()), singles, strict=True)
    return [DEFINITIONS[name](rows.numpy(), one.adjacency.to_dense().double().numpy()) for rows, one in parts]


def measured(name, h, graph):
    return PROBES[name]().compare(h, h.flip(1), graph).tolist()


def weighted(graph):
    weights = np.random.RandomState(0).uniform(0.1, 5, graph.edge_index.shape[1])
    return sb.Graph.from_edges(graph.edge_index, graph.x, graph.sizes, weights)


def close(expected, rel=1e-5):
    return pytest.approx(expected, rel=rel, abs=0)


@pytest.mark.parametrize("name", DEFINITIONS)
@settings(max_examples=15)
@given(graphs=graph_lists(), width=st.sampled_from([1, 2, 5, 12]), has_weights=st.booleans())
def test_a_probe_equals_its_definition_in_each_graph(name, graphs, width, has_weights):
    graph = weighted(pack(graphs, width)) if has_weights else pack(graphs, width)
    assert measured(name, graph.x, graph) == pytest.approx(by_definition(name, graph.x, graph), rel=1e-5, abs=1e-12)


@pytest.mark.parametrize("name", [name for name in DEFINITIONS if name != "jsd"])
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_tiny_and_huge_features_keep_their_digits(name, scale):
    graph = weighted(pack(awkward_graphs()))
    assert measured(name, graph.x * scale, graph) == close(by_definition(name, graph.x * scale, graph))


@pytest.mark.parametrize("name", ["distance", "mad", "rayleigh", "potential", "high_frequency", "effective_rank"])
def test_nearly_equal_rows_keep_their_digits(name):
    graph = pack([nx.cycle_graph(30)])
    h, limit = 1 + 1e-5 * graph.x, name == "effective_rank"
    assert measured(name, h, graph)[0] - limit == close(by_definition(name, h, graph)[0] - limit, 1e-4)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-30), (1, 1e-7), (1, 1e-2), (0, 1), (30, 1), (0, 1e3)])
def test_jsd_equals_arithmetic_with_a_hundred_digits(offset, scale):
    h = offset * torch.arange(5) + scale * torch.randn(2, 5)
    with localcontext(prec=100):
        p, q = ([value / sum(row) for value in row] for row in [[Decimal(v).exp() for v in r] for r in h.tolist()])
        terms = [a * (2 * a / (a + b)).ln() + b * (2 * b / (a + b)).ln() for a, b in zip(p, q, strict=True)]
        assert functions.jsd(h) == close(float(sum(terms) / 2))


@pytest.mark.parametrize("name", PROBES)
def test_zero_features_give_zero_and_others_that_are_not_finite_give_nan(name):
    graph = pack(awkward_graphs())
    graph, h = graph.replace(train_label=graph.batch % 2), torch.zeros_like(graph.x)
    assert not np.any(measured(name, h, graph))
    for value in (torch.nan, torch.inf, -torch.inf):
        h[3, 1] = value
        assert np.isnan(measured(name, h, graph))


def test_constant_features_and_a_zero_row_have_defined_values():
    graph = pack([nx.empty_graph(1), nx.empty_graph(3), nx.cycle_graph(9)])
    values = dict.fromkeys(["jsd", "distance", "mad", "rayleigh", "potential", "high_frequency"], 0)
    for name, value in (values | {"effective_rank": 1, "numerical_rank": 1}).items():
        assert measured(name, graph.x[:1].repeat(13, 1), graph) == pytest.approx([value] * 3, abs=1e-12)
    assert functions.mad(torch.tensor([[0.0], [0.0], [2.0]]), torch.tensor([[0, 1], [1, 2]])) == 0.5


def test_separability_is_of_training_nodes_or_graphs_and_a_mean_over_labels():
    x, y = torch.randn(40, 3), torch.randint(-1, 2, (40, 2))
    ratios = [separability(x.double().numpy(), column) for column in y.T.numpy()]
    assert functions.separability(x * 1e-30, y[:, 0]) == close(ratios[0])
    assert functions.separability(x * 1e30, y) == close(np.mean(ratios))
    of_graphs = separability((x[:20] + x[20:]).double().numpy(), y[:20, 0].numpy())
    assert functions.separability(x, y[:20, 0], torch.arange(40) % 20) == close(of_graphs)


def test_the_energies_are_those_that_ewgnn_feeds_back():
    graph = weighted(pack(awkward_graphs()))
    theirs = energy_ratio(graph.x, graph.x.flip(1), graph)
    assert measured("energy_ratio", graph.x, graph) == close(theirs.flatten().tolist())


@pytest.mark.parametrize("task", DATASETS)
def test_a_fit_has_a_value_per_layer_with_the_input_first_before_and_after_training(task):
    dataset = DATASETS[task]()
    graph, train = dataset.graph, dataset.splits[0].train
    assert set(fitted(dataset, "gcn", 3, probes=None).probes) == {"jsd", "rayleigh", "effective_rank", "norm"}
    result = fitted(dataset, "gcn", 3, probes="all")
    items = (graph.x if task == "node" else graph.pool(graph.x))[train].double().numpy()
    for found in (result.probes, result.untrained_probes):
        assert {name: len(values) for name, values in found.items()} == dict.fromkeys(PROBES, 4)
        assert [value is None for value in found["kinetic"][:3]] == [True, True, False]
        assert found["separability"][0] == close(separability(items, dataset.labels[train].numpy()))
        for name in DEFINITIONS.keys() - {"kinetic", "energy_ratio", "gradient_norm"}:
            assert found[name][0] == close(np.mean(by_definition(name, graph.x, graph)))
    assert all(result.probes[name][2] != result.untrained_probes[name][2] for name in PROBES)


def test_gradient_norm_in_a_fit_equals_plain_autograd():
    norms = []

    class Kept(sb.Mitigation):
        """Differentiates the cross-entropy in the pass that the probe watches."""

        name = "kept"

        def extra_loss(self, logits, ctx):
            if not self.training and logits.requires_grad:
                loss = F.cross_entropy(logits[train], dataset.labels[train])
                norms.append([float(g.norm()) for g in torch.autograd.grad(loss, ctx.kept_states, retain_graph=True)])
            return 0.0

    dataset = node_dataset()
    train = dataset.splits[0].train
    result = fitted(dataset, ("gcn", Kept), 3, probes="gradient_norm")
    assert result.probes["gradient_norm"] == close(norms[0])
    assert result.untrained_probes["gradient_norm"] == close(norms[1])


def test_all_pairs_are_taken_up_to_the_limit():
    first, second, _ = node_pairs(torch.tensor([181]))
    assert sorted(zip(second.tolist(), first.tolist(), strict=True)) == list(combinations(range(181), 2))


def test_sampled_pairs_come_close_to_the_exact_mean():
    h = torch.randn(400, 5) * torch.linspace(0, 3, 400)[:, None]  # A sample that favoured some nodes would miss.
    assert len(node_pairs(torch.tensor([400]))[0]) == 16_384
    assert functions.jsd(h) == close(np.mean(pdist(softmax(h.double().numpy(), 1), "jensenshannon") ** 2), 0.02)


@pytest.mark.parametrize("name", DEFINITIONS)
def test_small_blocks_change_no_value(name, monkeypatch):
    for limit in ("rows.BLOCK_VALUES", "singular.BLOCK_VALUES", "edges.BLOCK_ENTRIES", "pairs.BLOCK_NODES"):
        monkeypatch.setattr(f"smoothbench_probes.{limit}", 11)
    graph = weighted(pack([*awkward_graphs(), nx.wheel_graph(31)]))
    assert measured(name, graph.x, graph) == close(by_definition(name, graph.x, graph))


def test_the_polynomial_filter_comes_close_on_rough_and_smooth_signals():
    graph = weighted(pack([nx.gnm_random_graph(1001, 4000, seed=0)], width=10))
    smooth = graph.x.double()
    for _ in range(2):
        assert measured("high_frequency", smooth, graph) == close(by_definition("high_frequency", smooth, graph), 0.15)
        smooth = smooth + 1e5 * (graph.adjacency.to_dense().double().sum(1, keepdim=True) + 1).sqrt()


@pytest.fixture(scope="module")
def large_graph():
    random = np.random.RandomState(0)
    graph = sb.Graph.from_edges(random.randint(60_000, size=(2, 240_000)), random.randn(60_000, 64))
    return graph.replace(train_label=torch.arange(60_000) % 3)


@pytest.mark.parametrize("name", PROBES)
def test_a_probe_allocates_at_most_about_one_more_state(name, large_graph, monkeypatch):
    monkeypatch.setattr("smoothbench_probes.high_pass.STEPS", 2)
    h, previous = large_graph.x, large_graph.x.flip(1)
    with profile(profile_memory=True) as run:
        PROBES[name]().compare(h, previous, large_graph)
    events = sorted(run.profiler.kineto_results.events(), key=lambda event: event.start_ns())
    assert 0 < np.cumsum([event.nbytes() for event in events if event.name() == "[memory]"]).max() < 1.5 * h.nbytes
    assert "rows" not in vars(large_graph.adjacency.pattern)


@pytest.mark.parametrize("name", DEFINITIONS)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_a_function_takes_shuffled_nodes_of_any_precision_that_require_gradients(name, dtype):
    graph, function = weighted(pack(awkward_graphs())), getattr(functions, name)
    h, order = graph.x.to(dtype), torch.randperm(graph.num_nodes)
    x = h[order].requires_grad_()
    given = {"previous": x.flip(1), "loss": (x * x.detach()).sum(), "batch": 2 * graph.batch[order]}
    given |= {"edge_index": order.argsort()[graph.edge_index], "edge_weight": graph.adjacency.values}
    value = function(x, **{key: given[key] for key in list(inspect.signature(function).parameters)[1:]})
    assert (type(value), value) == (float, close(np.mean(by_definition(name, h, graph))))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": [[1.0]]}, "x must be a tensor"),
        ({"x": torch.ones(3)}, "a row of features per node"),
        ({"batch": torch.zeros(2)}, "each of 3 nodes"),
        ({"batch": torch.tensor([1, 0, 1])}, "joins two different graphs"),
        ({"edge_index": torch.tensor([[0], [3]]), "batch": torch.tensor([1, 0, 1])}, "outside 0 to 2"),
        ({"edge_weight": torch.tensor([-1.0])}, "must be positive"),
    ],
)
def test_a_function_says_what_is_wrong(change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        functions.rayleigh(**{"x": torch.ones(3, 2), "edge_index": torch.tensor([[0], [1]])} | change)


def test_the_manuals_example_shows_smoothing():
    page = (Path(__file__).parents[2] / "docs/probes.md").read_text(encoding="utf-8")
    (source,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(source, names := {})
    assert names["energies"][-1] < names["energies"][0] / 10
