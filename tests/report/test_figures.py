"""What the figures show, and the files of the report."""

import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import networkx as nx
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform

from report.made_up import AWKWARD, STUDY, around, on_one_split, row
from smoothbench import RequestError
from smoothbench.report import Selection, compared, row_figures, write_report
from smoothbench.report.exhibits import layout
from smoothbench.report.figures import board_drawings, row_drawings

PROBED = {"probes": {"p": [1.0, 0.5, None]}, "untrained_probes": {"p": [1.0, 0.1, 0.0]}, "reports": {"r": [0.2, 0.4]}}
GRAPH = {"kind": "graph", "title": AWKWARD, "nodes": 4, "edges": [[0, 1]], "marked": [1], "legend": AWKWARD}
LINES = {"kind": "lines", "title": "t", "xlabel": AWKWARD, "ylabel": "y", "panels": {"one": {AWKWARD: [1.0, 2.0]}}}


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def drawn(drawings, name):
    """The axes of the named figure's first panel."""
    axes = Figure().add_subplot()
    next(drawing for drawing in drawings if drawing.name == name).panels[0](axes)
    return axes


def test_a_probe_is_drawn_as_its_mean_in_a_band_over_the_fits():
    one = row("a", [[0.5, 0.6]])
    one["fits"][0]["probes"], one["fits"][1]["probes"] = {"p": [1, 2, None]}, {"p": [3, 6, None]}
    axes = drawn(row_drawings(one), "probes")
    assert axes.lines[0].get_xydata().tolist() == [[0, 2], [1, 4]]
    assert set(map(tuple, axes.collections[0].get_paths()[0].vertices)) == {(0, 1), (0, 3), (1, 2), (1, 6)}


def test_the_history_is_the_mean_over_splits_of_the_best_so_far():
    axes = drawn(row_drawings(row("a", [0.5, 0.6], trials=3, study=STUDY)), "history")
    assert axes.lines[1].get_xydata().tolist() == [[1, 50], [2, 70], [3, 70]]


def test_scores_are_drawn_against_depth_and_the_last_layer_without_rows_that_failed():
    rows = [around("a", 0.9 - d / 100, depth=d, per_fit={"probes": {"p": [9, d]}}) for d in (2, 8)]
    shown = Selection().rows([*rows, row("a", [0.99] * 9 + [None], depth=32)])
    depth = drawn(board_drawings(shown, {}), "depth")
    assert [label.get_text() for label in depth.get_xticklabels()] == ["2", "8"]
    assert depth.lines[0].get_ydata() == pytest.approx([88, 82])
    scatter = drawn(board_drawings(shown, {}), "score-against-probes")
    assert scatter.lines[0].get_xydata() == pytest.approx(np.array([[2, 88], [8, 82]]))


@pytest.mark.parametrize("least", [1e-4, 1e-30])
def test_an_exact_zero_stays_on_a_log_axis(least):
    values = [0.2, least, 0.0]
    rows = [around("a", 0.5, depth=d, per_fit={"probes": {"p": values[:d]}}) for d in (1, 2, 3)]
    for name, along in (("probes", 1), ("score-against-probes", 0)):
        axes = drawn(board_drawings(compared(rows), {}), name)
        axes.figure.draw_without_rendering()
        places = (axes.transData - axes.transAxes).transform(axes.lines[0].get_xydata())[:, along]
        assert 1 > places[0] > places[1] + 0.1 > places[2] + 0.2 > 0.2


def test_an_exhibits_panels_have_one_kind_of_scale_and_equal_lines_both_show():
    pairs = {"before": {"a": [0.4, 0.6], "b": [0.4, 0.6]}, "after": {"a": [1e-6, 1.0], "b": [1.0, 1e-6]}}
    (drawing,) = board_drawings(compared([around("a", 0.5, exhibits=[LINES | {"panels": pairs}])]), {})
    for panel in drawing.panels:
        panel(axes := Figure().add_subplot())
        assert (axes.get_yscale(), [line.get_linestyle() for line in axes.lines]) == ("linear", ["-", "--"])


def test_a_crowded_figure_names_the_best_methods_and_their_backbone():
    rows = [around(f"a+{k:02}" if k else "a", 0.5 + k / 100, depth=d) for k in range(30) for d in (2, 4)]
    (drawing,) = board_drawings(Selection().rows(rows), {})
    assert list(drawing.legend) == ["a", *(f"a+{k}" for k in range(23, 30)), "other methods"]
    assert len(drawn([drawing], "depth").lines) == 30
    (drawing,) = board_drawings(Selection().rows(rows), {}, featured=["a+03"])
    assert list(drawing.legend) == ["a", "a+03", *(f"a+{k}" for k in range(24, 30)), "other methods"]


