"""Short dense vectors as sums over the rows of sparse matrices, and their dot products."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from samewise.core import vector_kernels as kernels
from samewise.core.blocks import each, over_blocks
from samewise.core.dense import Vectors
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import SMALLEST_BLOCK, Matrix, rows_of

Directions = NDArray[np.int16]
"""Rows of length 1 at most, in fixed point: half the memory of floats, and products right to four decimals."""

Term = tuple[Matrix, Vectors | NDArray[np.int8]]

ROWS_AT_ONCE = 2048  # which stay in the processor's cache


def times(matrix: Matrix, vectors: Vectors | NDArray[np.int8]) -> Vectors:
    """`matrix @ vectors`."""
    rows, sums = rows_of(matrix), np.zeros((matrix.shape[0], vectors.shape[1]), np.float32)
    starts = range(0, len(sums), ROWS_AT_ONCE)
    each(lambda start: kernels.add_product(rows, vectors, sums[start : start + ROWS_AT_ONCE], start), starts)
    return sums


def directions(terms: Sequence[Term], origin: Vectors, slack: float = 1e-24) -> Directions:
    """The sum of some products, seen from `origin`; each row over the root of `slack` plus its squared length.

    The width must be a multiple of 8.
    """
    factors = [(rows_of(matrix), vectors) for matrix, vectors in terms]
    found = np.empty((terms[0][0].shape[0], len(origin)), np.int16)

    def fill(start: int) -> None:
        part = found[start : start + ROWS_AT_ONCE]
        sums = np.tile(-origin, (len(part), 1))
        for rows, vectors in factors:
            kernels.add_product(rows, vectors, sums, start)
        kernels.shrink(sums, slack, part)

    each(fill, range(0, len(found), ROWS_AT_ONCE))
    return found


def direction_dots(left: Directions, right: Directions, pairs: Pairs) -> Floats:
    shared = left, right, pairs.left, pairs.right
    return np.concatenate(over_blocks(kernels.dots, len(pairs), *shared, smallest=SMALLEST_BLOCK))


def cross_product(left: Matrix, right: Matrix) -> NDArray[np.float64]:
    """`left.T @ right`, where both have few columns."""
    return kernels.cross_product(rows_of(left), rows_of(right), left.shape[1], right.shape[1])
