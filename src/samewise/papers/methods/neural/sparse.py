"""Products with a sparse matrix of fixed pattern, and their gradients. It needs PyTorch, NumPy and SciPy alone.

Autograd's own way through a gather keeps a vector for every entry. These keep one number.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

Rows = NDArray[np.integer[Any]]

CELLS_AT_ONCE = 1 << 17  # small enough for the processor's cache
APART = 1e-5  # the direction between closer vectors is rounding error


class Pattern(nn.Module):
    """The places of a sparse matrix's entries, in ascending rows. A place may repeat."""

    rows: Tensor
    columns: Tensor
    row_starts: Tensor
    by_column: Tensor
    rows_by_column: Tensor
    column_starts: Tensor

    def __init__(self, rows: Rows, columns: Rows, shape: tuple[int, int]) -> None:
        super().__init__()
        self.shape = shape
        by_column = np.argsort(columns, kind="stable")
        for name, array in {
            "rows": rows,
            "columns": columns,
            "row_starts": np.searchsorted(rows, np.arange(shape[0])),
            "by_column": by_column,
            "rows_by_column": rows[by_column],
            "column_starts": np.searchsorted(columns[by_column], np.arange(shape[1])),
        }.items():
            self.register_buffer(name, torch.from_numpy(array.astype(np.int64)), persistent=False)

    def times(self, values: Tensor, dense: Tensor) -> Tensor:
        """The matrix with these entries, times `dense`."""
        product: Tensor = _Product.apply(self, values, dense)  # type: ignore[no-untyped-call]
        return product

    def dots(self, left: Tensor, right: Tensor) -> Tensor:
        """For each place (i, j), row i of `left` times row j of `right`."""
        dots: Tensor = _Dots.apply(self, left, right)  # type: ignore[no-untyped-call]
        return dots

    def sampled(self, left: Tensor, right: Tensor) -> Tensor:
        """As `dots` and several times faster, but with no gradient, and only for distinct places in order."""
        starts = torch.cat([self.row_starts, self.row_starts.new_tensor([len(self.rows)])])
        with warnings.catch_warnings(action="ignore"):  # PyTorch calls its CSR tensors beta
            places = torch.sparse_csr_tensor(starts, self.columns, left.new_zeros(len(self.rows)), self.shape)
        dots: Tensor = torch.sparse.sampled_addmm(places, left.detach(), right.detach().T).values()
        return dots

    def distances(self, vectors: Tensor) -> Tensor:
        """For each place (i, j), the Euclidean distance between rows i and j. Its gradient at 0 is 0."""
        distances: Tensor = _Distances.apply(self, vectors)  # type: ignore[no-untyped-call]
        return distances


class Constant(nn.Module):
    """Multiplies by a sparse matrix that is not learned."""

    values: Tensor

    def __init__(self, matrix: sparse.csr_array[Any, tuple[int, int]]) -> None:
        super().__init__()
        entries = matrix.tocoo()
        self.pattern = Pattern(entries.row, entries.col, matrix.shape)
        self.register_buffer("values", torch.from_numpy(entries.data.astype(np.float32)), persistent=False)

    def forward(self, dense: Tensor) -> Tensor:
        return self.pattern.times(self.values, dense)


def _times(pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
    return _sums(pattern.columns, pattern.row_starts, values, dense)


def _transposed_times(pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
    return _sums(pattern.rows_by_column, pattern.column_starts, values.index_select(0, pattern.by_column), dense)


def _sums(members: Tensor, starts: Tensor, weights: Tensor, dense: Tensor) -> Tensor:
    table = dense.detach().contiguous()
    return nn.functional.embedding_bag(members, table, starts, mode="sum", per_sample_weights=weights.detach())


def _ends(pattern: Pattern, left: Tensor, right: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Copies of row i of `left` and row j of `right` for each place (i, j), some places at a time."""
    step = max(CELLS_AT_ONCE // left.shape[1], 1) if left.is_cpu else 1 << 16
    for rows, columns in zip(torch.split(pattern.rows, step), torch.split(pattern.columns, step), strict=True):
        yield left.index_select(0, rows), right.index_select(0, columns)


def _dots(pattern: Pattern, left: Tensor, right: Tensor) -> Tensor:
    return torch.cat([a.mul_(b).sum(1) for a, b in _ends(pattern, left, right)])


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, values: Tensor, dense: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(values, dense)
        return _times(pattern, values, dense)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        values, dense = ctx.saved_tensors
        return (
            None,
            _dots(ctx.pattern, gradient, dense) if ctx.needs_input_grad[1] else None,
            _transposed_times(ctx.pattern, values, gradient) if ctx.needs_input_grad[2] else None,
        )


class _Dots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, left: Tensor, right: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(left, right)
        return _dots(pattern, left, right)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor]:
        left, right = ctx.saved_tensors
        return None, _times(ctx.pattern, gradient, right), _transposed_times(ctx.pattern, gradient, left)


class _Distances(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, vectors: Tensor) -> Tensor:
        distances = torch.cat([torch.linalg.vector_norm(a.sub_(b), dim=1) for a, b in _ends(pattern, vectors, vectors)])
        ctx.pattern = pattern
        ctx.save_for_backward(vectors, distances)
        return distances

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        """Each place pulls its two rows along their difference: a graph Laplacian times the vectors."""
        (vectors, distances), pattern = ctx.saved_tensors, ctx.pattern
        pulls = torch.where(distances > APART, gradient / distances, 0)
        totals = pulls.new_zeros(len(vectors)).index_add_(0, pattern.rows, pulls).index_add_(0, pattern.columns, pulls)
        others = _times(pattern, -pulls, vectors).sub_(_transposed_times(pattern, pulls, vectors))
        return None, others.addcmul_(vectors, totals[:, None])


class _UnitRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, vectors: Tensor) -> Tensor:
        lengths = torch.linalg.vector_norm(vectors, dim=1, keepdim=True).clamp_min(1e-12)
        units: Tensor = vectors / lengths
        ctx.save_for_backward(units, lengths)
        return units

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        units, lengths = ctx.saved_tensors
        spare: Tensor = gradient * units
        return torch.addcmul(gradient, units, spare.sum(1, keepdim=True), value=-1, out=spare).div_(lengths)


def unit_rows(vectors: Tensor) -> Tensor:
    """Rows of length 1, in a third of the passes over memory that `normalize` and its gradient take."""
    units: Tensor = _UnitRows.apply(vectors)  # type: ignore[no-untyped-call]
    return units


def softmax_by_row(logits: Tensor, rows: Tensor, row_count: int) -> Tensor:
    """A softmax over the entries of each row."""
    highest = logits.new_zeros(row_count).scatter_reduce(0, rows, logits.detach(), "amax", include_self=False)
    weights = (logits - highest.index_select(0, rows)).exp()
    return weights / weights.new_zeros(row_count).index_add(0, rows, weights).index_select(0, rows)
