"""Every mitigation with every layered backbone, on each task that the backbone serves."""

import pytest

import smoothbench as sb
from smoothbench.model.method import Method
from smoothbench.registry import Registry
from smoothbench.training import FitSpec, fit
from support import DATASETS, fitted

REGISTRY = Registry()
LAYERED = [backbone for backbone in REGISTRY.all("backbone") if issubclass(backbone, sb.LayeredBackbone)]
ON_EDGES, UPDATES, READ_OUTS = {"dropedge", "dropconnect", "dropmessage"}, {"wave", "graphcon", "g2"}, {"jk", "dense"}
REFUSED = {
    "mlp": ON_EDGES | {"tgs"},
    "manireg": ON_EDGES - {"dropedge"},
    "csf": ON_EDGES,
    "ewgnn": UPDATES,
    "jknet": READ_OUTS,
    "dagnn": READ_OUTS,
    "s2gc": READ_OUTS,
}


def outcome(method, dataset, **settings):
    params = method.defaults(dataset.tags)[1] | {"hidden": 8, "epochs": 2} | settings
    result = fit(FitSpec(method, 3, params, dataset.splits[0], 0), dataset.private_copy)
    return result.problem or result.curves, params["stem"]


@pytest.mark.parametrize(("backbone", "task"), [(backbone, task) for backbone in LAYERED for task in backbone.tasks])
def test_each_mitigation_acts_or_is_refused(backbone, task):
    dataset, refused = DATASETS[task](), set()
    plain = {stem: outcome(Method(backbone), dataset, stem=stem)[0] for stem in backbone.stems}
    for mitigation in REGISTRY.all("mitigation"):
        curves, stem = outcome(Method(backbone, (mitigation,)), dataset)
        if isinstance(curves, str):
            assert curves.startswith(("RequestError", "ValueError: with no activation")), f"{mitigation.name}: {curves}"
            refused.add(mitigation.name)
        else:
            assert curves != plain[stem], f"{mitigation.name} changed nothing"
    pools_to_zero = {"pairnorm"} if task == "graph" and not backbone.activated else set()
    assert refused == REFUSED.get(backbone.name, set()) | pools_to_zero


@pytest.mark.parametrize("task", DATASETS)
@pytest.mark.parametrize(
    "method",
    ["gcn+tgs+dropedge+dropmessage+pairnorm+residual+jk+sde", "gin+dense+graphcon+layernorm+sde", "mlp+g2+dropedge"],
)
def test_mitigations_compose(task, method):
    result = fitted(DATASETS[task](), method, 3, probes="all")
    assert result.problem is None
    assert len(result.probes["jsd"]) == 4
