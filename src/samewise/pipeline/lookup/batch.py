"""A batch of queries as the left side of a small `Values`, each text spelled without regard to the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.core.sparse import Matrix
from samewise.pipeline.lookup.service import Query, Value
from samewise.pipeline.lookup.source import Source
from samewise.profile.spelling import readings
from samewise.profile.values import Holdings, Values

NAME = ""  # the attribute of a query's own text; no column or property is called so
_ASKED = {"entity": pl.Int32, "attribute": pl.String, "value": pl.String}


@dataclass(frozen=True, eq=False)
class Batch:
    queries: Sequence[Query]
    held: pl.DataFrame  # entity (the query's number), attribute, text, number, date
    values: Values

    @classmethod
    def of(cls, queries: Sequence[Query], source: Source) -> Batch:
        properties = {value.property for query in queries for value in query.values}
        attributes = {name: source.attribute(name) or f"unknown {name}" for name in properties}
        rows = [(number, NAME, query.name) for number, query in enumerate(queries)]
        for number, query in enumerate(queries):
            rows += [(number, attributes[value.property], _text(value, source)) for value in query.values]
        asked = pl.DataFrame(rows, _ASKED, orient="row")
        spelled = readings(asked["value"], source.chinese)
        held = asked.drop("value")[spelled["index"]].hstack(spelled.select("text", "number", "date"))
        held = held.filter((pl.col("attribute") != NAME) | spelled["index"].is_first_distinct())
        return cls(queries, held, small_values(held, held.clear(), (len(queries), 0)))

    def __len__(self) -> int:
        return len(self.queries)

    def names(self) -> pl.Series:
        """Each query's own text in plain spelling, or ""."""
        queries, values = self.matrix(names_only=True).tocoo().coords
        return pl.Series([""] * len(self)).scatter(queries, self.values.plain.gather(values))

    def matrix(self, *, names_only: bool) -> Matrix:
        """Queries by values."""
        chosen = [attribute == NAME or not names_only for attribute in self.values.left.attributes]
        return self.values.left.matrix(np.array(chosen, np.float32), len(self.values))


def small_values(left: pl.DataFrame, right: pl.DataFrame, counts: tuple[int, int]) -> Values:
    """From texts that are spelled already."""
    both = pl.concat(side.select("text", pl.col("number", "date").cast(pl.Float64)) for side in (left, right))
    distinct = both.group_by("text").max().sort("text")
    sides = (_holdings(side, distinct["text"], count) for side, count in zip((left, right), counts, strict=True))
    return Values(distinct["text"], distinct["number"].to_numpy(), distinct["date"].to_numpy(), *sides)


def _holdings(held: pl.DataFrame, texts: pl.Series, count: int) -> Holdings:
    held = held.select("entity", "attribute", "text").unique().sort("entity", "attribute", "text")
    attributes = held["attribute"].unique().sort()
    columns = (
        held["entity"],
        attributes.search_sorted(held["attribute"], "left"),
        texts.search_sorted(held["text"], "left"),
    )
    entity, attribute, value = (column.to_numpy().astype(np.int32) for column in columns)
    return Holdings(entity, attribute, value, held["text"], attributes.to_list(), [], [], count, [])


def _text(value: Value, source: Source) -> str:
    """An entity of the served graph goes by its label here. A row's id would be another table's."""
    number = source.number_of(value.id) if value.id and not source.graph.table else None
    return (value.text or value.id or "") if number is None else str(source.labels[number])
