import csv
import io
import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smoothbench as sb
from smoothbench.experiment.datasets import load_dataset
from smoothbench.registry import Registry
from smoothbench_datasets.tables import read_tables
from support import graph_lists, pack

NODES = "id,label,x\na,cat,0.5\nb,dog,2\nc,cat,3\n"
EDGES = "source,target\na,b\nb,c\n"
GRAPHS = {
    "graphs": "graph,label\ng,0\nh,1\n",
    "nodes": "graph,id\ng,a\ng,b\nh,a\n",
    "edges": "graph,source,target\ng,a,b\n",
}
AWKWARD_IDS = ["1.10", "1.1", "01", "1", "NULL", "#2", "O'Neil", 'a "b"', "Doe, J", "x;y", "p|q", "é", "宽", "\\"]

dialects = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t"),
        "mark": st.sampled_from(".,"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "newline": st.sampled_from(["\n", "\r\n", "\n\n", "\r\n\r\n"]),
        "bom": st.sampled_from(["", "\ufeff"]),
        "title": st.sampled_from([[], [["My graph"]], [["Exported", "2024-01-31"], []]]),
        "case": st.sampled_from([str.lower, str.upper, str.title]),
        "padding": st.sampled_from(["", " "]),
        "final_newline": st.booleans(),
    }
)


def save(path, header, rows, dialect):
    def cell(value):
        text = repr(value).replace(".", dialect["mark"]) if isinstance(value, float) else str(value)
        return dialect["padding"] + text + dialect["padding"]

    text = io.StringIO()
    writer = csv.writer(text, delimiter=dialect["separator"], quoting=dialect["quoting"], lineterminator="\n")
    writer.writerows(dialect["title"])
    writer.writerows([map(cell, row) for row in [map(dialect["case"], header), *rows]])
    body = text.getvalue() if dialect["final_newline"] else text.getvalue()[:-1]
    path.write_bytes((dialect["bom"] + body.replace("\n", dialect["newline"])).encode())


