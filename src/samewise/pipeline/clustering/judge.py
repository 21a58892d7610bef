"""Judge: what is known of the pairs within one source, before they are made into clusters."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs

CERTAIN = 12.0  # the largest log odds
WEAKEST_LINK = -3.0


@dataclass(frozen=True, eq=False)
class Judge:
    links: Pairs  # those worth a thought
    weigh: Callable[[Pairs], Floats]  # the log odds of any pairs, links or not, with the lower number on the left
    has_two_origins: bool = False

    def log_odds(self, first: Index, second: Index) -> Floats:
        """That the two records are one thing, for pairs in any order and with repeats."""
        asked = Pairs(np.minimum(first, second), np.maximum(first, second), self.links.shape)
        distinct = Pairs.of(asked.left, asked.right, asked.shape)
        return self.weigh(distinct).clip(-CERTAIN, CERTAIN)[asked.positions_in(distinct)]


def unordered(first: Index, second: Index, count: int) -> Pairs:
    """Pairs within one source: the lower number is on the left, and nothing is paired with itself."""
    two = first != second
    return Pairs.of(np.minimum(first, second)[two], np.maximum(first, second)[two], (count, count))


def renumbered(pairs: Pairs, numbers: Index, count: int) -> Pairs:
    return unordered(numbers[pairs.left], numbers[pairs.right], count)
