"""Intervals and verdicts, against scipy.stats and against simulation."""

import copy
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from report.made_up import STUDY, around, on_one_split, row
from smoothbench.report import compared

SIMULATION = runpy.run_path(Path(__file__).parents[2] / "benchmarks/false_claims.py")
seeds = st.integers(0, 10**6)


def by_method(*rows):
    return {one["method"]: one for one in compared(rows)}


def corrected_p(differences, test_to_train=1 / 9):
    """Nadeau and Bengio's t is the ordinary paired t, deflated."""
    t = stats.ttest_1samp(differences, 0).statistic / np.sqrt(1 + len(differences) * test_to_train)
    return 2 * stats.t.sf(abs(t), len(differences) - 1)


@given(seeds, st.integers(2, 10), st.integers(1, 3))
def test_without_overlap_the_interval_and_the_test_are_students_on_split_means(seed, splits, num_seeds):
    first, second = np.random.default_rng(seed).uniform(0.49, 0.51, (2, splits, num_seeds))
    rows = by_method(row("a", first, test_to_train=0), row("a+b", second, test_to_train=0))
    assert rows["a"]["test_interval"] == pytest.approx(stats.ttest_1samp(first.mean(1), 0).confidence_interval())
    assert rows["a+b"]["vs_plain"]["p"] == pytest.approx(stats.ttest_rel(second.mean(1), first.mean(1)).pvalue)
    assert rows["a+b"]["vs_plain"]["difference"] == pytest.approx(second.mean() - first.mean())


@given(seeds)
def test_on_folds_the_corrections_are_holms_and_over_all_pairs_with_half_the_risk_each(seed):
    random = np.random.default_rng(seed)
    scores = random.normal(0.7, 0.01, (5, 10)) + random.normal(0, 0.03, (5, 1))
    rows = compared([row(f"a+{place}" if place else "a", own) for place, own in enumerate(scores)])

    raw = [corrected_p(own - scores[0]) for own in scores[1:]]
    for alpha in (1e-4, 0.003, 0.05, 0.5):
        rejected = []
        for p in sorted(raw):
            if p > alpha / 2 / (len(raw) - len(rejected)):
                break
            rejected.append(p)
        assert [one["vs_plain"]["p"] <= alpha for one in rows[1:]] == [p in rejected for p in raw]

    best = scores.mean(1).argmax()
    assert [one["best"] for one in rows] == [place == best for place in range(5)]
    for one, own in zip(rows, scores, strict=True):
        if not one["best"]:
            p = min(1, 2 * 10 * corrected_p(own - scores[best]))
            assert one["vs_best"]["p"] == pytest.approx(p)
            assert one["vs_best"]["verdict"] == ("worse" if p <= 0.05 else "inconclusive")


@given(seeds, st.integers(2, 6), st.integers(2, 6))
def test_where_items_agree_the_test_on_one_split_is_welchs(seed, few, many):
    random = np.random.default_rng(seed)
    first, second = random.normal(0.6, 0.01, few), random.normal(0.62, 0.03, many)
    rows = [row(name, [own], per_fit={"resampled": [0.6] * 200}) for name, own in (("a", first), ("a+b", second))]
    expected = stats.ttest_ind(second, first, equal_var=False).pvalue
    assert compared(rows)[1]["vs_plain"]["p"] == pytest.approx(expected)


def test_where_seeds_agree_the_interval_is_about_the_binomial_one():
    correct = np.tile(np.arange(1000) < 800, (3, 1))
    (found,) = compared([on_one_split("a", correct)])
    assert found["test_interval"] == pytest.approx(stats.binomtest(800, 1000).proportion_ci(), abs=0.004)


def test_the_p_value_is_the_level_at_which_the_interval_of_the_difference_reaches_zero():
    random = np.random.default_rng(3)
    correct = random.random((2, 4, 300)) < np.array([0.7, 0.78])[:, None, None]
    rows = [on_one_split(name, own) for name, own in zip(("a", "a+b"), correct, strict=True)]
    first, second = (np.mean([fit["resampled"] for fit in one["fits"]], axis=0) for one in rows)
    welch = stats.ttest_ind(*correct.mean(2)[::-1], equal_var=False)
    gap = correct[1].mean() - correct[0].mean()

    def excess(p):
        items = stats.t.isf(p / 2, 199) * np.std(second - first, ddof=1)
        return np.hypot(items, stats.t.isf(p / 2, welch.df) * gap / welch.statistic) - gap

    assert compared(rows)[1]["vs_plain"]["p"] == pytest.approx(optimize.brentq(excess, 1e-12, 1, xtol=1e-15))


def test_pairing_on_items_finds_a_gap_that_lies_within_both_intervals():
    plain, better = (np.tile(np.arange(500) < right, (3, 1)) for right in (400, 410))
    rows = by_method(on_one_split("a", plain), on_one_split("a+b", better))
    assert rows["a+b"]["test_interval"][0] < rows["a"]["test_mean"]
    assert rows["a+b"]["vs_plain"]["verdict"] == "better"


def test_resamples_on_which_the_metric_is_undefined_are_left_out():
    full = on_one_split("a", np.random.default_rng(0).random((3, 100)) < 0.7)
    gappy = copy.deepcopy(full)
    for fit in gappy["fits"]:
        fit["resampled"].insert(5, None)
    assert compared([gappy])[0]["test_interval"] == compared([full])[0]["test_interval"]


