"""Where fits run: in this process, in local worker processes, or on a Dask cluster. Workers only return results."""

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from smoothbench.data import Dataset
    from smoothbench.training import FitSpec

Record = dict[str, Any]
"""A `FitResult` as plain data, which a process can pass on without importing torch."""


class Workers(Protocol):
    def submit(self, ticket: str, spec: "FitSpec", dataset: "Dataset", priority: float) -> None:
        """Queue a fit. The highest priority starts first, and of equal ones the earliest."""

    def finished(self) -> tuple[str, Record]:
        """Wait for a fit to end."""

    def close(self) -> None:
        """Stop at once."""
