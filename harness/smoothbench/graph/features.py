"""Input features in the form that trains fastest."""

from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from smoothbench.graph.pattern import Pattern
from smoothbench.graph.sparse import Features, SparseMatrix, dense

SPARSE_MIN_WIDTH = 32
SPARSE_MAX_DENSITY = 0.1


def one_hot(categories: ArrayLike) -> SparseMatrix:
    """One row per value, and one column per distinct value, in rising order."""
    distinct, columns = np.unique(np.asarray(categories), return_inverse=True)
    n = len(columns)
    return SparseMatrix.from_entries(torch.arange(n), torch.from_numpy(columns), torch.ones(n), (n, len(distinct)))


def as_features(matrix: Any, num_nodes: int) -> Features:
    """Checked float32 features, sparse if they are wide and mostly zero. scipy's sparse matrices will do."""
    if hasattr(matrix, "tocsr"):
        matrix = _from_scipy(matrix)
    elif not isinstance(matrix, SparseMatrix):
        with np.errstate(over="ignore"):  # What is too large becomes infinite, and is refused below.
            matrix = torch.from_numpy(np.array(np.asarray(matrix), dtype=np.float32, order="C"))
    if len(matrix.shape) != 2 or matrix.shape[0] != num_nodes or matrix.shape[1] == 0:
        raise ValueError(f"the features have shape {tuple(matrix.shape)}, but {num_nodes} nodes need a row each")
    values = matrix.values if isinstance(matrix, SparseMatrix) else matrix
    if not (is_finite := np.isfinite(values.numpy())).all():
        first = int(is_finite.argmin())
        node = int(matrix.rows[first]) if isinstance(matrix, SparseMatrix) else first // matrix.shape[1]
        raise ValueError(f"node {node} has a feature that is not finite")
    width = matrix.shape[1]
    if width < SPARSE_MIN_WIDTH or values.count_nonzero() > SPARSE_MAX_DENSITY * num_nodes * width:
        return dense(matrix)
    return matrix if isinstance(matrix, SparseMatrix) else SparseMatrix.from_dense(matrix)


def _from_scipy(matrix: Any) -> SparseMatrix:
    canonical = matrix.tocsr().astype(np.float32)
    canonical.sum_duplicates()
    canonical.eliminate_zeros()
    indptr, columns = (torch.from_numpy(part.astype(np.int64)) for part in (canonical.indptr, canonical.indices))
    return SparseMatrix(Pattern(indptr, columns, canonical.shape[1]), torch.from_numpy(canonical.data))
