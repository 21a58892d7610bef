"""How rare each token is among the records. A fitted model keeps these counts, and weighs new records by them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samewise.core.columns.texts import Numbering, Texts
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask

ONE_SIDED_WEIGHT = 0.5  # of a token that no possible partner has: the other side may just have another word for it


def idf(holders: NDArray[Any], among: int | NDArray[Any]) -> Floats:
    """The inverse document frequency of tokens that so many of `among` records hold."""
    weights: Floats = np.log(1 + np.asarray(among, np.float32) / np.maximum(holders, 1, dtype=np.float32))
    return weights


@dataclass(frozen=True, eq=False)
class Frequencies:
    """Of the tokens of one kind."""

    tokens: Texts | None  # None where tokens have the same numbers in any source, as character n-grams do
    holders: Index
    one_sided: Mask
    records: int

    def with_a_query(self) -> Frequencies:
        """Those of a source that is looked up in. Any of its tokens may be asked for, and then has one more holder."""
        return Frequencies(self.tokens, self.holders + 1, self.holders == 0, self.records + 1)

    def numbers(self, tokens: Texts | None) -> Index:
        """The place of each token among these, or -1."""
        if tokens is None or tokens is self.tokens:
            return np.arange(len(self.holders), dtype=np.int32)
        return self._numbering.find(tokens)

    def weights(self, tokens: Texts | None) -> Floats:
        """The IDF, scaled so that a token of two records weighs about 1 in a source of any size."""
        return self._weights.take(self.numbers(tokens))

    def information(self, tokens: Texts | None) -> Floats:
        """Minus the log of the chance that a stranger holds each token."""
        return self._information.take(self.numbers(tokens))

    @cached_property
    def _weights(self) -> Floats:
        scaled = idf(np.append(self.holders, 1), self.records) / idf(np.array(2), self.records)
        return scaled * np.where(np.append(self.one_sided, True), np.float32(ONE_SIDED_WEIGHT), np.float32(1))

    @cached_property
    def _information(self) -> Floats:
        others = np.maximum(np.append(self.holders, 1) - 1, 1)
        return np.asarray(np.log(max(self.records, 2) / others, dtype=np.float32))

    @cached_property
    def _numbering(self) -> Numbering:
        numbering = Numbering()
        if self.tokens is not None:
            numbering.add(self.tokens)
        return numbering
