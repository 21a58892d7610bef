"""A channel for features that the two sides call differently, once it is known which stands for which."""

from __future__ import annotations

import numpy as np

from samewise.compare.vectors import SparseChannel
from samewise.core.blocks import each
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix, holders, matrix_of, product, scale_rows
from samewise.profile.rarity import idf

UNLINKED_WEIGHT = 0.25  # what a feature without a counterpart adds to a vector's squared length


def linked(left: Matrix, right: Matrix, links: Pairs, strength: Floats) -> SparseChannel:
    """Unit vectors in which each link between two columns of ones is a feature, weighted by its strength and rarity."""
    everyone = left.shape[0] + right.shape[0]
    held = holders(left), holders(right)
    weights = np.sqrt(strength) * idf(held[0].take(links.left) + held[1].take(links.right), everyone)

    def vectors(side: Matrix, columns: Index, holders: Index) -> Matrix:
        width = side.shape[1]
        unlinked = (1 - np.bincount(columns, strength, width)).clip(0) * idf(2 * holders, everyone) ** 2
        squares = (np.bincount(columns, weights**2, width) + UNLINKED_WEIGHT * unlinked).astype(np.float32)
        features = product(side, matrix_of(columns, np.arange(len(columns)), (width, len(columns)), weights))
        return scale_rows(features, 1 / np.sqrt(side @ squares + np.float32(1e-9)))

    sides = zip((left, right), (links.left, links.right), held, strict=True)
    return SparseChannel(*each(lambda side: vectors(*side), sides))