def write(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in ({"nodes": NODES, "edges": EDGES} | files).items():
        (folder / f"{name}.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def read(folder, decimal=None, **files):
    return read_tables(write(folder, **files), "mine", decimal=decimal)


@settings(max_examples=20)
@given(graphs=graph_lists(), dialect=dialects, seed=st.integers(0, 99))
def test_a_node_task_reads_the_same_however_it_was_saved(tmp_path, graphs, dialect, seed):
    plain = pack([nx.path_graph(4), *graphs], width=2, seed=seed)
    n, edges = plain.num_nodes, plain.edge_index.numpy()
    weights = np.random.RandomState(seed).rand(edges.shape[1]) + 0.1
    ids = random.Random(seed).sample([*AWKWARD_IDS, *(f"n{number}" for number in range(n // 2 + 10))], n)
    labels, parts = np.resize(["b c", "a", "a", ""], n), np.resize(["train", "val", "test", ""], n)
    nodes = [[ids[node], *plain.x[node].tolist(), labels[node], parts[node]] for node in range(n)]
    save(tmp_path / "nodes.csv", ["id", "u", "v", "label", "split"], nodes, dialect)
    listed = [[ids[v], ids[u], weight] for (u, v), weight in zip(edges.T, weights.tolist(), strict=True)]
    save(tmp_path / "edges.csv", ["target", "source", "weight"], listed, dialect)

    split = sb.Split.of(parts == "train", parts == "val", parts == "test")
    expected = sb.Dataset("", "node", sb.Graph.from_edges(edges, plain.x, None, weights), labels, [split], labels != "")
    assert read_tables(tmp_path, "mine").edition == expected.edition


@settings(max_examples=20)
@given(graphs=graph_lists(), dialect=dialects, seed=st.integers(0, 99))
def test_a_graph_task_reads_the_same_in_any_order_of_rows(tmp_path, graphs, dialect, seed):
    graphs = [nx.path_graph(2), *graphs]
    expected = sb.Dataset("", "graph", pack(graphs, width=1), np.resize([10, 2], len(graphs)))
    x = iter(expected.graph.x[:, 0].tolist())
    nodes = [[AWKWARD_IDS[g], node, next(x)] for g, graph in enumerate(graphs) for node in graph]
    nodes.sort(key=lambda row: row[1])  # Interleaves the graphs, and keeps the order within each.
    edges = [[AWKWARD_IDS[g], u, v] for g, graph in enumerate(graphs) for u, v in graph.edges]
    random.Random(seed).shuffle(edges)
    save(tmp_path / "nodes.csv", ["graph", "id", "x"], nodes, dialect)
    save(tmp_path / "edges.csv", ["graph", "source", "target"], edges, dialect)
    listed = [[AWKWARD_IDS[g], (10, 2)[g % 2]] for g in range(len(graphs))]
    save(tmp_path / "graphs.csv", ["graph", "label"], listed, dialect)
    assert read_tables(tmp_path, "mine").edition == expected.edition


@pytest.mark.parametrize("name", ["it's", "a*", "a[b]", "a?", "x=1", "{table}"])
def test_a_path_stays_text_and_nothing_is_written(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "ab", nodes=NODES + "d,dog,9\n")
    folder = write(tmp_path / name, nodes=NODES.replace(",x", ',"x""); drop table nodes; --"'))
    before = set(tmp_path.rglob("*"))
    dataset = load_dataset(folder, Registry(), sb.DataFiles()).dataset
    assert (dataset.name, dataset.graph.x.tolist()) == (name, [[0.5], [2], [3]])
    assert set(tmp_path.rglob("*")) == before


def test_a_parameter_shows_in_the_name(tmp_path):
    text = f"tables[path={write(tmp_path / 'mine')},metric=roc_auc]"
    dataset = load_dataset(text, Registry(), sb.DataFiles()).dataset
    assert (dataset.name, dataset.metric) == ("mine[metric=roc_auc]", "roc_auc")


def test_label_columns_make_a_multi_label_task(tmp_path):
    dataset = read(tmp_path, nodes="id,label:u,x,Label: v\na,1,7,TRUE\nb,0,8,\nc,,9,\n")
    assert dataset.labels.tolist() == [[1, 1], [0, -1], [-1, -1]]
    assert (dataset.metric, dataset.graph.x.tolist()) == ("roc_auc", [[7], [8], [9]])


@pytest.mark.parametrize("header", ["", "Unnamed: 0", "index"])
def test_an_index_is_no_feature(tmp_path, header):
    dataset = read(tmp_path, nodes=f"{header},id,label\n0,a,cat\n1,b,dog\n2,c,cat\n")
    assert dataset.graph.x.tolist() == [[1, 0], [0, 1], [1, 0]]
    assert "Not read: column 1 of nodes.csv, an index or unnamed." in dataset.notes


def test_the_nodes_of_a_graph_task_do_not_leak_their_label(tmp_path):
    dataset = read(tmp_path, **GRAPHS | {"nodes": "graph,id,label,x\ng,a,0,5\ng,b,0,6\nh,a,1,7\n"})
    assert dataset.graph.x.tolist() == [[5], [6], [7]]
    assert "Not read: column label of nodes.csv." in dataset.notes


def test_labels_that_differ_only_in_spelling_are_noted(tmp_path):
    dataset = read(tmp_path, nodes="id,label\na,caf\u00e9\nb,cafe\u0301\nc,Caf\u00e9.\n")
    assert dataset.labels.tolist() == [1, 1, 0]
    assert "Read as different classes: the labels 'café', 'Café.'." in dataset.notes


def test_the_notes_say_what_may_be_a_mistake(tmp_path):
    nodes = "Title\n\nid,label,y,split\na,1,1,train\nb,-1,-1,val\nc,1,1,test\nd,1,1,\ne,,2,\n"
    dataset = read(tmp_path, nodes=nodes, edges="source,target,weights\na,b,1\nb,a,1\n")
    assert dataset.notes == [
        "Features: y.",
        "Not read: what is above the header, row 3, of nodes.csv.",
        "Read as a class: the label '-1'. For no label, leave the cell empty.",
        "No label in row 8 of nodes.csv.",
        "A label but no split, so neither trained on nor scored, in row 7 of nodes.csv.",
        "The feature y matches the label one to one, and gives it away.",
        "Not read: column weights of edges.csv.",
    ]
    assert dataset.place(1) == f"the node in {tmp_path / 'nodes.csv'}, row 5"


@pytest.mark.parametrize(
    ("separator", "first", "second", "decimal", "value"),
    [
        (",", "1.234", "2", None, 1.234),
        (";", "1.234", "0.5", None, 1.234),
        (";", "1,234", "0,5", None, 1.234),
        (";", "1,234", "2", "comma", 1.234),
        (";", "1.234", "2", "point", 1.234),
        (";", "1,234", "2", None, None),
        (";", "1.234", "2", None, None),
        ("\t", "1.234", "0,5", None, None),
        (",", '"1,234"', "0.5", None, None),
        (",", '"1,234"', "0.5", "point", None),
    ],
)
def test_a_number_that_may_group_thousands_needs_evidence(tmp_path, separator, first, second, decimal, value):
    nodes = f"id:label:x\na:0:{first}\nb:1:{second}\nc:0:3\n".replace(":", separator)
    if value is None:
        with pytest.raises(ValueError, match=r"row 2: x is '1[.,]234', which .*decimal.point"):
            read(tmp_path, decimal, nodes=nodes)
    else:
        assert read(tmp_path, decimal, nodes=nodes).graph.x[0, 0] == pytest.approx(value)


MANY_EDGES = EDGES + "a,c\n" * 5000
MANY_NODES = "id,x,label\n" + "".join(f"{node},1,{node % 2}\n" for node in range(5000))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"edges": "Title\n\nsource,target\n\na,b\n,\nb,z\n"}, "edges.csv, row 7: target 'z' is not in nodes.csv"),
        ({"edges": MANY_EDGES + "a,b,c,d\n"}, "edges.csv .* Line: 5004 .* Columns: 2 Found: 3"),
        ({"edges": MANY_EDGES + "a\n"}, "edges.csv, row 5004: there are fewer cells"),
        ({"edges": "a,b\nb,c\n"}, "edges.csv, row 1: the header has no column source, only 'a', 'b'"),
        ({"edges": "a,c\n" + EDGES}, "edges.csv, row 1: .* above the header"),
        ({"edges": "source,target,weight\na,b,0\n"}, "edges.csv, row 2: the weight is 0, but must be positive"),
        ({"edges": "source,target,weight\na,b,\n"}, "edges.csv, row 2: weight is missing"),
        ({"edges": EDGES + "a,c\r\nc,a\n"}, "edges.csv cannot be read .* line ends"),
        ({"edges": ""}, "edges.csv is empty"),
        ({"edges": "source,target\n"}, "edges.csv has no rows below its header"),
        ({"nodes": NODES + "a,dog,1\n"}, "nodes.csv, row 5: id 'a' is already in row 2"),
        ({"nodes": NODES + ",dog,1\n"}, "nodes.csv, row 5: the id is missing"),
        ({"nodes": NODES + "Total,,5.5\n"}, "nodes.csv, row 5: 'Total' has no label and no edge"),
        ({"nodes": NODES + "d,dog,\n"}, "nodes.csv, row 5: x is missing"),
        *(
            ({"nodes": NODES + f"d,dog,{text}\n"}, f"nodes.csv, row 5: x is '{text}', which is not a finite number")
            for text in ("NaN", "-inf", "1e39", "1_0", "#N/A", "1.2.3")
        ),
        ({"nodes": NODES + "d,dog,0,5\n"}, "nodes.csv, row 5: there are more cells"),
        ({"nodes": NODES + 'd,"dog,1\ne,cat,2\n'}, "nodes.csv, row 1: .* an unclosed quotation mark"),
        ({"nodes": MANY_NODES + 'a,1,"0\nb,1,1\nc,1,0\n'}, "nodes.csv, row 5003: a quotation mark .* the row above"),
        ({"nodes": NODES.replace("cat", "café").encode("cp1252")}, "nodes.csv is not UTF-8"),
        ({"nodes": NODES.replace(",x", ",LABEL")}, "the column label twice"),
        ({"nodes": NODES.replace(",x", ",label_2")}, "label_2 would be a feature"),
        ({"nodes": NODES.replace(",x", ",train_mask")}, "train_mask would be a feature"),
        ({"nodes": "id,label:u,label:v\na,1,0\nb,0,1\nc,0,0\n"}, "one-hot code"),
        ({"nodes": NODES.replace(",x", ",label:x")}, "both label and label:NAME"),
        ({"nodes": "id,label:u,label:v\na,0,2\n"}, "row 2: label:v is '2', but must be 0, 1 or empty"),
        ({"nodes": "id,label\n" + "".join(f"{n},{n}.5\n" for n in range(30))}, "regression"),
        ({"nodes": "id,label,split\na,0,train\nb,1,tset\n"}, "nodes.csv, row 3: the split is 'tset'"),
        ({"nodes": "id,label,split\na,0,train\nb,1,test\n"}, "no row whose split is val"),
        ({"nodes": "id,label,split\na,0,train\nb,1,val\nc,,test\n"}, "nodes.csv, row 4, which has no label"),
        ({"nodes": "id," * 40_000}, "nodes.csv: a row is limited to 30,000 columns"),
        ({"nodes": GRAPHS["nodes"]}, "there is no graphs.csv"),
        (GRAPHS | {"edges": "graph,source,target\nh,a,b\n"}, "row 2: target 'b' of graph 'h' is not in nodes.csv"),
        (GRAPHS | {"graphs": "graph,label\ng,0\nh,1\ni,0\n"}, "graphs.csv, row 4: graph 'i' has no node"),
        (GRAPHS | {"graphs": "graph,label\ng,0\ni,1\n"}, "nodes.csv, row 4: graph 'h' is not in graphs.csv"),
        (GRAPHS | {"graphs": "graph,label\ng,0\nh,1\ng,0\n"}, "graphs.csv, row 4: graph 'g' is already in row 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_refused_with_file_row_and_cause(tmp_path, files, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, **files)


@pytest.mark.parametrize(
    "nodes",
    [
        "id;label;mass, kg\na;cat;0,5\nb;dog;2\nc;cat;3\n",
        "Study;ID;2024-17\nid;label;x\na;cat;0,5\nb;dog;2\nc;cat;3\n",
        "id,label,x\n \na,cat\t,0.5\n\t\nb,dog,2\n,,\nc,cat,3\n",
        "id,label,x,,\na,cat,0.5,,\nb,dog,2,,\nc,cat,3,,\n",
    ],
)
def test_awkward_titles_headers_and_blanks_change_nothing(tmp_path, nodes):
    assert read(tmp_path, nodes=nodes).digest == read(tmp_path).digest


@pytest.mark.parametrize(
    ("nodes", "note"),
    [
        ("id,label,class_id,x\na,cat,7,1\nb,dog,3,1\nc,cat,7,2\n", "The feature class_id matches"),
        ("id,label:u,label:v,w\na,1,1,5\nb,0,1,6\nc,1,,5\n", "The feature w matches"),
        ("id\tlabel\tx\na\t0\t1.200\nb\t1\t950\nc\t0\t3\n", "not as thousands: numbers such as 1.200 in column x"),
    ],
)
def test_a_likely_mistake_is_noted(tmp_path, nodes, note):
    assert any(note in line for line in read(tmp_path, nodes=nodes).notes)


def test_an_oversized_file_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("smoothbench_datasets.own_data.MAX_BYTES", 10)
    with pytest.raises(ValueError, match=r"nodes\.csv has .* the limit is"):
        read(tmp_path, nodes=b"\xff" * 11)
