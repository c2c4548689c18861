"""What a request is carried out with: plugins, data, machines and stores."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from smoothbench.errors import RequestError

MAX_JOBS = 1024
MAX_TIMEOUT = 10**8


@dataclass(frozen=True, repr=False)  # The addresses may hold passwords.
class Resources:
    """The keywords that `run`, `tune` and `suite` share.

    Attributes:
        plugins: Plugin files and component classes, whose names methods may then use.
        data: The data folder; by default $SMOOTHBENCH_DATA.
        device: "cpu", "cuda" or "cuda:N".
        jobs: Local worker processes; by default one per core. With 0, fits run in this process.
        scheduler: A Dask scheduler's address, or a `distributed.Client`, to train on in place of local workers.
        timeout: The seconds after which a fit is stopped and counts as failed.
        workspace: The results folder; by default $SMOOTHBENCH_WORKSPACE or ./smoothbench-results.
        tracking_uri: An MLflow server, in place of the workspace's database; by default $SMOOTHBENCH_TRACKING_URI.
        storage: A database for Optuna, in place of the workspace's; by default $SMOOTHBENCH_STORAGE.
        progress: Whether to report on standard error.
    """

    plugins: Any = ()
    data: str | Path | None = None
    device: str = "cpu"
    jobs: int | None = None
    scheduler: Any = None
    timeout: float | None = None
    workspace: str | Path | None = None
    tracking_uri: str | None = None
    storage: str | None = None
    progress: bool = True

    def __post_init__(self) -> None:
        jobs, timeout = self.jobs, self.timeout
        if jobs is not None and not (isinstance(jobs, int) and 0 <= jobs <= MAX_JOBS):
            raise RequestError(f"jobs={jobs} is not allowed: it should be a whole number from 0 to {MAX_JOBS}.")
        if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout <= MAX_TIMEOUT):
            raise RequestError(
                f"timeout={timeout} is not allowed: it should be above 0, up to {MAX_TIMEOUT:,} seconds."
            )
        if timeout and jobs == 0:
            raise RequestError("A timeout needs a worker process to stop, and jobs=0 has none.")
        if self.scheduler is not None and jobs is not None:
            raise RequestError("jobs counts local workers. With a scheduler, the cluster decides how many there are.")
