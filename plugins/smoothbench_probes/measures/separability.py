from collections.abc import Iterator

import torch
from torch import Tensor

import smoothbench as sb
from smoothbench_probes.rows import nan_unless_finite, quotient, row_blocks


class Separability(sb.Probe):
    """How well the features tell the classes of the training items apart: 0 when the class means coincide.

    Σ_c n_c |μ_c - μ|² / Σ_i |h_i - μ_c(i)|², the variance between classes over that within them. On a graph task an
    item's row is the sum of its nodes' rows, as in the read-out. With several labels per item, it is the mean over
    the labels. It has no value if the classes are distinct points, or if there is no training item.
    """

    name = "separability"
    labelled = True

    @nan_unless_finite
    def measure(self, h: Tensor, graph: sb.Graph) -> Tensor:
        labels = graph.node_data["train_label"].reshape(len(h), -1)
        if graph.num_graphs > 1:
            sums = torch.zeros(graph.num_graphs, h.shape[1], dtype=torch.float64)
            for block in row_blocks(h):
                sums.index_add_(0, graph.batch[block], h[block].double())
            h, labels = sums, labels[graph.ptr[:-1]]
        ratios = [_variance_ratio(h, column) for column in labels.T if column.max() >= 0]
        return torch.stack(ratios).mean() if ratios else torch.tensor(torch.nan)


def _variance_ratio(h: Tensor, labels: Tensor) -> Tensor:
    items = (labels >= 0).nonzero()[:, 0]
    _, classes, counts = labels[items].unique(return_inverse=True, return_counts=True)
    origin = h[items[0]].double()  # Measured from one of them, equal rows are exactly 0.

    def blocks() -> Iterator[tuple[Tensor, Tensor]]:
        return ((h[items[block]] - origin, classes[block]) for block in row_blocks(h[: len(items)]))

    sums = origin.new_zeros(len(counts), h.shape[1])
    for rows, owners in blocks():
        sums.index_add_(0, owners, rows)
    means = sums / counts.unsqueeze(1)
    between = (means - sums.sum(0) / len(items)).square().sum(1) @ counts.double()
    within = sum(float(rows.sub_(means[owners]).square_().sum()) for rows, owners in blocks())
    return quotient(between, between.new_tensor(within))
