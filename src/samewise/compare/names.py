"""Two closer looks at names, which the cosine of their letters passes over."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samewise.compare.vectors import Channel, rarity, row_sums, scale_columns, scale_rows, with_weights
from samewise.core.columns.numbers import starts_of
from samewise.core.columns.texts import Texts
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix, holders, product, sparse_dots
from samewise.profile.tokens import Tokens, Vocabulary
from samewise.profile.values import Values

CONFLICT = 0.5
DOUBT = 2.0  # in units of rarity: a name of one common word or figure proves little
ONE_SIDED = 0.25  # the weight of a word that the other source never uses


@dataclass(frozen=True, eq=False)
class FigureChannel:
    """The numbers in names, which tell a version, a year or a sequel from the next."""

    left: Matrix
    right: Matrix

    def similarity(self, pairs: Pairs) -> Floats:
        """The share of the fewer numbers that both have, less something if each has one that the other lacks."""
        shared = sparse_dots(self.left, self.right, pairs.left, pairs.right)
        own, theirs = (row_sums(with_weights(side, side.data**2)) for side in (self.left, self.right))
        fewer = np.minimum(own.take(pairs.left), theirs.take(pairs.right))
        similarity: Floats = shared / (fewer + np.float32(DOUBT)) - np.float32(CONFLICT) * (shared < 0.999 * fewer)
        return similarity


@dataclass(frozen=True, eq=False)
class MentionChannel:
    """How much of each entity's name the other mentions, under any attribute."""

    names: tuple[Matrix, Matrix]  # each row sums to 1
    words: tuple[Matrix, Matrix]

    def similarity(self, pairs: Pairs) -> Floats:
        own = sparse_dots(self.names[0], self.words[1], pairs.left, pairs.right)
        return (own + sparse_dots(self.words[0], self.names[1], pairs.left, pairs.right)) / 2


def name_channels(values: Values) -> dict[str, Channel]:
    named = [side.matrix(np.isin(side.attributes, side.names) * 1.0, len(values)) for side in values.sides]
    if not all(side.nnz for side in named):
        return {}
    return {"figures": _figures(values, named), "mentions": _mentions(values, named)}


def figures_in(values: Values, chosen: NDArray[np.integer[Any]]) -> Tokens:
    """The numbers in the chosen values, which come in order."""
    found = values.texts.gather(chosen).str.extract_all("[1-9][0-9]*")
    counts = np.zeros(len(values), np.int32)
    counts[chosen] = found.list.len().to_numpy()
    return Tokens(starts_of(counts), Texts.of(found.explode().drop_nulls()))


def _figures(values: Values, named: list[Matrix]) -> FigureChannel:
    figures = Vocabulary().learn(figures_in(values, np.flatnonzero(holders(named[0]) + holders(named[1]))))
    left, right = (_ones(product(side, figures)) for side in named)
    weights = np.sqrt(rarity(holders(left) + holders(right), left.shape[0] + right.shape[0]))
    return FigureChannel(scale_columns(left, weights), scale_columns(right, weights))


def _mentions(values: Values, named: list[Matrix]) -> MentionChannel:
    left, right = values.held_words
    own, theirs = holders(left), holders(right)
    weights = rarity(own + theirs, left.shape[0] + right.shape[0]) * np.where((own > 0) & (theirs > 0), 1, ONE_SIDED)
    names = (scale_columns(_ones(product(side, values.words)), weights) for side in named)
    first, second = (scale_rows(side, 1 / (row_sums(side) + DOUBT)) for side in names)
    return MentionChannel((first, second), (left, right))


def _ones(matrix: Matrix) -> Matrix:
    return with_weights(matrix, np.ones(matrix.nnz))
