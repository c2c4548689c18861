"""Saving a suite's results, and taking them in place of training."""

import csv
import shutil
from importlib.metadata import version

import numpy as np
import pytest

import smoothbench as sb
from smoothbench.api.train import carry_out
from smoothbench.store import Workspace
from smoothbench.store.tracking import Tracking
from support import CENTER

SUITE = """
description = "A ring, and <graphs>"
seeds = 2
probes = ["norm"]
params = { epochs = 3, hidden = 8 }

[[comparison]]
datasets = ["digits"]
methods = ["gcn", "gcn+center"]
depths = [2, 3]

[[comparison]]
datasets = ["./ring.npz"]
methods = ["gcn"]
seeds = 1
trials = 2
"""
STATISTICS = ["dataset", "method", "depth", "n", "val_mean", "test_mean", "test_interval", "vs_plain", "vs_best"]


def write_ring(folder, shift=0):
    np.savez(folder / "ring.npz", x=np.eye(20) + shift, y=np.arange(20) % 2, edge_index=[range(19), range(1, 20)])


@pytest.fixture(scope="module")
def saved(tmp_path_factory, _empty_workspace):
    folder = tmp_path_factory.mktemp("saved") / "mine"
    folder.mkdir()
    (folder / "suite.toml").write_text(SUITE)
    (folder / "center.py").write_text(CENTER)
    write_ring(folder)
    workspace = shutil.copytree(_empty_workspace, folder.parent / "results")
    return folder, sb.suite(folder, save=True, plugins=folder / "center.py", workspace=workspace, jobs=0)


@pytest.fixture
def folder(saved, tmp_path, workspace):
    return shutil.copytree(saved[0], tmp_path / "mine")


def run(folder, **options):
    return sb.suite(folder, plugins=folder / "center.py", jobs=0, **options)


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def to_train(folder, **options):
    rows = run(folder, dry_run=True, **options)
    return [f"{row.method} on {row.dataset}" for row in rows.itertuples() if row.stored < row.fits]


def test_only_an_added_method_is_trained_and_it_is_ranked_among_the_published_rows(folder, workspace):
    rows = run(folder, add="gcn+pairnorm", dataset="digits")
    assert rows.published.fillna("").tolist() == [version("smoothbench")] * 4 + [""] * 2
    assert ["published" in marks for marks in rows.marks] == [True] * 4 + [False] * 2
    assert [found["against"] for found in rows.vs_plain[4:]] == [f"gcn, depth {d}, epochs=3 hidden=8" for d in (2, 3)]

    tracking = Tracking(Workspace(workspace))
    assert len(tracking.runs(tracking.find("digits (standard) fits"))) == 4
    runs = tracking.runs(tracking.find("digits (standard)"), published=version("smoothbench"))
    assert [run.name.endswith(f"(published, {version('smoothbench')})") for run in runs] == [True] * 4
    assert sorted(sb.leaderboard().test_mean) == sorted(rows.test_mean)


def test_the_file_alone_gives_the_statistics_of_the_run_that_saved_it(saved, folder):
    (folder / "ring.npz").unlink()
    read = sb.leaderboard(suite=folder).sort_values(["dataset", "method", "depth"])
    assert read[STATISTICS].values.tolist() == saved[1][STATISTICS].values.tolist()


def test_rerun_gives_the_published_scores_and_its_rows_then_stand(folder):
    published = run(folder)
    again = run(folder, rerun=True)
    assert not any(fit["cached"] for fits in again.fits for fit in fits)
    assert again.test_mean.tolist() == published.test_mean.tolist()
    assert run(folder).published.isna().all()
    assert sb.leaderboard().published.isna().tolist() == [True] * 5
    assert len(sb.leaderboard(old_versions=True)) == 10


ON_DIGITS = ["gcn on digits"] * 2 + ["gcn+center on digits"] * 2
EVERY = [*ON_DIGITS, "gcn on ring.npz"]


@pytest.mark.parametrize(
    ("change", "trained"),
    [
        (lambda folder: None, []),
        (lambda folder: write_ring(folder, shift=1), ["gcn on ring.npz"]),
        (lambda folder: edit(folder / "suite.toml", "seeds = 2", "seeds = 3"), ON_DIGITS),
        (lambda folder: edit(folder / "suite.toml", '["norm"]', '["jsd"]'), EVERY),
        (lambda folder: edit(folder / "suite.toml", "depths", 'protocol = "few-labels"\ndepths'), ON_DIGITS),
        (lambda folder: edit(folder / "center.py", "h - self", "h + self"), ON_DIGITS[2:]),
        (lambda folder: edit(folder / "results.csv", 'conditions"":""', 'conditions"":""0'), EVERY),
        (lambda folder: edit(folder / "results.csv", 'norm"":""', 'norm"":""0'), EVERY),
    ],
    ids=["nothing", "data", "seeds", "probes", "protocol", "plugin", "conditions", "probe"],
)
def test_a_published_row_is_used_only_under_its_own_terms(folder, change, trained):
    change(folder)
    assert to_train(folder) == trained


