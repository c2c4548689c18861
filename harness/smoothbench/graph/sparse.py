"""A sparse matrix whose product with a dense one is fast in both directions of autograd."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from smoothbench.graph import kernels
from smoothbench.graph.heads import MAX_LANES, RowSoftmax
from smoothbench.graph.kernels import is_compiled_for
from smoothbench.graph.pattern import Pattern, offsets


class SparseMatrix:
    """An immutable CSR matrix. In an adjacency, entry (i, j) carries a message from node j to node i.

    `matrix @ h` is differentiable in `h` and in `values`. The transpose that the backward pass needs is
    kept, and a matrix declared `symmetric` is its own.
    """

    def __init__(self, pattern: Pattern, values: Tensor, symmetric: bool = False) -> None:
        self.pattern = pattern
        self.values = values
        self.symmetric = symmetric

    @classmethod
    def from_entries(cls, rows: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, int]) -> SparseMatrix:
        """A matrix from its entries, in any order."""
        order = torch.argsort(rows, stable=True)
        indptr = offsets(torch.bincount(rows, minlength=shape[0]))
        return cls(Pattern(indptr, columns[order], shape[1]), values[order])

    @classmethod
    def from_dense(cls, matrix: Tensor) -> SparseMatrix:
        rows, columns = matrix.nonzero(as_tuple=True)
        return cls.from_entries(rows, columns, matrix[rows, columns], (matrix.shape[0], matrix.shape[1]))

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.shape

    @property
    def rows(self) -> Tensor:
        """The row of each entry, in rising order."""
        return self.pattern.rows

    @property
    def columns(self) -> Tensor:
        """The column of each entry."""
        return self.pattern.columns

    @property
    def indptr(self) -> Tensor:
        """Row i holds the entries indptr[i] to indptr[i + 1]."""
        return self.pattern.indptr

    @property
    def T(self) -> SparseMatrix:  # noqa: N802
        if self.symmetric:
            return self
        return self._transpose() if self.values.requires_grad else self._kept_transpose

    def _transpose(self) -> SparseMatrix:
        pattern, order = self.pattern.transposed
        return SparseMatrix(pattern, self.values.index_select(0, order))

    _kept_transpose = cached_property(_transpose)

    def __matmul__(self, h: Tensor) -> Tensor:
        if h.dim() != 2 or h.shape[0] != self.shape[1]:
            raise ValueError(f"Cannot multiply a {self.shape} sparse matrix by a {tuple(h.shape)} tensor.")
        if torch.is_grad_enabled() and (h.requires_grad or self.values.requires_grad):
            return _Product.apply(self, self.values, h)
        return _product(self, h)

    def clone(self) -> SparseMatrix:
        pattern = Pattern(self.indptr.clone(), self.columns.clone(), self.shape[1])
        return SparseMatrix(pattern, self.values.clone(), self.symmetric)

    def to(self, device: torch.device | str) -> SparseMatrix:
        if self.values.device == torch.device(device):
            return self
        pattern = Pattern(self.indptr.to(device), self.columns.to(device), self.shape[1])
        return SparseMatrix(pattern, self.values.to(device), self.symmetric)

    def with_values(self, values: Tensor) -> SparseMatrix:
        """The same entries with other values."""
        return SparseMatrix(self.pattern, values)

    def filtered(self, keep: Tensor) -> SparseMatrix:
        """Only the entries where the boolean `keep` holds."""
        return SparseMatrix(self.pattern.filtered(keep), self.values[keep])

    def plus_identity(self) -> SparseMatrix:
        pattern, others = self.pattern.with_diagonal
        values = self.values.new_ones(len(pattern.columns)).masked_scatter_(others, self.values)
        return SparseMatrix(pattern, values, self.symmetric)

    def row_normalized(self) -> SparseMatrix:
        """D^-1 M, with D the row sums. An empty row stays empty."""
        return self.with_values(self.values * self._row_power(-1.0).repeat_interleave(self.pattern.lengths))

    def normalized(self) -> SparseMatrix:
        """D^-1/2 M D^-1/2, with D the row sums. An empty row stays empty."""
        scale = self._row_power(-0.5)
        both = scale.repeat_interleave(self.pattern.lengths) * scale.index_select(0, self.columns)
        return SparseMatrix(self.pattern, self.values * both, self.symmetric)

    def _row_power(self, exponent: float) -> Tensor:
        # These scalings do without `rows`, which would stay, and is as large as the matrix.
        sums = (self @ self.values.new_ones(self.shape[1], 1)).squeeze(1)
        empty = sums == 0
        return sums.masked_fill(empty, 1).pow(exponent).masked_fill(empty, 0)

    def at_rows(self, h: Tensor) -> Tensor:
        """For each entry (i, j), the row h[i]."""
        return self._row_picker @ h

    def at_columns(self, h: Tensor) -> Tensor:
        """For each entry (i, j), the row h[j]."""
        return self._column_picker @ h

    def sum_rows(self, per_entry: Tensor) -> Tensor:
        """Add up one value, or one vector, per entry within each row."""
        if per_entry.dim() == 1:
            return per_entry.new_zeros(self.shape[0]).index_add_(0, self.rows, per_entry)
        return self._row_picker.T @ per_entry

    def softmax_rows(self, scores: Tensor) -> Tensor:
        """The softmax of each column of `scores` (entries × heads) over the entries of each row."""
        if is_compiled_for(scores) and scores.shape[:-1] == self.columns.shape and 0 < scores.shape[1] <= MAX_LANES:
            return RowSoftmax.apply(scores.contiguous(), self.pattern)
        highest = torch.segment_reduce(scores.detach(), "max", offsets=self.indptr, unsafe=True)
        weights = (scores - highest.index_select(0, self.rows)).exp()
        return weights / self.at_rows(self.sum_rows(weights))

    # Gathering as a product has a fast backward pass, which index_select lacks.
    @cached_property
    def _row_picker(self) -> SparseMatrix:
        return _picker(self.rows, self.shape[0])

    @cached_property
    def _column_picker(self) -> SparseMatrix:
        return _picker(self.columns, self.shape[1])

    def dots(self, left: Tensor, right: Tensor) -> Tensor:
        """For each entry (i, j), the dot product of left[i] and right[j]."""
        self._check_ends(left, right)
        if not _compiled_serves(left, right):
            return (self.at_rows(left) * self.at_columns(right)).sum(1)
        out = left.new_empty(self.columns.shape)
        kernels.entry_dots(self.indptr, self.columns, left.contiguous(), right.contiguous(), out)
        return out

    def squared_distances(self, h: Tensor) -> Tensor:
        """For each entry (i, j), the squared distance between h[i] and h[j]."""
        self._check_ends(h, h)
        if not _compiled_serves(h):
            return (self.at_rows(h) - self.at_columns(h)).square().sum(1)
        out = h.new_empty(self.columns.shape)
        kernels.entry_distances(self.indptr, self.columns, h.contiguous(), out)
        return out

    def _check_ends(self, left: Tensor, right: Tensor) -> None:
        # Compiled loops do not check their bounds.
        if (left.shape[0], right.shape[0]) != self.shape or left.shape[1:] != right.shape[1:]:
            shapes = f"{tuple(left.shape)} and {tuple(right.shape)}"
            raise ValueError(f"Tensors of shapes {shapes} do not fit a {self.shape} sparse matrix.")

    def take_rows(self, rows: Tensor) -> SparseMatrix:
        pattern, entries = self.pattern.take_rows(rows)
        return SparseMatrix(pattern, self.values.index_select(0, entries))

    def take_blocks(self, rows: Tensor) -> SparseMatrix:
        """Of a block-diagonal matrix, the blocks that consist of these rows."""
        if not _compiled_serves(self.values):
            taken, moves = self.take_rows(rows), torch.arange(len(rows), device=rows.device) - rows
            indptr, columns, values = taken.indptr, taken.columns + moves[taken.rows], taken.values
        else:
            count = int(self.pattern.lengths.numpy()[rows.numpy()].sum())
            indptr, columns, values = rows.new_empty(len(rows) + 1), rows.new_empty(count), self.values.new_empty(count)
            kernels.cut_blocks(self.indptr, self.columns, self.values, rows, indptr, columns, values)
        return SparseMatrix(Pattern(indptr, columns, len(rows)), values, self.symmetric)

    def induced(self, parts: Sequence[Tensor]) -> Iterator[SparseMatrix]:
        """For each of these disjoint sets of nodes, the entries that have both ends in it."""
        for pattern, entries in self.pattern.induced(parts):
            yield SparseMatrix(pattern, self.values.index_select(0, entries), self.symmetric)

    def to_dense(self) -> Tensor:
        positions = self.rows * self.shape[1] + self.columns
        flat = self.values.new_zeros(self.shape[0] * self.shape[1])
        return flat.index_add_(0, positions, self.values).view(self.shape)


Features = Tensor | SparseMatrix
"""One row per node. Only a dataset's input features are ever sparse."""


