import threading

import pytest

import smoothbench as sb
from smoothbench_baselines.backbones.gcn import GCN
from support import graph_dataset, node_dataset, planned


class Opinionated(GCN):
    name = "opinionated"
    defaults = {"depth": 3, "hidden": 1, "lr": 0.1, "dropout": 0.1, "epochs": 1}
    presets = {"TOY-NODES": {"hidden": 2, "lr": 0.2, "dropout": 0.2}, "node": {"hidden": 9}, "other": {"epochs": 9}}


def test_brackets_beat_set_which_beats_presets_which_beat_defaults():
    (row,) = planned(node_dataset(), "opinionated[lr=0.4]", plugins=[Opinionated], lr=0.3, dropout=0.3)
    assert [row.depth, *(row.params[key] for key in ("epochs", "hidden", "dropout", "lr"))] == [3, 1, 2, 0.3, 0.4]


def test_a_key_applies_to_the_methods_that_have_it():
    plain, sde, other = planned(graph_dataset(), "gin,GIN+SDE,gcn", **{"sde.k": "0.3", "gin.hidden": 5, "hidden": 7})
    assert (plain.settings, other.settings) == ({"hidden": 5}, {"hidden": 7})
    assert (sde.label, sde.settings) == ("gin+sde", {"hidden": 5, "sde.k": 0.3})


def test_a_mitigation_sets_only_its_own_parameters():
    plain, dropped = planned(node_dataset(), ["gcn", "gcn+dropedge"])
    assert dropped.params == plain.params | {"dropedge.p": 0.3}


def test_a_mitigation_that_turns_the_stem_on_brings_its_plain_row():
    rows = planned(node_dataset(), ["gcn[hidden=8]+residual", "gcn[hidden=8]+wave", "ewgnn+residual"])
    labels = ["gcn[hidden=8,stem=linear]", "gcn[hidden=8]+residual", "gcn[hidden=8]+wave", "ewgnn+residual"]
    assert [row.label for row in rows] == labels
    assert {row.params["stem"] for row in rows} == {"linear"}


def test_spellings_of_one_row_are_one_row():
    assert len(planned(node_dataset(), ["gcn+sde[k=1,tau=0.5]", "GCN + sde[tau=.50, k=1.0]"], [2, "2"])) == 1
    assert planned(node_dataset(), "gcn", epochs=200)[0].identity == planned(node_dataset(), "gcn")[0].identity


def test_a_key_that_is_set_is_not_searched():
    (row,) = planned(graph_dataset(), "gin+sde[hops=2]", trials=3, lr=0.01)
    assert set(row.search.space) == {"dropout", "weight_decay", "sde.k", "sde.tau"}
    assert row.settings == {"lr": 0.01}


def mitigation(**members):
    return type("Custom", (sb.Mitigation,), {"name": "custom", "before_activation": lambda self, h, ctx: h} | members)


class Whole(sb.Backbone):
    name = "whole"


class Misspelt(sb.Mitigation):
    name = "misspelt"

    def before_activations(self, h, ctx):
        return h


def takes_a_count(self, n: int = 1):
    sb.Mitigation.__init__(self)


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("gnc", {}, "Unknown backbone 'gnc'. Did you mean 'gcn'?"),
        ("gcn+pairnrom", {}, "Did you mean 'pairnorm'?"),
        ("sde", {}, "'sde' is a mitigation"),
        ("gcn+gin", {}, "'gin' is a backbone"),
        ("gcn+sde+sde", {}, "sde twice"),
        ("gcn+sde[tua=1]", {}, "Did you mean 'tau'?"),
        ("gcn+sde[hidden=1]", {}, "Unknown parameter of sde"),
        ("gcn+sde[k=0]", {}, "sde.k=0 is not allowed"),
        ("gcn+sde", {"sde.k": 1.5}, "less than or equal to 1"),
        ("gcn+sde", {"k": 0.5}, "Did you mean 'sde.k'?"),
        ("gcn", {"sde.k": 0.5}, "no method here has sde"),
        ("gcn", {"hiden": 4}, "Did you mean 'hidden'?"),
        ("gcn", {"dropout": 1}, "less than 1"),
        ("gcn", {"batch_size": 4}, "graph tasks only"),
        ("gcn", {"depth": 0}, "depth=0 is not allowed"),
        ("gcn", {"depth": 1025}, "1024"),
        ("gcn", {"depth": 1024, "hidden": 65536}, "GiB of memory"),
        ("gcn", {"trials": 0}, "trials=0 is not allowed"),
        ("gcn", {"probes": "jds"}, "Did you mean 'jsd'?"),
        ("mlp+dropedge", {}, "dropedge needs a backbone that reads the edges"),
        ("ewgnn+wave", {}, "ewgnn and wave each replace the layer update"),
        ("ewgnn[stem=none]", {}, "only with stem=linear"),
        ("gcn[stem=none]+residual", {}, "residual needs stem=linear"),
        ("gcn+pairnorm", {"depth": 1}, "acts on hidden layers"),
        ("gcn+sde", {"depth": 1}, "acts between layers"),
        ((Whole, "residual"), {}, "needs a backbone made of layers"),
        (Misspelt, {}, r"with a backbone, as \(BACKBONE, Misspelt\)"),
        (("gcn", Misspelt), {}, "defines no hook"),
        (("gcn", mitigation(after_activaton=lambda self: 0)), {}, "is spelt after_activation"),
        (("gcn", mitigation(schedule=lambda self: 0)), {}, "only on a backbone"),
        (("gcn", mitigation(__init__=takes_a_count, space={"n": [1, 2]})), {"trials": 1}, "must be an sb.Float"),
        ("gcn", {"gcn.batch_size": 4}, "graph tasks only"),
        (("gcn", mitigation(tasks=("graph",))), {}, "does not serve node tasks"),
        (("gcn", mitigation(needs=("attention",))), {}, "a part that provides 'attention'"),
        (("gcn", mitigation(name="two words")), {}, "needs a `name`"),
        (("gcn", mitigation(lock=threading.Lock())), {}, "cannot be sent to a worker"),
        (("gcn", mitigation(space={"n": sb.Int(1, 2)})), {"trials": 1}, "Unknown parameter of custom"),
        (("gcn", mitigation(space={"n": sb.Float(1, 3)}, __init__=takes_a_count)), {"trials": 1}, "search range"),
    ],
)
def test_a_request_that_cannot_be_honoured_is_refused(method, options, cause):
    with pytest.raises(sb.RequestError, match=cause):
        planned(node_dataset(), [method], **options)
