"""A rough estimate of a fit's memory, to refuse the impossible and to size the pool of workers."""

from collections.abc import Sequence

import loky
import psutil

from smoothbench.errors import RequestError
from smoothbench.experiment.row_plan import RowPlan

WORKER_BYTES = 400 * 2**20
"""Python, torch and numba, before any data."""
TYPICAL_FACTOR = 4
"""A typical layer keeps this many times the least that `least_bytes` allows for."""
GPU_WORKERS = 2
"""Each holds its own copy of the data on the one device."""
EVALUATION_STATES = 10
ENTRY_BYTES = 40
"""The operators that are made from the adjacency, per entry."""


def least_bytes(row: RowPlan, with_states: bool = True) -> int:
    """A lower bound: one float32 state per layer, and the first weights with their gradient and moments."""
    graph, hidden = row.dataset.graph, int(row.params["hidden"] or 0)
    nodes = int(graph.sizes.topk(min(graph.num_graphs, int(row.params.get("batch_size") or 1))).values.sum())
    states = nodes // int(row.params.get("parts") or 1) * row.depth * with_states
    square_layers = row.depth - 2 if row.method.stems else 0
    return 4 * hidden * (states + 4 * graph.features.shape[1] + 4 * hidden * max(0, square_layers))


def check_memory(row: RowPlan, trains_here: bool) -> None:
    """Where a cluster trains, this machine only has to build the weights."""
    if (needed := least_bytes(row, trains_here)) > (total := psutil.virtual_memory().total):
        raise RequestError(
            f"it needs over {needed / 2**30:,.0f} GiB of memory, and this machine has {total / 2**30:.0f}; "
            "lower hidden or the depth" + (", or raise parts" if "parts" in row.params else "")
        )


def _typical_bytes(row: RowPlan) -> int:
    graph = row.dataset.graph
    whole_states = (
        EVALUATION_STATES * graph.num_nodes * int(row.params["hidden"] or 0) if row.dataset.task == "node" else 0
    )
    return max(TYPICAL_FACTOR * least_bytes(row), 4 * whole_states) + ENTRY_BYTES * len(graph.adjacency.columns)


def default_jobs(rows: Sequence[RowPlan]) -> int:
    """One worker per usable core, within the free memory."""
    per_worker = WORKER_BYTES + max(map(_typical_bytes, rows))
    cores = loky.cpu_count() if rows[0].device_type == "cpu" else min(loky.cpu_count(), GPU_WORKERS)
    return max(1, min(cores, psutil.virtual_memory().available // per_worker))
