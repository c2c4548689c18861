"""Training on random parts, and evaluating layer by layer."""

import weakref

import pytest
import torch

import smoothbench as sb
from smoothbench.model import settings
from smoothbench.registry import Registry
from smoothbench.training.fit import trainer_for
from support import fitted, logits, network_for, node_dataset, planned

REGISTRY = Registry()
METHODS = [backbone.name for backbone in REGISTRY.all("backbone") if not backbone.whole_graph]
METHODS += [f"gcn+{mitigation.name}" for mitigation in REGISTRY.all("mitigation")]


@pytest.mark.parametrize("parts", [4, 60])
def test_an_epoch_meets_each_training_node_once_with_its_own_label(parts):
    dataset = node_dataset()
    dataset.graph = dataset.graph.replace(number=torch.arange(60))
    (row,) = planned(dataset, "gcn", parts=parts)
    trainer = trainer_for(row.final_specs(0, {})[0], dataset, 0)
    epochs = [list(trainer.batches()) for _ in range(2)]
    met = [torch.cat([batch.pick(batch.graph.node_data["number"]) for batch in epoch]) for epoch in epochs]
    assert torch.equal(met[0].sort().values, dataset.splits[0].train)
    assert torch.equal(torch.cat([batch.labels for batch in epochs[0]]), dataset.labels[met[0]])
    assert {batch.graph.num_nodes for batch in epochs[0]} == {60 // parts}
    assert not torch.equal(*met)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_trains_on_parts_and_is_evaluated_as_on_the_whole_graph(method):
    dataset = node_dataset()
    assert fitted(dataset, method, 3, epochs=2, parts=3, probes="norm").problem is None
    outputs = []
    for parts in (1, 3):
        torch.manual_seed(0)
        network, graph = network_for(dataset, method, 3, hidden=8, parts=parts)
        with torch.no_grad():
            outputs.append(logits(network.eval(), graph))
    assert torch.equal(*outputs)


@pytest.mark.parametrize("method", ["gcn", "ewgnn"])
def test_evaluation_holds_a_few_states_whatever_the_depth_and_probes_see_them_all(method):
    seen, alive = [], []

    class Census(sb.Probe):
        name = "census"

        def measure(self, h, graph):
            seen.append(weakref.ref(h))
            alive.append(sum(state() is not None for state in seen))
            return graph.num_nodes

    result = fitted(node_dataset(), method, 16, parts=2, epochs=1, probes=[Census])
    assert result.probes["census"] == [60] * 17
    assert max(alive[:17]) <= 4


def test_a_hook_that_reads_earlier_states_late_still_gets_them():
    class Skips(sb.Mitigation):
        name = "skips"

        def after_activation(self, h, ctx):
            return h + ctx.outputs[-2] if ctx.layer >= 2 else h

    assert fitted(node_dataset(), ("gcn", Skips), 5, parts=2).problem is None


def test_size_switches_it_on_and_the_row_records_it(workspace, monkeypatch):
    options = {"seeds": 1, "jobs": 0, "probes": "none"}
    assert sb.run(node_dataset(), "gcn", params={"epochs": 1}, **options).batching[0] == "whole graphs"
    monkeypatch.setattr(settings, "PART_NODES", 25)
    rows = sb.run(node_dataset(), ["gcn", "lp", "gcn[parts=1]"], params={"epochs": 1}, **options)
    assert rows.batching.tolist() == ["random partitions", "whole graphs", "whole graphs"]
    assert [(fits[0]["params"]["parts"], fits[0]["cached"]) for fits in rows.fits] == [
        (3, False),
        (1, False),
        (1, True),
    ]


def test_a_dense_graph_is_cut_by_its_edges(monkeypatch):
    graph = node_dataset().graph
    monkeypatch.setattr(settings, "PART_ENTRIES", len(graph.adjacency.columns) // 8)
    assert settings.default_parts(graph) == 3


@pytest.mark.parametrize(("method", "parts", "cause"), [("csf", 2, "whole graph"), ("gcn", 61, "cannot make 61 parts")])
def test_impossible_parts_are_refused(method, parts, cause):
    with pytest.raises(sb.RequestError, match=cause):
        planned(node_dataset(), method, parts=parts)
