"""Where the entries of a sparse matrix lie. Matrices that differ only in their values share one pattern."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import torch
from torch import Tensor

from smoothbench.graph import kernels


def offsets(lengths: Tensor) -> Tensor:
    """Where each of these consecutive runs starts, and then where the last one ends."""
    return torch.constant_pad_nd(lengths.cumsum(0), (1, 0))


def ranges(starts: Tensor, lengths: Tensor) -> Tensor:
    """The ranges [start, start + length), one after another."""
    if not starts.is_cpu:
        shifts = (starts - offsets(lengths)[:-1]).repeat_interleave(lengths)
        return shifts + torch.arange(len(shifts), device=starts.device)
    out = starts.new_empty(int(lengths.sum()))
    kernels.ranges(starts, lengths, out)
    return out


class Pattern:
    """Compressed sparse rows: row i holds the entries indptr[i] to indptr[i + 1], in these columns."""

    def __init__(self, indptr: Tensor, columns: Tensor, width: int) -> None:
        self.indptr = indptr
        self.columns = columns
        self.shape = (indptr.shape[0] - 1, width)

    @cached_property
    def lengths(self) -> Tensor:
        return self.indptr.diff()

    @cached_property
    def rows(self) -> Tensor:
        return torch.repeat_interleave(self.lengths)

    @cached_property
    def transposed(self) -> tuple[Pattern, Tensor]:
        """The transposed pattern, and for each of its entries the position of the same entry here."""
        height, width = self.shape
        indptr = offsets(torch.bincount(self.columns, minlength=width))
        if self.columns.is_cpu:
            kernels.counting_order(self.columns, indptr, order := torch.empty_like(self.columns))
        else:
            order = self.columns.argsort(stable=True)
        return Pattern(indptr, self.rows.index_select(0, order), height), order

    def filtered(self, keep: Tensor) -> Pattern:
        return Pattern(offsets(keep.long())[self.indptr], self.columns[keep], self.shape[1])

    def take_rows(self, rows: Tensor) -> tuple[Pattern, Tensor]:
        """These rows, and the positions here of their entries."""
        lengths = self.lengths.index_select(0, rows)
        entries = ranges(self.indptr.index_select(0, rows), lengths)
        return Pattern(offsets(lengths), self.columns.index_select(0, entries), self.shape[1]), entries

    def induced(self, parts: Sequence[Tensor]) -> Iterator[tuple[Pattern, Tensor]]:
        """For each of these disjoint sets of nodes, the pattern among them, and the positions here of its entries."""
        nodes, start = torch.cat(list(parts)), 0
        place = nodes.new_full((self.shape[0],), -1, dtype=torch.int32)  # Narrow, since it is read at random.
        place[nodes] = torch.arange(len(nodes), dtype=torch.int32, device=nodes.device)
        for rows in parts:
            yield self._among(rows, place, start)
            start += len(rows)

    def _among(self, rows: Tensor, place: Tensor, start: int) -> tuple[Pattern, Tensor]:
        if not rows.is_cpu:
            taken, entries = self.take_rows(rows)
            local = place[taken.columns].long() - start
            keep = (local >= 0) & (local < len(rows))
            return Pattern(taken.indptr, local, len(rows)).filtered(keep), entries[keep]
        indptr = rows.new_zeros(len(rows) + 1)
        entries, columns = rows.new_empty((2, int(self.lengths[rows].sum()) + 1))
        kernels.cut_induced(self.indptr, self.columns, rows, place, start, indptr, entries, columns)
        return Pattern(indptr, columns[: indptr[-1]].clone(), len(rows)), entries[: indptr[-1]]

    @cached_property
    def with_diagonal(self) -> tuple[Pattern, Tensor]:
        """One more entry at the end of each row, on the diagonal; and a mask of the others."""
        indptr = self.indptr + torch.arange(len(self.indptr), device=self.indptr.device)
        columns = torch.repeat_interleave(self.lengths + 1)
        others = torch.ones_like(columns, dtype=torch.bool).index_fill_(0, indptr[1:] - 1, False)
        return Pattern(indptr, columns.masked_scatter_(others, self.columns), self.shape[1]), others
