import random

import numpy as np
import pytest
import torch

import smoothbench as sb
from smoothbench.training import fit
from support import DATASETS, fitted, logits, network_for, node_dataset, planned


@pytest.mark.parametrize("task", DATASETS)
def test_it_learns(task):
    result = fitted(DATASETS[task](), "gcn" if task == "node" else "gin", 2, epochs=60, hidden=16, dropout=0.1)
    assert result.curves["train_loss"][-1] < result.curves["train_loss"][0] / 2
    assert result.test > 0.7


def test_the_epoch_with_the_best_validation_score_is_tested():
    dataset = node_dataset()
    long = fitted(dataset, "gcn", epochs=60, lr=0.2, probes="norm")
    ranks = [(score, -loss) for score, loss in zip(long.curves["val"], long.curves["val_loss"], strict=True)]
    assert long.best_epoch == 1 + ranks.index(max(ranks)) < 60
    stopped_there = fitted(dataset, "gcn", epochs=long.best_epoch, lr=0.2, probes="norm")
    assert (long.predictions, long.probes) == (stopped_there.predictions, stopped_there.probes)
    assert long.test == np.mean(long.predictions == dataset.labels[dataset.splits[0].test].numpy())


def test_patience_counts_from_the_last_gain_in_score_or_loss():
    result = fitted(node_dataset(), "gcn", epochs=500, lr=0.2, patience=7)
    assert result.epochs == 7 + max(result.best_epoch, 1 + np.argmin(result.curves["val_loss"])) < 500


def test_a_trial_computes_no_test_score():
    (row,) = planned(node_dataset(), "gcn", epochs=3)
    result = fit(row.trial_spec(0, {}), row.dataset.private_copy)
    assert result.val is not None
    assert (result.test, result.predictions) == (None, [])


def test_a_fit_depends_on_its_spec_alone_and_leaves_the_generators_alone():
    class Noisy(sb.Mitigation):
        name = "noisy"

        def before_activation(self, h, ctx):
            return h + random.random() + np.random.rand() + torch.rand(1)

    curves = []
    for seed in (1, 2):
        for seeder in (random.seed, np.random.seed, torch.manual_seed):
            seeder(seed)
        before = torch.get_rng_state()
        curves.append(fitted(DATASETS["graph"](), ("gin", Noisy)).curves)
        assert torch.equal(before, torch.get_rng_state())
        assert random.random() == random.Random(seed).random()
    assert curves[0] == curves[1]


def test_divergence_is_a_failure_without_a_score():
    result = fitted(node_dataset(), "gcn", 4, lr=1e30)
    assert (result.failure.kind, result.val, result.test) == ("diverged", None, None)


def test_a_probe_that_raises_costs_only_that_probe():
    class Faulty(sb.Probe):
        name = "faulty"

        def measure(self, h, graph):
            raise KeyError("oops")

    result = fitted(node_dataset(), "gcn", probes=[Faulty, "norm"])
    assert result.test is not None
    assert (list(result.probes), result.problem) == (["norm"], "probe faulty: KeyError: 'oops'")


METHODS = ["mlp", "gcn", "gin", "ewgnn", "ewgnn[kernel=softmax]", "gin+sde[k=0.4]", "gcn+wave+pairnorm"]
METHODS += ["gcn+residual+dropedge", "gcn+pairnorm[mode=scs]", "gcn+sde[select=random]"]


@pytest.mark.parametrize("method", METHODS)
def test_a_graphs_prediction_does_not_depend_on_its_batch_mates(method):
    dataset = DATASETS["graph"]()
    network, graph = network_for(dataset, method, 3)
    logits(network.train(), graph)  # Moves the batch norms off their starting statistics.
    together = logits(network.eval(), graph)
    for number in range(8):
        # Cut from the prepared dataset, as in training; and prepared with no other graph in sight.
        pick = torch.tensor([number])
        for alone in (graph.select(pick), network.prepare(dataset.graph.select(pick))):
            torch.testing.assert_close(logits(network, alone)[0], together[number], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_training_survives_batches_of_one_awkward_graph(method):
    result = fitted(DATASETS["graph"](), method, 2, epochs=2, batch_size=1, probes="all")
    assert result.problem is None
    assert all(len(values) == 3 and values[-1] is not None for values in result.probes.values())
    assert not [name for name in ("jsd", "rayleigh", "effective_rank", "norm") if None in result.probes[name]]


def test_a_plugin_that_edits_the_data_in_place_does_not_reach_the_next_fit():
    class Vandal(sb.Mitigation):
        name = "vandal"

        def prepare(self, graph):
            graph.x.zero_()
            graph.normalized.values.zero_()
            return graph

    dataset = node_dataset()
    before = fitted(dataset, "gcn").curves
    assert fitted(dataset, ("gcn", Vandal)).curves != before == fitted(dataset, "gcn").curves


def test_a_mitigation_that_does_nothing_trains_as_its_backbone_and_may_report_from_any_hook():
    class Idle(sb.Mitigation):
        name = "idle"

        def __init__(self):
            super().__init__()
            self.unused = torch.nn.Linear(3, 3)

        def readout(self, states, ctx):
            ctx.report("states", len(states))
            return states[-1]

    plain, idle = (fitted(node_dataset(), method, stem="linear") for method in ("gcn", ("gcn", Idle)))
    assert (idle.curves, idle.reports) == (plain.curves, {"states": [3]})
