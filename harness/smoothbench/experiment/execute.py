"""The coordinator: the one process that writes to MLflow and Optuna."""

from collections.abc import Sequence
from contextlib import ExitStack, closing

from smoothbench.experiment.memory import default_jobs
from smoothbench.experiment.progress import FitProgress
from smoothbench.experiment.published import Published
from smoothbench.experiment.resources import Resources
from smoothbench.experiment.row_job import RowJob
from smoothbench.experiment.row_plan import RowPlan
from smoothbench.experiment.scheduler import Scheduler
from smoothbench.report import Row
from smoothbench.store.fits import FitStore
from smoothbench.store.rows import RowStore
from smoothbench.store.tracking import Tracking
from smoothbench.workers import Workers
from smoothbench.workers.inline import Inline
from smoothbench.workers.pool import Pool
from smoothbench.workers.transport import Shipper


def execute(
    planned: Sequence[RowPlan], published: Published, tracking: Tracking, resources: Resources, pool: Pool
) -> list[Row]:
    """The results of the rows, in their order. Each fit and each row is stored as soon as it has ended."""
    rows = [row for row in planned if row not in published.rows]
    progress = FitProgress(
        sum(row.num_fits for row in rows), sum(row.num_fits * row.cost for row in rows), resources.progress
    )
    on_data = dict.fromkeys(f"{row.dataset.name}: {note}" for row in planned for note in row.notes)
    progress.say(*on_data, *published.notes)
    with ExitStack() as held:
        workers = held.enter_context(closing(_workers(rows, resources, pool, progress)))
        tracking.workspace.create()
        tracking.close_abandoned_runs()
        storage = None
        if any(row.search for row in rows):
            from smoothbench.experiment.study_storage import StudyStorage

            storage = held.enter_context(closing(StudyStorage(tracking.workspace, resources.storage)))
        held.enter_context(progress)
        fits, record = FitStore(tracking), RowStore(tracking).put
        scheduler = Scheduler(fits, workers, progress)
        jobs = {row: RowJob(row, scheduler, storage, record) for row in rows}
        for result in published.rows.values():  # The workers are training by now.
            record(result)
        scheduler.run()
        fits.drop_doubles()
    return [jobs[row].row if row in jobs else published.rows[row] for row in planned]


def _workers(rows: Sequence[RowPlan], resources: Resources, pool: Pool, progress: FitProgress) -> Workers:
    if resources.jobs == 0 or not rows:
        return Inline()
    shipper = Shipper({component for row in rows for component in (*row.method.parts, *row.probes)}, resources.timeout)
    if resources.scheduler is None:
        return pool.sized(resources.jobs or default_jobs(rows), shipper)
    from smoothbench.workers.cluster import Cluster

    return Cluster(resources.scheduler, shipper, progress.say)
