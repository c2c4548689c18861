"""The probes as functions of any model's features. Each returns the mean over graphs, or NaN if x is not finite.

`x` has a row per node, and `batch` gives each node's graph, in any order. The edges are made simple and undirected,
as a dataset's are. Tensors may require gradients, and have any precision or device.
"""

import torch
from torch import Tensor

from smoothbench_probes.inputs import Inputs, plain, whole_numbers
from smoothbench_probes.measures.dirichlet import Dirichlet, Rayleigh
from smoothbench_probes.measures.distance import Distance
from smoothbench_probes.measures.energy import EnergyRatio, Kinetic, Potential
from smoothbench_probes.measures.high_frequency import HighFrequency
from smoothbench_probes.measures.jsd import JSD
from smoothbench_probes.measures.mad import MAD
from smoothbench_probes.measures.norm import GradientNorm, Norm
from smoothbench_probes.measures.rank import EffectiveRank, NumericalRank
from smoothbench_probes.measures.separability import Separability
from smoothbench_probes.measures.spectrum import Spectrum


def jsd(x: Tensor, batch: Tensor | None = None) -> float:
    """The mean Jensen-Shannon divergence of softmax(x_i) and softmax(x_j) over pairs of nodes, in nats."""
    return Inputs(x, batch).measured(JSD())


def distance(x: Tensor, batch: Tensor | None = None) -> float:
    """The mean of |x_i - x_j| over pairs of nodes."""
    return Inputs(x, batch).measured(Distance())


def mad(x: Tensor, edge_index: Tensor, batch: Tensor | None = None) -> float:
    """The mean of 1 - cos(x_i, x_j) over edges."""
    return Inputs(x, batch, edge_index).measured(MAD())


def dirichlet(x: Tensor, edge_index: Tensor, batch: Tensor | None = None, edge_weight: Tensor | None = None) -> float:
    """tr(Xᵀ (I - Â) X) / n, with Â the normalised adjacency of GCN."""
    return Inputs(x, batch, edge_index, edge_weight).measured(Dirichlet())


def rayleigh(x: Tensor, edge_index: Tensor, batch: Tensor | None = None, edge_weight: Tensor | None = None) -> float:
    """tr(Xᵀ (I - Â) X) / |X|², with Â the normalised adjacency of GCN."""
    return Inputs(x, batch, edge_index, edge_weight).measured(Rayleigh())


def numerical_rank(x: Tensor, batch: Tensor | None = None) -> float:
    """Σ σ² / max σ², for the singular values σ of X."""
    return Inputs(x, batch).measured(NumericalRank())


def effective_rank(x: Tensor, batch: Tensor | None = None) -> float:
    """The exponential of the entropy of σ / Σ σ, for the singular values σ of X."""
    return Inputs(x, batch).measured(EffectiveRank())


def spectrum(x: Tensor, batch: Tensor | None = None) -> float:
    """The sum of the larger half of the singular values of X."""
    return Inputs(x, batch).measured(Spectrum())


def high_frequency(
    x: Tensor, edge_index: Tensor, batch: Tensor | None = None, edge_weight: Tensor | None = None
) -> float:
    """The share of |X|² in the upper half of the eigenmodes of I - Â; approximate above 1,000 nodes."""
    return Inputs(x, batch, edge_index, edge_weight).measured(HighFrequency())


def norm(x: Tensor, batch: Tensor | None = None) -> float:
    """The mean length of a row."""
    return Inputs(x, batch).measured(Norm())


def potential(x: Tensor, edge_index: Tensor, batch: Tensor | None = None, edge_weight: Tensor | None = None) -> float:
    """½ Σ_ij Â_ij |x_i - x_j|², with Â the normalised adjacency of GCN."""
    return Inputs(x, batch, edge_index, edge_weight).measured(Potential())


def kinetic(x: Tensor, previous: Tensor, batch: Tensor | None = None) -> float:
    """½ |X - previous|², for the features of the layer before."""
    inputs = Inputs(x, batch)
    return inputs.measured(Kinetic(), inputs.state("previous", previous))


def energy_ratio(
    x: Tensor, previous: Tensor, edge_index: Tensor, batch: Tensor | None = None, edge_weight: Tensor | None = None
) -> float:
    """kinetic / (potential + 1e-8), taken within each graph."""
    inputs = Inputs(x, batch, edge_index, edge_weight)
    return inputs.measured(EnergyRatio(), inputs.state("previous", previous))


def gradient_norm(x: Tensor, loss: Tensor, batch: Tensor | None = None) -> float:
    """The Frobenius norm of ∂ loss / ∂ X. Call it before `loss.backward()`, on which it has no effect."""
    if plain("loss", loss).numel() != 1:
        raise ValueError(f"loss must be one number, but has shape {tuple(loss.shape)}.")
    plain("x", x)
    is_tracked = x.requires_grad and loss.requires_grad
    gradient = torch.autograd.grad(loss, x, retain_graph=True, allow_unused=True)[0] if is_tracked else None
    if gradient is None:
        raise ValueError("loss must have been computed from x, with gradients enabled.")
    return Inputs(gradient, batch).measured(GradientNorm())


def separability(x: Tensor, y: Tensor, batch: Tensor | None = None) -> float:
    """The variance between classes over that within them.

    `y` has a class for each node or, given `batch`, for each graph; or a row of binary labels. -1 leaves one out.
    """
    inputs, y = Inputs(x, batch), whole_numbers("y", y)
    numbers = inputs.graph_numbers
    count, kind = (len(x), "nodes") if batch is None else (int(numbers[-1]) + 1, "graphs")
    if y.dim() not in (1, 2) or len(y) != count:
        raise ValueError(f"y needs a label for each of {count} {kind}, but has shape {tuple(y.shape)}.")
    inputs.graph = inputs.graph.replace(train_label=y if batch is None else inputs.graph.spread(y[numbers]))
    return inputs.measured(Separability())
