import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smoothbench as sb
from smoothbench.experiment.suites import load_suite
from support import CENTER

SUITE = """
description = "Two comparisons"
seeds = 1
probes = []
params = { epochs = 2, hidden = 8 }

[[comparison]]
datasets = ["digits"]
methods = ["gcn", "gcn+sde"]
depths = [2, 3]
params = { sde.k = 0.5, gcn.hidden = 4 }

[[comparison]]
datasets = ["network-models[graphs=30]"]
methods = ["gin"]
depths = [2]
trials = 2
"""


@pytest.fixture
def suite(tmp_path):
    (file := tmp_path / "mine.toml").write_text(SUITE)
    return file


def test_an_added_method_gets_each_comparisons_terms_and_only_it_is_trained(workspace, suite, tmp_path):
    (plugin := tmp_path / "center.py").write_text(CENTER)
    first = sb.suite(suite, jobs=0)
    assert [fits[0]["params"]["hidden"] for fits in first.fits] == [4, 4, 4, 4, 8]
    assert first.fits[2][0]["params"]["sde.k"] == 0.5
    rows = sb.suite(suite, add=["gcn+center", "lp"], plugins=plugin, jobs=0)
    trained = rows[[not fits[0]["cached"] for fits in rows.fits]]
    assert trained[["method", "depth", "trials", "n"]].values.tolist() == [
        ["gcn+center", 2, 0, 1], ["gcn+center", 3, 0, 1], ["lp", 2, 0, 1], ["lp", 3, 0, 1], ["gcn+center", 2, 2, 10],
    ]  # fmt: skip


def test_a_dry_run_counts_the_fits_and_stores_nothing(tmp_path, suite):
    folder = tmp_path / "new"
    before = sb.suite(suite, dry_run=True, workspace=folder)
    assert (before.fits.tolist(), before.stored.sum()) == ([1, 1, 1, 1, 30], 0)
    assert (before.seconds > 0).all()
    assert not folder.exists()


def test_a_dry_run_knows_what_is_stored_even_within_a_study(workspace):
    options = {"params": {"epochs": 2}, "seeds": 2, "probes": "none", "jobs": 0}
    sb.tune("digits", "gcn", trials=5, **options)
    same, larger = (sb.tune("digits", "gcn", trials=trials, dry_run=True, **options) for trials in (5, 9))
    assert same[["fits", "stored", "seconds"]].values.tolist() == [[7, 7, 0]]
    assert larger[["fits", "stored"]].values.tolist() == [[11, 5]]


def test_set_beats_the_suite_and_must_apply_somewhere(workspace, suite):
    rows = sb.suite(suite, params={"hidden": 5, "sde.tau": 2}, dry_run=True)
    assert [settings["hidden"] for settings in rows.settings] == [5] * 5
    with pytest.raises(sb.RequestError, match="no method here has ewgnn"):
        sb.suite(suite, params={"ewgnn.eta": 0.1})


def test_a_path_in_a_suite_starts_from_the_suites_folder(tmp_path):
    np.savez(tmp_path / "ring.npz", x=np.eye(12), y=np.arange(12) % 2, edge_index=[range(11), range(1, 12)])
    (tmp_path / "suite.toml").write_text(
        '\ufeffdatasets = ["./ring.npz"]\r\nmethods = ["mlp"]\r\nparams.epochs = 1', "utf-8"
    )
    assert sb.suite(tmp_path, dry_run=True, workspace=tmp_path / "new").dataset.tolist() == ["ring.npz"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("seeds = 1", "seed = 1", "unknown key 'seed'. Did you mean 'seeds'"),
        ("depths = [2]", "depth = 2", "in comparison 2, unknown key 'depth'. Did you mean 'depths'"),
        ("depths = [2, 3]", "depths = [2, 0]", "in comparison 1, depths = 0 is not allowed"),
        ("seeds = 1", 'seeds = "1"', "seeds = '1' is not allowed"),
        ('methods = ["gin"]', "", "comparison 2 lacks the key methods"),
        ('["gin"]', '["gni"]', "comparison 2: Unknown backbone 'gni'"),
        ("sde.k = 0.5", "sde.k = 5", "comparison 1: sde.k=5 is not allowed"),
        ("trials = 2", "prune = true", "has prune, but lacks the key trials"),
        ("trials = 2", "trials = ", "line 17"),
    ],
)
def test_an_error_names_the_file_and_the_key(suite, old, new, cause):
    suite.write_text(SUITE.replace(old, new))
    with pytest.raises(sb.RequestError, match=rf"mine\.toml.*{cause}"):
        sb.suite(suite)


values = st.recursive(st.integers(-1, 3) | st.booleans() | st.text("ab./", max_size=3), st.lists, max_leaves=3)


@given(st.dictionaries(st.sampled_from(["depths", "seeds", "trials", "space", "comparison", "splits", "x"]), values))
def test_any_values_give_a_suite_or_a_message_that_names_a_key(tmp_path, terms):
    lines = [f"{key} = {json.dumps(value)}" for key, value in {"datasets": ["a"], "methods": ["b"], **terms}.items()]
    (file := tmp_path / "any.toml").write_text("\n".join(lines))
    try:
        (request,) = load_suite(file).requests
    except sb.RequestError as error:
        message = str(error).removeprefix(str(file))
    else:
        assert (request.depths, request.seeds) == (terms.get("depths"), terms.get("seeds"))
        return
    assert any(key in message for key in terms)


def test_a_shipped_suite_is_found_by_name():
    assert load_suite("Demo").requests
    with pytest.raises(sb.RequestError, match="Did you mean 'demo'"):
        load_suite("dmeo")