def test_other_built_in_code_is_accepted_from_another_release_only_and_is_marked(folder):
    edit(folder / "results.csv", '""gcn"":""', '""gcn"":""0')
    assert to_train(folder, dataset="digits") == ON_DIGITS
    edit(folder / "results.csv", f",{version('smoothbench')},", ",0.0.1,")
    edit(folder / "center.py", "h - self", "h + self")
    assert to_train(folder, dataset="digits") == ON_DIGITS[2:]
    assert run(folder, dataset="digits").marks.tolist() == [["published", "earlier code"]] * 2 + [[]] * 2


def test_a_saved_row_names_the_release_that_trained_it(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("smoothbench.store.fits._versions", lambda: {"smoothbench": "0.0.1"})
        run(folder, rerun=True, dataset="digits")
    run(folder, rerun=True, save=True)
    saved = sb.leaderboard(suite=folder)
    assert {*zip(saved.dataset, saved.published, strict=True)} == {
        ("digits", "0.0.1"),
        ("ring.npz", version("smoothbench")),
    }


def test_saving_one_dataset_keeps_the_others_and_saving_again_changes_nothing(folder):
    before = (folder / "results.csv").read_bytes()
    run(folder, save=True, dataset="DIGITS")
    run(folder, save=True)
    assert (folder / "results.csv").read_bytes() == before
    edit(folder / "suite.toml", "depths = [2, 3]", "depths = [2]")
    run(folder, save=True, dataset="digits")
    assert sorted(sb.leaderboard(suite=folder).dataset) == ["digits", "digits", "ring.npz"]


def test_saving_keeps_what_another_command_saved_meanwhile(folder, monkeypatch):
    (file := folder / "results.csv").rename(other := folder / "other.csv")

    def slowly(*arguments):
        other.rename(file)
        return carry_out(*arguments)

    monkeypatch.setattr("smoothbench.api.suites.carry_out", slowly)
    run(folder, save=True, dataset="digits")
    assert set(sb.leaderboard(suite=folder).dataset) == {"digits", "ring.npz"}


def test_a_study_that_lost_a_trial_is_never_saved(folder):
    edit(folder / "suite.toml", 'methods = ["gcn"]', 'methods = ["gcn+center"]')
    edit(folder / "center.py", "return h - self", "assert self.scale == 1 or ctx.epoch < 2\n        return h - self")
    with pytest.raises(sb.RequestError, match=r"results\.csv was not written.*AssertionError"):
        run(folder, save=True, dataset="ring.npz")


def test_a_fit_that_may_yet_succeed_is_never_saved(folder):
    before = (folder / "results.csv").read_bytes()
    edit(
        folder / "center.py",
        "return h - self",
        "assert not self.training or not ctx.epoch > 1\n        return h - self",
    )
    with pytest.raises(sb.RequestError, match=r"results\.csv was not written.*gcn\+center.*AssertionError"):
        run(folder, save=True)
    assert (folder / "results.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "demo", "save": True}, "part of the installed package"),
        ({"save": True, "add": "mlp"}, "into its suite.toml"),
        ({"dataset": "digit"}, "Did you mean 'digits'"),
    ],
)
def test_a_request_that_cannot_be_honoured_is_refused(folder, options, cause):
    with pytest.raises(sb.RequestError, match=cause):
        sb.suite(**{"name": folder} | options)


def test_the_readme_follows_the_file(folder):
    assert sb.publish(folder, check=True)
    assert not (folder / "README.md").exists()
    sb.publish(folder)
    assert not sb.publish(folder, check=True)
    text = (folder / "README.md").read_text("utf-8")
    with (folder / "results.csv").open(newline="") as file:
        scores = [float(line["test"]) for line in csv.DictReader(file) if line["dataset"] == "ring.npz"]
    assert f"{100 * np.mean(scores):.1f} ± {100 * np.std(scores, ddof=1):.1f}" in text
    assert r"\<graphs\>" in text

    (folder / "figures/mine.svg").write_text("")
    lines = (folder / "results.csv").read_text().splitlines(keepends=True)
    (folder / "results.csv").write_text("".join(line for line in lines if not line.startswith("digits")))
    assert sb.publish(folder)
    assert "**Not run** on digits." in (folder / "README.md").read_text("utf-8")
    assert {file.name.split("-")[0] for file in folder.glob("figures/*")} == {"mine.svg", "ring"}


def test_a_readme_of_the_users_own_is_not_overwritten(folder):
    (folder / "README.md").write_text("Mine")
    with pytest.raises(sb.RequestError, match="not written by this command"):
        sb.publish(folder)
    assert (folder / "README.md").read_text() == "Mine"


def test_a_featured_method_must_have_results(folder):
    edit(folder / "suite.toml", "seeds = 2", 'seeds = 2\nfeatured = ["gcn+centre"]')
    with pytest.raises(sb.RequestError, match=r"featured method.*gcn\+centre.*gcn\+center"):
        sb.publish(folder)
