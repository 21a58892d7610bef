"""Nearest rows and dot products of sparse matrices with positive weights."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from samewise.graph import Index
from samewise.search import kernels
from samewise.search.blocks import in_blocks
from samewise.search.pairs import Pairs

if TYPE_CHECKING:
    Matrix: TypeAlias = csr_array[Any, tuple[int, int]]
else:
    Matrix = csr_array


def matrix_of(
    rows: NDArray[np.integer[Any]],
    columns: NDArray[np.integer[Any]],
    shape: tuple[int, int],
    weights: NDArray[Any] | None = None,
) -> Matrix:
    """Entries in one place add up; each weighs 1 unless told."""
    data = np.ones(len(rows), np.float32) if weights is None else weights.astype(np.float32)
    return csr_array((data, (rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False))), shape=shape)


def best_products(queries: Matrix, postings: Matrix, k: int, budget: int) -> tuple[Index, NDArray[np.float32]]:
    """The k best columns in each row of `queries @ postings`, and their scores; -1 where there are fewer.

    A query reads at most `budget` postings, rarest features first, so the cost is linear and a score may be partial.
    """
    count = queries.shape[0]
    best, scores = np.full((count, k), -1, np.int32), np.zeros((count, k), np.float32)
    in_blocks(
        partial(kernels.best_products, *_arrays(queries, postings), postings.shape[1], budget, best, scores), count
    )
    return best, scores


def nearest_both_ways(left: Matrix, right: Matrix, k: int, budget: int) -> Pairs:
    """Each left row with its k nearest right rows, and each right row with its k nearest left rows."""
    forward, _ = best_products(left, right.T.tocsr(), k, budget)
    backward, _ = best_products(right, left.T.tocsr(), k, budget)
    lefts = np.concatenate([np.nonzero(forward >= 0)[0], backward[backward >= 0]])
    rights = np.concatenate([forward[forward >= 0], np.nonzero(backward >= 0)[0]])
    return Pairs.of(lefts, rights, (left.shape[0], right.shape[0]))


def sparse_dots(left: Matrix, right: Matrix, left_rows: Index, right_rows: Index) -> NDArray[np.float32]:
    """The dot product of each pair of rows. Fastest when equal left rows stand together."""
    right.sort_indices()
    left.sort_indices()
    dots = np.empty(len(left_rows), np.float32)
    in_blocks(
        partial(kernels.sparse_dots, *_arrays(left, right), left.shape[1], left_rows, right_rows, dots), len(dots)
    )
    return dots


def _arrays(*matrices: Matrix) -> list[NDArray[Any]]:
    """Starts, columns and weights of each matrix, all with one index type as the kernels need."""
    index = np.result_type(*(array.dtype for matrix in matrices for array in (matrix.indptr, matrix.indices)))
    return [
        array.astype(kind, copy=False)
        for matrix in matrices
        for array, kind in ((matrix.indptr, index), (matrix.indices, index), (matrix.data, np.dtype(np.float32)))
    ]
