"""Every method on a device other than the CPU: a GPU where there is one, and always a stand-in."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch

import smoothbench as sb
from smoothbench.registry import Registry
from smoothbench.training import fit
from smoothbench.training.fit import isolated, trainer_for
from stand_in_device import DEVICE, StandIn
from support import DATASETS, node_dataset, planned, with_sparse_features

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
REGISTRY = Registry()
PARTS = {part.name: part for part in REGISTRY.all("backbone")} | {
    f"gcn+{part.name}": part for part in REGISTRY.all("mitigation")
}
CASES = [(method, task) for method, part in PARTS.items() for task in part.tasks] + [("csf[neighbours=3]", "node")]


@pytest.fixture(params=[str(DEVICE), pytest.param("cuda", marks=needs_gpu)])
def device(request):
    with nullcontext() if request.param == "cuda" else StandIn():
        yield request.param


def spec_for(dataset, method, **options):
    options = {"epochs": 2, "hidden": 8} | ({"dgi.classifier_epochs": 2} if method == "dgi" else {}) | options
    return planned(dataset, method, 2, **options)[-1].final_specs(0, {})[0]


@pytest.mark.parametrize(("method", "task"), CASES)
def test_a_method_trains_there_and_computes_the_cpus_loss_and_gradients(device, method, task):
    dataset = DATASETS[task]()
    spec, found = spec_for(dataset, method, probes="gradient_norm"), []
    result = fit(replace(spec, device=device), dataset.private_copy)
    assert result.problem is None, result.failure or result.problem
    for place in ("cpu", device):
        with isolated(0):
            trainer = trainer_for(replace(spec, device=place), dataset, 0)
            network, batch = trainer.network.eval(), next(trainer.batches())
            logits = network(network.context(batch.graph))
            if logits.requires_grad:
                logits.square().sum().backward()
        assert logits.device.type == place
        found.append([logits.cpu(), *(weight.grad.cpu() for weight in network.parameters() if weight.grad is not None)])
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("task", "method", "options"),
    [("node", "ewgnn", {"parts": 3}), ("node", "gcn", {}), ("graph", "gin", {"batch_size": 5, "weight_decay": 0.1})],
)
def test_without_dropout_a_whole_fit_agrees_with_the_cpu(device, task, method, options):
    dataset = with_sparse_features(DATASETS[task]())
    spec = spec_for(dataset, method, dropout=0, probes="all", **options)
    ours, theirs = (fit(replace(spec, device=place), dataset.private_copy) for place in ("cpu", device))
    assert theirs.problem is None
    for name, curve in {**ours.curves, **ours.probes}.items():
        other = {**theirs.curves, **theirs.probes}[name]
        np.testing.assert_allclose(np.array(other, float), np.array(curve, float), rtol=1e-2, atol=1e-4, err_msg=name)
    assert theirs.untrained_probes.keys() == ours.probes.keys()


def test_a_tensor_left_on_the_cpu_is_noticed(device):
    class Careless(sb.Mitigation):
        name = "careless"

        def before_activation(self, h, ctx):
            return h + torch.ones(h.shape)

    spec = replace(spec_for(node_dataset(), ("gcn", Careless)), device=device)
    assert "same device" in fit(spec, node_dataset().private_copy).problem


@needs_gpu
def test_the_gpu_agrees_with_the_cpu_within_noise_and_is_recorded(workspace):
    cpu, gpu = (sb.run("digits", "gcn", seeds=5, device=place).iloc[0] for place in ("cpu", "cuda"))
    assert (cpu.device, gpu.device, gpu.fits[0]["cached"]) == ("cpu", "cuda", False)
    assert abs(cpu.test_mean - gpu.test_mean) < 3 * max(cpu.test_std, gpu.test_std)


@needs_gpu
def test_the_seed_fixes_the_gpus_draws_and_the_callers_generator_is_left_alone():
    before, draws = torch.cuda.get_rng_state(), []
    for seed in (1, 1, 2):
        with isolated(seed, "cuda"):
            draws.append(sb.dropout(torch.ones(200, device="cuda"), 0.5, training=True).tolist())
    assert draws[0] == draws[1] != draws[2]
    assert torch.equal(torch.cuda.get_rng_state(), before)


@needs_gpu
@pytest.mark.parametrize("method", ["gin", "gat", "gcn+pairnorm"])
def test_a_fit_on_the_gpu_repeats_exactly_and_torchs_settings_are_left_alone(method):
    dataset = DATASETS["graph"]()
    spec = replace(spec_for(dataset, method, epochs=10), device="cuda")
    first, second = (fit(spec, dataset.private_copy) for _ in range(2))
    assert first.problem is None
    assert first.curves == second.curves
    assert not torch.are_deterministic_algorithms_enabled()
    assert torch.utils.deterministic.fill_uninitialized_memory


@needs_gpu
@pytest.mark.parametrize(("how", "cause"), [("index", "device-side assert"), ("allocate", "out of memory")])
def test_a_fault_on_the_gpu_costs_only_its_own_fits(workspace, how, cause):
    class Faulty(sb.Mitigation):
        name = "faulty"

        def before_activation(self, h, ctx):
            return h[ctx.graph.sizes] if how == "index" else h.new_empty(2**40)

    methods, options = [("gcn", Faulty), "mlp", ("mlp", Faulty), "gcn"], {"params": {"epochs": 2}, "probes": "none"}
    rows = sb.run(node_dataset(), methods, seeds=1, jobs=1, device="cuda", **options).set_index("method")
    assert rows.n.to_dict() == {"gcn+faulty": 0, "mlp": 1, "mlp+faulty": 0, "gcn": 1}
    assert cause in rows.fits["gcn+faulty"][0]["error"]
