"""OGB's sets, against OGB's own readers and Evaluator."""

import gzip
import importlib
import pickle
import subprocess
import sys
from importlib import util
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

import smoothbench as sb
from smoothbench_datasets import streams
from smoothbench_datasets.ogb_evaluator import OgbEvaluator

from .public_layouts import (
    assert_same_edges,
    assert_trains,
    keep_offline,
    load,
    registry,
    writable_copy,
    write_ogb,
    write_table,
)


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    keep_offline(monkeypatch)


def write_arxiv(root):
    random = np.random.RandomState(1)
    tables = {"node_feat": lambda n, _: random.randn(n, 128).round(6), "node_year": lambda n, _: [2020] * n}
    return write_ogb(root, "ogbn-arxiv", [200], np.arange(200) % 40, "time", **tables)


def write_proteins(root):
    random = np.random.RandomState(1)
    tables = {"edge_feat": lambda _, m: random.rand(m, 8).round(3), "node_species": lambda n, _: [9606] * n}
    return write_ogb(root, "ogbn-proteins", [90], random.randint(2, size=(90, 112)), "species", **tables)


def write_molecules(root, name="ogbg-moltox21", tasks=12, bare=()):
    random = np.random.RandomState(1)
    labels = random.choice([0, 1, np.nan], size=(60, tasks))
    labels[list(bare)] = np.nan
    tables = {
        "node_feat": lambda n, _: random.randint([119, 5, 12, 12, 10, 6, 6, 2, 2], size=(n, 9)),
        "edge_feat": lambda _, m: random.randint(2, size=(m, 3)),
    }
    return write_ogb(root, name, random.randint(2, 9, size=60), labels, "scaffold", **tables)


def assert_same_targets(ours, theirs, module):
    """The labels, the split, and after a fit the test score."""
    labels = theirs.labels.reshape(len(ours.labels), -1)
    assert np.array_equal(ours.labels.reshape(labels.shape), np.nan_to_num(labels, nan=-1))
    split = theirs.get_idx_split()
    for part, key in {"train": "train", "val": "valid", "test": "test"}.items():
        assert getattr(ours.splits[0], part).tolist() == sorted(split[key])
    assert ours.evaluator == OgbEvaluator(ours.name)
    result, truth = assert_trains(ours), labels[np.sort(split["test"])]
    scores = module.Evaluator(ours.name).eval({"y_true": truth, "y_pred": np.reshape(result.predictions, truth.shape)})
    assert [result.test] == pytest.approx(list(scores.values()), abs=1e-3)  # The predictions are stored rounded.


@pytest.mark.parametrize(("name", "write"), [("ogbn-arxiv", write_arxiv), ("ogbn-proteins", write_proteins)])
def test_a_node_set_in_its_layout_equals_ogb_and_trains(tmp_path, monkeypatch, name, write):
    monkeypatch.setattr(streams, "BLOCK_CHARACTERS", 1000)
    write(tmp_path)
    module = importlib.import_module("ogb.nodeproppred")
    ours, theirs = load(name, tmp_path), module.NodePropPredDataset(name, tmp_path / "ogb")
    assert_same_edges(ours.graph, theirs.graph["edge_index"])
    if (x := theirs.graph["node_feat"]) is None:
        ends, values = theirs.graph["edge_index"][0], theirs.graph["edge_feat"]
        x = pd.DataFrame(values).groupby(ends).mean().reindex(range(90), fill_value=0).to_numpy()
    np.testing.assert_allclose(ours.graph.x, x, rtol=1e-5)
    assert_same_targets(ours, theirs, module)


def assert_same_molecules(name, root):
    module = importlib.import_module("ogb.graphproppred")
    ours, theirs = load(name, root), module.GraphPropPredDataset(name, root / "ogb")
    assert ours.graph.sizes.tolist() == [graph["num_nodes"] for graph in theirs.graphs]
    shifted = [graph["edge_index"] + int(start) for graph, start in zip(theirs.graphs, ours.graph.ptr, strict=False)]
    assert_same_edges(ours.graph, np.concatenate(shifted, axis=1))
    atoms = np.concatenate([graph["node_feat"] for graph in theirs.graphs])
    widths = importlib.import_module("ogb.utils.features").get_atom_feature_dims()
    codes = [sparse.eye_array(width, format="csr")[column] for width, column in zip(widths, atoms.T, strict=True)]
    assert np.array_equal(ours.graph.x, sparse.hstack(codes).toarray())
    assert any("bond features are not read" in note for note in ours.notes)
    assert_same_targets(ours, theirs, module)


def test_real_molecules_equal_ogb(real_data, tmp_path):
    writable_copy(real_data / "ogb/ogbg_molbace", tmp_path / "ogb/ogbg_molbace").joinpath("processed").mkdir()
    assert_same_molecules("ogbg-molbace", tmp_path)


@pytest.mark.parametrize(("name", "tasks"), [("ogbg-moltox21", 12), ("ogbg-molmuv", 17)])
def test_molecules_with_missing_labels_equal_ogb_and_train(tmp_path, name, tasks):
    write_molecules(tmp_path, name, tasks)
    assert_same_molecules(name, tmp_path)


