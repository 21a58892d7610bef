"""The channels of values: the letters of names, the words of all values, whole values, and codes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from samewise.channels.fields import Field
from samewise.channels.values import Holdings, Values
from samewise.channels.vectors import Channel, SparseChannel, rarity, row_sums, scale_columns, with_weights
from samewise.graph import Index
from samewise.search.blocks import each
from samewise.search.pairs import Floats, Pairs
from samewise.search.sparse import Matrix, sparse_dots

AttributeWeights = tuple[Floats, Floats]

TEXT_CHANNELS = ("name", "words", "values")  # those that any two records with values have
PRIOR_VALUES = 2  # of the side's average reliability, so that a rare attribute is neither trusted nor dropped
LEAST_RELIABILITY = 0.01
MANY_MATCHES = 0.5  # of the smaller side


class TextChannels:
    def __init__(self, values: Values) -> None:
        self.values = values
        self.is_name = [np.isin(side.attributes, side.spelled_out) for side in values.sides]
        names = [side.value[is_name[side.attribute]] for side, is_name in zip(values.sides, self.is_name, strict=True)]
        self.grams = values.grams(np.unique(np.concatenate(names))) if all(map(len, names)) else None

    def weighted(self, weights: AttributeWeights) -> dict[str, Channel]:
        if not all(map(len, weights)):
            return {}
        recipes = {"words": (self.values.words, weights), "values": (self.values.wholes, weights)}
        if self.grams is not None:
            recipes = {"name": (self.grams, (weights[0] * self.is_name[0], weights[1] * self.is_name[1])), **recipes}
        if self.values.codes.nnz:
            recipes["codes"] = self.values.codes, weights
        return dict(zip(recipes, each(lambda recipe: self._channel(*recipe), recipes.values()), strict=True))

    @property
    def has_choices(self) -> bool:
        return any(len(side.attributes) > 1 for side in self.values.sides)

    def even_weights(self) -> AttributeWeights:
        return np.ones(len(self.values.left.attributes)), np.ones(len(self.values.right.attributes))

    def reliabilities(self, matches: Pairs, given: Sequence[Field]) -> AttributeWeights:
        """Each attribute's weight: the share of its words that an entity's partner has too, under any attribute."""
        values = self.values
        held = [side.matrix(np.ones(len(side.attributes)), len(values)) @ values.words for side in values.sides]
        held = [with_weights(words, np.ones(words.nnz)) for words in held]
        holders = np.bincount(np.concatenate([words.indices for words in held]), minlength=values.words.shape[1])
        words = scale_columns(values.words, rarity(holders, sum(matches.shape)) ** 2)
        left = _reliability(values.left, matches.left, matches.right, words, held[1])
        right = _reliability(values.right, matches.right, matches.left, words, held[0])
        # A few matches may be chance, and would then put all the weight on whatever they happen to share.
        heed = min(1, len(matches) / (MANY_MATCHES * min(matches.shape))) ** 2
        left, right = left**heed, right**heed
        for field in given:  # the user vouches for these
            left[np.isin(values.left.attributes, field.left)] = 1
            right[np.isin(values.right.attributes, field.right)] = 1
        return left, right

    def _channel(self, features: Matrix, weights: AttributeWeights) -> Channel:
        held = (side.matrix(weight, len(self.values)) for side, weight in zip(self.values.sides, weights, strict=True))
        counts = (matrix @ features for matrix in held)
        damped = (with_weights(count, np.minimum(count.data, 1 + np.log(count.data.clip(1)))) for count in counts)
        return SparseChannel.weighted_by_rarity(*damped)


def _reliability(side: Holdings, own: Index, partners: Index, words: Matrix, their_words: Matrix) -> Floats:
    count = len(side.attributes)
    partner = np.full(side.entity_count, -1, np.int32)
    partner[own] = partners
    matched = partner[side.entity] >= 0
    if not matched.any():
        return np.ones(count)
    value, attribute = side.value[matched], side.attribute[matched]
    found = sparse_dots(their_words, words, partner[side.entity[matched]], value) / (row_sums(words)[value] + 1e-9)
    share = (np.bincount(attribute, found, count) + PRIOR_VALUES * found.mean()) / (
        np.bincount(attribute, minlength=count) + PRIOR_VALUES
    ) + LEAST_RELIABILITY
    relative: Floats = share / np.quantile(share[side.attribute], 0.9)
    return relative
