"""From tensors in PyG's conventions to the state and the graph that a probe takes."""

import torch
from torch import Tensor

import smoothbench as sb


class Inputs:
    """Checked, detached, on the CPU, and with each graph's nodes consecutive."""

    def __init__(
        self, x: Tensor, batch: Tensor | None, edge_index: Tensor | None = None, edge_weight: Tensor | None = None
    ) -> None:
        self.shape = plain("x", x).shape
        if len(self.shape) != 2 or 0 in self.shape:
            raise ValueError(f"x needs a row of features per node, but has shape {tuple(self.shape)}.")
        n = len(x)
        batch = torch.zeros(n, dtype=torch.int64) if batch is None else whole_numbers("batch", batch)
        if batch.shape != (n,):
            raise ValueError(f"batch needs one graph number for each of {n} nodes, but has shape {tuple(batch.shape)}.")
        self._order = None if (batch.diff() >= 0).all() else batch.argsort(stable=True)
        self.graph_numbers, sizes = batch.unique(return_counts=True)

        edges = torch.empty(2, 0, dtype=torch.int64) if edge_index is None else whole_numbers("edge_index", edge_index)
        if self._order is not None:  # An end that is no node stays as it is, to be refused below.
            edges = torch.where((edges >= 0) & (edges < n), self._order.argsort()[edges.clamp(0, n - 1)], edges)
        weights = None if edge_weight is None else plain("edge_weight", edge_weight).double()
        try:
            self.graph = sb.Graph.from_edges(edges, torch.zeros(n, 1), sizes, weights)
        except ValueError as error:
            raise ValueError(f"Cannot use these edges: {error}.") from None
        self.h = self.state("x", x)

    def state(self, name: str, x: Tensor) -> Tensor:
        x = plain(name, x)
        if x.shape != self.shape:
            raise ValueError(f"{name} has shape {tuple(x.shape)}, but x has shape {tuple(self.shape)}.")
        x = x if x.dtype == torch.float64 else x.float()
        return x if self._order is None else x[self._order]

    def measured(self, probe: sb.Probe, previous: Tensor | None = None) -> float:
        """The probe's mean over the graphs."""
        return float(torch.as_tensor(probe.compare(self.h, previous, self.graph)).mean())


def plain(name: str, tensor: Tensor) -> Tensor:
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}.")
    if tensor.layout != torch.strided or tensor.is_complex():
        raise TypeError(f"{name} must be a dense tensor of real numbers.")
    return tensor.detach().cpu()


def whole_numbers(name: str, tensor: Tensor) -> Tensor:
    tensor = plain(name, tensor)
    if tensor.is_floating_point() and not (tensor % 1 == 0).all():
        raise ValueError(f"{name} must hold whole numbers.")
    return tensor.long()
