import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import smoothbench as sb

from .public_layouts import assert_same_edges, assert_trains, load

LABELS = np.arange(120) % 3 - 1
LABELLED = np.flatnonzero(LABELS >= 0)
KEYS = ("train", "valid", "test")


def write_pokec(root, **changes):
    random = np.random.RandomState(0)
    arrays = {"edge_index": random.randint(120, size=(2, 400)), "node_feat": random.rand(120, 65)}
    arrays |= {"label": LABELS, "num_nodes": 120} | changes
    (root / "pokec").mkdir(exist_ok=True)
    savemat(root / "pokec/pokec.mat", {key: value for key, value in arrays.items() if value is not None})
    return arrays


def listed(dataset):
    return [[part.tolist() for part in (split.train, split.val, split.test)] for split in dataset.splits]


def test_without_split_files_the_labelled_nodes_are_split_by_a_seed(tmp_path):
    arrays = write_pokec(tmp_path)
    dataset = load("pokec", tmp_path)
    assert_same_edges(dataset.graph, arrays["edge_index"])
    np.testing.assert_allclose(dataset.graph.x, arrays["node_feat"], rtol=1e-6)
    assert dataset.labels.tolist() == LABELS.tolist()
    order = np.random.RandomState(0).permutation(LABELLED).tolist()
    assert listed(dataset) == [[sorted(order[:40]), sorted(order[40:60]), sorted(order[60:])]]
    assert "50/25/25 at random" in dataset.notes[0]
    assert_trains(dataset)
    assert load("pokec", tmp_path / "pokec").edition == dataset.edition


@given(
    orders=st.lists(st.permutations(LABELLED.tolist()), min_size=1, max_size=3),
    kind=st.sampled_from([np.array, torch.tensor, list]),
)
def test_the_pickled_splits_of_linkx_read_back(tmp_path, orders, kind):
    write_pokec(tmp_path)
    splits = [[order[:30], order[30:50], order[50:]] for order in orders]
    (tmp_path / "splits").mkdir(exist_ok=True)
    np.save(tmp_path / "splits/pokec-splits.npy", [dict(zip(KEYS, map(kind, split), strict=True)) for split in splits])
    dataset = load("Pokec", tmp_path)
    assert listed(dataset) == [list(map(sorted, split)) for split in splits]
    assert "LINKX" in dataset.notes[0]


@pytest.mark.parametrize("number_format", ["%d", "%.18e"])
def test_the_split_of_difformer_comes_first(tmp_path, number_format):
    write_pokec(tmp_path)
    (tmp_path / "pokec/pokec-splits.npy").touch()
    (folder := tmp_path / "pokec/split_0.5_0.25").mkdir()
    for start, key in enumerate(KEYS):
        np.savetxt(folder / f"pokec_{key}.txt", LABELLED[start::3], number_format)
    dataset = load("Pokec", tmp_path)
    assert listed(dataset) == [[LABELLED[start::3].tolist() for start in range(3)]]
    assert "DIFFormer" in dataset.notes[0]
    (folder / "pokec_test.txt").write_text("1\n2.5\n")
    with pytest.raises(sb.RequestError, match=r"pokec_test\.txt, row 2: a node's number must be whole"):
        load("Pokec", tmp_path)


class Call:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.filterwarnings("ignore:Detected pickle protocol")
@pytest.mark.parametrize("inside_a_tensor", [False, True])
def test_a_split_file_cannot_run_code(tmp_path, inside_a_tensor):
    write_pokec(tmp_path)
    touch = Call(Path.touch, tmp_path / "touched")
    value = Call(torch.storage._load_from_bytes, pickle.dumps(touch)) if inside_a_tensor else touch
    np.save(tmp_path / "pokec/pokec-splits.npy", [{"train": value}])
    with pytest.raises(sb.RequestError, match=r"pokec-splits\.npy is not a list of train, valid and test nodes"):
        load("Pokec", tmp_path)
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"node_feat": None}, "pokec.mat has no dense array of numbers named node_feat"),
        ({"num_nodes": 121}, "pokec.mat has 120 rows of features, but num_nodes"),
        ({"label": LABELS + 1}, "pokec.mat: node 2 has the label 2"),
        ({"edge_index": np.array([[0, 1], [1, 120]])}, "pokec.mat: edge 1 leads to a node outside"),
    ],
)
def test_wrong_arrays_are_refused(tmp_path, changes, cause):
    write_pokec(tmp_path, **changes)
    with pytest.raises(sb.RequestError, match=cause):
        load("Pokec", tmp_path)


@pytest.mark.parametrize("kept", [0, 100, 20_000])
def test_a_cut_off_file_is_refused(tmp_path, kept):
    write_pokec(tmp_path)
    path = tmp_path / "pokec/pokec.mat"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(sb.RequestError, match=r"pokec\.mat is damaged"):
        load("Pokec", tmp_path)
