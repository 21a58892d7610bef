"""Whether a side may hold the same thing more than once."""

from __future__ import annotations

from enum import Enum


class Cardinality(Enum):
    """Read as left:right. With n:1 the left side repeats its things, so several left entities may share a partner."""

    ONE_TO_ONE = "1:1"
    ONE_TO_MANY = "1:n"
    MANY_TO_ONE = "n:1"
    MANY_TO_MANY = "n:m"

    @property
    def left_repeats(self) -> bool:
        return self.value[0] != "1"

    @property
    def right_repeats(self) -> bool:
        return self.value[2] != "1"
