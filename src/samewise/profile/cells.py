"""Cells: what the entities of one side hold in one field."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.core.columns.numbers import distinct_rows, opens_run, places_in_runs, row_keys, starts_of
from samewise.core.columns.texts import Texts
from samewise.core.graph import Index
from samewise.core.sparse import Matrix, marks, product, weightless
from samewise.profile import text_kernels as kernels
from samewise.profile.values import Holdings, Values

LONGEST_RECORD = 256  # characters
MOST_ALTERNATIVES = 24  # of one entity in several attributes, such as its names
MOST_VALUES = 6  # of one entity in one field


@dataclass(frozen=True, eq=False)
class Cells:
    """A cell is one value, or an entity's values in several attributes taken together."""

    starts: Index  # where each entity's cells begin
    counts: NDArray[np.int8]
    words: Matrix  # cells by the words of their values
    value: Index  # the first of each cell's values
    text: Texts  # plain, and without blanks

    @classmethod
    def of(cls, values: Values, side: Holdings, attributes: tuple[str, ...], *, joined: bool) -> Cells:
        held = side.under(attributes)
        if not joined and len(attributes) > 1:  # two attributes may hold the same value
            held = held[np.sort(distinct_rows(side.entity.take(held), side.value.take(held)))]
        if not joined or len(attributes) == 1:
            held = held[
                places_in_runs(side.entity.take(held)) < (MOST_VALUES if len(attributes) == 1 else MOST_ALTERNATIVES)
            ]
        entity, value = side.entity.take(held), side.value.take(held)
        opens = opens_run(entity) if joined and len(attributes) > 1 else np.ones(len(held), bool)
        firsts, text = np.flatnonzero(opens), values.cutter.plain[value]
        if joined:  # the order of the parts is unknown, so words are sorted
            cells = pl.DataFrame({"cell": np.cumsum(opens), "text": text.series()}).group_by(
                "cell", maintain_order=True
            )
            words = cells.agg(pl.col("text").str.join(" "))["text"].str.split(" ")
            text = Texts.of(words.list.sort().list.join(""))
        counts = np.bincount(entity[firsts], minlength=side.entity_count)
        return cls(
            starts_of(counts).astype(np.int32),
            counts.astype(np.int8),
            weightless(product(marks(np.append(firsts, len(held)), value, len(values)), values.words)),
            value[firsts],
            Texts.end_to_end(*kernels.without_blanks(text.spans)),
        )


def record_texts(values: Values, side: Holdings, attributes: Sequence[str]) -> Texts:
    """Each record's values under these attributes in one text without blanks, in the order of the attributes."""
    order = {name: place for place, name in reversed(list(enumerate(attributes)))}
    held = side.under(attributes)
    place = np.array([order.get(name, 0) for name in side.attributes], np.int32).take(side.attribute.take(held))
    held = held[np.argsort(row_keys(side.entity.take(held), place), kind="stable")]
    data, lengths = kernels.without_blanks(values.cutter.plain[side.value.take(held)].head(LONGEST_RECORD).spans)
    return Texts.end_to_end(data, np.bincount(side.entity.take(held), lengths, side.entity_count).astype(np.int64))
