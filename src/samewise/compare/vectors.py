"""What a channel is, and its usual form: one sparse vector for each entity, compared by cosine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.sparse import Matrix, holders, nearest_both_ways, sparse_dots, unit_rows
from samewise.profile.rarity import ONE_SIDED_WEIGHT, idf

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
        weights = idf(own + theirs, int(described))
        weights[~shared] *= ONE_SIDED_WEIGHT
        return cls(unit_rows(left, weights, shared), unit_rows(right, weights, shared))

    def similarity(self, pairs: Pairs) -> Floats:
        return sparse_dots(self.left, self.right, pairs.left, pairs.right)

    def nearest(self, k: int, asking: tuple[Mask, Mask] | None = None) -> Pairs:
        """Each entity's k best. With `asking`, only those entities search, though among all of the other side."""
        return nearest_both_ways(self.left, self.right, k, POSTINGS_PER_ENTITY, asking)
