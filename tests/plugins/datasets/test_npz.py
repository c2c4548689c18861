import io
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smoothbench as sb
from smoothbench.experiment.datasets import load_dataset
from smoothbench.registry import Registry
from smoothbench_datasets.npz import read_npz
from support import graph_lists, pack

PARTS = ("train", "val", "test")
SMALL = {"x": np.eye(4), "y": [0, 1, 0, 1], "edge_index": [[0, 1, 2], [1, 2, 3]]}
MASKS = {f"{part}_mask": np.arange(4) == number for number, part in enumerate(PARTS)}


def read(folder, arrays, save=np.savez):
    save(folder / "mine.npz", **{key: array for key, array in arrays.items() if array is not None})
    return read_npz(folder / "mine.npz", "mine")


@given(
    graphs=graph_lists(),
    splits=st.integers(1, 3),
    save=st.sampled_from([np.savez, np.savez_compressed]),
    whole=st.sampled_from([np.int64, ">i4", np.uint8, np.float32]),
    flag=st.sampled_from([bool, np.uint8]),
)
def test_both_sets_of_names_give_the_same_dataset(tmp_path, graphs, splits, save, whole, flag):
    graph = pack([nx.disjoint_union_all([nx.path_graph(3), *graphs])])
    x, y, edges = graph.x.numpy(), (np.arange(graph.num_nodes) % 2).astype(whole), graph.edge_index.numpy()
    part = (np.arange(splits)[:, None] + np.arange(graph.num_nodes)) % 3
    expected = sb.Dataset("", "node", graph, y, [sb.Split.of(row == 0, row == 1, row == 2) for row in part])
    benchmark = {"node_features": x, "node_labels": y, "edges": edges.T.astype(whole)}
    pyg = {"x": x, "y": y[:, None], "edge_index": edges.astype(whole)}
    for number, name in enumerate(PARTS):
        benchmark[f"{name}_masks"] = (part == number).astype(flag)
        pyg[f"{name}_mask"] = benchmark[f"{name}_masks"].T
    assert read(tmp_path, benchmark, save).edition == read(tmp_path, pyg, save).edition == expected.edition


@given(graphs=graph_lists(), keys=st.sampled_from([["batch"], ["ptr"], ["batch", "ptr"]]), with_x=st.booleans())
def test_batch_or_ptr_makes_a_graph_task(tmp_path, graphs, keys, with_x):
    graph = pack([nx.path_graph(2), *graphs])
    x, y, edges = graph.x if with_x else None, np.resize([-1, 1], graph.num_graphs), graph.edge_index.numpy()
    weights = 1.0 + edges.sum(0)
    expected = sb.Dataset("", "graph", sb.Graph.from_edges(edges, x, graph.sizes, weights), y)
    arrays = {"x": x, "y": y, "edge_index": edges, "edge_weight": weights} | {key: getattr(graph, key) for key in keys}
    assert read(tmp_path, arrays).edition == expected.edition


@pytest.mark.parametrize("y", [[3, -1, 5, 3], [3, np.nan, 5, 3], ["a", "", "b", "a"], [b"a", b"", b"b", b"a"]])
def test_a_node_may_have_no_label(tmp_path, y):
    assert read(tmp_path, SMALL | {"y": y}).labels.tolist() == [0, -1, 1, 0]


def test_a_matrix_of_labels_is_a_multi_label_task(tmp_path):
    dataset = read(tmp_path, SMALL | {"y": [[1, 1], [0, np.nan], [0, 1], [1, 0]]})
    assert dataset.labels.tolist() == [[1, 1], [0, -1], [0, 1], [1, 0]]


def test_the_key_decides_the_orientation_of_two_edges(tmp_path):
    square = [[0, 1], [2, 3]]
    by_column = read(tmp_path, SMALL | {"edge_index": square}).graph.adjacency.to_dense()
    by_row = read(tmp_path, SMALL | {"edge_index": None, "edges": square}).graph.adjacency.to_dense()
    assert (by_column[0].tolist(), by_row[0].tolist()) == ([0, 0, 1, 0], [0, 1, 0, 0])


def test_a_path_names_the_dataset_and_the_rest_is_noted(tmp_path):
    np.savez(tmp_path / "mine.npz", **SMALL, edge_weights=[1, 2, 3])
    plain = load_dataset(tmp_path / "mine.npz", Registry(), sb.DataFiles()).dataset
    ranked = load_dataset(f"npz[path={tmp_path}/mine.npz,metric=roc_auc]", Registry(), sb.DataFiles()).dataset
    assert (plain.name, ranked.name, ranked.metric) == ("mine.npz", "mine.npz[metric=roc_auc]", "roc_auc")
    assert "Not read: edge_weights." in plain.notes


def test_an_archive_cannot_run_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    with pytest.raises(ValueError, match="y holds Python objects"):
        read(tmp_path, SMALL | {"y": np.array([Touch()])})
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"y": None}, "neither y nor node_labels, only x, edge_index"),
        ({"y": np.eye(4)}, "one-hot"),
        ({"edges": [[0, 1]]}, "both edge_index and edges"),
        ({"edge_index": [[0, 1], [1, 2], [2, 3]]}, r"shape \(3, 2\), but must be 2 × edges"),
        ({"edge_index": [[0], [4]]}, "outside 0 to 3"),
        ({"x": np.eye(4) * 1j}, "not real numbers"),
        ({"x": np.full((4, 1), np.nan)}, "not finite"),
        ({"batch": [0, 1, 0, 1]}, "in order"),
        ({"ptr": [0, 2, 10**15]}, "but the features have 4 rows"),
        ({"ptr": [0, 2, 10**15], "x": None, "y": [0, 1]}, "the limit is"),
        ({"ptr": [0, 1, 4], "batch": [0, 0, 1, 1]}, "disagree"),
        (MASKS | {"val_mask": None}, "val_mask is missing"),
        (MASKS | {"val_mask": [0, 1, 2, 3]}, "not indices"),
        (MASKS | {"val_mask": np.ones((2, 4))}, "4 × splits"),
        (MASKS | {"val_mask": MASKS["test_mask"]}, "node 2 more than once, in val and test"),
    ],
)
def test_a_faulty_archive_is_refused_with_the_cause(tmp_path, damage, cause):
    with pytest.raises(ValueError, match=rf"mine\.npz: .*{cause}"):
        read(tmp_path, SMALL | damage)


def test_a_header_cannot_promise_more_than_the_archive_holds(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    with zipfile.ZipFile(tmp_path / "mine.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
    with pytest.raises(ValueError, match="x is cut off"):
        read_npz(tmp_path / "mine.npz", "mine")


def test_a_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("smoothbench_datasets.archives.ANY_RATIO_BYTES", 2**20)
    with pytest.raises(ValueError, match="times its size"):
        read(tmp_path, {"x": np.zeros(2**25, dtype=np.uint8)}, np.savez_compressed)


@given(cut=st.integers(0, 700), byte=st.sampled_from([b"", b"\x00", b"\xff"]))
def test_a_damaged_file_is_refused_or_reads_the_same(tmp_path, cut, byte):
    expected, path = read(tmp_path, SMALL, np.savez_compressed).edition, tmp_path / "mine.npz"
    sound = path.read_bytes()
    path.write_bytes(sound[:cut] + (byte and byte + sound[cut + 1 :]))
    try:
        outcome = read_npz(path, "mine").edition
    except ValueError as error:
        outcome = str(error)
    assert outcome == expected or outcome.startswith(f"{path}: ")
