"""Workers on a Dask cluster. They need share no folder with the coordinator, and may join or die at any time."""

import io
import threading
import uuid
import warnings
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from smoothbench.data import Dataset
from smoothbench.errors import RequestError, root_cause
from smoothbench.store.addresses import Address
from smoothbench.training import FitSpec
from smoothbench.workers import Record, remote
from smoothbench.workers.transport import Shipper

CONNECT_SECONDS = 10
RELEASE_SECONDS = 3


class Cluster:
    """`scheduler` is an address, or a client, which is then left open."""

    def __init__(self, scheduler: Any, shipper: Shipper, say: Callable[[str], None]) -> None:
        self._owns_client = isinstance(scheduler, str)
        self._client = _connect(scheduler) if self._owns_client else scheduler
        if not hasattr(self._client, "scheduler_info"):
            raise RequestError("scheduler is the address of a Dask scheduler, or a distributed.Client.")
        self._shipper = shipper
        self._command = uuid.uuid4().hex
        self._parcels: dict[str, Any] = {}
        self._tickets: dict[Any, str] = {}
        self._ended: SimpleQueue[Any] = SimpleQueue()
        if not self._client.nthreads():
            say("The cluster has no workers yet. Fits will wait for them.")

    def submit(self, ticket: str, spec: FitSpec, dataset: Dataset, priority: float) -> None:
        self._require_connection()
        sources = self._parcel("sources", self._shipper.sources)
        data = self._parcel(dataset.digest, lambda: self._packed(dataset))
        job = self._shipper.job(spec)
        future = self._client.submit(
            remote.run, self._command, job, sources, dataset.digest, data, pure=False, priority=priority
        )
        self._tickets[future] = ticket
        future.add_done_callback(self._ended.put)

    def _packed(self, dataset: Dataset) -> bytes:
        self._shipper.write(dataset, buffer := io.BytesIO())
        return buffer.getvalue()

    def _parcel(self, name: str, make: Callable[[], Any]) -> Any:
        """As a task's result it reaches each worker once and, unlike scattered data, outlives those that hold it."""
        if name not in self._parcels:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                key = f"smoothbench-parcel-{self._command}{name}"
                self._parcels[name] = self._client.submit(remote.unwrap, remote.Parcel(make()), key=key)
        return self._parcels[name]

    def finished(self) -> tuple[str, Record]:
        future = None
        while future is None:
            self._require_connection()
            with suppress(Empty):
                future = self._ended.get(timeout=1)
        ticket = self._tickets.pop(future)
        try:
            return ticket, future.result()
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt):
                raise
            self._require_connection(lost=future.cancelled())
            message = f"The cluster could not run it: {type(error).__name__}: {error}"
            return ticket, {"failure": {"kind": "crashed", "message": message}}

    def _require_connection(self, lost: bool = False) -> None:
        if lost or self._client.status != "running":
            raise RequestError(
                "The connection to the Dask scheduler was lost. "
                "Stored fits are kept, and the same command carries on from them."
            )

    def close(self) -> None:
        # From a thread, since a scheduler or a worker that hangs must not keep Ctrl-C waiting.
        (leaving := threading.Thread(target=self._leave, daemon=True)).start()
        leaving.join(RELEASE_SECONDS)

    def _leave(self) -> None:
        if self._client.status == "running" and self._parcels:
            with suppress(Exception):  # A worker that this does not reach releases its processes when they are idle.
                self._client.cancel([*self._tickets, *self._parcels.values()])
                self._client.run(remote.release, self._command, on_error="ignore")
        if self._owns_client:
            with suppress(Exception):
                self._client.close(timeout=RELEASE_SECONDS)


def _connect(text: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise RequestError("--scheduler needs Dask. Install smoothbench's extra `cluster`.") from error
    address = Address(text if "://" in text else f"tcp://{text}", "--scheduler")
    try:
        return Client(str(address), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RequestError(f"The Dask scheduler {address} cannot be reached: {root_cause(error)}.") from None