def dense(features: Features) -> Tensor:
    return features.to_dense() if isinstance(features, SparseMatrix) else features


def _picker(picks: Tensor, width: int) -> SparseMatrix:
    indptr = torch.arange(picks.shape[0] + 1, device=picks.device)
    return SparseMatrix(Pattern(indptr, picks, width), torch.ones(picks.shape, device=picks.device))


def _compiled_serves(*tensors: Tensor) -> bool:
    tracked = torch.is_grad_enabled()
    return all(tensor.is_cpu and not (tracked and tensor.requires_grad) for tensor in tensors)


def _product(matrix: SparseMatrix, h: Tensor) -> Tensor:
    """Outside autograd. As a sum of embeddings, it is several times faster than torch.sparse's."""
    values = matrix.values
    if values.requires_grad or values.dtype != h.dtype or not values.is_contiguous():
        values = values.detach().to(h.dtype).contiguous()
    table = (h.detach() if h.requires_grad else h).contiguous()  # It then skips the bookkeeping for a backward pass.
    return torch.embedding_bag(table, matrix.pattern.columns, matrix.pattern.indptr, False, 0, False, values, True)[0]


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, values: Tensor, h: Tensor) -> Tensor:
        ctx.matrix = matrix
        if values.requires_grad:
            ctx.save_for_backward(h)
        return _product(matrix, h)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        _, for_values, for_h = ctx.needs_input_grad
        return (
            None,
            ctx.matrix.dots(grad, *ctx.saved_tensors) if for_values else None,
            ctx.matrix.T @ grad if for_h else None,
        )
