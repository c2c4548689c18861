import shutil

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from torch_geometric.datasets import TUDataset

import smoothbench as sb
from smoothbench.experiment.datasets import load_dataset
from smoothbench.registry import Registry
from smoothbench_datasets.text_tables import read_reals
from smoothbench_datasets.tu import read_tu
from support import graph_lists, pack

SMALL = {"A": [(1, 2)], "graph_indicator": [1, 1, 2, 2], "graph_labels": [0, 1]}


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


def write_tu(folder, tables, newline="\n", start="", end="\n", separator=", ", form="{}"):
    folder.mkdir(parents=True, exist_ok=True)
    for part, rows in tables.items():
        lines = [separator.join(map(form.format, np.atleast_1d(row))) for row in rows]
        (folder / f"X_{part}.txt").write_bytes((start + newline.join(lines) + end).encode())


@given(
    graphs=graph_lists(),
    newline=st.sampled_from(["\n", "\r\n", "\n \n", ",\n"]),
    start=st.sampled_from(["", "\ufeff"]),
    end=st.sampled_from(["", "\n", "\r\n\r\n", "\n,\n"]),
    separator=st.sampled_from([", ", ",", ";", "\t"]),
    form=st.sampled_from(["{}", "{}.0", "{:e}", " {} ", '"{}"']),
)
def test_tu_files_read_the_same_however_they_were_saved(tmp_path, graphs, newline, start, end, separator, form):
    assume(separator != ", " or '"' not in form)
    expected = pack([nx.path_graph(2), *graphs, nx.empty_graph(2)])  # PyG drops a last graph without edges.
    kinds, labels = np.arange(expected.num_nodes) % 2, np.arange(expected.num_graphs) % 2
    tables = {
        "A": expected.edge_index.T.numpy() + 1,
        "graph_indicator": expected.batch.numpy() + 1,
        "node_labels": 5 + 4 * kinds,
        "graph_labels": 2 * labels - 1,
    }
    write_tu(tmp_path, tables, newline, start, end, separator, form)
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
        ({"A": [(1, "two")]}, "X_A.txt, row 1: expected 2 numbers, not '1, two'"),
        ({"A": [(1, 2), "", ("#VALUE!", 4), (3, 4)]}, "X_A.txt, row 3: expected 2 numbers, not '#VALUE!, 4'"),
        ({"A": [(1, 2), "", (1.5, 2)]}, "X_A.txt, row 3: expected whole numbers"),
        ({"node_attributes": [1, 2, "nan", 4]}, "X_node_attributes.txt, row 3: a number is not finite"),
        ({"graph_labels": [1, 0.25]}, "X_graph_labels.txt, row 2: .* regression"),
        ({"A": []}, "X_A.txt is empty"),
        ({"graph_indicator": [1, 2, 1, 2]}, "row 3: .* in order"),
        ({"graph_labels": [0]}, "1 rows for 2 graphs"),
        ({"node_labels": [0, 1]}, "2 rows for 4 nodes"),
    ],
)
def test_a_damaged_tu_folder_is_refused_with_file_and_cause(tmp_path, damage, cause):
    write_tu(tmp_path, SMALL | damage)
    with pytest.raises(ValueError, match=cause):
        read_tu(tmp_path, "X")


def test_attributes_come_before_the_node_labels_as_in_pyg(real_data, tmp_path):
    writable_copy(real_data / "tu/ENZYMES", tmp_path / "ENZYMES")
    ours = load("ENZYMES[attributes=true]", real_data)
    assert ours.name == "ENZYMES[attributes=true]"
    assert ours.digest == load(TUDataset(tmp_path, "ENZYMES", use_node_attr=True)).digest


def test_attributes_are_read_by_default_only_without_node_labels(tmp_path):
    write_tu(tmp_path, SMALL | {"node_attributes": [0.5, 1, 2, 3], "edge_labels": [0]})
    assert read_tu(tmp_path, "X").graph.x.tolist() == [[0.5], [1], [2], [3]]
    write_tu(tmp_path, {"node_labels": [(0, 5), (0, 6), (1, 5), (1, 6)]})
    dataset = read_tu(tmp_path, "X")
    assert dataset.graph.x.tolist() == [[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1]]
    assert dataset.notes[0] == "Not read: node attributes (attributes=true reads them), edge labels."


@pytest.mark.parametrize("inner", ["", "raw"])
def test_a_folder_is_found_by_path_and_by_name(tmp_path, inner):
    folder = tmp_path / "tu/Mine"
    write_tu(folder / inner, SMALL)
    for text in (folder, folder / inner, "mINE", "tu[name=mine]", f"tu[path={folder}]"):
        dataset = load(text, tmp_path)
        assert (dataset.name, dataset.labels.tolist()) == ("Mine", [0, 1])
    assert load("tu[name=mine,metric=roc_auc]", tmp_path).name == "Mine[metric=roc_auc]"


def test_a_set_of_the_collection_is_fetched_under_its_own_spelling(tmp_path, monkeypatch):
    write_tu(tmp_path, SMALL)
    asked = []
    monkeypatch.setattr(sb.DataFiles, "folder", lambda _, place, needs, urls: asked.extend([place, *urls]) or tmp_path)
    assert load("tu[name=nci109]").name == "NCI109"
    assert asked == ["tu/NCI109/raw", "https://www.chrsmrrs.com/graphkerneldatasets/NCI109.zip"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tu[name=Mutagenicty]", "Did you mean 'Mutagenicity'"),
        ("PROTIENS", "Did you mean 'PROTEINS'"),
        ("tu[name=QM9]", "regression set"),
        ("tu", "give a name or a folder"),
    ],
)
def test_an_unusable_name_starts_no_download(monkeypatch, text, cause):
    monkeypatch.delattr(sb.DataFiles, "folder")
    with pytest.raises(sb.RequestError, match=cause):
        load(text)


def test_a_regression_folder_is_refused(tmp_path):
    write_tu(tmp_path, {"A": [(1, 2)], "graph_indicator": [1, 1], "graph_attributes": [0.5]})
    with pytest.raises(sb.RequestError, match="regression set"):
        load(tmp_path)


def test_decimal_commas_are_read_beside_semicolons_and_refused_where_ambiguous(tmp_path):
    (file := tmp_path / "X_node_attributes.txt").write_text("0,5;-0,75\n1;2,25\n")
    assert read_reals(file).tolist() == [[0.5, -0.75], [1, 2.25]]
    file.write_text("0,5\n-0,75\n")
    with pytest.raises(ValueError, match="may have decimal commas"):
        read_reals(file)
