"""An MLflow server."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from smoothbench.errors import RequestError, root_cause
from smoothbench.store.addresses import Address
from smoothbench.store.runs import ENDED, OPEN, Experiment, Run, import_mlflow, is_storage_fault

if TYPE_CHECKING:
    from mlflow import MlflowClient


class Remote:
    artifacts = None

    def __init__(self, uri: str) -> None:
        self._address = Address(uri, "--tracking-uri")
        if self._address.scheme not in ("http", "https"):
            raise RequestError(
                f"--tracking-uri takes the http or https address of an MLflow server, not {self._address}. "
                "A database alone has no place for the artifacts."
            )
        self.address = str(self._address)

    @cached_property
    def client(self) -> "MlflowClient":
        return import_mlflow().MlflowClient(self.address)

    def experiments(self) -> list[Experiment]:
        found = _all_pages(self.client.search_experiments, filter_string="tags.smoothbench LIKE '%'")
        return [Experiment(one.experiment_id, one.name, one.tags["smoothbench"]) for one in found]

    def runs(self, experiment: str, statuses: tuple[str, ...], tags: Mapping[str, str]) -> list[Run]:
        """Tag values are digests: filters cannot escape text. Nor do they have an OR."""
        conditions = [f"tags.{key} = '{value}'" for key, value in tags.items()]
        conditions += [f"attributes.status != '{status}'" for status in {*ENDED, *OPEN, "SCHEDULED"} - {*statuses}]
        search = {"filter_string": " AND ".join(conditions), "order_by": ["attributes.start_time"]}
        return [
            Run(run.info.run_id, run.info.run_name, run.info.status, run.info.start_time / 1000, run.data.tags)
            for run in _all_pages(self.client.search_runs, experiment_ids=[experiment], **search)
        ]

    def read(self, run: Run, file: str) -> bytes | None:
        if file not in [artifact.path for artifact in self.client.list_artifacts(run.id)]:
            return None
        with TemporaryDirectory() as folder:
            return Path(self.client.download_artifacts(run.id, file, folder)).read_bytes()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """MLflow gets the credentials through its variables, and only meanwhile, so that it cannot print them."""
        address = self._address
        given = {"MLFLOW_TRACKING_USERNAME": address.user, "MLFLOW_TRACKING_PASSWORD": address.password}
        before = {name: os.environ.get(name) for name, value in given.items() if value}
        os.environ.update({name: given[name] for name in before})
        try:
            yield
        except Exception as error:
            if not is_storage_fault(error):
                raise
            raise RequestError(
                f"The MLflow server {address} cannot be used: {address.redact(root_cause(error))}. "
                "Stored fits are kept, and the same command carries on from them."
            ) from None
        finally:
            for name, value in before.items():
                os.environ.pop(name)
                os.environ.update({name: value} if value is not None else {})


def _all_pages(search: Any, **arguments: Any) -> Iterator[Any]:
    page = search(**arguments)
    yield from page
    while page.token:
        page = search(**arguments, page_token=page.token)
        yield from page
