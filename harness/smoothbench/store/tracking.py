"""MLflow's record, in the workspace or on a server: reading and writing whole runs."""

import json
import os
import platform
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from smoothbench.digest import digest
from smoothbench.store.local import Local
from smoothbench.store.remote import Remote
from smoothbench.store.runs import ENDED, OPEN, Backend, Experiment, Run
from smoothbench.store.workspace import Workspace

Point = tuple[str, float | None, int]
"""A metric's name, value and step."""
ABANDONED_SECONDS = 3600
"""A run is open only while it is being written, so on a server, another machine's is abandoned after this long."""


class Tracking:
    """A run's tags find it, and its JSON artifact holds all of it. Reading changes nothing."""

    def __init__(self, workspace: Workspace, uri: str | None = None) -> None:
        self.workspace = workspace
        uri = uri or os.environ.get("SMOOTHBENCH_TRACKING_URI")
        self.is_local = not uri
        self._backend: Backend = Remote(uri) if uri else Local(workspace)
        self._writer = digest(platform.node(), str(workspace.folder))
        self._known: dict[str, str] | None = None

    @property
    def address(self) -> str:
        """Without credentials."""
        return self._backend.address

    def prepare(self) -> None:
        """Do now what the first write would have to."""
        with self._backend.guarded():
            _ = self._backend.client

    def experiments(self, kind: str | None = None) -> list[Experiment]:
        with self._backend.guarded():
            return [found for found in self._backend.experiments() if kind in (None, found.kind)]

    def find(self, name: str) -> str | None:
        """The id of an experiment that this command has seen or made."""
        if self._known is None:
            self._known = {found.name: found.experiment_id for found in self.experiments()}
        return self._known.get(name)

    def experiment(self, name: str, kind: str) -> str:
        """The experiment's id. It is created if need be."""
        if known := self.find(name):
            return known
        with self._backend.guarded(), self.workspace.lock:
            client = self._backend.client
            found = client.get_experiment_by_name(name)
            if found and found.lifecycle_stage == "deleted":
                # Deleted in the UI, it still holds its name, and only a live experiment can be renamed.
                client.restore_experiment(found.experiment_id)
                client.rename_experiment(found.experiment_id, f"{name}, deleted {found.experiment_id}")
                client.delete_experiment(found.experiment_id)
                found = None
            # The second tag makes the UI open on the table of runs.
            tags = {"smoothbench": kind, "mlflow.experimentKind": "custom_model_development"}
            number = found.experiment_id if found else client.create_experiment(name, self._backend.artifacts, tags)
        self._known = {**(self._known or {}), name: number}
        return number

    def runs(self, experiment: str, **tags: str) -> list[Run]:
        """The ended runs with these tags, oldest first."""
        with self._backend.guarded():
            return self._backend.runs(experiment, ENDED, tags)

    def read(self, run: Run, file: str) -> Any:
        """A run's JSON artifact, or None if it is gone or damaged."""
        with self._backend.guarded():
            content = self._backend.read(run, file)
        try:
            return json.loads(content or b"")
        except ValueError:
            return None

    def write(
        self,
        experiment: str,
        name: str,
        *,
        tags: Mapping[str, str],
        params: Mapping[str, object],
        metrics: Iterable[Point],
        files: Mapping[str, bytes],
        failed: bool = False,
    ) -> None:
        # Under the lock, so that whoever holds it knows that an open run of this workspace is abandoned.
        with self._backend.guarded(), self.workspace.lock, TemporaryDirectory() as folder:
            client, now = self._backend.client, int(time.time() * 1000)
            from mlflow.entities import Metric, Param

            run = client.create_run(experiment, tags={**tags, "writer": self._writer}, run_name=name[:250]).info.run_id
            client.log_batch(
                run,
                metrics=[Metric(key, value, now, step) for key, value, step in metrics if value is not None],
                params=[Param(key, str(value)) for key, value in params.items()],
            )
            for file, content in files.items():
                Path(folder, file).write_bytes(content)
            client.log_artifacts(run, folder)
            client.set_terminated(run, "FAILED" if failed else "FINISHED")

    def set_tag(self, run: Run, key: str, value: str) -> None:
        with self._backend.guarded():
            self._backend.client.set_tag(run.id, key, value)

    def delete(self, run: Run) -> None:
        """MLflow keeps it, marked as deleted."""
        with self._backend.guarded():
            self._backend.client.delete_run(run.id)

    def close_abandoned_runs(self) -> None:
        """Those that a command was writing when it was stopped. Their fits are trained again."""
        with self._backend.guarded(), self.workspace.lock:
            for experiment in self.experiments():
                for run in self._backend.runs(experiment.experiment_id, OPEN, {}):
                    is_ours = self.is_local or run.tags.get("writer") == self._writer
                    if {"key", "row"} & run.tags.keys() and (is_ours or time.time() - run.started > ABANDONED_SECONDS):
                        self._backend.client.set_terminated(run.id, "KILLED")
                        self.delete(run)
