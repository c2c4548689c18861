import csv
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import smoothbench as sb
from report.made_up import AWKWARD, STUDY, row
from smoothbench.store.results_file import read_results, write_results

FIT = {"epochs": 3, "probes": {"norm": [1.23456789e-30, None]}, "params": {"lr": 0.0123456789}}


def made(method, scores, **fields):
    return row(method, scores, per_fit=FIT, conditions="1", code={}, published="0.1.0", **fields)


@pytest.fixture
def file(tmp_path):
    write_results(path := tmp_path / "results.csv", [made("a", [0.5, 0.25]), made("a+b", [1 / 3, None], study=STUDY)])
    return path


names = st.text("=+-@'\",;\n a1NA.é", min_size=1, max_size=4) | st.sampled_from([AWKWARD, "NA", "None", "1.10"])


@given(names, names, st.lists(st.floats(0, 1), min_size=1, max_size=3))
def test_any_name_and_score_comes_back_and_no_cell_is_a_formula(tmp_path, dataset, method, scores):
    write_results(path := tmp_path / "results.csv", [made(method, scores, dataset=dataset)])
    (back,) = read_results(path)
    assert (back["dataset"], back["method"], [fit["test"] for fit in back["fits"]]) == (dataset, method, scores)
    with path.open(newline="", encoding="utf-8") as text:
        assert not any(cell.startswith(tuple("=+-@")) for line in csv.reader(text) for cell in line)


def test_probes_are_rounded_and_nothing_else_is(file):
    _, back = read_results(file)
    assert (back["study"], back["failed"], back["test_mean"]) == (STUDY, 1, 1 / 3)
    assert (back["fits"][0]["probes"], back["fits"][0]["params"]) == ({"norm": [1.235e-30, None]}, FIT["params"])


def test_a_spreadsheets_copy_reads_the_same_even_sorted(file):
    before, (header, *lines) = read_results(file), file.read_text().splitlines()
    file.write_bytes("\r\n".join([header, *lines[::-1], "", "," * header.count(",")]).encode("utf-8-sig"))
    assert read_results(file) == before[::-1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace(",0.25,", ",25,"), "fit 2 has a bad val"),
        (lambda text: text.replace(",0.25,", ",,", 1), "only one of val and test"),
        (lambda text: re.sub(",(?=[a-z0-9])", ";", text), "with commas between"),
        (lambda text: text + text.splitlines()[2], "a fit of a, depth 2 on data is there twice"),
        (lambda text: text.replace(text.splitlines()[1], ""), "a, depth 2 on data has lost the line"),
        (lambda text: text[:-3], "fit 4 has a bad key"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(file, change, cause):
    file.write_text(change(file.read_text()))
    with pytest.raises(sb.RequestError, match=rf"results\.csv: .*{cause}"):
        read_results(file)
