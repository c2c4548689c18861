import torch
from torch import Tensor

import smoothbench as sb
from smoothbench_probes.rows import nan_unless_finite, quotient
from smoothbench_probes.singular import singular_values

PAPER = (
    "Zhang, Deidda, Higham and Tudisco, Are We Measuring Oversmoothing in Graph Neural Networks Correctly?, "
    "arXiv 2502.04591"
)


class NumericalRank(sb.Probe):
    """How little the strongest direction dominates the features: 1 when all rows are parallel.

    Σ σ² / max σ², for the singular values σ of H; 0 for zero features.
    """

    name = "numerical_rank"
    paper = PAPER

    @nan_unless_finite
    def measure(self, h: Tensor, graph: sb.Graph) -> Tensor:
        squares = singular_values(h, graph).square_()
        return quotient(squares.sum(1), squares[:, 0])


class EffectiveRank(sb.Probe):
    """How many directions the features span: 1 when all rows are parallel.

    exp(-Σ p ln p), with p = σ / Σ σ for the singular values σ of H; 0 for zero features.
    """

    name = "effective_rank"
    paper = PAPER
    default = True

    @nan_unless_finite
    def measure(self, h: Tensor, graph: sb.Graph) -> Tensor:
        sigma = singular_values(h, graph)
        total = sigma.sum(1)
        return torch.where(total == 0, 0.0, torch.special.entr(sigma / total.unsqueeze(1)).sum(1).exp())
