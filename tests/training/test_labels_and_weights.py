"""Several labels per item, ranking metrics and edge weights, with every backbone."""

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

import smoothbench as sb
from smoothbench.registry import Registry
from smoothbench.training.fit import trainer_for
from support import DATASETS, fitted, node_dataset, planned

BACKBONES = Registry().all("backbone")


def multi_label(task, missing=np.nan):
    plain = DATASETS[task]()
    labels = np.stack([plain.labels == 0, plain.labels == 1, plain.labels > 0], 1).astype(float)
    labels[::7, 1] = missing
    return sb.Dataset("multi", task, plain.graph, labels, plain.splits)


@pytest.mark.parametrize(("task", "method"), [("node", "gcn"), ("graph", "gin")])
def test_a_multi_label_task_is_learned_and_scored_by_roc_auc(task, method):
    dataset = multi_label(task)
    result = fitted(dataset, method, 2, epochs=40, hidden=16, dropout=0.1, probes="all")
    truth, scores = dataset.labels[dataset.splits[0].test].numpy(), np.array(result.predictions)
    expected = [roc_auc_score(y[y >= 0], s[y >= 0]) for y, s in zip(truth.T, scores.T, strict=True)]
    assert result.problem is None
    assert 0.75 < result.test == pytest.approx(np.mean(expected))


def test_a_missing_label_adds_nothing_to_the_loss():
    (row,) = planned(multi_label("node"), "mlp", dropout=0)
    trainer = trainer_for(row.final_specs(0, {})[0], row.dataset, 0)
    batch = next(trainer.batches())
    p, known = batch.pick(trainer.network(trainer.network.context(batch.graph))).sigmoid(), batch.labels >= 0
    assert not known.all()
    torch.testing.assert_close(trainer.loss(batch), -torch.where(batch.labels == 1, p, 1 - p).log()[known].mean())


def test_an_official_evaluator_gives_the_test_score():
    def missing_share(predicted, labels):
        assert predicted.shape == labels.shape
        return np.isnan(labels).mean()

    dataset = multi_label("node")
    dataset.evaluator = missing_share
    assert fitted(dataset, "gcn").test == 3 / 60


@pytest.mark.parametrize("backbone", BACKBONES, ids=lambda backbone: backbone.name)
def test_a_backbone_serves_several_labels_or_refuses_them(backbone):
    if backbone.multi_label:
        assert fitted(multi_label("node"), backbone.name, 2, epochs=2).problem is None
    else:
        with pytest.raises(sb.RequestError, match="does not serve multi-label"):
            planned(multi_label("node"), backbone.name)


@pytest.mark.parametrize("backbone", [one for one in BACKBONES if one.provides], ids=lambda backbone: backbone.name)
def test_a_backbone_reads_edge_weights_or_the_run_says_that_it_does_not(backbone):
    plain = node_dataset()
    edges = plain.graph.edge_index
    graph = sb.Graph.from_edges(edges, plain.graph.x, weights=1 + edges.sum(0) % 5)
    weighted = sb.Dataset("weighted", "node", graph, plain.labels, plain.splits)
    losses = [fitted(dataset, backbone.name, 2, epochs=2).curves["val_loss"] for dataset in (plain, weighted)]
    notes = planned(weighted, backbone.name)[0].notes
    assert (losses[0] == losses[1]) == any("not their weights" in note for note in notes)
