"""A workspace's own MLflow database.

MLflow writes it. Reading is two plain queries, since MLflow takes seconds to import, and loads every metric and
parameter of every run that it finds.
"""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from smoothbench.errors import RequestError, root_cause
from smoothbench.store.runs import Experiment, Run, import_mlflow, is_storage_fault
from smoothbench.store.workspace import Workspace

if TYPE_CHECKING:
    from mlflow import MlflowClient

DATABASE = "mlflow.db"
BUSY_SECONDS = 60


class Local:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._path = workspace.folder / DATABASE
        self.artifacts = workspace.artifacts
        if workspace.exists:
            workspace.recorded_artifacts()  # Refuses a newer format.

    @cached_property
    def address(self) -> str:
        """The database, made ready for MLflow: created, or told where the workspace now is."""
        workspace = self._workspace
        workspace.create()
        with self.guarded(), workspace.lock:
            address = workspace.database(DATABASE, self._connect_and_release)
            if (old_place := workspace.recorded_artifacts()) != self.artifacts:
                self._follow_move(old_place)
            self._query("CREATE INDEX IF NOT EXISTS smoothbench_tag_values ON tags (key, value)")  # Finds a fit.
            workspace.record_place()
        return address

    @cached_property
    def client(self) -> "MlflowClient":
        with self.guarded(), self._workspace.lock:
            # MLflow keeps connections for the life of the process, even to a file that was since replaced.
            self._connect_and_release(self.address)
            return import_mlflow().MlflowClient(self.address)

    def _connect_and_release(self, address: str) -> None:
        """Connecting creates the tables of a new database, and checks those of an old one."""
        import_mlflow()
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        SqlAlchemyStore(address, self.artifacts).engine.dispose()

    def _follow_move(self, old: str) -> None:
        """MLflow stores absolute paths, and has no call that changes them."""
        for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
            self._query(
                f"UPDATE {table} SET {column} = ? || substr({column}, length(?) + 1) "
                f"WHERE substr({column}, 1, length(?)) = ?",
                [self.artifacts, old, old, old],
            )

    def experiments(self) -> list[Experiment]:
        found = self._query(
            "SELECT experiment_id, name, value FROM experiments JOIN experiment_tags USING (experiment_id) "
            "WHERE key = 'smoothbench' AND lifecycle_stage = 'active'"
        )
        return [Experiment(str(number), name, kind) for number, name, kind in found]

    def runs(self, experiment: str, statuses: tuple[str, ...], tags: Mapping[str, str]) -> list[Run]:
        has_tag = " AND run_uuid IN (SELECT run_uuid FROM tags WHERE key = ? AND value = ?)"
        found = self._query(
            "SELECT run_uuid, name, status, start_time, key, value FROM runs JOIN tags USING (run_uuid) "
            "WHERE experiment_id = ? AND lifecycle_stage = 'active' AND status IN (?, ?)"
            f"{has_tag * len(tags)} ORDER BY start_time, runs.rowid",
            [experiment, *statuses, *(text for pair in tags.items() for text in pair)],
        )
        runs: dict[str, tuple[list[Any], dict[str, str]]] = {}
        for run, *facts, key, value in found:
            runs.setdefault(run, (facts, {}))[1][key] = value
        return [Run(run, name, status, start / 1000, own) for run, ((name, status, start), own) in runs.items()]

    def read(self, run: Run, file: str) -> bytes | None:
        try:
            return (self._workspace.folder / "artifacts" / run.id / "artifacts" / file).read_bytes()
        except FileNotFoundError:
            return None

    def _query(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        if not self._path.exists():
            return []
        with closing(sqlite3.connect(self._path, timeout=BUSY_SECONDS)) as database, database:
            return database.execute(statement, values).fetchall()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not is_storage_fault(error):
                raise
            if "'active' state" in str(error):
                raise RequestError(
                    "An experiment or run was deleted meanwhile. Run the command again to carry on."
                ) from error
            raise RequestError(
                f"{self._path} cannot be opened or written: {root_cause(error)}. "
                "What it holds is untouched. Once that is put right, the same command carries on."
            ) from error
