import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import smoothbench as sb
from smoothbench.graph import linear
from smoothbench_baselines.backbones.gcn import GCN, GCNLayer
from support import assert_same_function, logits, network_for, node_dataset, states


@pytest.fixture(autouse=True)
def _always_compiled(monkeypatch):
    monkeypatch.setattr(linear, "COMPILED_VALUES", 0)


@given(st.sampled_from([1, 127, 128, 300]), st.integers(1, 9), st.integers(1, 9), st.booleans(), st.booleans())
def test_the_compiled_map_equals_its_expression_with_first_and_second_derivatives(rows, inputs, outputs, relu, tracked):
    h = torch.randn(inputs, rows).double().T.requires_grad_(tracked)
    weight, bias = (torch.randn(*shape).double().requires_grad_() for shape in ((inputs, outputs), (outputs,)))
    pair = linear.affine(h, weight, bias, relu), (h @ weight + bias).clamp(min=0 if relu else -torch.inf)
    assert "Affine" in pair[0].grad_fn.name()
    assert_same_function(*pair, [weight, bias, *[h] * tracked], 1e-9)
    slopes = [torch.autograd.grad(out.square().sum(), weight, create_graph=True)[0] for out in pair]
    assert_same_function(*slopes, [weight, bias], 1e-9)


def test_nan_passes_through_the_relu():
    assert linear.affine(torch.full((2, 2), torch.nan), torch.eye(2), relu=True).isnan().all()


def test_a_wrong_width_is_torchs_own_error():
    with pytest.raises(RuntimeError, match="cannot be multiplied"):
        sb.Linear(3, 2)(torch.ones(4, 5))


def test_a_subclass_gets_its_own_activation_and_a_relu_for_its_own_layers():
    class OwnLayers(GCN):
        name = "own-layers"

        def make_layer(self, slot):
            return GCNLayer(slot.inputs, slot.outputs)

    class OwnActivation(GCN):
        name = "own-activation"

        def activation(self, h):
            return h.tanh()

    found = []
    for backbone in (GCN, OwnLayers, OwnActivation):
        torch.manual_seed(0)
        network, graph = network_for(node_dataset(), backbone)
        found.append((logits(network.eval(), graph), states(network, graph)[1]))
    torch.testing.assert_close(found[0], found[1])
    assert found[2][1].min() < 0 == found[0][1].min()
