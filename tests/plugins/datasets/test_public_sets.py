"""The real files, against their published counts and against PyG's loaders."""

import hashlib
from importlib import resources

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric import datasets as pyg
from torch_geometric.transforms import NormalizeFeatures

import smoothbench as sb

from .public_layouts import assert_same_edges, assert_trains, keep_offline, load, registry, writable_copy, write_pubmed

# graphs, nodes, distinct edges, features (None for one-hot degrees), classes
COUNTS = {
    "MUTAG": (188, 3371, 7442, 7, 2),
    "PTC_MR": (344, 4915, 10_108, 18, 2),
    "PROTEINS": (1113, 43_471, 162_088, 3, 2),
    "IMDB-BINARY": (1000, 19_773, 193_062, None, 2),
    "IMDB-MULTI": (1500, 19_502, 197_806, None, 3),
    "NCI1": (4110, 122_747, 265_506, 37, 2),
    "ENZYMES": (600, 19_580, 74_564, 3, 6),
    "DD": (1178, 334_925, 1_686_092, 82, 2),  # PyG has 89 columns, of which 7 are empty.
    "REDDIT-BINARY": (2000, 859_254, 1_991_016, None, 2),
    "COLLAB": (5000, 372_474, 24_572_158, None, 3),
    "Cora": (1, 2708, 10_556, 1433, 7),
    "CiteSeer": (1, 3327, 9104, 3703, 6),
    "Minesweeper": (1, 10_000, 78_804, 7, 2),
    "Tolokers": (1, 11_758, 1_038_000, 10, 2),
    "chameleon_filtered": (1, 890, 17_708, 2325, 5),
    "squirrel_filtered": (1, 2223, 93_996, 2089, 5),
    "Texas": (1, 183, 325, 1703, 5),
    "Cornell": (1, 183, 298, 1703, 5),
    "Wisconsin": (1, 251, 515, 1703, 5),
    "Actor": (1, 7600, 30_019, 932, 5),
    "ogbg-molbace": (1513, 51_577, 111_536, 174, 2),
    "ogbg-molbbbp": (2039, 49_068, 105_842, 174, 2),
}
DIRECTED = {"Texas": 16, "Cornell": 3, "Wisconsin": 16, "Actor": 93}  # with their distinct self-loops
RANKED = {"Minesweeper", "Tolokers", "ogbg-molbace", "ogbg-molbbbp"}


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    keep_offline(monkeypatch)


@pytest.mark.parametrize("name", COUNTS)
def test_a_set_has_its_published_counts_and_trains(real_data, name):
    dataset = load(name, real_data)
    graph, counts = dataset.graph, dataset.graph.edge_counts
    edges = counts.listed - counts.loops - counts.repeats + DIRECTED.get(name, 0)
    if name not in DIRECTED:
        edges += counts.one_way
    width = graph.features.shape[1]
    graphs, nodes, published_edges, features, classes = COUNTS[name]
    assert (graph.num_graphs, graph.num_nodes, edges, dataset.num_classes) == (graphs, nodes, published_edges, classes)
    assert width == (features or len(graph.degree.unique()))
    assert dataset.metric == ("roc_auc" if name in RANKED else "accuracy")
    assert name != "COLLAB" or (counts.loops, dataset.labels.bincount().tolist()) == (2837, [2600, 775, 1625])
    assert_trains(dataset)


def assert_equals_pyg(ours, theirs):
    assert_same_edges(ours.graph, theirs.edge_index)
    torch.testing.assert_close(ours.graph.x, theirs.x)
    assert torch.equal(ours.labels[ours.labelled], theirs.y[ours.labelled])
    for part in ("train", "val", "test"):
        masks = theirs[f"{part}_mask"].reshape(theirs.num_nodes, -1).T
        for split, mask in zip(ours.splits, masks, strict=True):
            assert torch.equal(getattr(split, part), mask.nonzero()[:, 0])


