"""A plugin's fault costs its own fit, and the next run tries it again."""

import ctypes
import json
import os
import signal
from pathlib import Path

import pytest
import torch

import smoothbench as sb
from support import node_dataset

FAULTS = {
    "raise": ("RuntimeError: no luck", "before_activation"),
    "hang": ("Timed out after 15 s", "before_activation"),
    "segfault": ("The worker process died: Segmentation fault", "before_activation"),
    "allocate": ("can't allocate memory", "before_activation"),
    "be-killed": ("The worker process died: it was killed, ran out of memory", "SIGKILL"),
}


def test_each_fault_is_stored_with_its_cause_and_tried_again(workspace, tmp_path):
    flag = str(tmp_path / "mended")

    class Faulty(sb.Mitigation):
        name = "faulty"

        def __init__(self, how: str = "raise"):
            super().__init__()
            self.how = how

        def before_activation(self, h, ctx):
            how = None if Path(flag).exists() else self.how
            if how == "raise":
                raise RuntimeError("no luck")
            if how == "hang":
                ctypes.PyDLL(None).sleep(600)  # It keeps the interpreter's lock.
            if how == "segfault":
                ctypes.string_at(0)
            if how == "allocate":
                torch.empty(2**60, dtype=torch.uint8)
            if how == "be-killed":  # As by the kernel, when memory runs out.
                os.kill(os.getpid(), signal.SIGKILL)
            return h

    def run(**options):
        methods = [*(f"gcn+faulty[how={how}]" for how in FAULTS), "gcn"]
        return sb.run(node_dataset(), methods, plugins=Faulty, seeds=1, params={"epochs": 1}, probes="none", **options)

    rows = run(jobs=2, timeout=15)
    assert rows.n.tolist() == [0] * len(FAULTS) + [1]
    records = [json.loads(file.read_text()) for file in workspace.glob("artifacts/*/artifacts/fit.json")]
    failures = {record["params"].get("faulty.how"): record["result"]["failure"] for record in records}
    for fits, (how, (cause, trace)) in zip(rows.fits, FAULTS.items(), strict=False):
        assert cause in fits[0]["error"]
        assert trace in failures[how]["traceback"]

    Path(flag).touch()
    assert [(fits[0]["cached"], fits[0]["error"]) for fits in run(jobs=0).fits] == [(False, None)] * 5 + [(True, None)]
    assert sb.leaderboard().failed.sum() == 0


def test_a_worker_refuses_code_that_was_edited_after_the_plan(workspace, tmp_path, monkeypatch):
    from smoothbench.workers.pool import Pool
    from support import CENTER

    (module := tmp_path / "edited_late.py").write_text(CENTER)
    monkeypatch.syspath_prepend(tmp_path)
    submit = Pool.submit

    def edit_and_submit(*arguments, **options):
        module.write_text(CENTER.replace("h - self.scale", "h + 2 * self.scale"))
        submit(*arguments, **options)

    monkeypatch.setattr(Pool, "submit", edit_and_submit)
    (fits,) = sb.run(node_dataset(), ("gcn", __import__("edited_late").Center), seeds=1, jobs=1).fits
    assert "edited_late differs from the command's" in fits[0]["error"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"timeout": 0}, "above 0"),
        ({"timeout": 5, "jobs": 0}, "needs a worker process"),
        ({"scheduler": "127.0.0.1:1", "jobs": 2}, "the cluster decides"),
        ({"device": "gpu"}, "Choose from: cpu, cuda"),
        ({"device": "cuda:99"}, "cuda:99 is not available"),
    ],
)
def test_resources_that_cannot_be_had_are_refused(workspace, options, cause):
    with pytest.raises(sb.RequestError, match=cause):
        sb.run("digits", "gcn", **options)
