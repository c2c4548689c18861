import shutil

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.datasets import TUDataset

import smoothbench as sb
from smoothbench.experiment.datasets import load_dataset
from smoothbench.registry import Registry
from smoothbench_datasets.tu import read_tu
from support import graph_lists, pack


def load(name, folder=None):
    return load_dataset(name, Registry(), sb.DataFiles(folder)).dataset


def writable_copy(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    for folder in (target, target / "raw"):
        folder.chmod(0o755)
    return target


@pytest.mark.parametrize("name", ["MUTAG", "PROTEINS", "IMDB-BINARY"])
def test_tu_equals_pyg(real_data, tmp_path, name):
    writable_copy(real_data / "tu" / name, tmp_path / name)
    ours, theirs = load(name, real_data), load(TUDataset(tmp_path, name))
    assert ours.digest == theirs.digest
    assert ("ego" in ours.tags) == (name == "IMDB-BINARY")


def write_tu(folder, tables, newline="\n", start="", end="\n"):
    for part, rows in tables.items():
        lines = [", ".join(map(str, np.atleast_1d(row))) for row in rows]
        (folder / f"X_{part}.txt").write_bytes((start + newline.join(lines) + end).encode())


@given(
    graphs=graph_lists(),
    newline=st.sampled_from(["\n", "\r\n", "\n \n"]),
    start=st.sampled_from(["", "\ufeff"]),
    end=st.sampled_from(["", "\n", "\r\n\r\n"]),
)
def test_tu_files_read_the_same_however_they_were_saved(tmp_path, graphs, newline, start, end):
    expected = pack([nx.path_graph(2), *graphs, nx.empty_graph(2)])  # PyG drops a last graph without edges.
    kinds, labels = np.arange(expected.num_nodes) % 2, np.arange(expected.num_graphs) % 2
    tables = {
        "A": expected.edge_index.T.numpy() + 1,
        "graph_indicator": expected.batch.numpy() + 1,
        "node_labels": 5 + 4 * kinds,
        "graph_labels": 2 * labels - 1,
    }
    write_tu(tmp_path, tables, newline, start, end)
    dataset = read_tu(tmp_path, "X")
    assert dataset.graph.structure_digest == expected.structure_digest
    assert np.array_equal(dataset.graph.x, np.eye(2)[kinds])
    assert dataset.labels.tolist() == labels.tolist()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"A": [(1, 2), (3, 5)]}, "X_A.txt, row 2: the nodes are numbered 1 to 4"),
        ({"A": [(2, 3)]}, "X_A.txt, row 1: the edge joins two different graphs"),
        ({"A": [(1, 2, 3)]}, "X_A.txt has 3 columns"),
        ({"A": [(1, "two")]}, "X_A.txt: could not convert string ' two'"),
        ({"A": [(1, 2), ("#VALUE!", 4)]}, "could not convert string '#VALUE!'"),
        ({"A": []}, "X_A.txt is empty"),
        ({"graph_indicator": [1, 2, 1, 2]}, "in order"),
        ({"graph_labels": [0]}, "1 rows for 2 graphs"),
        ({"node_labels": [0, 1]}, "2 rows for 4 nodes"),
    ],
)
def test_a_damaged_tu_folder_is_refused_with_file_and_cause(tmp_path, damage, cause):
    write_tu(tmp_path, {"A": [(1, 2)], "graph_indicator": [1, 1, 2, 2], "graph_labels": [0, 1]} | damage)
    with pytest.raises(ValueError, match=cause):
        read_tu(tmp_path, "X")
