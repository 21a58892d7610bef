"""How much of their bags of tokens two records share."""

from __future__ import annotations

import numpy as np

from samewise.compare import kernels
from samewise.compare.records import Records
from samewise.compare.words import for_pairs
from samewise.core.blocks import itemwise
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import rows_of

TINY = np.float32(1e-9)


class Overlap:
    def __init__(self, records: Records, kind: str) -> None:
        bags, self._weights = records.bags(kind), records.weights(kind)
        self._rows = rows_of(bags.left), rows_of(bags.right)
        sides = (bags.left,) if bags.left is bags.right else (bags.left, bags.right)
        self._totals, self._squares = ([side @ self._weights**power for side in sides] for power in (1, 2))
        self._amounts = [np.log1p(totals) for totals in self._totals]

    def amounts(self, pairs: Pairs) -> Floats:
        """The logarithm of the weight of each end's tokens."""
        return _at_ends(self._amounts, pairs)

    def cosine(self, pairs: Pairs) -> Floats:
        def of_slice(left: Index, right: Index) -> Floats:
            some = Pairs(left, right, pairs.shape)
            return self._cosine(some, self._shared(some)[0])

        return itemwise(of_slice, pairs.left, pairs.right) if len(self._weights) else np.zeros(len(pairs), np.float32)

    def measures(self, pairs: Pairs) -> tuple[Floats, Floats, Floats]:
        """The cosine, the share of each end that the other contains, and the weight of the rarest shared token."""
        squares, total, rarest = self._shared(pairs)
        return self._cosine(pairs, squares), total / (_at_ends(self._totals, pairs) + TINY), rarest

    def _shared(self, pairs: Pairs) -> Floats:
        return for_pairs(kernels.overlaps, pairs.left, pairs.right, *self._rows, self._weights)

    def _cosine(self, pairs: Pairs, squares: Floats) -> Floats:
        return np.asarray(
            squares / (np.sqrt(self._squares[0].take(pairs.left) * self._squares[-1].take(pairs.right)) + TINY)
        )


def _at_ends(sides: list[Floats], pairs: Pairs) -> Floats:
    return np.stack([sides[0].take(pairs.left), sides[-1].take(pairs.right)])
