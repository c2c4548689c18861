"""A dry run: how many fits a command has, how many are stored, and how long the rest should take."""

import time
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from smoothbench.errors import RequestError
from smoothbench.experiment.memory import default_jobs
from smoothbench.experiment.progress import FitProgress
from smoothbench.experiment.published import Published
from smoothbench.experiment.resources import Resources
from smoothbench.experiment.row_job import RowJob
from smoothbench.experiment.row_plan import RowPlan
from smoothbench.experiment.scheduler import Scheduler
from smoothbench.store.fits import FitStore
from smoothbench.store.tracking import Tracking
from smoothbench.workers.inline import fit_here

SAMPLE_SECONDS = 0.15
"""A row without a stored fit is timed on about this much training, and on at least one epoch."""


def forecast(
    rows: Sequence[RowPlan], published: Published, tracking: Tracking, resources: Resources
) -> list[dict[str, Any]]:
    """Per row, its `fits`, those `stored` or published, and the `seconds` that it adds. Nothing is stored."""
    scheduler = Scheduler(FitStore(tracking), None, FitProgress(0, 0, show=False))
    workers = resources.jobs or default_jobs(rows)
    FitProgress(0, 0, resources.progress).say(*published.notes)
    found = []
    warm: set[str] = set()
    for row in rows:
        if row in published.rows:
            found.append({**row.identity, "fits": row.num_fits, "stored": row.num_fits, "seconds": 0.0})
            continue
        ended = [order.result for _, order in RowJob(row, scheduler, None, lambda _: None).orders if order.result]
        seconds = 0.0
        if missing := row.num_fits - len(ended):
            timed = [result.seconds for result in ended if not (result.failure or result.pruned)]
            seconds = (
                missing
                * (fmean(timed) if timed else _time_one_fit(row, warm))
                / (1 if resources.jobs == 0 else workers)
            )
        found.append({**row.identity, "fits": row.num_fits, "stored": len(ended), "seconds": seconds})
    return found


def _time_one_fit(row: RowPlan, warm: set[str]) -> float:
    """Scaled up from a few epochs in this process, blind to an early stop. `warm` holds the methods run so far."""
    epochs = int(row.params["epochs"] or 1)

    def sample(count: int, final: bool) -> tuple[float, float]:
        spec = replace(row.final_specs(0, {"epochs": count})[0], test=final)
        started = time.perf_counter()
        result = fit_here(spec, row.dataset)
        if result.failure and not result.failure.final:
            raise RequestError(f"{row.label} fails on {row.dataset.name}. {result.problem} {result.failure.place}")
        return result.seconds, time.perf_counter() - started - result.seconds

    if (which := f"{row.family} {row.label} {row.settings}") not in warm:
        warm.add(which)
        sample(1, final=True)  # Loads the kernels and fills the caches.
    one, scoring = sample(1, final=True)
    count = min(epochs, 1 + max(1, round(SAMPLE_SECONDS / one)))
    per_epoch = max(0.0, sample(count, final=False)[0] - one) / (count - 1) if count > 1 else 0.0
    return one + per_epoch * (epochs - 1) + scoring * row.seeds / (row.seeds + row.trials)