def test_a_method_keeps_its_colour_from_one_leaderboard_to_the_next():
    colours = {}
    first, second = (
        next(board_drawings(Selection().rows([around(m, 0.5, depth=d) for m in methods for d in (2, 4)]), colours))
        for methods in ("bc", "ac")
    )
    assert first.legend["c"] == second.legend["c"] != second.legend["a"]


def test_a_rows_figures_repeat_exactly_and_neither_use_nor_change_matplotlibs_settings():
    one = row(AWKWARD, [0.5, 0.6], per_fit=PROBED | {"probes": {AWKWARD[:24]: [1, 2]}}, trials=3, study=STUDY)
    files = row_figures(one)
    assert list(files) == ["probes.svg", "reports.svg", "history.svg", "importance.svg"]
    assert {AWKWARD[:24], "before training"} < set(texts(files["probes.svg"]))
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert row_figures(one) == files
        assert (matplotlib.rcParams["font.size"], matplotlib.rcParams["text.parse_math"]) == (30, True)


def test_nothing_to_draw_does_not_import_matplotlib():
    code = f"import sys, smoothbench.report as r; print(r.row_figures({row('a', [0.5])}), 'matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "{} False\n"


@pytest.mark.parametrize("graph", [nx.grid_2d_graph(5, 6), nx.cycle_graph(12), nx.balanced_tree(2, 4)], ids=str)
def test_the_layout_keeps_the_graphs_distances(graph):
    graph = nx.convert_node_labels_to_integers(graph)
    places = layout(len(graph), np.array(graph.edges))
    assert np.corrcoef(pdist(places), squareform(nx.floyd_warshall_numpy(graph)))[0, 1] > 0.85


@pytest.mark.parametrize("nodes", [1, 2, 7])
def test_the_layout_parts_isolated_nodes(nodes):
    places = layout(nodes, np.empty((0, 2), dtype=int))
    assert np.isfinite(places).all()
    assert (pdist(places) > 0.5).all()


def test_each_figure_is_written_as_pdf_and_svg_with_names_as_text_and_optimism_marked(tmp_path):
    exhibits = [GRAPH | {"values": [0.1, 0.2, 0.3, 0.4]}, GRAPH | {"values": None, "marked": []}, LINES]
    terms = {"dataset": "../$up$", "optimistic": True, "per_fit": PROBED, "exhibits": exhibits}
    write_report([around(AWKWARD, 0.5, depth=d, **terms) for d in (2, 4)], tmp_path / "r.html", tmp_path / "figures")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["figures", "r.html"]
    svgs = {path.stem: texts(path.read_bytes()) for path in tmp_path.glob("figures/*.svg")}
    assert len(svgs) == (tmp_path / "r.html").read_text(encoding="utf-8").count("<figure>") == 7
    assert all((tmp_path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF") for name in svgs)
    expected = {AWKWARD, "../$up$, standard protocol", "Optimistic: chosen on the test data"}
    assert expected < set(svgs["up-standard-depth"])


def test_rows_that_lost_their_resamples_keep_their_verdicts_and_get_no_best_depth(tmp_path):
    random = np.random.default_rng(0)
    rows = [on_one_split("a", random.random((5, 200)) < p, depth=depth) for depth, p in ((2, 0.9), (8, 0.4))]
    for passed, has_best_depth in ((rows, True), (compared(rows), False)):
        write_report(passed, tmp_path / "r.html")
        page = (tmp_path / "r.html").read_text(encoding="utf-8")
        assert (" worse</td>" in page, ">n/a" in page, "at the best depth" in page) == (True, False, has_best_depth)


def test_a_page_that_cannot_be_written_is_a_bad_request_and_leaves_nothing(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(RequestError, match="cannot be written"):
        write_report([around("a", 0.5)], tmp_path / "folder")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


@settings(max_examples=25)
@example([[1.7e308, 5e-324], [1.7e308, 0.0]])
@example([[-1.7e308, 1.7e308], [None]])
@given(
    st.lists(st.lists(st.none() | st.floats(allow_nan=False, allow_infinity=False), max_size=4), min_size=1, max_size=2)
)
@pytest.mark.filterwarnings("error")
def test_any_finite_probe_values_can_be_drawn(series):
    one = row("a", [0.5] * len(series))
    for fit, values in zip(one["fits"], series, strict=True):
        fit["probes"] = {"p": values}
    has_values = any(value is not None for values in series for value in values)
    assert ["p" in texts(svg) for svg in row_figures(one).values()] == [True] * has_values


@pytest.mark.filterwarnings("error")
def test_a_study_whose_trials_all_failed_is_drawn():
    history = [{"split": 0, "number": number, "val": None, "state": "failed"} for number in range(2)]
    files = row_figures(row("a", [None], trials=2, study=STUDY | {"history": history, "importance": {}}))
    assert ["failed" in texts(svg) for svg in files.values()] == [True]
