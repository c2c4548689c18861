"""Turns requests into rows. Whatever can be refused is refused here, before any training."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from smoothbench.data import DataFiles
from smoothbench.errors import RequestError
from smoothbench.experiment.assignments import require_takers
from smoothbench.experiment.comparison import Comparison, Shared
from smoothbench.experiment.request import Request
from smoothbench.experiment.row_plan import RowPlan
from smoothbench.registry import Registry
from smoothbench.report import identity_of


def plan(
    requests: Sequence[Request], registry: Registry, files: DataFiles, device: str = "cpu", trains_here: bool = True
) -> list[RowPlan]:
    """The rows, each once, by request, dataset, method and depth."""
    shared = Shared(registry, files, device, trains_here)
    comparisons = []
    for request in requests:
        with _naming(request):
            comparisons.append(Comparison(request, shared))
    methods = [named.method for comparison in comparisons for named in comparison.methods]
    require_takers({key for request in requests for key in request.overrides}, methods)
    planned: list[RowPlan] = []
    for request, comparison in zip(requests, comparisons, strict=True):
        with _naming(request):
            planned += comparison.rows()
    datasets = {(row.dataset.name, row.dataset.edition) for row in planned}
    if len(dict(datasets)) < len(datasets):
        raise RequestError("Two different datasets have the same name.")
    rows: dict[str, RowPlan] = {}
    for row in planned:
        if (known := rows.get(identity := identity_of(row.identity))) is None or known.seeds < row.seeds:
            rows[identity] = row
    for named in (named for comparison in comparisons for named in comparison.added):
        if not any(row.method == named.method for row in rows.values()):
            raise RequestError(f"{named.label} serves the task of none of these datasets.")
    return list(rows.values())


@contextmanager
def _naming(request: Request) -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        if not request.origin:
            raise
        raise RequestError(f"{request.origin}: {error}") from error
