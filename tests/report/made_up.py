"""Rows with chosen scores."""

import numpy as np

from smoothbench.report import summarise

AWKWARD = "_<script>alert(1)</script> =1+1 \"a\" 'b' 50% $x_$ & [c]{d} #\\e|"
STUDY = {
    "sampler": "tpe",
    "prune": False,
    "space": {"lr": "0.001 to 0.1 (log)"},
    "history": [
        {"split": 0, "number": 0, "val": 0.6, "state": "complete"},
        {"split": 0, "number": 1, "val": None, "state": "pruned"},
        {"split": 0, "number": 2, "val": 0.5, "state": "complete"},
        {"split": 1, "number": 0, "val": 0.4, "state": "complete"},
        {"split": 1, "number": 1, "val": 0.8, "state": "complete"},
        {"split": 1, "number": 2, "val": None, "state": "failed"},
    ],
    "importance": {"lr": 0.7, "dropout": 0.3},
    "edges": ["The best lr is at the top of its range."],
}
WIGGLE = np.array([0.01, -0.02, 0.0, 0.02, -0.01, 0.015, -0.015, 0.005, -0.005, 0.0])


def row(method, scores, val=None, per_fit=None, **fields):
    """`scores` and `val` are [split] or [split][seed]. A method with a mitigation has its backbone for `plain`."""
    tests, vals = (
        [list(one) if np.ndim(one) else [one] for one in table] for table in (scores, scores if val is None else val)
    )
    fits = [
        {
            "split": split, "seed": seed, "test": test, "val": None if fields.get("optimistic") else vals[split][seed],
            "num_parameters": 1234, "seconds": 1.5, "params": {}, "best_epoch": 1, "error": None, "key": "0",
            "probes": {}, "untrained_probes": {}, "reports": {}, "resampled": None, **(per_fit or {}),
        }
        for split, seeds in enumerate(tests)
        for seed, test in enumerate(seeds)
    ]  # fmt: skip
    plain = {"method": method.split("+")[0], "settings": {}} if "+" in method else None
    return {
        "dataset": "data", "protocol": "standard", "method": method, "depth": 2, "settings": {}, "trials": 0,
        "metric": "accuracy", "num_splits": len(tests), "test_to_train": 1 / 9, "plain": plain, "optimistic": False,
        "protocol_text": "Ten folds.", "command": f"smoothbench run data {method}", "notes": [], "study": None,
        "batching": "whole graphs", "device": "cpu", "exhibits": [], "data_version": "0", "version": "0123456789",
        "failed_trials": 0, **summarise(fits), "fits": fits, **fields,
    }  # fmt: skip


def around(method, mean, shift=0, **fields):
    """A row on ten splits with this mean. Rows of different `shift` differ by more than a constant."""
    return row(method, (mean + np.roll(WIGGLE, shift)).tolist(), **fields)


def on_one_split(method, correct, **fields):
    """`correct` is [seeds, items]: whether each fit had each test item right."""
    resamples = np.random.default_rng(0).integers(correct.shape[1], size=(200, correct.shape[1]))
    made = row(method, [correct.mean(1).tolist()], **fields)
    for fit, items in zip(made["fits"], correct, strict=True):
        fit["resampled"] = items[resamples].mean(1).tolist()
    return made
