"""Exact copies are judged as one record, lest they crowd the search and make their values look common."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from samewise.core.blocks import each
from samewise.core.columns.numbers import row_keys
from samewise.core.columns.texts import Numbering, Texts, numbered_runs
from samewise.core.graph import Graph, Index
from samewise.core.pairs import Mask, unordered
from samewise.pipeline.prior import Prior
from samewise.profile.flattening import numbers_among
from samewise.profile.types.placeholders import PLACEHOLDERS

FILLED = 0.5  # of a usual row's values; the copies of an emptier row may agree by chance
PUNCTUATION = r"""[\s,.;:'"()]+"""


@dataclass(frozen=True, eq=False)
class Copies:
    first: Index  # for each record, the first that is the same

    @classmethod
    def among(cls, graph: Graph) -> Copies:
        return cls(_first_copies(graph))

    @cached_property
    def is_first(self) -> Mask:
        return np.asarray(self.first == np.arange(len(self.first)))

    @cached_property
    def firsts(self) -> Index:
        return np.flatnonzero(self.is_first).astype(np.int32)

    @cached_property
    def number(self) -> Index:
        """Each record's place among the distinct ones."""
        return numbers_among(self.is_first)[self.first]

    def renumbered_prior(self, prior: Prior) -> Prior:
        """What verdicts say of the distinct records. Those that disagree about two copies say nothing."""
        ends = self.number[prior.different.left], self.number[prior.different.right]
        split = ends[0][ends[0] == ends[1]]  # copies that a verdict parts do not speak for each other
        is_parted = np.isin(ends[0], split) | np.isin(ends[1], split)
        same, different, unsure = (
            unordered(self.number[pairs.left], self.number[pairs.right], len(self.firsts))
            for pairs in (prior.same, prior.different[~is_parted], prior.unsure)
        )
        return Prior(same[~same.within(different)], different[~different.within(same)], unsure, prior.warnings)


def _first_copies(graph: Graph) -> Index:
    """For each row of a table the first with the same values, whatever the case and punctuation."""
    first = np.arange(len(graph), dtype=np.int32)
    if graph.table is None:
        return first
    written, plain = Numbering(), Numbering()
    columns = (written, graph.attributes["value"]), (Numbering(), graph.attributes["attribute"])
    cells, attributes = each(lambda column: column[0].add(Texts.of(column[1])), columns)
    lower, value = written.texts.series().str.to_lowercase().to_frame("value"), pl.col("value")
    unmarked = (
        pl.when(value.str.contains(r"[\d@]"))
        .then(value)
        .otherwise(value.str.replace_all(PUNCTUATION, " ").str.strip_chars())
    )
    values = plain.add(Texts.of(lower.select(pl.when(~value.is_in(PLACEHOLDERS)).then(unmarked)).to_series()))[cells]
    facts = row_keys(attributes, values)[values >= 0]
    held = np.bincount(graph.attributes["entity"].to_numpy()[values >= 0], minlength=len(graph))
    row = numbered_runs(facts, held)
    firsts = np.unique(row, return_index=True)[1].astype(np.int32)
    usual = np.median(held[firsts][held[firsts] > 0]) if len(facts) else 1
    return np.where(held >= FILLED * usual, firsts[row], first)
