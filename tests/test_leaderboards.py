"""The shipped suites: their pages match their results, and their results match the code."""

import re
import runpy
from math import inf
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import smoothbench as sb
from report.made_up import around
from smoothbench.experiment.plan import plan
from smoothbench.experiment.published import Published
from smoothbench.experiment.suites import load_suite
from smoothbench.registry import Registry
from smoothbench.store import Workspace
from smoothbench.store.tracking import Tracking

ROOT = Path(__file__).parents[1]
FOLDERS = [file.parent for file in sorted(ROOT.glob("leaderboards/*/suite.toml")) if file.parent.name != "demo"]
PUBLISHED = [folder for folder in FOLDERS if (folder / "results.csv").exists()]


def name(folder):
    return folder.name


@pytest.mark.parametrize("folder", FOLDERS, ids=name)
def test_the_readme_matches_the_results(folder):
    assert not sb.publish(folder, check=True), f"run smoothbench publish leaderboards/{folder.name}"
    (line,) = re.findall(rf"^\| \[{folder.name}\].*", (ROOT / "docs/leaderboards.md").read_text("utf-8"), re.MULTILINE)
    assert line.endswith("| No |") == (folder not in PUBLISHED)


@pytest.mark.parametrize("folder", PUBLISHED, ids=name)
def test_every_published_row_would_be_used(folder, real_data, tmp_path):
    """If not, raise the version after editing a built-in method, or run the suite again with --save."""
    suite, registry = load_suite(folder), Registry()
    offered = suite.published_rows()
    rows = plan(suite.only(list({row["dataset"] for row in offered})).requests, registry, sb.DataFiles(real_data))
    published = Published.among(rows, offered, registry, Tracking(Workspace(tmp_path)))
    assert len(published.rows) == len(offered) == len(rows), published.notes


def test_a_published_row_is_reproduced_within_its_interval(workspace):
    dataset = "network-models[graphs=300,nodes=20]"
    (row,) = sb.leaderboard(dataset, suite=ROOT / "leaderboards/sde-synthetic", method="gin+sde").to_dict("records")
    again = sb.run(dataset, "gin+sde", probes="none", jobs=0)
    assert row["test_interval"][0] <= again.test_mean[0] <= row["test_interval"][1]


@pytest.fixture
def evidence(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    from claims import evidence

    return evidence


def test_the_tables_in_the_manual_are_current(evidence):
    generator = runpy.run_path(ROOT / "docs/excerpts.py")
    for page in generator["EXCERPTS"]:
        assert page.read_text(encoding="utf-8") == generator["renewed"](page), "run python docs/excerpts.py"


def test_the_findings_are_current(evidence):
    generator = runpy.run_path(ROOT / "docs/findings.py")
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["findings"](), "run python docs/findings.py"


def test_a_line_of_a_claim_is_a_corrected_paired_t(evidence, monkeypatch):
    rows = [around("a", 0.8), around("b", 0.7, shift=1), around("c", 0.75, shift=3)]
    monkeypatch.setattr(evidence, "published", lambda suite: rows)
    a, b, c = (evidence.Pick("any", "data", method) for method in "abc")
    found = evidence.estimate(evidence.gap(a, [b, c]), evidence.POINTS, (5, inf))
    gaps = 100 * np.array([1, -0.5, -0.5]) @ [[fit["test"] for fit in row["fits"]] for row in rows]
    error = gaps.std(ddof=1) * np.sqrt(1 / 10 + 1 / 9)
    assert (found.mean, found.margin) == pytest.approx((7.5, stats.t.ppf(0.975, 9) * error))
    assert found.p == pytest.approx(2 * stats.t.sf(2.5 / error, 9))


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        ([(True, 0.04), (True, 0.04)], "holds"),
        ([(True, 0.001), (True, 0.06)], "inconclusive"),
        ([(True, 0.001), "not run"], "inconclusive (partly run)"),
        ([(False, 0.04), (True, 0.5)], "inconclusive"),
        ([(False, 0.02), (True, 0.5), "not run"], "does not hold"),
        (["not run"], "not run"),
    ],
)
def test_a_claim_needs_every_line_and_falls_to_one(evidence, lines, verdict):
    assert evidence.verdict([one if one == "not run" else evidence.Estimate(0, 0, *one) for one in lines]) == verdict


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        ([(True, 0.01), (True, 0.01), (False, 0.001)], "holds"),
        ([(True, 0.04), (True, 0.04), (False, 0.5)], "inconclusive"),
        ([(True, 0.01), (False, 0.01), (False, 0.01)], "does not hold"),
    ],
)
def test_a_claim_may_allow_an_exception(evidence, lines, verdict):
    assert evidence.verdict([evidence.Estimate(0, 0, *one) for one in lines], exceptions=1) == verdict