def test_a_molecule_without_any_label_leaves_the_split(tmp_path):
    write_molecules(tmp_path, bare=[7])
    dataset = load("ogbg-moltox21", tmp_path)
    (split,) = dataset.splits
    assert set(range(60)) - {*split.train.tolist(), *split.val.tolist(), *split.test.tolist()} == {7}
    assert any("no label at all: 1 of its graphs" in note for note in dataset.notes)


def test_the_sources_agree_with_the_catalogue_of_ogb():
    package = Path(util.find_spec("ogb").origin).parent
    tables = [pd.read_csv(package / kind / "master.csv", index_col=0).T for kind in ("graphproppred", "nodeproppred")]
    catalogue = pd.concat(tables)
    wanted = catalogue.index.str.startswith("ogbg-mol") & (catalogue["task type"] == "binary classification")
    metrics = {"rocauc": "roc_auc", "ap": "average_precision", "acc": "accuracy"}
    for name in [*catalogue.index[wanted], "ogbn-arxiv", "ogbn-proteins"]:
        source, row = registry().get("dataset", name), catalogue.loc[name]
        assert source.url == row["url"].replace("http:", "https:")
        assert (source.split, source.metric) == (row["split"], metrics[row["eval metric"]])
        assert max(source.tasks, 1) == int(row["num tasks"])


def test_a_fresh_process_scores_without_the_package_that_checks_its_version():
    script = """
import pickle, sys, numpy
score = pickle.load(sys.stdin.buffer)(numpy.array([[0.1], [0.4], [0.3], [0.9]]), numpy.array([[0], [0], [1], [1]]))
print(score, sorted({"ogb", "outdated", "duckdb", "torch_geometric"} & set(sys.modules)))
"""
    script = 'import sys; sys.addaudithook(lambda event, _: event == "socket.getaddrinfo" and sys.exit(1))' + script
    run = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(OgbEvaluator("ogbg-molhiv")), stdout=-1)
    assert run.stdout.strip() == b"0.75 []"


@pytest.mark.parametrize(
    ("table", "row", "line", "cause"),
    [
        ("raw/edge", 2, "0,9", "edge.csv.gz, row 2: node 9 is outside 0 to"),
        ("raw/edge", 3, "0,x", "edge.csv.gz, row 3: could not convert string 'x' to int32 in column 2"),
        ("raw/edge", 3, "0,1,1", "edge.csv.gz, row 3: it has 3 columns, not 2"),
        ("raw/edge", 3, "", r"edge.csv.gz has \d+ rows, not the \d+ expected"),
        ("raw/edge", 3, "0,1\n0,1", r"edge.csv.gz has more than the \d+ rows"),
        ("raw/node-feat", 4, "0,5,0,0,0,0,0,0,0", "node-feat.csv.gz, row 4: the category 5 is outside 0 to 4"),
        ("raw/graph-label", 5, "2" + ",0" * 11, "graph-label.csv.gz, row 5: could not convert string '2'"),
        ("raw/graph-label", 5, "1,0", "graph-label.csv.gz, row 5: it has 2 columns, not 12"),
        ("raw/num-node-list", 6, "0", "num-node-list.csv.gz, row 6: the count 0 is below 1"),
        ("raw/num-node-list", 6, "2000000000", r"node-feat.csv.gz has \d+ rows, not the 2,000,000"),
        ("split/scaffold/test", 7, "60", "test.csv.gz, row 7: graph 60 is outside 0 to 59"),
    ],
)
def test_a_damaged_table_is_refused_with_file_row_and_cause(tmp_path, table, row, line, cause):
    path = write_molecules(tmp_path) / f"{table}.csv.gz"
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    lines[row - 1] = line
    path.write_bytes(gzip.compress("\n".join(lines).encode()))
    with pytest.raises(sb.RequestError, match=cause):
        load("ogbg-moltox21", tmp_path)


def test_a_cut_off_table_is_refused(tmp_path):
    path = write_proteins(tmp_path) / "raw/edge-feat.csv.gz"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(sb.RequestError, match=r"edge-feat\.csv\.gz is damaged or cut off"):
        load("ogbn-proteins", tmp_path)


@given(
    table=arrays(np.float64, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.floats(-1e9, 1e9)),
    block=st.integers(1, 300),
    bad=st.integers(0, 80),
)
def test_a_table_reads_back_and_its_faults_are_placed_in_blocks_of_any_size(tmp_path, monkeypatch, table, block, bad):
    monkeypatch.setattr(streams, "BLOCK_CHARACTERS", block)
    write_table(path := tmp_path / "table.csv.gz", table)
    assert np.array_equal(streams.number_table(path, table.shape[1], np.float64, len(table)), table)
    table.flat[bad % table.size] = np.inf
    write_table(path, table)
    with pytest.raises(ValueError, match=f"row {bad % table.size // table.shape[1] + 1}: .* not finite"):
        streams.number_table(path, table.shape[1], np.float64)
