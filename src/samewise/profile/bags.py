"""Each record as bags of tokens: its names' letters, and the words, values, codes and cells of all it holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from samewise.core.columns.texts import Texts
from samewise.core.sparse import Matrix, holders, product, weightless
from samewise.profile.grids import grid_cells
from samewise.profile.rarity import Frequencies
from samewise.profile.tokens import Kind
from samewise.profile.values import Values

KINDS = ("letters", "words", "values", "codes", "cells")
_CUTS: dict[str, Kind] = {"words": "words", "values": "wholes", "codes": "codes"}

Rarities = Mapping[str, Frequencies]
"""For each of KINDS."""


@dataclass(frozen=True, eq=False)
class Bags:
    """Both sides' records by the tokens of one kind. Each entry is 1."""

    tokens: Texts | None
    left: Matrix
    right: Matrix

    def frequencies(self) -> Frequencies:
        own, count = holders(self.left), self.left.shape[0]
        if self.left is self.right:
            return Frequencies(self.tokens, own, own < 2, count)
        theirs = holders(self.right)
        return Frequencies(self.tokens, own + theirs, (own == 0) | (theirs == 0), count + self.right.shape[0])


def bags_of(values: Values, kind: str) -> Bags:
    sides = values.sides[: 1 if values.is_one_source else 2]
    tokens: Texts | None = None
    if kind == "cells":
        tokens, matrices = grid_cells(values)
    elif kind == "letters":
        named = [side.matrix(side.is_among(side.spelled_out) * 1.0, len(values)) for side in sides]
        grams = values.grams(np.concatenate([side.indices for side in named]))
        matrices = [product(side, grams) for side in named]
    else:
        tokens, by_value = values.terms(_CUTS[kind])
        matrices = [side.tokens(by_value) for side in sides]
    matrices = list(map(weightless, matrices))
    return Bags(tokens, matrices[0], matrices[-1])
