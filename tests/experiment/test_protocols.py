import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import smoothbench as sb
from smoothbench.data.split_files import read_splits
from smoothbench.experiment.datasets import load_dataset
from smoothbench.experiment.protocols import protocol_for
from smoothbench.registry import Registry
from smoothbench.training import fit
from support import graph_dataset, node_dataset, planned

QUICK = {"epochs": 10, "hidden": 4, "lr": 0.1}


def nodes(labels, **options):
    graph = sb.Graph.from_edges([[0], [1]], None, [len(labels)])
    return sb.Dataset("nodes", "node", graph, labels, labelled=np.asarray(labels) >= 0, **options)


def test_few_labels_draws_twenty_per_class_and_ignores_the_datasets_own_split():
    dataset = nodes(np.arange(2200) % 4 - 1, splits=[sb.Split.of([1], [2], [3])])
    splits = protocol_for("few-labels", dataset).splits
    assert len({split.digest for split in splits}) == 10
    for split in splits:
        assert (dataset.labels[split.train].bincount().tolist(), len(split.val), len(split.test)) == (
            [20] * 3,
            500,
            1000,
        )
        assert len(torch.cat([split.train, split.val, split.test]).unique()) == 1560


@pytest.mark.parametrize(
    ("protocol", "dataset", "cause"),
    [
        ("few-labels", node_dataset(), "takes 1,560 labelled nodes, and there are 60"),
        ("few-labels", graph_dataset(), "of nodes that have one class each"),
        ("best-epoch", node_dataset(), "for graph tasks"),
        ("best_epoch", node_dataset(), "Did you mean 'best-epoch'"),
        (
            "standard",
            nodes([0] * 10 + [7, 7], rows=("nodes.csv", range(2, 14))),
            "class 7, of the node in nodes.csv, row 12, is too small to split: it has 2 nodes",
        ),
    ],
)
def test_a_protocol_that_does_not_fit_is_refused(protocol, dataset, cause):
    with pytest.raises(sb.RequestError, match=cause):
        protocol_for(protocol, dataset)


def test_best_epoch_reports_the_one_epoch_with_the_best_mean_over_the_test_folds(workspace):
    dataset = graph_dataset(with_split=False)
    (row,) = sb.run(dataset, "gin", protocol="best-epoch", params=QUICK, seeds=2, probes="none", jobs=0).to_dict(
        "records"
    )
    (plan,) = planned(dataset, "gin", protocol="best-epoch", **QUICK)
    assert [len(split.train) + len(split.test) for split in plan.splits] == [42] * 10
    curves = np.array([fit(plan.final_specs(split, {})[0], dataset.private_copy).curves["val"] for split in range(10)])
    best, first_seed = curves.mean(0).argmax(), row["fits"][::2]
    assert [(one["best_epoch"], one["test"], one["val"]) for one in first_seed] == [
        (best + 1, x, None) for x in curves[:, best]
    ]
    assert curves[:, best].mean() < curves.max(1).mean()
    assert row["optimistic"]


def test_best_epoch_tunes_one_setting_for_all_folds_and_has_its_own_leaderboard(workspace):
    dataset, options = (
        graph_dataset(with_split=False),
        {"params": {"epochs": 2, "hidden": 4}, "probes": "none", "jobs": 0},
    )
    (row,) = sb.tune(dataset, "gin", protocol="best-epoch", trials=3, **options).to_dict("records")
    assert len({json.dumps(one["params"]) for one in row["fits"]}) == 1
    assert len(row["study"]["history"]) == 3
    sb.run(dataset, "gin", **options)
    assert sb.leaderboard().protocol.tolist() == ["best-epoch", "standard"]
    with pytest.raises(sb.RequestError, match="stop early"):
        planned(dataset, "gin", protocol="best-epoch", patience=3)


def fold(train, val, test):
    return {"test": list(test), "model_selection": [{"train": list(train), "validation": list(val)}]}


@given(st.permutations(range(42)), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from([None, 2]))
def test_a_split_file_is_read_however_it_was_saved(tmp_path, order, encoding, indent):
    (file := tmp_path / "s.json").write_text(
        json.dumps([fold(order[:30], order[30:35], order[35:])], indent=indent), encoding
    )
    (split,) = read_splits(file, graph_dataset())
    assert (split.val.tolist(), split.test.tolist()) == (sorted(order[30:35]), sorted(order[35:]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([fold(range(30), range(29, 35), range(35, 42))], "uses graph 29 more than once, in train and val"),
        ([fold(range(1, 30), range(30, 35), range(35, 43))], "outside 0 to 41"),
        ([fold(range(10), range(10, 15), range(15, 20))], "has 20 graphs, not 42"),
        ([fold([0.5], [1], [2])], "at /0/model_selection/0/train/0"),
        ([{"test": [1]}], "at /0/model_selection: Field required"),
        ([], "at least 1 item"),
        ("<html>", "line 1 column 1"),
    ],
)
def test_a_bad_split_file_is_refused_with_place_and_cause(tmp_path, content, cause):
    (file := tmp_path / "s.json").write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(sb.RequestError, match=rf"s\.json.*{cause}"):
        planned(graph_dataset(), "gin", splits=file)


def test_splits_from_a_file_share_no_leaderboard_with_others(workspace, tmp_path):
    (file := tmp_path / "mine.json").write_text(json.dumps([fold(range(30), range(30, 35), range(35, 42))]))
    for splits in (None, file):
        sb.run(graph_dataset(), "gin", splits=splits, params=QUICK, seeds=1, probes="none", jobs=0)
    assert [name.rpartition("-")[0] for name in sb.leaderboard().protocol] == ["", "standard:mine"]


@pytest.mark.parametrize(
    ("name", "file"), [("PROTEINS", "CHEMICAL/PROTEINS_full"), ("IMDB-MULTI", "COLLABORATIVE_1/IMDB-MULTI")]
)
def test_the_published_split_files_fit_their_datasets(real_data, name, file):
    dataset = load_dataset(name, Registry(), sb.DataFiles(real_data)).dataset
    splits = protocol_for("standard", dataset, real_data / f"splits/errica/{file}_splits.json").splits
    assert torch.cat([split.test for split in splits]).sort().values.tolist() == list(range(len(dataset.labels)))
    counts = torch.stack([dataset.labels[split.test].bincount() for split in splits])
    assert (counts.amax(0) - counts.amin(0)).max() <= 1
