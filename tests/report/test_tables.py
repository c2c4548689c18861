import csv
import io
import json
import shutil
import subprocess
import sys
from html import escape

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from report.made_up import AWKWARD, STUDY, around, row
from smoothbench.report import FORMATS, Selection, compared, mean_ranks, ranked, render, render_by_depth, render_ranks


def test_the_summary_is_the_mean_and_sample_deviation_of_the_finished_fits():
    summary = row("a", [0.5, None, 0.7, 0.9], optimistic=True)
    assert (summary["n"], summary["failed"], summary["val_mean"]) == (3, 1, None)
    assert (summary["test_mean"], summary["test_std"]) == pytest.approx((0.7, np.std([0.5, 0.7, 0.9], ddof=1)))


def test_the_table_shows_verdicts_size_and_time_and_a_row_with_failed_fits_cannot_lead():
    rows = [row("lucky", [0.99] * 9 + [None]), around("a", 0.5), row("lost", [None] * 10), around("a+b", 0.8, 1)]
    assert [" ".join(line.split()) for line in render(ranked(compared(rows)), "table").splitlines()] == [
        "data, standard protocol, accuracy in %",
        "method depth fits validation test 95% interval vs plain vs best parameters s/fit",
        "------ ----- ------------- ---------- ---------- ------------ ------------ ---------------------- "
        "---------- -----",
        "a+b 2 10 80.0 80.0 ± 1.3 78.7 to 81.3 +30.0 better best of those compared 1,234 1.50",
        "a 2 10 50.0 50.0 ± 1.3 48.7 to 51.3 -30.0 worse 1,234 1.50",
        "lucky 2 9 (1 failed) 99.0 99.0 ± 0.0 n/a (1) 1,234 1.50",
        "lost 2 0 (10 failed) - - n/a (1) - -",
        "± is the deviation over fits. Intervals and verdicts: Nadeau-Bengio t over splits, corrected for multiple "
        "comparisons.",
        "Failed fits: the mean is over the fits that finished.",
        "(1) The row is marked 'failed fits'.",
    ]


def test_the_table_by_depth_is_ordered_at_the_greatest_depth_and_keeps_marks_and_failures():
    rows = [
        around("a", 0.9), around("a", 0.3, depth=16), around("a+b", 0.7), around("a+b", 0.6, depth=16, published="1"),
        around("c", 0.5), row("c", [0.99] * 9 + [None], depth=16), around("shallow", 0.95),
        around("a", 0.4, settings={"lr": 1}),
    ]  # fmt: skip
    *lines, note = render_by_depth(rows, "table").splitlines()
    assert lines == [
        "data, standard protocol, mean test accuracy in %, by depth",
        "method      2           16  marks",
        "-------  ----  -----------  ---------",
        "a+b      70.0         60.0  published",
        "a        90.0         30.0",
        "c        50.0  failed fits",
        "shallow  95.0",
        "a, lr=1  40.0",
    ]
    assert note.startswith("Published:")


@pytest.mark.parametrize(("rivals", "is_explained"), [(0, False), (40, True)])
def test_a_clear_gap_that_the_correction_leaves_inconclusive_is_explained(rivals, is_explained):
    rows = [around("a", 0.8), around("b", 0.77, 1), *(around(f"c{number}", 0.8) for number in range(rivals))]
    rows = compared(rows)
    assert rows[1]["test_interval"][1] < rows[0]["test_interval"][0]
    assert (rows[1]["vs_best"]["verdict"] == "inconclusive") == is_explained
    assert ("intervals lie apart" in render(rows, "table")) == is_explained