def test_identical_rows_are_inconclusive():
    correct = np.ones((3, 50))
    for pair in ([around("a", 0.7), around("a+b", 0.7)], [on_one_split("a", correct), on_one_split("a+b", correct)]):
        verdict = compared(pair)[1]["vs_plain"]
        assert (verdict["verdict"], verdict["p"]) == ("inconclusive", 1)


def test_a_gap_that_never_varies_counts_for_more_than_a_smaller_noisy_one():
    rows = by_method(row("a", [0.5] * 10), row("top", [1.0] * 10), *(around(f"m{k}", 0.9, k) for k in range(4)))
    assert rows["a"]["vs_best"]["p"] < rows["m0"]["vs_best"]["p"] < 0.05


@pytest.mark.parametrize("splits", [2, 3, 10])
def test_a_gap_that_never_varies_is_tested_as_if_one_split_were_off_by_one_item(splits):
    scores = np.arange(splits) / 19
    verdict = compared([row("a", scores), row("a+b", scores + 1 / 19)])[1]["vs_plain"]
    assert verdict["p"] == pytest.approx(corrected_p(1 + np.eye(splits)[0] - 1 / splits))


@pytest.mark.parametrize(
    ("failed", "mark", "verdict"), [(100, "failed trials", "better"), (101, "most trials failed", None)]
)
def test_failed_trials_cost_a_verdict_only_when_they_are_the_most(failed, mark, verdict):
    tuned = {"trials": 20, "study": STUDY}
    plain, rival = compared([around("a", 0.7, failed_trials=failed, **tuned), around("a+b", 0.85, 2, **tuned)])
    assert (plain["marks"], rival["marks"], rival["vs_plain"]["verdict"]) == ([mark], [], verdict)


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([around("a", 0.5), row("a+b", [0.9] * 9 + [None])], "failed fits"),
        ([around("a", 0.5), row("a+b", [0.9] * 9, num_splits=10)], "missing fits"),
        ([around("a", 0.5), around("a+b", 0.9, current=False)], "old version"),
        ([around("a", 0.5), around("a+b", 0.9, test_to_train=None)], "Running it again"),
        ([row("a", [[0.5, 0.6]]), row("a+b", [[0.8, 0.9]])], "Running it again"),
        ([on_one_split("a", np.ones((2, 9))), on_one_split("a+b", np.ones((1, 9)))], "One seed"),
        ([row("a+b", [[0.8, 0.9]], optimistic=True)], "chose the epoch"),
        ([row("a+b", [[0.8, 0.9]], per_fit={"resampled": [None] * 200})], "undefined"),
        ([around("a", 0.5, depth=4), around("a+b", 0.9)], "no row of a"),
        ([around("a", 0.5), around("a+b", 0.9, trials=3, study=STUDY)], "no row of a"),
        ([row("a", [0.9] * 9 + [None]), around("a+b", 0.9)], "plain row has no interval"),
    ],
)
def test_a_missing_verdict_has_a_reason(rows, reason):
    found = compared(rows)[-1]
    assert found["vs_plain"]["verdict"] is None
    assert reason in found["vs_plain"]["reason"]


def test_rows_on_other_terms_are_marked_and_another_budget_is_no_rival():
    twice = np.repeat(np.linspace(0.5, 0.6, 10)[:, None], 2, axis=1)
    rows = by_method(
        row("a", twice),
        row("b", twice + 0.1, batching="random partitions"),
        around("c", 0.4),
        row("d", twice + 0.3, trials=3, study=STUDY),
        row("e", twice + 0.2, trials=3, study=STUDY | {"prune": True}),
    )
    marks = [[], ["random partitions"], ["fewer seeds"], ["other budget"], ["other budget"]]
    assert [one["marks"] for one in rows.values()] == marks
    assert [name for name, one in rows.items() if one["best"]] == ["b"]
    assert rows["a"]["vs_best"]["against"] == "b, depth 2"
    assert "budget" in rows["e"]["vs_best"]["reason"]


@given(seeds)
def test_the_order_of_rows_changes_nothing_and_the_input_is_left_alone(seed):
    random = np.random.default_rng(seed)
    rows = [on_one_split(name, random.random((2, 20)) < 0.6) for name in ("a", "a+b", "a+c")]
    before = copy.deepcopy(rows)
    found = compared(rows)
    assert compared(rows[::-1])[::-1] == found == compared(found)
    assert rows == before
    assert "resampled" not in found[0]["fits"][0]


@pytest.mark.parametrize("setting", [0, 2, 3, 5], ids=["folds", "one split", "no seed noise", "two noisy seeds"])
def test_among_30_identical_methods_a_difference_is_seldom_claimed(setting):
    world = list(SIMULATION["WORLDS"].values())[setting]
    assert SIMULATION["false_claims"](world, 100) <= stats.binom.ppf(0.95, 100, 0.05) / 100


@pytest.mark.parametrize(("world", "lead"), [("FOLDS", 0.7), ("FIXED", 0.3)])
def test_a_real_gap_is_found_among_30_methods(world, lead):
    _, share = SIMULATION["gap_found"](SIMULATION[world], lead, 20)
    assert share >= 0.8
