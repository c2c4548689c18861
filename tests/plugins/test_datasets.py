import pickle
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors
from torch_geometric.datasets import Planetoid, TUDataset
from torch_geometric.transforms import NormalizeFeatures
from torch_geometric.utils import coalesce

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


@pytest.mark.parametrize("name", ["Cora", "CiteSeer"])
def test_planetoid_equals_pyg(real_data, tmp_path, name):
    writable_copy(real_data / "planetoid" / name, tmp_path / name)
    ours, theirs = load(name.lower(), real_data), Planetoid(tmp_path, name, transform=NormalizeFeatures())[0]
    assert torch.equal(coalesce(ours.graph.edge_index), coalesce(theirs.edge_index))
    torch.testing.assert_close(ours.graph.x, theirs.x)
    labelled = ours.labels >= 0
    assert torch.equal(ours.labels[labelled], theirs.y[labelled])
    for part in ("train", "val", "test"):
        assert torch.equal(getattr(ours.splits[0], part), theirs[f"{part}_mask"].nonzero()[:, 0])


def test_a_planetoid_file_cannot_run_code(real_data, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    folder = writable_copy(real_data / "planetoid/Cora", tmp_path / "planetoid/Cora")
    (folder / "raw/ind.cora.graph").write_bytes(pickle.dumps(Touch()))
    with pytest.raises(sb.RequestError, match=r"ind\.cora\.graph is not a Planetoid file"):
        load("Cora", tmp_path)
    assert not (tmp_path / "touched").exists()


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


def test_digits_joins_each_image_to_its_nearest():
    dataset = load("Digits[neighbours=3]")
    graph, split = dataset.graph, dataset.splits[0]
    assert dataset.name == "digits[neighbours=3]"
    radius = torch.tensor(NearestNeighbors(n_neighbors=3).fit(graph.x).kneighbors()[0][:, -1]).float() + 1e-4
    sources, targets = graph.edge_index
    assert ((graph.x[sources] - graph.x[targets]).norm(dim=1) <= radius[sources].maximum(radius[targets])).all()
    assert graph.degree.min() == 3
    assert (dataset.labels[split.train].bincount().tolist(), len(split.val), len(split.test)) == ([10] * 10, 400, 1297)


def test_generated_classes_differ_in_shape_but_not_in_density():
    dataset = load("network-models[graphs=60,nodes=30]")
    graph = dataset.graph
    assert torch.equal(graph.pool(graph.degree.float()), 4.0 * graph.sizes)
    spread = graph.pool((graph.degree - 4.0) ** 2) / graph.sizes
    uniform, small_world, preferential = (spread[dataset.labels == label].mean() for label in range(3))
    assert small_world < uniform < preferential
    assert load(dataset.name).digest == dataset.digest != load("network-models[graphs=60,nodes=30,seed=1]").digest
