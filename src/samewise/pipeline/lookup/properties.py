"""What a query's properties say for and against each candidate, by the default method's Fellegi-Sunter model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from samewise.compare.comparing import EQUAL, MISSING, NEAR, Comparison, Levels
from samewise.compare.disagreement import PRIOR_RATES, level_ratios
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.sparse import matrix_of
from samewise.pipeline.lookup.batch import NAME, Batch, small_values
from samewise.pipeline.lookup.source import Source
from samewise.profile.fields import Field
from samewise.profile.values import Values

HELD_ANYWHERE, HELD_NOWHERE = 4, -1  # the log ratios for a value whose property the source does not know
IDENTIFYING = 0.8  # the share of an identifier's values that are codes, and that are distinct
MANY_CODES = 5000  # enough to identify, though in a large source they repeat
CODE = r"^[^\s.]*\d[^\s.]*$"  # a date is spelled as one, and a price is not
PROSE = 128  # characters; two writers describe one thing in other words, so a longer text never speaks against a pair


@dataclass(frozen=True, eq=False)
class Property:
    comparison: Comparison  # of the source with itself, which shows how alike strangers are
    ratios: Floats  # of matches to strangers at each level, as logarithms; the last is for a missing value
    identifies: bool  # such as a date of birth or an ISBN


class Properties:
    def __init__(self, source: Source) -> None:
        self._source, held = source, source.held
        self._holdings = matrix_of(held.entity, np.arange(len(held.entity)), (held.entity_count, len(held.entity)))
        self._property = cache(self._measure)  # a graph may have thousands that nobody asks about

    def compare(self, batch: Batch, pairs: Pairs) -> dict[str, Floats]:
        agreeing, differing, identity = np.zeros((3, len(pairs)))
        asked = batch.held.filter(pl.col("attribute") != NAME)
        if asked.height and len(pairs):
            entities, candidate = np.unique(pairs.right, return_inverse=True)
            values = small_values(asked, self._held_by(entities, asked["attribute"]), (len(batch), len(entities)))
            brief = asked.filter(pl.col("text").str.len_bytes() <= PROSE)
            for number, attribute in enumerate(values.left.attributes):
                held = self._held_anywhere(values, number, pairs)
                if self._source.attribute(attribute):
                    known = self._property(attribute)
                    levels = _levels(values, known, pairs.left, candidate.astype(np.int32), held)
                    ratio = known.ratios[levels]
                    identity += known.identifies * (levels > NEAR)
                else:
                    ratio = np.where(held, HELD_ANYWHERE, HELD_NOWHERE)
                agreeing += ratio.clip(0)
                differing -= ratio.clip(None, 0) * np.isin(pairs.left, brief.filter(attribute=attribute)["entity"])
        return {"agreeing": agreeing, "differing": differing, "identifiers_differing": identity}

    def _measure(self, attribute: str) -> Property:
        held, values = self._source.held, self._source.values
        comparison = Comparison(values, Field((attribute,), (attribute,)))
        own = held.value[held.under([attribute])]
        counts = np.unique(own, return_counts=True)[1].astype(float)
        ratios = level_ratios(comparison, np.zeros(0, np.int8), np.zeros(0))  # no matches are known, so by the prior
        # A sample of strangers cannot show how rare equality is in a key, but the counts of its values do.
        by_chance = (counts @ (counts - 1) + 1) / (len(own) * (len(own) - 1) + 2)
        ratios[EQUAL] = max(np.log(PRIOR_RATES[EQUAL] / by_chance), 0)
        # Among few rows, being close is as rare as being equal, but it is never as good.
        ratios[EQUAL + 1 : MISSING] = ratios[EQUAL + 1 : MISSING].clip(max=ratios[EQUAL] / 2)
        is_code = values.texts.gather(own).str.contains(CODE).to_numpy().mean() > IDENTIFYING
        return Property(comparison, ratios, bool(is_code and len(counts) > min(IDENTIFYING * len(own), MANY_CODES)))

    def _held_by(self, entities: Index, attributes: pl.Series) -> pl.DataFrame:
        held, values = self._source.held, self._source.values
        entity, place = self._holdings[entities].tocoo().coords
        chosen = np.isin(held.attributes, attributes.unique().to_list())[held.attribute[place]]
        entity, place = entity[chosen], place[chosen]
        value = held.value[place]
        columns = {"entity": entity, "attribute": pl.Series(held.attributes).gather(held.attribute[place])}
        spelled = {"text": values.texts.gather(value), "number": values.numbers[value], "date": values.dates[value]}
        return pl.DataFrame(columns | spelled).fill_nan(None)

    def _held_anywhere(self, values: Values, attribute: int, pairs: Pairs) -> Mask:
        """Whether each pair's entity has its query's value of this property, under any attribute."""
        source, own = self._source, values.left.attribute == attribute
        texts = values.texts.gather(values.left.value[own])
        places = source.values.texts.search_sorted(texts, "left").clip(0, len(source.values) - 1)
        known = (source.values.texts.gather(places) == texts).to_numpy()
        queries = values.left.entity[own]
        asked = matrix_of(queries[known], places.to_numpy()[known], (pairs.shape[0], len(source.values)))
        pair, value = asked[pairs.left].tocoo().coords
        held = np.bincount(pair, source.held.holds(pairs.right[pair], value), len(pairs)) > 0
        return held


def _levels(values: Values, known: Property, queries: Index, candidates: Index, held_anywhere: Mask) -> Levels:
    levels = Comparison(values, known.comparison.field, like=known.comparison).levels(queries, candidates)
    # In another column, as when two were swapped, or among more values than are compared.
    levels[held_anywhere & (levels > NEAR)] = NEAR
    return levels
