"""The channels of values: the letters of names, the words of all values, whole values, and codes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from samewise.compare.vectors import SparseChannel
from samewise.core.blocks import each
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix, holders, product, row_sums, scale_columns, sparse_dots
from samewise.profile.fields import Field
from samewise.profile.rarity import idf
from samewise.profile.values import Holdings, Values

AttributeWeights = tuple[Floats, Floats]

TEXT_CHANNELS = ("name", "words", "values")  # those that any two records with values have
PRIOR_VALUES = 2  # of the side's average reliability, so that a rare attribute is neither trusted nor dropped
LEAST_RELIABILITY = 0.01
MANY_MATCHES = 0.5  # of the smaller side


class TextChannels:
    def __init__(self, values: Values) -> None:
        self.values = values
        self.is_name = [np.isin(side.attributes, side.spelled_out) for side in values.sides]

    def weighted(self, weights: AttributeWeights) -> dict[str, SparseChannel]:
        if not all(map(len, weights)):
            return {}
        values = self.values
        held = [side.matrix(weight, len(values)) for side, weight in zip(values.sides, weights, strict=True)]

        def by_names() -> SparseChannel | None:
            names = [side.matrix(weights[at] * self.is_name[at], len(values)) for at, side in enumerate(values.sides)]
            if not all(side.nnz for side in names):
                return None
            return _channel(names, values.grams(np.concatenate([side.indices for side in names])))

        builders: dict[str, Callable[[], SparseChannel | None]] = {
            "name": by_names,
            "words": lambda: _channel(held, values.words),
            "values": lambda: _channel(held, values.wholes),
            "codes": lambda: _channel(held, values.codes) if values.codes.nnz else None,
        }
        built = each(lambda build: build(), builders.values())
        return {name: channel for name, channel in zip(builders, built, strict=True) if channel}

    @property
    def has_choices(self) -> bool:
        return any(len(side.attributes) > 1 for side in self.values.sides)

    def even_weights(self) -> AttributeWeights:
        return np.ones(len(self.values.left.attributes)), np.ones(len(self.values.right.attributes))

    def reliabilities(self, matches: Pairs, given: Sequence[Field]) -> AttributeWeights:
        """Each attribute's weight: the share of its words that an entity's partner has too, under any attribute."""
        values = self.values
        held = values.held_words
        words = scale_columns(values.words, idf(holders(held[0]) + holders(held[1]), sum(matches.shape)) ** 2)
        left, right = each(
            lambda side: _reliability(*side, words),
            [(values.left, matches.left, matches.right, held[1]), (values.right, matches.right, matches.left, held[0])],
        )
        # A few matches may be chance, and would then put all the weight on whatever they happen to share.
        heed = min(1, len(matches) / (MANY_MATCHES * min(matches.shape))) ** 2
        left, right = left**heed, right**heed
        for field in given:  # the user vouches for these
            left[np.isin(values.left.attributes, field.left)] = 1
            right[np.isin(values.right.attributes, field.right)] = 1
        return left, right


def _channel(held: Sequence[Matrix], features: Matrix) -> SparseChannel:
    def damped(side: Matrix) -> Matrix:
        counts = product(side, features)
        many = np.flatnonzero(counts.data > 1)
        counts.data[many] = 1 + np.log(counts.data[many])
        return counts

    return SparseChannel.weighted_by_rarity(*each(damped, held))


def _reliability(side: Holdings, own: Index, partners: Index, their_words: Matrix, words: Matrix) -> Floats:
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
