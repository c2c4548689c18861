import numpy as np
import pytest
import torch
from scipy import stats

import smoothbench as sb


@pytest.mark.parametrize("p", [0.1, 0.5, 0.9])
def test_it_is_a_scaled_mask_of_the_right_rate_and_backward_replays_it(p):
    h = torch.rand(63, 2001).add(1).T.requires_grad_()
    out = sb.dropout(h, p, training=True)
    kept = out != 0
    torch.testing.assert_close(out, h * kept / (1 - p), rtol=1e-4, atol=0)
    direction = torch.randn_like(h)
    torch.testing.assert_close(torch.autograd.grad(out, h, direction)[0], direction * kept / (1 - p), rtol=1e-4, atol=0)
    assert stats.binomtest(int(kept.sum()), h.numel(), 1 - p).pvalue > 1e-3


def test_masks_are_uncorrelated_between_calls_and_between_positions():
    masks = np.array([sb.dropout(torch.ones(2**16), 0.5, True).numpy() - 1 for _ in range(24)])
    between_calls = (masks @ masks.T)[np.triu_indices(24, 1)]
    between_positions = np.array(
        [mask @ np.roll(mask, lag) for mask in masks for lag in (1, 2, 3, 16, 64, 1024, 2**15 - 1)]
    )
    between_halves = np.sqrt(2) * (masks[:, : 2**15] * masks[:, 2**15 :]).sum(1)  # They share their hashes.
    for sums in (between_calls, between_positions, between_halves):
        assert stats.kstest(sums / 2**8, "norm").pvalue > 1e-3


def test_the_torch_seed_fixes_it():
    def draw(seed):
        torch.manual_seed(seed)
        return sb.dropout(torch.ones(200), 0.5, True)

    assert torch.equal(draw(1), draw(1))
    assert not torch.equal(draw(1), draw(2))


def test_sparse_input_stays_sparse():
    out = sb.dropout(sb.SparseMatrix.from_dense(torch.eye(50)), 0.5, True).to_dense()
    assert set(out.diagonal().tolist()) == {0, 2}
    assert out.sum() == out.trace()


def test_evaluation_changes_nothing():
    h = torch.randn(3, 3)
    assert sb.Dropout(0.5).eval()(h) is h


def test_a_rate_of_one_is_refused():
    with pytest.raises(ValueError, match="below 1"):
        sb.dropout(torch.ones(3), 1.0, True)
