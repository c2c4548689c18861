"""Samplers, ranges, pruning, and what a study says of itself."""

import shlex
import shutil
from itertools import product
from statistics import median

import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st
from optuna_dashboard import wsgi
from typer.testing import CliRunner
from werkzeug.test import Client

import smoothbench as sb
from smoothbench.cli import app
from smoothbench.experiment.range_edges import edge_notes
from smoothbench.experiment.request import Tuning
from smoothbench.experiment.search import parse_range, range_text
from smoothbench.model.parameters import Parameter
from smoothbench.training import fit
from support import graph_dataset, node_dataset, planned


def tune(method="gcn", **options):
    options = {"depth": 2, "seeds": 1, "params": {"epochs": 8, "hidden": 8}, "probes": "none", "jobs": 0} | options
    return sb.tune(node_dataset(), method, **options)


def trials(workspace):
    storage = f"sqlite:///{workspace}/optuna.db"
    (name,) = optuna.get_all_study_names(storage)
    return optuna.load_study(study_name=name, storage=storage).trials


def test_the_grid_of_sde_is_the_papers_75_points_and_every_method_gets_that_budget():
    plain, sde = planned(graph_dataset(), ["gin", "gin+sde"], tuning=Tuning(sampler="grid"))
    points = [(point["sde.k"], point["sde.hops"], point["sde.tau"]) for point in sde.search.points]
    assert sorted(points) == list(product([0.01, 0.1, 0.3, 0.5, 1], [1, 2, 3], [0.1, 0.3, 0.6, 1, 5]))
    assert points[0] == (0.1, 2, 0.6)
    assert (plain.trials, sde.trials) == (75, 75)


def test_a_grid_is_tried_exactly_once_after_the_defaults_and_a_larger_budget_goes_on_at_random(workspace):
    space = {"lr": [0.1, 0.001], "patience": "1:3"}
    assert tune(sampler="grid", space=space).trials[0] == 7
    points = [(trial.user_attrs["point"]["lr"], trial.user_attrs["point"]["patience"]) for trial in trials(workspace)]
    assert (points[0], sorted(points[1:])) == ((0.01, 0), list(product([0.001, 0.1], [1, 2, 3])))
    tune(sampler="grid", space=space, trials=9)
    assert [trial.params["dropout"] == 0.5 for trial in trials(workspace)] == [True] * 7 + [False] * 2


def test_a_range_is_overridden_and_searches_differ_in_their_rows(workspace):
    row = tune(sampler="random", trials=12, space={"lr": "1e-6:1e-4:log"})
    assert all(1e-6 <= trial.params["lr"] <= 1e-4 for trial in trials(workspace)[1:])
    assert row.study[0]["edges"][0].startswith("The best lr is at the top of its range")
    tune(trials=12)
    assert sorted(settings.get("sampler", "tpe") for settings in sb.leaderboard().settings) == ["random", "tpe"]


def test_the_parameter_that_decides_the_score_is_found_most_important(workspace):
    space = {"lr": "1e-5:0.1:log", "weight_decay": "1e-9:1e-8"}
    params = {"epochs": 8, "hidden": 8, "dropout": 0}
    importance = tune(sampler="random", trials=40, space=space, params=params).study[0]["importance"]
    assert importance["lr"] > 2 * importance["weight_decay"]


@pytest.mark.parametrize(
    ("point", "expected"),
    [
        ({}, []),
        ({"lr": 0.049}, ["lr is at the top"]),
        ({"lr": 0.0011, "sde.hops": 3}, ["lr is at the bottom", "sde.hops is at the top"]),
        ({"dropout": 0.0, "sde.k": 1.0, "sde.hops": 1, "weight_decay": 0.0}, []),  # None can go further.
    ],
)
def test_an_edge_is_named_where_the_range_could_be_wider(point, expected):
    (row,) = planned(node_dataset(), "gcn+sde", trials=2)
    notes = edge_notes(row, [{**row.search.start, **point}])
    assert [note.removeprefix("The best ").partition(" of its")[0] for note in notes] == expected


