"""Values: the distinct values of two graphs, who holds them, and the features that they are cut into."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from samewise.core.blocks import Part, each
from samewise.core.columns.numbers import distinct_rows, starts_of
from samewise.core.columns.texts import Numbering, Texts
from samewise.core.graph import Graph, Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.sparse import Matrix, product, stacked
from samewise.profile.labels import identifying_attributes, names_among, unsorted_values, wordy_attributes
from samewise.profile.spelling import Doubt, Spelled, spell_both
from samewise.profile.tokens import Cutter, Kind, Tokens, Vocabulary
from samewise.profile.types import NAMING


@dataclass(frozen=True)
class Schema:
    """What is settled about one side's attributes. The rest is found from their values."""

    types: Mapping[str, str] = field(default_factory=dict)
    names: list[str] | None = None
    spelled_out: list[str] | None = None


@dataclass(frozen=True, eq=False)
class Holdings:
    """Which entity of one side holds which value under which attribute, sorted by entity, attribute and value."""

    entity: Index
    attribute: Index  # positions in `attributes`
    value: Index  # positions in Values.texts
    written: pl.Series  # as in the user's file
    attributes: list[str]
    types: list[str]  # of the attributes
    names: list[str]  # the attributes that name entities
    spelled_out: list[str]  # those whose letters the name channel compares
    entity_count: int
    doubts: list[Doubt]

    @cached_property
    def by_entity(self) -> tuple[Index, Index]:
        """Where each entity's distinct values begin, and those values in order."""
        held = Pairs.of(self.entity, self.value, (self.entity_count, 2**31))
        return held.starts.astype(np.int32), held.right

    def tokens(self, by_value: Matrix) -> Matrix:
        """Entities by the tokens of all their values, given the values by those. The weights mean nothing."""
        starts, values = self.by_entity
        return product(
            csr_array((np.ones(len(values), np.float32), values, starts), (self.entity_count, by_value.shape[0])),
            by_value,
        )

    def is_among(self, attributes: Collection[str]) -> Mask:
        """Of each of this side's attributes."""
        return np.array([attribute in attributes for attribute in self.attributes], bool)

    @property
    def schema(self) -> Schema:
        return Schema(dict(zip(self.attributes, self.types, strict=True)), self.names, self.spelled_out)

    def of_type(self, *types: str) -> list[str]:
        return [attribute for attribute, kind in zip(self.attributes, self.types, strict=True) if kind in types]

    @property
    def axes(self) -> tuple[str, ...]:
        """The latitude and the longitude, or nothing."""
        found = self.of_type("latitude"), self.of_type("longitude")
        return (found[0][0], found[1][0]) if all(found) else ()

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
    other: Holdings | None  # None where the pairs are those within one source

    @classmethod
    def of(
        cls, left: Graph, right: Graph, wanted: Collection[str] = (), schemas: tuple[Schema, Schema] | None = None
    ) -> Values:
        """`wanted` are the attributes that the user has named."""
        graphs = (left,) if left is right else (left, right)
        schemas = schemas or (Schema(), Schema())
        described = each(lambda graph: unsorted_values(graph, wanted), graphs)
        spelled = spell_both(described[0], described[-1], (schemas[0].types, schemas[1].types))[: len(graphs)]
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
        holdings = each(
            lambda side: _holdings(texts, *side), zip(graphs, described, spelled, found, schemas, strict=False)
        )
        return cls(texts, numbers, dates, holdings[0], None if left is right else holdings[1])

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def right(self) -> Holdings:
        return self.other or self.left

    @property
    def sides(self) -> tuple[Holdings, Holdings]:
        return self.left, self.right

    def of_sides(self, function: Callable[[Holdings], Part]) -> tuple[Part, Part]:
        """For the left and the right side, but only once where these are one."""
        found = each(function, self.sides[: 1 if self.is_one_source else 2])
        return found[0], found[-1]

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.entity_count, self.right.entity_count

    @property
    def is_one_source(self) -> bool:
        return self.other is None

    @cached_property
    def cutter(self) -> Cutter:
        return Cutter(Texts.of(self.texts), self.numbers, self.dates)

    @cached_property
    def plain(self) -> pl.Series:
        return self.cutter.plain.series()

    def cut(self, kind: Kind) -> Tokens:
        return self.cutter.cut(kind)

    def terms(self, kind: Kind) -> tuple[Texts, Matrix]:
        """The tokens of one kind, and the values by those."""
        if kind not in self._terms:
            by_value = (vocabulary := Vocabulary()).learn(self.cut(kind))
            self._terms.setdefault(kind, (vocabulary.numbering.texts, by_value))
        return self._terms[kind]

    @cached_property
    def _terms(self) -> dict[Kind, tuple[Texts, Matrix]]:
        return {}

    @property
    def words(self) -> Matrix:
        return self.terms("words")[1]

    @cached_property
    def held_words(self) -> tuple[Matrix, Matrix]:
        """Each side's entities by the words of all their values, with a 1 for each."""
        words = self.words
        left, right = self.of_sides(lambda side: side.tokens(words))
        left.data[:], right.data[:] = 1, 1
        return left, right

    @property
    def codes(self) -> Matrix:
        return self.terms("codes")[1]

    @property
    def wholes(self) -> Matrix:
        return self.terms("wholes")[1]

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

    @cached_property
    def has_unit(self) -> Mask:
        """Whether each value is a number with a unit or a currency."""
        return np.asarray(~np.isnan(self.numbers) & self.texts.str.contains(" ", literal=True).to_numpy())

    def grams(self, chosen: Index) -> Matrix:
        """Values by character 2- and 3-grams, filled in for the chosen values alone."""
        lengths = np.zeros(len(self), np.int32)
        lengths[chosen] = 1
        chosen = np.flatnonzero(lengths).astype(np.int32)
        grams = self.cutter.grams(chosen)
        lengths[chosen] = np.diff(grams.indptr)
        return stacked([(lengths, grams.indices, grams.data)], grams.shape[1])


def _holdings(
    texts: pl.Series, graph: Graph, described: pl.DataFrame, spelled: Spelled, value: Index, schema: Schema
) -> Holdings:
    entity = described["entity"].to_numpy().take(spelled.rows)
    kept = distinct_rows(entity, spelled.attribute, value)
    entity, attribute, value = (column.take(kept) for column in (entity, spelled.attribute, value))
    profile = wordy_attributes(entity, attribute, value, spelled.attributes, texts)
    names = spelled_out = names_among(
        profile, [name for name, kind in zip(spelled.attributes, spelled.types, strict=True) if kind in NAMING]
    )
    if graph.table:
        is_name = np.isin(spelled.attributes, names)[attribute]
        spelled_out = identifying_attributes(entity, value, is_name, profile, names)
    if schema.names is not None and schema.spelled_out is not None:
        names, spelled_out = schema.names, schema.spelled_out
    written = described["value"].gather(spelled.rows.take(kept))
    return Holdings(
        entity,
        attribute,
        value,
        written,
        spelled.attributes,
        spelled.types,
        names,
        spelled_out,
        len(graph),
        spelled.doubts,
    )
