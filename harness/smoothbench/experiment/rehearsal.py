"""Refuses a row that no fit could run."""

from smoothbench.errors import RequestError
from smoothbench.experiment.memory import check_memory
from smoothbench.experiment.row_plan import RowPlan
from smoothbench.graph.randomness import seeded
from smoothbench.workers.transport import dumps


def rehearse(row: RowPlan, trains_here: bool) -> None:
    try:
        check_memory(row, trains_here)
        _check_terms(row)
        _build(row)
    except ValueError as error:
        reason = str(error).removesuffix(".")
        raise RequestError(f"Cannot run {row.label} at depth {row.depth} on {row.dataset.name}: {reason}.") from error


def _check_terms(row: RowPlan) -> None:
    searched = row.search.space if row.search else {}
    if row.protocol.optimistic and (
        row.params["patience"] or "patience" in searched or (row.search and row.search.prune)
    ):
        raise ValueError("best-epoch compares the folds at every epoch, so none can stop early or be pruned")
    if (parts := int(row.params.get("parts") or 1)) > 1 or "parts" in searched:
        if parts > row.dataset.graph.num_nodes:
            raise ValueError(f"{row.dataset.graph.num_nodes:,} nodes cannot make {parts:,} parts")
        for part in row.method.parts:
            if part.whole_graph:
                raise ValueError(f"{part.name} trains on the whole graph, so it cannot take parts")
    if row.dataset.multi_label:
        for part in row.method.parts:
            if not part.multi_label:
                raise ValueError(f"{part.name} does not serve multi-label tasks")


def _build(row: RowPlan) -> None:
    try:
        dumps((row.method, list(row.probes)))
    except Exception as error:
        raise ValueError(f"its code cannot be sent to a worker ({error})") from error
    try:
        with seeded(0):
            row.method.network(row.dataset, row.depth, row.params)
    except ValueError:
        raise
    except Exception, SystemExit:  # A fault, not a refusal: its fits will record it, and the others go on.
        return
