"""Records: the values of two sides, weighted and ready to be compared."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from samewise.compare.words import Words
from samewise.core.pairs import Floats
from samewise.profile.bags import Bags, Rarities, bags_of
from samewise.profile.rarity import Frequencies
from samewise.profile.values import Values


class Records:
    """Tokens are weighted by the `rarities` of a fitted model, or else by how rare they are here."""

    def __init__(self, values: Values, rarities: Rarities | None = None) -> None:
        self.values, self._rarities = values, dict(rarities or {})
        self._bags: dict[str, Bags] = {}
        self._weights: dict[str, Floats] = {}

    def weighted_by(self, rarities: Rarities) -> Records:
        records = Records(self.values, rarities)
        records._bags = self._bags
        return records

    def bags(self, kind: str) -> Bags:
        if kind not in self._bags:
            self._bags.setdefault(kind, bags_of(self.values, kind))
        return self._bags[kind]

    def frequencies(self, kind: str) -> Frequencies:
        if kind not in self._rarities:
            self._rarities.setdefault(kind, self.bags(kind).frequencies())
        return self._rarities[kind]

    def weights(self, kind: str) -> Floats:
        """Of the columns of `bags`."""
        if kind not in self._weights:
            self._weights[kind] = self.frequencies(kind).weights(self.bags(kind).tokens)
        return self._weights[kind]

    @cached_property
    def words(self) -> Words:
        return Words(self.values, self.frequencies("words"))

    @cached_property
    def value_information(self) -> Floats:
        """For each value, minus the log of the chance that a stranger holds it."""
        tokens, by_value = self.values.terms("wholes")
        information = np.append(self.frequencies("values").information(tokens), np.float32(0))
        first = np.append(by_value.indices, -1)[by_value.indptr[:-1]]  # any others are its rounded forms
        return np.asarray(information[np.where(np.diff(by_value.indptr) > 0, first, -1)])
