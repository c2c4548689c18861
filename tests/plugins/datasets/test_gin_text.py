import gzip
import lzma

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smoothbench as sb
from smoothbench_datasets.gin_text import read_gin_text
from support import awkward_graphs, graph_lists, pack

from .public_layouts import load

PACKERS = {".txt": bytes, ".txt.xz": lambda data: lzma.compress(data, preset=0), ".txt.gz": gzip.compress}
SOUND = "2\n2 0\n0 1 1\n0 1 0\n1 1\n0 0\n"


def gin_lines(graphs, tag=lambda node: 0, attributes=lambda node: ()):
    lines = [[len(graphs)]]
    for number, graph in enumerate(graphs):
        lines.append([len(graph), number % 2 * 2])
        lines += [[tag(node), len(graph[node]), *graph[node], *attributes(node)] for node in graph]
    return lines


@given(
    graphs=graph_lists(),
    suffix=st.sampled_from(list(PACKERS)),
    space=st.sampled_from([" ", "\t", "  "]),
    newline=st.sampled_from(["\n", "\r\n", " \n\n"]),
    start=st.sampled_from(["", "\ufeff"]),
    tagged=st.booleans(),
    attributed=st.booleans(),
)
def test_a_file_reads_back_however_it_was_saved(tmp_path, graphs, suffix, space, newline, start, tagged, attributed):
    graphs = [nx.path_graph(3), *graphs]
    lines = gin_lines(graphs, lambda node: 7 - node % 2 * tagged, lambda node: [node / 2, -1.5] * attributed)
    text = start + newline.join(space.join(map(str, line)) for line in lines)
    (path := tmp_path / f"mine{suffix}").write_bytes(PACKERS[suffix](text.encode()))
    dataset, expected = load(path), pack(graphs)
    assert (dataset.name, len(dataset.notes)) == ("mine", attributed)
    assert dataset.graph.structure_digest == expected.structure_digest
    assert dataset.labels.tolist() == [number % 2 for number in range(len(graphs))]
    x = [[node % 2, 1 - node % 2] * tagged + [node / 2, -1.5] * attributed for graph in graphs for node in graph]
    assert np.array_equal(dataset.graph.x, x if tagged or attributed else sb.dense(sb.one_hot(expected.degree)))


@given(place=st.integers(0, len(SOUND) - 1), cut=st.integers(0, 3), text=st.text("0129-.e x²\n", max_size=3))
def test_any_edit_is_read_or_refused_with_a_cause(tmp_path, place, cut, text):
    edited = SOUND[:place] + text + SOUND[place + cut :]
    (path := tmp_path / "edited.txt").write_text(edited, encoding="utf-8")
    try:
        outcome = read_gin_text(path, "edited").graph.num_graphs == int(edited.split()[0])
    except ValueError as error:
        outcome = str(error).startswith((str(path), "classification needs two classes"))
    assert outcome


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (SOUND, "\n", "is empty"),
        ("2\n2 0", "My graphs\n2\n2 0", "row 1: expected the number of graphs, not 'My graphs'"),
        ("2\n2 0", "3\n2 0", "ends after 2 of its 3 graphs"),
        ("2\n2 0", "1\n2 0", "row 5: the file goes on after its 1 graphs"),
        ("2 0\n", "2 0.5\n", "row 2: '0.5' is not a whole number"),
        ("2 0\n", "0 0\n", "row 2: expected a graph's number of nodes and its label"),
        ("2 0\n", "99999999999 0\n", "row 2: the file would pass the limit of 100,000,000 nodes"),
        ("\n1 1\n", "\n4 1\n", "row 5: the file ends after 1 of this graph's 4 nodes"),
        ("0 1 0", "0 1 2", "row 4: the neighbour '2' is none of the nodes 0 to 1"),
        ("0 1 0", "0 2 0", "row 4: the degree is 2, but 1 neighbours follow"),
        ("0 1 0", "0 1 0 1", "row 4: 1 values follow the 1 neighbours; the first node has 0"),
        ("0 1 0", "0,1,0", "row 4: expected a node's tag and degree, separated by spaces"),
        ("0 1 1", "0 1 1 1e99", "row 3: the attribute '1e99' is not finite"),
        ("0 1 1", "0 1 1 1,5", "row 3: the attribute '1,5' is not a number"),
    ],
)
def test_a_damaged_file_is_refused_with_file_row_and_cause(tmp_path, old, new, cause):
    (path := tmp_path / "mine.txt").write_text(SOUND.replace(old, new))
    with pytest.raises(sb.RequestError, match=f"mine.txt,? {cause}"):
        load(path)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt.xz", lzma.compress(SOUND.encode(), preset=0)[:-20], "is damaged or cut off"),
        ("a.txt.xz", SOUND.encode(), "is damaged or cut off"),
        ("a.txt", SOUND.encode("utf-16"), "is not UTF-8 text"),
    ],
)
def test_unreadable_bytes_are_refused(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(sb.RequestError, match=f"{name} {cause}"):
        load(tmp_path / name)


def test_collab_is_the_same_from_either_layout(tmp_path):
    graphs = awkward_graphs()
    union = pack(graphs)
    (text := tmp_path / "one/gin_format").mkdir(parents=True)
    (text / "COLLAB.txt").write_text("\n".join(" ".join(map(str, line)) for line in gin_lines(graphs)))
    (tu := tmp_path / "other/tu/COLLAB/raw").mkdir(parents=True)
    tables = {"A": union.edge_index.T, "graph_indicator": union.batch, "graph_labels": np.arange(len(graphs)) % 2}
    for part, table in tables.items():
        np.savetxt(tu / f"COLLAB_{part}.txt", np.asarray(table) + 1, "%d", ", ")
    one, other = load("COLLAB", tmp_path / "one"), load("collab", tmp_path / "other")
    assert (one.name, one.edition) == (other.name, other.edition)
    with pytest.raises(sb.RequestError, match=r"Put COLLAB_A\.txt.*gin_format/COLLAB\.txt"):
        load("COLLAB", tmp_path)
