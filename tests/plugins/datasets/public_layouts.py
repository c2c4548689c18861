"""Small made-up datasets in the layouts of the public ones, and short cuts for loading them."""

import collections
import functools
import pickle
import shutil
import socket
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from torch_geometric.utils import coalesce, remove_self_loops, to_undirected

import smoothbench as sb
from smoothbench.experiment.datasets import load_dataset
from smoothbench.registry import Registry
from support import fitted

registry = functools.cache(Registry)


def load(name, folder=None):
    return load_dataset(name, registry(), sb.DataFiles(folder)).dataset


def writable_copy(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    for folder in (target, *target.rglob("*/")):
        folder.chmod(0o755)
    return target


def keep_offline(monkeypatch):
    """For the oracles, which download what they miss; OGB also asks for its latest version on import."""
    monkeypatch.setitem(sys.modules, "outdated", None)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("an oracle tried to download"))


def assert_same_edges(graph, edge_index):
    expected = to_undirected(remove_self_loops(torch.as_tensor(edge_index))[0])
    assert torch.equal(coalesce(graph.edge_index), expected)


def assert_trains(dataset):
    result = fitted(dataset, "gcn" if dataset.task == "node" else "gin", 1, epochs=1)
    assert result.failure is None
    assert 0 <= result.test <= 1
    return result


def write_table(path, table):
    """As OGB's own writer does it: through pandas, which leaves NaN empty."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(table).to_csv(path, header=False, index=False)


def write_ogb(root, name, sizes, labels, split, seed=0, **features):
    """Random edges, three a node, and the tables that `features` makes from the numbers of nodes and edges."""
    random, folder = np.random.RandomState(seed), root / "ogb" / name.replace("-", "_")
    edges = np.concatenate([random.randint(size - 1, size=(3 * size, 2)) for size in sizes])  # The last has none.
    tables = {"edge": edges, "num-node-list": sizes, "num-edge-list": 3 * np.array(sizes)}
    tables["node-label" if name.startswith("ogbn") else "graph-label"] = labels
    tables |= {key.replace("_feat", "-feat"): make(sum(sizes), len(edges)) for key, make in features.items()}
    for table, rows in tables.items():
        write_table(folder / f"raw/{table}.csv.gz", rows)
    for part, items in zip(("train", "valid", "test"), np.array_split(random.permutation(len(labels)), 3), strict=True):
        write_table(folder / f"split/{split}/{part}.csv.gz", items)
    (folder / "RELEASE_v1.txt").touch()
    (folder / "processed").mkdir()
    return folder


def write_pubmed(root, nodes=1600, known=1200, train=60):
    random, folder = np.random.RandomState(0), root / "planetoid/PubMed/raw"
    x = sparse.csr_matrix(random.rand(nodes, 500) * (random.rand(nodes, 500) < 0.05), dtype=np.float32)
    y = np.eye(3, dtype=np.int32)[random.randint(3, size=nodes)]
    graph = collections.defaultdict(list, {node: [] for node in range(nodes)})
    for u, v in random.randint(nodes, size=(3000, 2)).tolist():
        graph[u].append(v)
        graph[v].append(u)
    parts = {"x": x[:train], "allx": x[:known], "tx": x[known:], "y": y[:train], "ally": y[:known], "ty": y[known:]}
    folder.mkdir(parents=True)
    for part, value in (parts | {"graph": graph}).items():
        (folder / f"ind.pubmed.{part}").write_bytes(pickle.dumps(value, protocol=4))
    np.savetxt(folder / "ind.pubmed.test.index", known + random.permutation(nodes - known), "%d")
