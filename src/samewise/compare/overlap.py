"""How much of their bags of tokens two records share."""

from __future__ import annotations

import numpy as np

from samewise.compare import kernels
from samewise.compare.records import Records
from samewise.compare.words import for_pairs
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import ones, rows_of

TINY = np.float32(1e-9)


class Overlap:
    def __init__(self, records: Records, kind: str) -> None:
        bags, self._weights = records.bags(kind), records.weights(kind)
        self._rows = rows_of(bags.left), rows_of(bags.right)
        sides = ones(bags.left), ones(bags.right)
        self._totals, self._squares = ([side @ self._weights**power for side in sides] for power in (1, 2))

    def totals(self, pairs: Pairs) -> Floats:
        """The weight of each end's tokens."""
        return _at_ends(self._totals, pairs)

    def cosine(self, pairs: Pairs) -> Floats:
        return self.measures(pairs)[0]

    def measures(self, pairs: Pairs) -> tuple[Floats, Floats, Floats]:
        """The cosine, the share of each end that the other contains, and the weight of the rarest shared token."""
        squares, total, rarest = for_pairs(kernels.overlaps, pairs.left, pairs.right, *self._rows, self._weights)
        lengths = np.sqrt(_at_ends(self._squares, pairs).prod(0))
        return squares / (lengths + TINY), total / (self.totals(pairs) + TINY), rarest


def _at_ends(sides: list[Floats], pairs: Pairs) -> Floats:
    return np.stack([sides[0].take(pairs.left), sides[1].take(pairs.right)])
