"""What the benchmarks share: timing a whole process, and the matrix-multiply floor."""

import os
import sys
import tempfile
import time
import timeit
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import psutil

SAMPLE_SECONDS = 0.5


@dataclass(frozen=True)
class Measured:
    """`peak` is in bytes, over the process and its descendants, with shared pages counted once."""

    seconds: float
    peak: int
    output: str


def measured(*arguments, **environment):
    """Run Python with these arguments. Memory is sampled twice a second, so a shorter peak can be missed."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, *map(str, arguments)], stdout=out, stderr=errors, env=os.environ | environment
        )
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(SAMPLE_SECONDS)
                break
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(one.memory_full_info().pss for one in [process, *process.children(recursive=True)])
                )
        seconds = time.perf_counter() - started
        out.seek(0), errors.seek(0)
        if status:
            sys.exit(errors.read())
        return Measured(seconds, peak, out.read())


def trainer_of(dataset, method, depth, params, data=None):
    """What one fit of `smoothbench run` trains with."""
    import smoothbench as sb
    from smoothbench import api
    from smoothbench.experiment.plan import plan
    from smoothbench.training.fit import trainer_for

    request = api.make_request(dataset, method, depth, 1, params, "standard", None, "none")
    row = plan([request], api.load_plugins([]), sb.DataFiles(data))[-1]
    return trainer_for(row.final_specs(0, {})[0], row.dataset, 0)


def floor_seconds(work):
    """The time that the dense matrix products in `work()` take at one core's best rate. Sparse ones count as free."""
    from unittest.mock import patch

    from torch.utils.flop_counter import FlopCounterMode

    # Products inside compiled loops are not counted, so the linear maps take their torch expression here.
    with patch("smoothbench.graph.linear.COMPILED_VALUES", float("inf")), FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops() / _flops_per_second()


@cache
def _flops_per_second():
    import torch

    threads, a = torch.get_num_threads(), torch.randn(256, 256)
    torch.set_num_threads(1)
    rate = 2 * 256**3 / min(timeit.repeat(lambda: a @ a, number=1, repeat=300))
    torch.set_num_threads(threads)
    return rate
