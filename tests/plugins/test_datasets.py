import pickle
import shutil
from pathlib import Path

import pytest
import torch
from sklearn.neighbors import NearestNeighbors
from torch_geometric.datasets import Planetoid
from torch_geometric.transforms import NormalizeFeatures
from torch_geometric.utils import coalesce

import smoothbench as sb
from smoothbench.experiment.datasets import load_dataset
from smoothbench.registry import Registry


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
