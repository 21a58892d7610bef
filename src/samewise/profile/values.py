"""Values: the distinct values of two graphs, who holds them, and the features that they are cut into."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from samewise.core.blocks import each
from samewise.core.columns.numbers import distinct_rows, starts_of
from samewise.core.columns.texts import Numbering, Texts
from samewise.core.graph import Graph, Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.sparse import Matrix, product, stacked
from samewise.profile.labels import identifying_attributes, names_among, unsorted_values, wordy_attributes
from samewise.profile.spelling import Doubt, Spelled, spell_both
from samewise.profile.tokens import Cutter, Kind, Tokens, Vocabulary


@dataclass(frozen=True, eq=False)
class Holdings:
    """Which entity of one side holds which value under which attribute, sorted by entity, attribute and value."""

    entity: Index
    attribute: Index  # positions in `attributes`
    value: Index  # positions in Values.texts
    written: pl.Series  # as in the user's file
    attributes: list[str]
    names: list[str]  # the attributes that name entities
    spelled_out: list[str]  # those whose letters the name channel compares
    entity_count: int
    doubts: list[Doubt]

    def holds(self, entities: Index, values: Index) -> Mask:
        """Whether each entity has the given value, under any attribute."""
        return self._held.find(entities, values) >= 0

    @cached_property
    def _held(self) -> Pairs:
        return Pairs.of(self.entity, self.value, (self.entity_count, 2**31))

    def is_among(self, attributes: Collection[str]) -> Mask:
        """Of each of this side's attributes."""
        return np.array([attribute in attributes for attribute in self.attributes], bool)

    def under(self, attributes: Collection[str]) -> Index:
        """The positions of what is held under these attributes."""
        return np.flatnonzero(self.is_among(attributes).take(self.attribute)).astype(np.int32)

    def matrix(self, weight_of_attribute: Floats, value_count: int) -> Matrix:
        """Entities by values."""
        weights = weight_of_attribute.astype(np.float32).take(self.attribute)
        held = np.flatnonzero(weights > 0)
        starts = starts_of(np.bincount(self.entity.take(held), minlength=self.entity_count)).astype(np.int32)
        matrix = csr_array((weights.take(held), self.value.take(held), starts), shape=(self.entity_count, value_count))
        matrix.sum_duplicates()
        return matrix


@dataclass(frozen=True, eq=False)
class Values:
    texts: pl.Series  # transliterated, with numbers and dates in one spelling
    numbers: Floats  # NaN for what is no number
    dates: Floats  # yyyymmdd, or NaN
    left: Holdings
    right: Holdings

    @classmethod
    def of(cls, left: Graph, right: Graph, wanted: Collection[str] = ()) -> Values:
        """`wanted` are the attributes that the user has named."""
        graphs = (left,) if left is right else (left, right)
        described = each(lambda graph: unsorted_values(graph, wanted), graphs)
        spelled = spell_both(described[0], described[-1])[: len(graphs)]
        numbering = Numbering()
        found = [numbering.add(side.texts) for side in spelled]
        distinct, places = numbering.sorted()
        found = [places.take(numbers) for numbers in found]
        numbers, dates = np.full((2, len(distinct)), np.nan)
        for side, value in zip(spelled, found, strict=True):
            for known, given in ((numbers, side.numbers), (dates, side.dates)):
                rows = np.flatnonzero(~np.isnan(given))
                known[value.take(rows)] = given.take(rows)
        texts = distinct.series()
        holdings = each(lambda side: _holdings(texts, *side), zip(graphs, described, spelled, found, strict=True))
        return cls(texts, numbers, dates, holdings[0], holdings[-1])

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def sides(self) -> tuple[Holdings, Holdings]:
        return self.left, self.right

    @cached_property
    def cutter(self) -> Cutter:
        return Cutter(Texts.of(self.texts), self.numbers, self.dates)

    @cached_property
    def plain(self) -> pl.Series:
        return self.cutter.plain.series()

    def cut(self, kind: Kind) -> Tokens:
        return self.cutter.cut(kind)

    @cached_property
    def words(self) -> Matrix:
        return Vocabulary().learn(self.cut("words"))

    @cached_property
    def held_words(self) -> tuple[Matrix, Matrix]:
        """Each side's entities by the words of all their values, with a 1 for each."""
        words = self.words
        left, right = each(
            lambda side: product(side.matrix(np.ones(len(side.attributes)), len(self)), words), self.sides
        )
        left.data[:], right.data[:] = 1, 1
        return left, right

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The columns of `words`."""
        return Vocabulary.of(self.cut("words"))

    @cached_property
    def codes(self) -> Matrix:
        return Vocabulary().learn(self.cut("codes"))

    @cached_property
    def wholes(self) -> Matrix:
        return Vocabulary().learn(self.cut("wholes"))

    @cached_property
    def tokens(self) -> Matrix:
        """Values by words and whole forms."""
        both: Matrix = hstack([self.words, self.wholes], format="csr")
        return both

    @cached_property
    def magnitudes(self) -> Floats:
        """Each number, and each date as about its count of days; NaN for the rest."""
        magnitudes, dated = self.numbers.copy(), np.flatnonzero(~np.isnan(self.dates))
        dates = self.dates[dated].astype(np.int64)
        magnitudes[dated] = dates // 10000 * 372 + dates // 100 % 100 * 31 + dates % 100
        return magnitudes

    def grams(self, chosen: Index) -> Matrix:
        """Values by character 2- and 3-grams, filled in for the chosen values alone."""
        lengths = np.zeros(len(self), np.int32)
        lengths[chosen] = 1
        chosen = np.flatnonzero(lengths).astype(np.int32)
        grams = self.cutter.grams(chosen)
        lengths[chosen] = np.diff(grams.indptr)
        return stacked([(lengths, grams.indices, grams.data)], grams.shape[1])


def _holdings(texts: pl.Series, graph: Graph, described: pl.DataFrame, spelled: Spelled, value: Index) -> Holdings:
    entity = described["entity"].to_numpy().take(spelled.rows)
    kept = distinct_rows(entity, spelled.attribute, value)
    entity, attribute, value = (column.take(kept) for column in (entity, spelled.attribute, value))
    profile = wordy_attributes(entity, attribute, value, spelled.attributes, texts)
    names = spelled_out = names_among(profile)
    if graph.table:
        is_name = np.isin(spelled.attributes, names)[attribute]
        spelled_out = identifying_attributes(
            pl.DataFrame({"entity": entity, "value": value, "is_name": is_name}), profile, names
        )
    written = described["value"].gather(spelled.rows.take(kept))
    return Holdings(
        entity, attribute, value, written, spelled.attributes, names, spelled_out, len(graph), spelled.doubts
    )
