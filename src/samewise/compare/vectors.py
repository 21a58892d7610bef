"""What a channel is, and its usual form: one sparse vector for each entity, compared by cosine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.sparse import Matrix, holders, nearest_both_ways, sparse_dots, unit_rows

ONE_SIDED_WEIGHT = 0.5  # the other side may just have another word for it
POSTINGS_PER_ENTITY = 2000


class Channel(Protocol):
    def similarity(self, pairs: Pairs) -> Floats: ...


@dataclass(frozen=True, eq=False)
class SparseChannel:
    left: Matrix
    right: Matrix

    @classmethod
    def weighted_by_rarity(cls, left: Matrix, right: Matrix) -> SparseChannel:
        """TF-IDF vectors of unit length, less the features that only one side has and that so add to no cosine."""
        own, theirs = holders(left), holders(right)
        shared = (own > 0) & (theirs > 0)
        described = sum(np.count_nonzero(np.diff(side.indptr)) for side in (left, right))
        weights = rarity(own + theirs, int(described))
        weights[~shared] *= ONE_SIDED_WEIGHT
        return cls(unit_rows(left, weights, shared), unit_rows(right, weights, shared))

    def similarity(self, pairs: Pairs) -> Floats:
        return sparse_dots(self.left, self.right, pairs.left, pairs.right)

    def nearest(self, k: int, asking: tuple[Mask, Mask] | None = None) -> Pairs:
        """Each entity's k best. With `asking`, only those entities search, though among all of the other side."""
        return nearest_both_ways(self.left, self.right, k, POSTINGS_PER_ENTITY, asking)


def rarity(holders: NDArray[Any], among: int) -> Floats:
    weights: Floats = np.log(1 + np.float32(among) / np.maximum(holders, 1, dtype=np.float32))
    return weights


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
