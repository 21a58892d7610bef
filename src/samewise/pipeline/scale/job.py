"""Job: what a command does with the records of one partition, which is an ordinary run in memory."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import polars as pl

from samewise.core.graph import Graph
from samewise.core.pairs import Pairs
from samewise.io.verdicts import Verdicts
from samewise.io.writers.spreadsheet import guard_table
from samewise.pipeline.options import Options
from samewise.pipeline.prior import Prior
from samewise.profile.types.text import PROSE
from samewise.profile.values import Schema, Values
from samewise.score.model import Model
from samewise.score.problem import Problem

Figures = dict[str, Any]
"""Numbers, or Figures in turn. Those of the partitions add up to those of the run."""


@dataclass(frozen=True)
class Part:
    """Some records of each source, and what is known of them."""

    graphs: Sequence[Graph]
    given: pl.DataFrame  # left, right, verdict, and whether it `is_seed`
    weigh: Callable[[Problem], None]  # by the rarities of the whole input
    away: pl.DataFrame  # for each `id`, how many of its nearest are not here

    @property
    def seeds(self) -> pl.DataFrame | None:
        return seeds if (seeds := self.given.filter("is_seed").select("left", "right")).height else None

    def verdicts(self, *, unordered: bool) -> Verdicts:
        rows = self.given.filter(~pl.col("is_seed")).select("left", "right", "verdict")
        rows = rows.with_columns(line=pl.lit(0, pl.Int64), by=pl.lit(""))
        return Verdicts(guard_table(rows), "the verdicts", unordered=unordered)


@dataclass(frozen=True)
class Known:
    """The user's seeds and verdicts, as pairs of the records of two graphs, which may be one."""

    graphs: tuple[Graph, Graph]
    seeds: Pairs
    prior: Prior


@dataclass(frozen=True, kw_only=True)
class Job(ABC):
    """It travels to the workers, and so holds no records."""

    across: ClassVar[bool] = False  # pairs join two sources, and none lies within one

    options: Options  # with no seeds and verdicts
    schemas: tuple[Schema, ...] = ()  # of the sources
    keys: tuple[Sequence[str], ...] = ()  # each source's columns in which equal values make a match
    remarks: tuple[str, ...] = ()  # for the summary, on how the sample was read and scored
    is_indexed: bool = False  # or else the nearest records are found by sketches

    def searched(self, place: int) -> Schema:
        """In a sketch the letters of all short values count, so that a slip in any does not part two records."""
        schema = self.schemas[place]
        if self.is_indexed:
            return schema
        short = [name for name, kind in schema.types.items() if kind != PROSE.name or name in (schema.names or ())]
        return replace(schema, spelled_out=short)

    def ignoring(self, columns: Sequence[str]) -> Self:
        return replace(self, options=replace(self.options, ignore=[*self.options.ignore, *columns]))

    @abstractmethod
    def prepared(self, heads: Sequence[Graph]) -> Self:
        """With the schemas and keys that a few records of each source show. Faults in the options come up here."""

    @abstractmethod
    def spelled(self, place: int, graph: Graph, head: Callable[[int], Graph]) -> tuple[Values, int]:
        """The values of some records of one source, and which side of those they are."""

    def called(self, place: int, ids: pl.Series) -> pl.Series:
        """What verdicts call these records of a source."""
        return ids

    @abstractmethod
    def known(self, graphs: Sequence[Graph], options: Options) -> Known:
        """The `graphs` hold the records that the seeds and verdicts of the `options` may name."""

    def laid_out(self, sample: Callable[[], Sequence[Graph]]) -> Self | None:
        """A job whose values are spelled in another way once the sample is known."""
        return None

    @abstractmethod
    def fitted(self, sample: Part) -> tuple[Self, Model]:
        """With all else that is decided once for the whole input."""

    @abstractmethod
    def solved(self, part: Part) -> tuple[dict[str, pl.DataFrame], Figures]:
        """The rows of each output. The options name the fitted model."""
