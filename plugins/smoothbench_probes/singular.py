"""The singular values of each graph's rows. Graphs of like size are solved together."""

from collections.abc import Iterator

import torch
from torch import Tensor

import smoothbench as sb
from smoothbench_probes.rows import BLOCK_VALUES

NEARLY_PARALLEL = 1e-3
"""A Gram matrix blurs singular values below 1e-8 of the largest, which matters once all others are below this."""


def singular_values(h: Tensor, graph: sb.Graph) -> Tensor:
    """One row per graph, in falling order, and filled up with zeros."""
    sizes, width = graph.sizes, h.shape[1]
    sigma = torch.zeros(graph.num_graphs, min(int(sizes.max()), width), dtype=torch.float64)
    heights = torch.where(sizes <= width, sizes, 2 ** sizes.double().log2().ceil().long())
    for height in heights.unique().tolist():
        for graphs in (heights == height).nonzero()[:, 0].split(max(1, BLOCK_VALUES // (height * width))):
            values = _by_gram_matrix(_slabs(h, graph, graphs))
            if values.shape[1] > 1 and (is_blurred := values[:, 1] < NEARLY_PARALLEL * values[:, 0]).any():
                values[is_blurred] = _by_qr(_slabs(h, graph, graphs[is_blurred]))
            sigma[graphs, : values.shape[1]] = values
    return sigma


def _slabs(h: Tensor, graph: sb.Graph, graphs: Tensor) -> Iterator[Tensor]:
    """These graphs' matrices, padded with zero rows, as graphs × some rows × width; transposed if they are wide."""
    starts, sizes = graph.ptr[graphs, None], graph.sizes[graphs, None]
    height, width = int(sizes.max()), h.shape[1]
    for steps in torch.arange(height).split(max(width, BLOCK_VALUES // width)):
        nodes = (starts + steps).clamp_(max=len(h) - 1).flatten()
        slab = h.index_select(0, nodes).double().index_fill_(0, (steps >= sizes).flatten().nonzero()[:, 0], 0)
        slab = slab.view(len(graphs), -1, width)
        yield slab.mT if height < width else slab


def _by_gram_matrix(slabs: Iterator[Tensor]) -> Tensor:
    return torch.linalg.eigvalsh(sum(slab.mT @ slab for slab in slabs)).flip(1).clamp_(min=0).sqrt_()


def _by_qr(slabs: Iterator[Tensor]) -> Tensor:
    triangle = torch.linalg.qr(next(slabs), mode="r").R
    for slab in slabs:
        triangle = torch.linalg.qr(torch.cat([triangle, slab], 1), mode="r").R
    return torch.linalg.svdvals(triangle)