@pytest.mark.parametrize(
    ("name", "folder", "oracle"),
    [
        ("Cora", "planetoid/Cora", lambda root: pyg.Planetoid(root, "Cora", transform=NormalizeFeatures())),
        ("CiteSeer", "planetoid/CiteSeer", lambda root: pyg.Planetoid(root, "CiteSeer", transform=NormalizeFeatures())),
        ("Minesweeper", "heterophilous/minesweeper", lambda root: pyg.HeterophilousGraphDataset(root, "Minesweeper")),
        ("Texas", "webkb/texas", lambda root: pyg.WebKB(root, "Texas")),
        ("Cornell", "webkb/cornell", lambda root: pyg.WebKB(root, "Cornell")),
        ("Wisconsin", "webkb/wisconsin", lambda root: pyg.WebKB(root, "Wisconsin")),
        ("Actor", "actor", lambda root: pyg.Actor(root / "actor")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_set_equals_pyg(real_data, tmp_path, name, folder, oracle):
    copy = writable_copy(real_data / folder, tmp_path / folder)
    assert_equals_pyg(load(name.lower(), real_data), oracle(copy.parent)[0])


def test_pubmed_in_its_layout_equals_pyg_and_trains(tmp_path):
    write_pubmed(tmp_path)
    dataset = load("PubMed", tmp_path)
    assert_equals_pyg(dataset, pyg.Planetoid(tmp_path / "planetoid", "PubMed", transform=NormalizeFeatures())[0])
    assert_trains(dataset)


@pytest.mark.parametrize(
    ("name", "metric"), [("Roman-empire", "accuracy"), ("Amazon-ratings", "accuracy"), ("Questions", "roc_auc")]
)
def test_the_other_heterophilous_sets_are_looked_for_where_pyg_keeps_them(tmp_path, name, metric):
    random, stem = np.random.RandomState(0), name.lower().replace("-", "_")
    part = random.randint(3, size=(10, 90))
    (folder := tmp_path / f"heterophilous/{stem}/raw").mkdir(parents=True)
    np.savez(
        folder / stem,
        node_features=random.rand(90, 4).astype(np.float32),
        node_labels=np.arange(90) % 2,
        edges=random.randint(90, size=(200, 2)),
        **{f"{key}_masks": part == number for number, key in enumerate(("train", "val", "test"))},
    )
    dataset = load(name, tmp_path)
    assert_equals_pyg(dataset, pyg.HeterophilousGraphDataset(tmp_path / "heterophilous", name)[0])
    assert dataset.metric == metric


def test_the_checksums_are_those_of_the_real_files_and_reach_the_download(real_data):
    lines = resources.files("smoothbench_datasets").joinpath("published.sha256").read_text().splitlines()
    known = [hashlib.sha256((real_data / line.split()[1]).read_bytes()).hexdigest() for line in lines]
    asked = []

    class Spy(sb.DataFiles):
        def folder(self, relative, needs, urls):
            asked.extend(urls.values())
            raise LookupError

    for name in [name for name, counts in COUNTS.items() if counts[0] == 1]:
        with pytest.raises(LookupError):
            registry().get("dataset", name)().load(Spy())
    assert sorted(asked) == sorted(known)


def write_actor(root, nodes, edges, count=6):
    (folder := root / "actor/raw").mkdir(parents=True, exist_ok=True)
    for file, rows in {"node_feature_label": ["node_id\tfeature\tlabel", *nodes], "graph_edges": edges}.items():
        (folder / f"out1_{file}.txt").write_text("\n".join(rows))
    masks = {f"{key}_mask": np.arange(count) % 3 == number for number, key in enumerate(("train", "val", "test"))}
    for number in range(10):
        np.savez(folder / f"film_split_0.6_0.2_{number}", **masks)


@given(
    order=st.permutations(range(6)),
    words=st.lists(st.lists(st.integers(0, 931), min_size=1, max_size=4), min_size=6, max_size=6),
    edges=st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=9),
)
def test_geom_gcn_files_read_back_in_any_order(tmp_path, order, words, edges):
    nodes = [f"{node}\t{','.join(map(str, words[node]))}\t{node % 2}" for node in order]
    write_actor(tmp_path, nodes, ["node_id\tnode_id", *(f"{u}\t{v}" for u, v in edges)])
    dataset = load("Actor", tmp_path)
    assert [set(row.nonzero()[:, 0].tolist()) for row in dataset.graph.x] == list(map(set, words))
    assert dataset.labels.tolist() == [0, 1] * 3
    assert_same_edges(dataset.graph, torch.tensor(edges, dtype=torch.long).reshape(-1, 2).T)


@pytest.mark.parametrize(
    ("last_node", "edges", "count", "cause"),
    [
        ("4\t1\t1", ["node_id"], 6, "label.txt, row 7: node 4 is repeated"),
        ("5\t932\t1", ["node_id"], 6, "label.txt, row 7: it has a keyword outside 0 to 931"),
        ("5\t1", ["node_id"], 6, "label.txt, row 7: it has 2 fields, not 3"),
        ("5\t1,x\t1", ["node_id"], 6, "label.txt, row 7: .*'x'"),
        ("5\t1\t1", ["node_id", "0\t1", "0\t6"], 6, "edges.txt, row 3: node 6 is outside 0 to 5"),
        ("5\t1\t1", ["0\t1"], 6, "edges.txt, row 1: the header"),
        ("5\t1\t1", ["node_id"], 7, "0.2_0.npz has no train_mask for 6 nodes"),
    ],
)
def test_damaged_geom_gcn_files_are_refused(tmp_path, last_node, edges, count, cause):
    write_actor(tmp_path, [*(f"{node}\t1\t{node % 2}" for node in range(5)), last_node], edges, count)
    with pytest.raises(sb.RequestError, match=cause):
        load("Actor", tmp_path)
