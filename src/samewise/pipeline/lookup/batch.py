"""A batch of queries beside some of the source's records, as small `Values`. No text affects another."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from samewise.core.columns.numbers import members
from samewise.core.graph import Index
from samewise.pipeline.lookup.service import Query, Value
from samewise.pipeline.lookup.source import Source
from samewise.profile.spelling import readings
from samewise.profile.types.text import TEXT
from samewise.profile.values import Holdings, Schema, Values

NAME = ""  # the attribute of a query's own text; no column or property is called so
UNKNOWN = " "  # and that of the properties that the source does not have
_ASKED = {"entity": pl.Int32, "attribute": pl.String, "value": pl.String}


class Batch:
    def __init__(self, queries: Sequence[Query], source: Source) -> None:
        self.queries, self._source = queries, source
        rows = [(number, NAME, query.name) for number, query in enumerate(queries)]
        for number, query in enumerate(queries):
            rows += [(number, source.attribute(each.property) or UNKNOWN, _text(each, source)) for each in query.values]
        asked = pl.DataFrame(rows, _ASKED, orient="row")
        types = {**source.held.schema.types, NAME: source.name_type, UNKNOWN: TEXT.name}
        spelled = readings(asked["value"], [types[attribute] for attribute in asked["attribute"]], source.chinese)
        held = asked.drop("value")[spelled["index"]].hstack(spelled.select("text", "number", "date"))
        self._held = held.filter((pl.col("attribute") != NAME) | spelled["index"].is_first_distinct())
        self._schema = Schema(types, [NAME], [NAME])

    def beside(self, entities: Index) -> Values:
        """The queries on the left, and these of the source's entities on the right."""
        held, values = self._source.held, self._source.values
        entity, place = members(self._source.starts, entities)
        value = held.value.take(place)
        columns = {"entity": entity, "attribute": pl.Series(held.attributes).gather(held.attribute.take(place))}
        spelled = {"text": values.texts.gather(value), "number": values.numbers[value], "date": values.dates[value]}
        sides = self._held, pl.DataFrame(columns | spelled).fill_nan(None)
        both = pl.concat(side.select("text", pl.col("number", "date").cast(pl.Float64)) for side in sides)
        distinct = both.group_by("text").max().sort("text")
        texts, numbers, dates = distinct["text"], distinct["number"].to_numpy(), distinct["date"].to_numpy()
        left = _holdings(sides[0], texts, len(self.queries), self._schema)
        return Values(texts, numbers, dates, left, _holdings(sides[1], texts, len(entities), held.schema))


def _holdings(held: pl.DataFrame, texts: pl.Series, count: int, schema: Schema) -> Holdings:
    """With all of the schema's attributes, so that a batch is read alike whichever of them it holds."""
    held = held.select("entity", "attribute", "text").unique().sort("entity", "attribute", "text")
    attributes = pl.Series(sorted(schema.types))
    columns = (
        held["entity"],
        attributes.search_sorted(held["attribute"], "left"),
        texts.search_sorted(held["text"], "left"),
    )
    entity, attribute, value = (column.to_numpy().astype(np.int32) for column in columns)
    described = (
        attributes.to_list(),
        [schema.types[name] for name in attributes],
        schema.names or [],
        schema.spelled_out or [],
    )
    return Holdings(entity, attribute, value, held["text"], *described, count, [])


def _text(value: Value, source: Source) -> str:
    """An entity of the served graph goes by its label here. A row's id would be another table's."""
    number = source.number_of(value.id) if value.id and not source.graph.table else None
    return (value.text or value.id or "") if number is None else str(source.labels[number])
