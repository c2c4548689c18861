"""Filters, best depths and mean ranks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from report.made_up import STUDY, around, on_one_split, row
from smoothbench import RequestError
from smoothbench.report import Selection, compared, mean_ranks, render, render_ranks, write_report

SHALLOW = "best shallow plain"
BOARD = [around("a", 0.7), around("a+b[k=1]", 0.72, 1), around("c", 0.9, 2), around("c", 0.6, 3, depth=8)]


def at_best_depth(rows, **filters):
    return {one["method"]: one for one in Selection(**filters).best_depths(rows)}


def test_a_filter_hides_rows_and_changes_no_verdict():
    shown = Selection(method=["A*"]).rows(BOARD)
    assert shown == [one for one in Selection().rows(BOARD) if one["method"] != "c"]
    assert "The best row is not shown: c, depth 2." in render(shown, "table")
    assert [one["method"] for one in Selection(method=["a+b[k=1]"]).rows(BOARD)] == ["a+b[k=1]"]


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"dataset": ["date"]}, "Did you mean 'data'"),
        ({"depth": ["3"]}, "Choose from: 2, 8"),
        ({"method": ["a"], "depth": ["8"]}, "all of these filters"),
    ],
)
def test_a_filter_that_leaves_nothing_is_refused(filters, message):
    with pytest.raises(RequestError, match=message):
        Selection(**filters).rows(BOARD)


@given(st.integers(0, 10**6))
def test_each_split_chooses_its_depth_on_validation_data_alone(seed):
    test, val = np.random.default_rng(seed).random((2, 3, 5, 2))  # [depths, splits, seeds]
    depths = np.array([2, 4, 16])
    found = at_best_depth([row("a", test[i], val[i], depth=int(depth)) for i, depth in enumerate(depths)])
    for name, offered in (("a", 3), (SHALLOW, 2)):
        picks = val[:offered].mean(2).argmax(0)
        assert [pick["depth"] for pick in found[name]["chosen"]] == depths[picks].tolist()
        assert found[name]["test_mean"] == pytest.approx(test[picks, range(5)].mean())


def test_no_filter_hides_the_shallow_plain_model_and_a_mitigation_is_never_it():
    found = at_best_depth([*BOARD, around("a+d", 0.97), around("a+e", 0.96, plain=None)], method=["c"], depth=["8"])
    assert list(found) == [SHALLOW, "c"]
    assert found[SHALLOW]["test_mean"] == pytest.approx(0.9)
    assert (found["c"]["vs_plain"]["verdict"], found["c"]["vs_plain"]["against"]) == ("worse", SHALLOW)


def test_a_best_depth_on_one_split_has_the_interval_of_the_row_that_it_chose():
    random = np.random.default_rng(0)
    rows = [on_one_split("a", random.random((3, 200)) < p, depth=depth) for depth, p in ((8, 0.5), (16, 0.9))]
    found = at_best_depth(rows)["a"]
    assert found["test_interval"] == compared(rows)[1]["test_interval"]
    assert SHALLOW in found["vs_plain"]["reason"]


def test_a_depth_with_failed_fits_or_fewer_seeds_cannot_be_chosen():
    rows = [
        row("a", [[0.5, 0.5], [0.6, 0.6]]),
        row("a", [[0.9, None], [0.9, 0.9]], depth=8),
        row("a", [0.99, 0.99], depth=16),
        row("b", [[None, None], [None, None]], depth=8),
    ]
    found = at_best_depth(rows)
    assert (found["a"]["test_mean"], found["a"]["marks"]) == (pytest.approx(0.55), ["depths left out"])
    assert found["a"]["left_out"] == ["a, depth 8", "a, depth 16"]
    assert (found["b"]["test_mean"], found["b"]["best"]) == (None, False)


def test_without_validation_data_one_depth_is_chosen_on_the_test_mean_and_marked():
    rows = [row("a", [0.9, 0.1], optimistic=True), row("a", [0.6, 0.6], depth=4, optimistic=True)]
    found = at_best_depth(rows)["a"]
    assert ([pick["depth"] for pick in found["chosen"]], found["marks"]) == ([4, 4], ["optimistic"])
    assert "chosen on the test mean" in render([found], "table")


@given(st.lists(st.lists(st.sampled_from([0.1, 0.2, 0.3, 0.1 + 0.2]), min_size=3, max_size=3), min_size=2, max_size=5))
def test_mean_ranks_are_scipys_with_ties_shared(scores):
    rows = [row(f"m{i}", [score], dataset=f"d{j}") for i, own in enumerate(scores) for j, score in enumerate(own)]
    entries = mean_ranks(compared(rows))
    expected = stats.rankdata(-np.round(scores, 9), axis=0).mean(1)
    assert {e["method"]: e["mean_rank"] for e in entries} == pytest.approx({f"m{i}": r for i, r in enumerate(expected)})
    assert [entry["mean_rank"] for entry in entries] == pytest.approx(sorted(expected))


def test_only_rows_that_are_complete_everywhere_and_of_one_budget_are_ranked_together():
    rows = [row(method, [[s, s]], dataset=name) for name in "xy" for method, s in (("a", 0.5), ("b", 0.6))]
    rows += [row("absent", [[0.9, 0.9]], dataset="x")]
    rows += [row("failed", [[0.9, 0.9]], dataset="x"), row("failed", [[0.9, None]], dataset="y")]
    rows += [row("few", [[0.9]], dataset=name) for name in "xy"]
    rows += [row("tuned", [[0.9, 0.9]], dataset=name, trials=3, study=STUDY) for name in "xy"]
    entries = mean_ranks(compared(rows))
    assert [(entry["method"], entry["mean_rank"], entry["reason"]) for entry in entries] == [
        ("b", 1, None),
        ("a", 2, None),
        ("absent", None, "not run on y"),
        ("failed", None, "failed fits on y"),
        ("few", None, "fewer seeds on x, y"),
        ("tuned", None, "no complete rival on x, y"),
    ]
    assert render_ranks(entries, "table").count("Mean ranks") == 2


def test_the_shallow_plain_model_keeps_its_settings():
    rows = [around("a+b", 0.7, settings={"epochs": 20}), around("a", 0.9, 1, settings={"epochs": 1000})]
    found = at_best_depth(rows, method=["a+b"])
    assert (found[SHALLOW]["settings"], found["a+b"]["vs_plain"]["verdict"]) == ({"epochs": 1000}, "worse")
    text = render(list(found.values()), "table")
    assert "epochs=1000" in text
    assert "Set for every method" not in text


def test_splits_that_choose_different_settings_name_them():
    rows = [row("a", [0.9, 0.1], settings={"hidden": 8}), row("a", [0.1, 0.9], settings={"hidden": 512})]
    assert "a hidden=8 at 2 (1x), a hidden=512 at 2 (1x)" in render([at_best_depth(rows)[SHALLOW]], "table")


def test_a_shallow_plain_model_of_another_budget_is_shown_and_marked():
    found = at_best_depth([around("a", 0.9), around("a+b", 0.7, trials=3, study=STUDY)], method=["a+b"])
    assert found[SHALLOW]["marks"] == ["other budget"]
    assert found["a+b"]["vs_plain"]["verdict"] is None


def test_the_shallow_plain_model_is_not_ranked_and_loses_a_tie():
    shown = Selection().best_depths([around("gcn", 0.8), around("gcn+x", 0.7, 1)])
    assert [(one["method"], one["best"]) for one in shown] == [("gcn", True), (SHALLOW, False), ("gcn+x", False)]
    assert [(entry["method"], entry["mean_rank"]) for entry in mean_ranks(shown)] == [("gcn", 1), ("gcn+x", 2)]


def test_a_best_depth_counts_the_failed_trials_of_its_depths():
    rows = [around("a", 0.7, depth=depth, trials=3, study=STUDY, failed_trials=depth) for depth in (2, 8)]
    assert "3 (10 of 60 failed)" in render([at_best_depth(rows)["a"]], "table")


@pytest.mark.parametrize("stray", ["gin", "a"])
def test_a_dataset_with_other_rows_is_set_apart_and_the_report_says_why(stray, tmp_path):
    rows = [around(method, mean, dataset=name) for name in "xy" for method, mean in (("a", 0.7), ("b", 0.8))]
    rows.append(around(stray, 0.9, dataset="z"))
    assert [(entry["method"], entry["ranks"], entry["reason"]) for entry in mean_ranks(compared(rows))] == [
        ("b", {"x": 1, "y": 1}, None),
        ("a", {"x": 2, "y": 2}, None),
        (stray, {"z": None}, "no complete rival on z"),
    ]
    write_report(rows, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert (page.count('<table class="ranks">'), page.count("No mean ranks on z ")) == (1, 1)