def test_pruning_stops_trials_below_the_median_and_is_the_same_at_any_number_of_workers(workspace, tmp_path):
    other = shutil.copytree(workspace, tmp_path / "other")
    frames = [tune(trials=16, prune=True), tune(trials=16, prune=True, jobs=2, workspace=other)]
    assert frames[0].study[0] == frames[1].study[0]
    (plan,) = planned(node_dataset(), "gcn", 2, epochs=8, hidden=8)
    found = trials(workspace)
    curves = [
        fit(plan.trial_spec(0, trial.user_attrs["point"]), plan.dataset.private_copy).curves["val"] for trial in found
    ]
    for trial, curve in zip(found[4:], curves[4:], strict=True):
        earlier = [curves[one.number] for one in found[: trial.number // 4 * 4] if one.state.name == "COMPLETE"]
        missed = [epoch for epoch in (2, 4, 6) if max(curve[:epoch]) < median(max(one[:epoch]) for one in earlier)]
        assert list(trial.intermediate_values) == missed[:1]
    assert {trial.state.name for trial in found} == {"COMPLETE", "PRUNED"}


def test_optuna_dashboard_opens_the_storage(workspace):
    tune(trials=3)
    dashboard = Client(wsgi(f"sqlite:///{workspace}/optuna.db"))
    (study,) = dashboard.get("/api/studies").json["study_summaries"]
    assert len(dashboard.get(f"/api/studies/{study['study_id']}").json["trials"]) == 3


def test_a_rows_command_gives_that_row_from_its_stored_fits(workspace):
    options = {"params": {"epochs": 2, "sde.k": 0.3}, "space": {"lr": "0.01,0.1", "sde.tau": sb.Float(1, 2, log=True)}}
    (row,) = sb.tune(
        "digits[neighbours=3]", "gcn+sde[select=low]", trials=2, sampler="random", seeds=1, jobs=0, **options
    ).to_dict("records")
    done = CliRunner().invoke(app, [*shlex.split(row["command"])[1:], "--jobs=0"])
    assert "0 trained, 3 reused" in done.output
    assert sb.leaderboard().version.tolist() == [row["version"]]
    assert tune(trials=1).command[0] is None


numbers = st.floats(1e-9, 1e9)
ranges = st.one_of(
    st.builds(lambda a, b, log: sb.Float(min(a, b), max(a, b), log), numbers, numbers, st.booleans()),
    st.builds(lambda values: sb.Choice(*values), st.lists(numbers, min_size=1, unique=True)),
)


@given(ranges)
def test_a_range_is_read_back(where):
    assert repr(parse_range("x", range_text(where), Parameter(float, 1.0))) == repr(where)


@given(st.text("0123456789.:,-elog ", max_size=12), st.sampled_from([float, sb.Count]))
def test_any_text_is_a_range_of_valid_values_or_is_refused(text, annotation):
    try:
        where = parse_range("x", text, parameter := Parameter(annotation, 1))
    except sb.RequestError:
        return
    assert [parameter.check("x", value) for value in where.examples] == list(where.examples)


@pytest.mark.parametrize(
    ("method", "tuning", "cause"),
    [
        ("gcn", Tuning(sampler="gird"), "Did you mean 'grid'"),
        ("gcn", Tuning(sampler="grid"), "list no values"),
        ("ewgnn", Tuning(sampler="grid"), "cannot cover ewgnn.alpha"),
        ("gcn", Tuning(sampler="grid", space={"hidden": "1:200", "patience": "1:200"}), "40,000 points"),
        ("gcn", Tuning(space={"lr": "0.1:0.01"}), "low <= high"),
        ("gcn", Tuning(space={"dropout": "0:1"}), "less than 1"),
        ("gcn", Tuning(space={"lr": "0.1:1:lin"}), "The form is"),
        ("gcn", Tuning(space={"rl": "0.1:1"}), "Unknown key"),
        ("gcn", Tuning(space={"epochs": "1:5"}), "both set and given a range"),
    ],
)
def test_a_search_that_cannot_be_honoured_is_refused(method, tuning, cause):
    with pytest.raises(sb.RequestError, match=cause):
        planned(node_dataset(), method, tuning=tuning, epochs=1)
