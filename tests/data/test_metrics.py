import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, average_precision_score, roc_auc_score

import smoothbench as sb
from smoothbench.data import metrics
from support import node_dataset

ORACLES = {"roc_auc": roc_auc_score, "average_precision": average_precision_score}


def oracle(metric, scores, labels):
    """As OGB defines it: the mean over the labels that have both classes, without the missing ones."""
    known = [(truth[truth >= 0], column[truth >= 0]) for truth, column in zip(labels.T, scores.T, strict=True)]
    values = [ORACLES[metric](truth, column) for truth, column in known if len(set(truth)) == 2]
    return np.mean(values) if values else np.nan


@pytest.mark.parametrize("metric", ORACLES)
@given(seed=st.integers(0, 999), items=st.integers(1, 30), levels=st.sampled_from([1, 3, 1000]))
def test_ranking_metrics_equal_scikit_learn_with_ties_and_missing_labels(metric, seed, items, levels):
    random = np.random.RandomState(seed)
    scores, labels = random.randint(levels, size=(items, 3)).astype(np.float32), random.randint(-1, 2, (items, 3))
    expected = oracle(metric, scores, labels)
    assert metrics.score(metric, scores, torch.tensor(labels)) == pytest.approx(expected, nan_ok=True)
    assert metrics.is_defined(metric, torch.tensor(labels)) != np.isnan(expected)


@pytest.mark.parametrize("metric", ["accuracy", *ORACLES])
def test_a_resampled_score_is_the_score_of_that_resample(metric, monkeypatch):
    monkeypatch.setattr(metrics, "CHUNK_VALUES", 300)
    labels, logits, random = torch.arange(40) % 2, torch.randn(40, 2), np.random.RandomState(0)
    found = metrics.resampled_scores(metric, metrics.predictions(metric, logits, False), labels)
    assert len(found) == metrics.RESAMPLES
    judged = logits.argmax(1) if metric == "accuracy" else logits.softmax(1)[:, 1]
    for value in found[:20]:
        picks = random.randint(40, size=40)
        assert value == pytest.approx(ORACLES.get(metric, accuracy_score)(labels[picks], judged[picks]), abs=1e-6)


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (np.arange(60) % 3, {"metric": "roc_auc"}, "cannot score 3 classes"),
        (np.ones((60, 2)), {"metric": "accuracy"}, "cannot score 2 labels"),
        (np.arange(60) % 2, {"metric": "f1"}, "none of accuracy"),
        (2 * np.eye(60, 2), {}, "label 0 of item 0 is 2.0"),
        (
            np.arange(60) < 5,
            {"metric": "roc_auc", "splits": [sb.Split.of([0, 9], [1, 8], [7])]},
            "test nodes of split 0",
        ),
        (np.arange(60) % 2, {"splits": [sb.Split.of([0, 1], [2], [1])]}, "node 1 more than once, in train and test"),
    ],
)
def test_labels_that_cannot_be_scored_are_refused(labels, options, cause):
    with pytest.raises(ValueError, match=cause):
        sb.Dataset("bad", "node", node_dataset().graph, labels, **options)
