"""What the store needs to know of MLflow's experiments and runs, and where it reads that from."""

import logging
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from mlflow import MlflowClient

ENDED = ("FINISHED", "FAILED")
"""A run counts only once it has ended, so an interrupted write is never read."""
OPEN = ("RUNNING", "KILLED")

OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
_DEFAULTS = {
    "LOGGING_LEVEL": "WARNING",
    "ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # Its own would try an unreachable server for minutes.
    "HTTP_REQUEST_MAX_RETRIES": "3",
    "HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "HTTP_REQUEST_TIMEOUT": "30",
}


@dataclass(frozen=True)
class Experiment:
    """`kind` is our tag: what its runs are."""

    experiment_id: str
    name: str
    kind: str


@dataclass(frozen=True)
class Run:
    id: str
    name: str
    status: str
    started: float
    tags: Mapping[str, str]


class Backend(Protocol):
    """A place for runs. `client` writes; the rest only read, and see nothing that is deleted."""

    @property
    def address(self) -> str: ...

    @property
    def client(self) -> "MlflowClient": ...

    @property
    def artifacts(self) -> str | None:
        """Where a new experiment keeps its files."""

    def experiments(self) -> list[Experiment]: ...

    def runs(self, experiment: str, statuses: tuple[str, ...], tags: Mapping[str, str]) -> list[Run]:
        """Oldest first."""

    def read(self, run: Run, file: str) -> bytes | None: ...

    def guarded(self) -> AbstractContextManager[None]:
        """Turns a fault of the disk or the network into a message."""


def import_mlflow() -> ModuleType:
    """It takes seconds, so it waits until it is needed. MLflow reads these variables on import."""
    os.environ.update(OFFLINE)
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(f"MLFLOW_{name}", value)
    import mlflow

    # It logs a traceback for each error that it also raises, and that we put into words.
    logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)
    return mlflow


def is_storage_fault(error: BaseException) -> bool:
    """By module, so that asking imports nothing."""
    return isinstance(error, OSError) or type(error).__module__.startswith(
        ("mlflow", "sqlalchemy", "sqlite3", "alembic")
    )
