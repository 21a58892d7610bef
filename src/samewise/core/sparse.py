"""Nearest rows and products of sparse matrices with positive weights."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from samewise.core import sparse_kernels as kernels
from samewise.core.blocks import each, over_blocks
from samewise.core.columns.numbers import starts_of
from samewise.core.errors import InputError
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs

if TYPE_CHECKING:
    Matrix: TypeAlias = csr_array[Any, tuple[int, int]]
else:
    Matrix = csr_array

Rows = tuple[Index, Index, NDArray[np.float32]]
"""The starts (or, of a block, the lengths) of a matrix's rows, with their columns and weights."""

SMALLEST_BLOCK = 16384  # of pairs or rows, where each takes but nanoseconds


def matrix_of(
    rows: NDArray[np.integer[Any]],
    columns: NDArray[np.integer[Any]],
    shape: tuple[int, int],
    weights: NDArray[Any] | None = None,
) -> Matrix:
    """Entries in one place add up; each weighs 1 unless told."""
    data = np.ones(len(rows), np.float32) if weights is None else weights.astype(np.float32)
    return csr_array((data, (rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False))), shape=shape)


def stacked(blocks: Sequence[Rows], width: int) -> Matrix:
    lengths, columns, weights = each(np.concatenate, zip(*blocks, strict=True)) if len(blocks) > 1 else blocks[0]
    return csr_array((weights, columns, _narrow(starts_of(lengths))), shape=(len(lengths), width))


def marks(starts: NDArray[np.int64], columns: Index, width: int) -> Matrix:
    """Rows with a 1 in each of their columns, which may come twice. A column -1 is left out."""
    lengths, columns = kernels.distinct_columns(starts, columns, width)
    return stacked([(lengths, columns, np.ones(len(columns), np.float32))], width)


def product(left: Matrix, right: Matrix) -> Matrix:
    """`left @ right` in one pass, and in blocks."""
    width = right.shape[1]
    blocks = over_blocks(kernels.product, left.shape[0], rows_of(left), rows_of(right), width, smallest=SMALLEST_BLOCK)
    return stacked(blocks, width)


def holders(matrix: Matrix) -> Index:
    """How many rows have each column."""
    return kernels.holders(_narrow(matrix.indices), matrix.shape[1])


def unit_rows(matrix: Matrix, factors: Floats | None = None, kept: Mask | None = None) -> Matrix:
    """Rows of length 1, once the columns are scaled by `factors`. Only then do the columns not `kept` go."""
    count, width = matrix.shape
    factors = np.ones(width, np.float32) if factors is None else factors.astype(np.float32, copy=False)
    kept = np.ones(width, bool) if kept is None else kept
    numbers = np.cumsum(kept, dtype=np.int32) * kept - 1
    blocks = over_blocks(kernels.unit_rows, count, rows_of(matrix), factors, numbers, smallest=SMALLEST_BLOCK)
    return stacked(blocks, int(np.count_nonzero(kept)))


def best_products(queries: Matrix, postings: Matrix, k: int, budget: int) -> tuple[Index, NDArray[np.float32]]:
    """The k best columns in each row of `queries @ postings`, and their scores; -1 where there are fewer.

    A query reads at most `budget` postings, rarest features first, so the cost is linear and a score may be partial.
    """
    shared = rows_of(queries), rows_of(postings), postings.shape[1], k, budget
    best, scores = zip(*over_blocks(kernels.best_products, queries.shape[0], *shared, smallest=2048), strict=True)
    return np.concatenate(best), np.concatenate(scores)


def nearest_both_ways(
    left: Matrix, right: Matrix, k: int, budget: int, asking: tuple[Mask, Mask] | None = None
) -> Pairs:
    """Each left row with its k nearest right rows, and the other way round; or only the rows that are `asking`."""
    sides, shape = (left, right), (left.shape[0], right.shape[0])

    def one_way(side: int) -> Pairs:
        rows = np.flatnonzero(asking[side]) if asking else np.arange(shape[side])
        queries = sides[side][rows] if len(rows) < shape[side] else sides[side]
        best = best_products(queries, sides[1 - side].T.tocsr(), k, budget)[0].ravel()
        places = np.flatnonzero(best >= 0)
        ends = rows.take(places // k), best.take(places)
        return Pairs.of(ends[side], ends[1 - side], shape)

    return Pairs.union(*each(one_way, (0, 1)))


def sparse_dots(left: Matrix, right: Matrix, left_rows: Index, right_rows: Index) -> NDArray[np.float32]:
    """The dot product of each pair of rows. Fastest when equal left rows stand together."""
    dots = _dots(left, right, left_rows, right_rows)
    if len(hubs := np.flatnonzero(np.isnan(dots))):  # turned round, each hub is read once for all its pairs
        hubs = hubs[np.argsort(right_rows[hubs], kind="stable")]
        dots[hubs] = _dots(right, left, right_rows[hubs], left_rows[hubs])
    return dots


def _dots(left: Matrix, right: Matrix, left_rows: Index, right_rows: Index) -> NDArray[np.float32]:
    shared = rows_of(left), rows_of(right), left.shape[1], left_rows, right_rows
    return np.concatenate(over_blocks(kernels.dots, len(left_rows), *shared, smallest=SMALLEST_BLOCK))


def rows_of(matrix: Matrix) -> Rows:
    return _narrow(matrix.indptr), _narrow(matrix.indices), matrix.data.astype(np.float32, copy=False)


def _narrow(numbers: NDArray[np.integer[Any]]) -> Index:
    if numbers.dtype != np.int32 and numbers.max(initial=0) > np.iinfo(np.int32).max:
        raise InputError("the sources hold more than 2 billion features of one kind", "Align them in parts.")
    return numbers.astype(np.int32, copy=False)


def with_weights(matrix: Matrix, weights: NDArray[Any]) -> Matrix:
    """The same entries with other weights."""
    return csr_array((weights.astype(np.float32, copy=False), matrix.indices, matrix.indptr), shape=matrix.shape)


def scale_columns(matrix: Matrix, factors: NDArray[Any]) -> Matrix:
    return with_weights(matrix, matrix.data * factors.astype(np.float32)[matrix.indices])


def scale_rows(matrix: Matrix, factors: NDArray[Any]) -> Matrix:
    return with_weights(matrix, matrix.data * np.repeat(factors.astype(np.float32), np.diff(matrix.indptr)))


def row_sums(matrix: Matrix) -> Floats:
    sums: Floats = matrix @ np.ones(matrix.shape[1], np.float32)
    return sums


def ones(matrix: Matrix) -> Matrix:
    return with_weights(matrix, np.ones(matrix.nnz, np.float32))


def weightless(matrix: Matrix) -> Matrix:
    """As `ones`, but these take no memory, and no compiled loop can read them."""
    return with_weights(matrix, np.broadcast_to(np.float32(1), matrix.nnz))
