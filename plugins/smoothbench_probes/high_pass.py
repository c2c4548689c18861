"""The squared norm of a signal in the upper half of the eigenmodes of one graph's L = I - Â.

Both filters are made from the adjacency and the diagonal of D^-1/2.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import smoothbench as sb

Array = NDArray[Any]
TIE = 1e-9
STEPS = 24
"""Products with L per signal, after the first. Each gives two degrees of the polynomial."""
BLUR = 3 / (2 * STEPS)
"""The width, in the angle arccos(1 - λ), of the sharpest step that such a polynomial follows closely."""
COLUMNS = 8
"""Columns that are filtered together: as doubles, a node's values fill one cache line."""


class ExactHighPass:
    def __init__(self, edges: sb.SparseMatrix, scale: Tensor) -> None:
        n = len(scale)
        identity = torch.eye(n, dtype=torch.float64)
        values, vectors = torch.linalg.eigh(identity - scale[:, None] * (edges.to_dense() + identity) * scale)
        shares = (torch.arange(n) >= n - n // 2).double()
        is_tied = (values - values[-(n // 2)]).abs() < TIE
        shares[is_tied] = shares[is_tied].mean()
        counts = (shares > 0) & (values > TIE)
        self._modes = (vectors[:, counts] * shares[counts].sqrt()).T

    def __call__(self, h: Tensor) -> float:
        return float((self._modes @ h.double()).square_().sum())


class PolynomialHighPass:
    """Fits λ² q(λ) to a blurred step, and moves the step until half of white noise passes.

    With the factor λ², which is applied first, the smooth part of a signal cannot leak through and drown the rest.
    """

    def __init__(self, edges: sb.SparseMatrix, scale: Tensor) -> None:
        self._edges = edges
        self._scale = scale
        angles = torch.linspace(0, torch.pi, 512, dtype=torch.float64).unsqueeze(1)
        basis = (1 - angles.cos()).square() * (angles * torch.arange(2 * STEPS + 1)).cos()
        borders = torch.linspace(5 * BLUR, torch.pi, 1024, dtype=torch.float64)
        candidates = torch.linalg.lstsq(basis, torch.special.ndtr((angles - borders) / BLUR), driver="gels").solution

        # A small graph needs more columns of noise to place the border as well.
        shape = (len(scale), COLUMNS * max(1, 20_000 // len(scale)))
        noise = torch.randint(2, shape, dtype=torch.float32, generator=torch.Generator().manual_seed(0))
        passed = self._moments(noise.mul_(2).sub_(1)) @ candidates / noise.numel()
        self._coefficients = candidates[:, (passed - 0.5).abs().argmin()].clone()

    def __call__(self, h: Tensor) -> float:
        return float(self._moments(h) @ self._coefficients)

    def _moments(self, h: Tensor) -> Tensor:
        """tr(Gᵀ T_k(Â) G) for G = L H and the Chebyshev polynomials T_0 to T_2STEPS."""
        products = torch.zeros(2 * STEPS + 1, dtype=torch.float64)
        previous, current = products.new_empty(2, len(h), COLUMNS)
        for columns in h.split(COLUMNS, dim=1):
            previous.zero_()[:, : columns.shape[1]] = columns
            self._step(previous, 1.0, -1.0, current.zero_())
            previous.zero_()
            products[0] += current.view(-1) @ current.view(-1)
            for k in range(1, STEPS + 1):
                self._step(current, 0.0, 1.0 if k == 1 else 2.0, previous)
                previous, current = current, previous
                products[2 * k - 1] += current.view(-1) @ previous.view(-1)
                products[2 * k] += current.view(-1) @ current.view(-1)
        # T_2k = 2 T_k T_k - T_0 and T_2k+1 = 2 T_k+1 T_k - T_1.
        return 2 * products - products[torch.arange(len(products)) % 2]

    def _step(self, x: Tensor, own: float, spread: float, out: Tensor) -> None:
        _recur(self._edges.indptr, self._edges.columns, self._edges.values, self._scale, x, own, spread, out)


@sb.kernel
def _recur(
    indptr: Array, columns: Array, weights: Array, scale: Array, x: Array, own: float, spread: float, out: Array
) -> None:
    """out = own x + spread Â x - out, in doubles, without forming Â."""
    total = np.empty(COLUMNS)
    for i in range(scale.size):
        for c in range(COLUMNS):
            total[c] = scale[i] * x[i, c]
        for entry in range(indptr[i], indptr[i + 1]):
            j = columns[entry]
            weight = weights[entry] * scale[j]
            for c in range(COLUMNS):
                total[c] += weight * x[j, c]
        for c in range(COLUMNS):
            out[i, c] = own * x[i, c] + spread * scale[i] * total[c] - out[i, c]
