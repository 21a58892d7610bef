"""Whether a side may hold the same thing more than once."""

from __future__ import annotations

from enum import Enum

from samewise.core.graph import Index
from samewise.core.pairs import Pairs


class Cardinality(Enum):
    """Read as left:right. With n:1 the left side repeats its things, so several left entities may share a partner."""

    ONE_TO_ONE = "1:1"
    ONE_TO_MANY = "1:n"
    MANY_TO_ONE = "n:1"
    MANY_TO_MANY = "n:m"

    @classmethod
    def of(cls, left_repeats: bool, right_repeats: bool) -> Cardinality:
        return cls([["1:1", "1:n"], ["n:1", "n:m"]][bool(left_repeats)][bool(right_repeats)])

    @property
    def left_repeats(self) -> bool:
        return self.value[0] != "1"

    @property
    def right_repeats(self) -> bool:
        return self.value[2] != "1"

    def exclusive_ends(self, pairs: Pairs) -> list[tuple[Index, int]]:
        """The ends of the pairs at which an entity takes one partner only, each with its side's number of entities."""
        left = [] if self.right_repeats else [(pairs.left, pairs.shape[0])]
        return left if self.left_repeats else [*left, (pairs.right, pairs.shape[1])]
