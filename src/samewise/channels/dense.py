"""A channel of short dense vectors. It only judges candidates, as a search would compare all with all."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from samewise.graph import Index
from samewise.search import kernels
from samewise.search.blocks import over_blocks
from samewise.search.dense import Vectors
from samewise.search.pairs import Floats, Pairs
from samewise.search.sparse import SMALLEST_BLOCK


@dataclass(frozen=True, eq=False)
class DenseChannel:
    left: Vectors  # as wide as a multiple of 8
    right: Vectors
    neutral: float = 0  # the product that says nothing either way

    def similarity(self, pairs: Pairs) -> Floats:
        shared = self.left, self.right, pairs.left, pairs.right
        dots = over_blocks(_dots, len(pairs), *shared, smallest=SMALLEST_BLOCK)
        return np.concatenate(dots) - np.float32(self.neutral)


def _dots(left: Vectors, right: Vectors, lefts: Index, rights: Index, start: int, stop: int) -> Vectors:
    dots = np.empty(stop - start, np.float32)
    kernels.dense_dots(left, right, lefts[start:stop], rights[start:stop], dots, 0, len(dots))
    return dots
