import pickle
from pathlib import Path

import pytest
import torch
from sklearn.neighbors import NearestNeighbors

import smoothbench as sb

from .datasets.public_layouts import load, writable_copy


def test_a_planetoid_file_cannot_run_code(real_data, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    folder = writable_copy(real_data / "planetoid/Cora", tmp_path / "planetoid/Cora")
    (folder / "raw/ind.cora.graph").write_bytes(pickle.dumps(Touch()))
    with pytest.raises(sb.RequestError, match=r"ind\.cora\.graph is not a Planetoid file"):
        load("Cora", tmp_path)
    assert not (tmp_path / "touched").exists()


def test_digits_joins_each_image_to_its_nearest():
    dataset = load("Digits[neighbours=3]")
    graph, split = dataset.graph, dataset.splits[0]
    assert dataset.name == "digits[neighbours=3]"
    radius = torch.tensor(NearestNeighbors(n_neighbors=3).fit(graph.x).kneighbors()[0][:, -1]).float() + 1e-4
    sources, targets = graph.edge_index
    assert ((graph.x[sources] - graph.x[targets]).norm(dim=1) <= radius[sources].maximum(radius[targets])).all()
    assert graph.degree.min() == 3
    assert (dataset.labels[split.train].bincount().tolist(), len(split.val), len(split.test)) == ([10] * 10, 400, 1297)
