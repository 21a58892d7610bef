"""What a channel is, and its usual form: one sparse vector for each entity, compared by cosine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from samewise.search.pairs import Floats, Pairs
from samewise.search.sparse import Matrix, nearest_both_ways, sparse_dots

ONE_SIDED_WEIGHT = 0.5  # the other side may just have another word for it
POSTINGS_PER_ENTITY = 2000


class Channel(Protocol):
    def similarity(self, pairs: Pairs) -> Floats: ...

    def nearest(self, k: int) -> Pairs:
        """The candidates that this channel puts forward: each entity's k best, or none."""


@dataclass(frozen=True, eq=False)
class SparseChannel:
    left: Matrix
    right: Matrix
    searched: bool = True  # false where its features are too common to single anything out

    @classmethod
    def weighted_by_rarity(cls, left: Matrix, right: Matrix) -> SparseChannel:
        """TF-IDF vectors of unit length, less the features that only one side has and that so add to no cosine."""
        holders = [np.bincount(side.indices, minlength=side.shape[1]) for side in (left, right)]
        shared = (holders[0] > 0) & (holders[1] > 0)
        described = sum(np.count_nonzero(np.diff(side.indptr)) for side in (left, right))
        weights = rarity(holders[0] + holders[1], int(described)) * np.where(shared, 1, ONE_SIDED_WEIGHT)
        left, right = (only_columns(unit_rows(scale_columns(side, weights)), shared) for side in (left, right))
        return cls(left, right)

    def similarity(self, pairs: Pairs) -> Floats:
        return sparse_dots(self.left, self.right, pairs.left, pairs.right)

    def nearest(self, k: int) -> Pairs:
        if not self.searched:
            return Pairs.none((self.left.shape[0], self.right.shape[0]))
        return nearest_both_ways(self.left, self.right, k, POSTINGS_PER_ENTITY)


def rarity(holders: NDArray[Any], among: int) -> Floats:
    weights: Floats = np.log1p(among / np.maximum(holders, 1), dtype=np.float32)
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


def unit_rows(matrix: Matrix) -> Matrix:
    return scale_rows(matrix, 1 / np.sqrt(row_sums(with_weights(matrix, matrix.data**2)) + 1e-20))


def only_columns(matrix: Matrix, chosen: NDArray[np.bool_]) -> Matrix:
    kept: Matrix = matrix[:, np.flatnonzero(chosen)]
    return kept