def test_csv_keeps_its_first_columns_and_agrees_with_json():
    rows = compared([around("a", 0.5), around("a+b", 0.52, 1)])
    record, found = list(csv.DictReader(io.StringIO(render(rows, "csv"))))[1], json.loads(render(rows, "json"))[1]
    first = "dataset protocol method depth settings trials metric n failed val_mean test_mean test_std num_parameters"
    assert list(record)[:15] == [*first.split(), "seconds", "version"]
    assert [float(record["test_low"]), float(record["test_high"])] == found["test_interval"]
    assert float(record["vs_plain_p"]) == found["vs_plain"]["p"]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_shows_optimism_edges_and_partitions(format):
    rows = [around("a", 0.5, optimistic=True, trials=3, study=STUDY, batching="random partitions")]

    def is_optimistic(text):
        return text.count("optimistic") > 1  # CSV and JSON always name the field once.

    for shown in (Selection().rows(rows), Selection().best_depths(rows)):
        text, ranks = render(shown, format), render_ranks(mean_ranks(shown), format)
        assert is_optimistic(text)
        assert is_optimistic(ranks)
        assert STUDY["edges"][0] in text
        assert "random partitions" in text


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_counts_failed_trials(format):
    text = render([around("a", 0.5, trials=20, study=STUDY, failed_trials=190)], format)
    assert "most trials failed" in text
    assert {"csv": ",190", "json": '"failed_trials": 190'}.get(format, "20 (190 of 200 failed)") in text


def test_a_note_says_when_the_correction_is_very_conservative():
    texts = [render([around("a", 0.5, test_to_train=ratio)], "table") for ratio in (1, 1000 / 140)]
    assert ["very conservative" in text for text in texts] == [False, True]


def test_the_best_row_is_plainly_best_only_if_none_scored_higher():
    rows = [around("a", 0.8), around("b", 0.7, 1), around("c", 0.95, test_to_train=None)]
    assert ["best of those compared" in render(shown, "table") for shown in (rows[:2], rows)] == [False, True]


def test_a_table_of_one_row_says_nothing_of_comparisons():
    text = render([around("a", 0.5)], "table")
    assert [noise for noise in ("vs best", "n/a", "(1)", "verdicts") if noise in text] == []


def test_a_name_stays_text_in_csv():
    rows = compared([row(AWKWARD, [0.5], dataset="=1+1"), row("rival", [0.4], dataset="=1+1")])
    record, _ = csv.DictReader(io.StringIO(render(rows, "csv")))
    assert (record["dataset"], record["method"], record["test_mean"]) == ("'=1+1", AWKWARD, "0.5")
    record, _ = csv.DictReader(io.StringIO(render_ranks(mean_ranks(rows), "csv")))
    assert record["rank on =1+1"] == "1.0"


@given(st.just(AWKWARD) | st.text(r"ab_*`[]()<>|&;\!#~$%\"'=+-", min_size=1))
def test_a_name_stays_text_in_markdown(name):
    text = render(compared([row(name, [0.5], dataset=name)]), "md")
    html = MarkdownIt().enable(["table", "strikethrough"]).render(text)
    spelled = escape(name).replace("&#x27;", "'")
    assert f"<td>{spelled}</td>" in html
    assert f"{spelled}, standard protocol" in html


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("preamble", ["", r"\usepackage{graphicx}"])
def test_the_latex_compiles_and_a_name_stays_text(tmp_path, preamble):
    names = [AWKWARD, "[first]", "*star", r"\input{absent}", "β é 图 ^~", *(f"m{place}" for place in range(60))]
    rows = [around(name, 0.5, place, dataset=AWKWARD, settings={"a_b": place % 2}) for place, name in enumerate(names)]
    shown = Selection().rows(rows)
    tables = [render(shown, "latex"), render_ranks(mean_ranks(shown[:9]), "latex")]
    tables.append(render(Selection().best_depths(rows[:5]), "latex"))
    # \showoutput logs each character that is put on a page.
    start = rf"\documentclass{{article}}{preamble}\showoutput\begin{{document}}"
    (tmp_path / "tables.tex").write_text("\n".join([start, *tables, r"\end{document}"]), encoding="utf-8")
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "-no-shell-escape", "tables.tex"]
    status = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60).returncode
    log = (tmp_path / "tables.log").read_text(encoding="latin-1")
    assert status == 0, log[-2000:]
    printed = "".join(line.split()[1] for line in log.splitlines() if line.lstrip(".").startswith(("\\OT1/", "\\OML/")))
    assert all(text in printed for text in ("<script>alert(1)</script>=1+1", "50%$x", "*star", "input", "m59"))
    assert "Float too large" not in log
    assert not preamble or r"Overfull \hbox" not in log


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, smoothbench.report, smoothbench.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "scipy", "matplotlib", "torch"} & set(loaded)
