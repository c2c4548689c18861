import networkx as nx
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

import smoothbench as sb
from smoothbench.model import Context
from smoothbench_ewgnn.energies import energy_ratio
from smoothbench_ewgnn.kernel import linear_kernel, linear_kernel_expression
from smoothbench_ewgnn.wave import Wave
from support import (
    DATASETS,
    assert_same_function,
    dense_normalized,
    fitted,
    graph_lists,
    network_for,
    pack,
    planned,
    states,
)


def dense_recurrence(h, graph, depth, alpha, eta, mix, kernel, beta_of):
    """The equations as written, with n × n matrices."""
    same_graph, a = graph.batch[:, None] == graph.batch, dense_normalized(graph)
    previous, found = h, [h]
    for _ in range(depth):
        cosine = F.normalize(h) @ F.normalize(h).T
        k = (1 + cosine if kernel == "linear" else cosine.exp()) * same_graph
        g = (1 - mix) * a + mix * k / k.sum(1, keepdim=True)
        kinetic = same_graph.float() @ (h - previous).square().sum(1) / 2
        potential = same_graph.float() @ (a * (h[:, None] - h).square().sum(2)).sum(1) / 2
        beta = beta_of((kinetic / (potential + 1e-8)).detach().clamp(max=100)[:, None])
        previous, h = h, (1 - alpha) * h + beta * (h - previous) + eta * (g @ h - h)
        found.append(h)
    return found


@pytest.mark.parametrize("task", DATASETS)
@pytest.mark.parametrize(("kernel", "beta"), [("linear", None), ("softmax", None), ("linear", 0.3)])
def test_it_follows_its_recurrence(task, kernel, beta):
    method = f"ewgnn[alpha=0.1,eta=0.6,mix=0.3,kernel={kernel},beta={beta}]"
    network, graph = network_for(DATASETS[task](), method, 4, hidden=16)
    ours, feedback = states(network.eval(), graph), network.backbone.wave.feedback
    expected = dense_recurrence(
        ours[0], graph, 4, 0.1, 0.6, 0.3, kernel, lambda r: beta or feedback.fc(r - 1).sigmoid()
    )
    weights = [*network.stack.parameters(), *network.backbone.parameters()]
    assert_same_function(torch.stack(ours), torch.stack(expected), weights, tolerance=5e-4)


def mode_amplitudes(alpha, eta, beta, steps):
    """An eigenvalue of Â, and the amplitude of its mode after each step of the layer."""
    graph = pack([nx.path_graph(9)])
    eigenvalues, modes = torch.linalg.eigh(dense_normalized(graph).double())
    h = mode = modes[:, -2:-1]
    wave, ctx, amplitudes = Wave(alpha, eta, beta), Context(graph), [1.0]
    wave.build(None)
    for _ in range(steps):
        h = wave.update(h, lambda h: graph.normalized @ h, ctx)
        amplitudes.append(float(mode.T @ h))
    return float(eigenvalues[-2]), np.array(amplitudes)


@pytest.mark.parametrize(("alpha", "eta", "beta"), [(0, 0.5, 0), (0.1, 0.9, 0.5), (0.2, 0.3, 1)])
def test_an_eigenmode_follows_the_characteristic_equation(alpha, eta, beta):
    eigenvalue, z = mode_amplitudes(alpha, eta, beta, 30)
    c = 1 - alpha - eta * (1 - eigenvalue)
    assert z[1] == pytest.approx(c)
    assert z[2:] - (c + beta) * z[1:-1] + beta * z[:-2] == pytest.approx(0, abs=1e-6)
    assert (np.abs(z[-10:]).max() < 0.9) == (beta < 1)


@pytest.mark.parametrize(("beta", "outlives"), [(0.4, False), (0.8, True)])
def test_a_mode_outlives_diffusion_only_when_beta_exceeds_c_squared(beta, outlives):
    (eigenvalue, diffusion), (_, wave) = (mode_amplitudes(0.2, 0.5, value, 40) for value in (0.0, beta))
    assert (beta > (0.8 - 0.5 * (1 - eigenvalue)) ** 2) == outlives
    assert (np.linalg.norm(wave[-10:]) > np.linalg.norm(diffusion[-10:])) == outlives


def test_the_potential_is_exact_for_nearly_equal_rows():
    graph = pack([nx.path_graph(2)])
    h = torch.tensor([[1000.0], [1000.125]])
    assert float(energy_ratio(h, h - 1, graph)) == pytest.approx(1 / (0.5 * 0.125**2), rel=1e-4)


def test_a_zero_row_has_a_tame_gradient():
    graph = pack([nx.path_graph(3)])
    h = graph.x.index_fill(0, torch.tensor([1]), 0).requires_grad_()
    assert torch.autograd.grad(linear_kernel(h, graph).square().sum(), h)[0].abs().max() < 100


def test_wave_puts_the_backbones_layer_in_place_of_the_kernel():
    network, graph = network_for(DATASETS["node"](), "mlp+wave[alpha=0.1,eta=0.4,beta=0.3,norm=true]", 2, hidden=6)
    h0, h1, h2 = states(network.eval(), graph)
    step = network.stack.layers[1].linear(h1).relu()
    torch.testing.assert_close(h2, F.layer_norm(0.9 * h1 + 0.3 * (h1 - h0) + 0.4 * (step - h1), [6]))


def test_the_feedback_starts_low_is_not_decayed_and_is_reported():
    network, _ = network_for(DATASETS["node"](), "ewgnn")
    feedback, rest = network.parameter_groups(network.settings)
    assert (feedback["weight_decay"], len(feedback["params"]), rest["weight_decay"]) == (0, 4, 5e-4)
    reports = fitted(DATASETS["node"](), "ewgnn", 3, epochs=1).reports
    assert len(reports["beta"]) == len(reports["energy_ratio"]) == 3
    assert max(reports["beta"]) < 0.3


def test_the_quadratic_kernel_refuses_a_large_graph():
    large = sb.Dataset("large", "node", pack([nx.path_graph(5001)]), np.arange(5001) % 2)
    with pytest.raises(sb.RequestError, match="up to 5,000 nodes"):
        planned(large, "ewgnn[kernel=softmax]")


@given(graph_lists(), st.sampled_from([1, 3, 20]))
def test_the_compiled_kernel_equals_its_expression_also_with_zero_rows(graphs, width):
    graph = pack(graphs, width)
    h = (graph.x.double() * (torch.arange(graph.num_nodes) % 4 != 3).unsqueeze(1)).requires_grad_()
    assert_same_function(linear_kernel(h, graph), linear_kernel_expression(h, graph), [h], 1e-9)
