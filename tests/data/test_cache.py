import networkx as nx
import numpy as np
import pytest
import torch

import smoothbench as sb
from smoothbench.data import cache
from support import pack


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """The file in which `scaled` notes each time that it runs."""
    monkeypatch.setenv("SMOOTHBENCH_CACHE", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "calls"


def scaled(graph, factor):
    with open("calls", "a") as file:  # noqa: PTH123
        file.write("x")
    return graph.degree * factor + torch.rand(1)


def test_it_computes_once_per_graph_and_arguments(calls):
    path, star = pack([nx.path_graph(4)]), pack([nx.star_graph(3)])
    first = sb.cached(scaled, path, factor=2)
    assert torch.equal(sb.cached(scaled, pack([nx.path_graph(4)]), factor=2), first)
    assert calls.read_text() == "x"
    sb.cached(scaled, path, factor=3)
    sb.cached(scaled, star, factor=2)
    assert calls.read_text() == "xxx"


def test_a_miss_leaves_the_random_stream_as_a_hit_does(calls):
    graph, draws = pack([nx.path_graph(4)]), []
    for _ in range(2):
        torch.manual_seed(5)
        sb.cached(scaled, graph, factor=2)
        draws.append(torch.rand(1))
    assert draws[0] == draws[1]


@pytest.mark.parametrize("keep", [0, 10, 500])
def test_a_damaged_entry_is_rebuilt(calls, tmp_path, keep):
    graph = pack([nx.path_graph(4)])
    first = sb.cached(scaled, graph, factor=2)
    (entry,) = tmp_path.glob("prepared/*.pt")
    entry.write_bytes(entry.read_bytes()[:keep])
    assert torch.equal(sb.cached(scaled, graph, factor=2), first)


def test_an_entry_with_a_flipped_bit_is_rebuilt(calls, tmp_path):
    graph = pack([nx.path_graph(4)])
    first = sb.cached(scaled, graph, factor=2)
    (entry,) = tmp_path.glob("prepared/*.pt")
    content = bytearray(entry.read_bytes())
    content[content.index(first.numpy().tobytes())] ^= 1
    entry.write_bytes(content)
    assert torch.equal(sb.cached(scaled, graph, factor=2), first)


def file_bytes(file, factor):
    with open("calls", "a") as log:  # noqa: PTH123
        log.write("x")
    return np.fromfile(file, np.uint8) * factor


def test_a_large_file_is_parsed_again_only_when_it_or_an_argument_changes(calls, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "KEPT_FILE_BYTES", 2)
    (file := tmp_path / "table").write_bytes(b"\1\2")
    found = [sb.parsed(file_bytes, file, factor).tolist() for factor in (1, 1, 2)]
    file.write_bytes(b"\3\4")
    assert [*found, sb.parsed(file_bytes, file, 1).tolist()] == [[1, 2], [1, 2], [2, 4], [3, 4]]
    assert calls.read_text() == "xxx"


def test_an_unwritable_cache_only_costs_time(calls, monkeypatch):
    calls.touch()
    monkeypatch.setenv("SMOOTHBENCH_CACHE", str(calls / "under-a-file"))
    assert torch.equal(*(sb.cached(scaled, pack([nx.path_graph(4)]), factor=2) for _ in range(2)))
