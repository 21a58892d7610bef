"""A channel of short dense vectors. It only judges candidates, as a search would compare all with all."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from samewise.core.pairs import Floats, Pairs
from samewise.core.vectors import Directions, direction_dots


@dataclass(frozen=True, eq=False)
class DenseChannel:
    left: Directions
    right: Directions
    neutral: float = 0  # the product that says nothing either way

    def similarity(self, pairs: Pairs) -> Floats:
        return direction_dots(self.left, self.right, pairs) - np.float32(self.neutral)
