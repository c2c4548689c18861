"""Stored fits are reused across releases, so what the core computes must not change unannounced.

If a figure here moves on purpose, raise NUMERICS_VERSION and record the new ones.
"""

import pytest

from smoothbench.testing.specimens import Reference
from smoothbench.training import NUMERICS_VERSION
from support import DATASETS, fitted, graph_dataset, planned

VALIDATION_LOSSES = {
    2: {
        ("node", "reference"): 1.10390,
        ("graph", "reference"): 1.17275,
        ("node", "gcn+dropedge+residual"): 1.07702,
        ("graph", "gin+sde"): 1.05081,
    }
}


@pytest.mark.parametrize(("task", "method"), VALIDATION_LOSSES[NUMERICS_VERSION])
def test_scores_are_those_of_this_numerics_version(task, method):
    result = fitted(DATASETS[task](), Reference if method == "reference" else method, 2, epochs=3)
    assert result.curves["val_loss"][-1] == pytest.approx(VALIDATION_LOSSES[NUMERICS_VERSION][task, method], rel=1e-3)


def test_generated_splits_never_change():
    (row,) = planned(graph_dataset(with_split=False), "gin")
    assert (row.splits[3].val.tolist(), row.splits[3].test.tolist()) == ([20, 22, 31, 41], [10, 11, 14, 35])
