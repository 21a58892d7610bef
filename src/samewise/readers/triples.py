"""Statements as columns of text, and the Graph that they make."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.errors import InputError
from samewise.files import FilePath
from samewise.graph import Graph
from samewise.readers.names import RDF_TYPE
from samewise.readers.streams import MAX_CELL_CHARACTERS, huge_cell

STATEMENT_SCHEMA = pl.Schema(
    {
        "subject": pl.String(),
        "predicate": pl.String(),
        "object": pl.String(),  # an id, or else null
        "value": pl.String(),  # a literal's text, or else null
        "datatype": pl.String(),
        "language": pl.String(),
    }
)
_PLAIN_TEXT = ["http://www.w3.org/2001/XMLSchema#string", "http://www.w3.org/1999/02/22-rdf-syntax-ns#langString"]


def statement_graph(name: FilePath, batches: Iterable[pl.DataFrame]) -> Graph:
    """The graph of statements that follow STATEMENT_SCHEMA, a batch at a time.

    It equals what Graph.from_triples gives, but IRIs are kept once and sorted as numbers, in a fraction of the memory.
    """
    interned = pl.Categorical(pl.Categories.random())
    parts = [_parts(name, batch, interned) for batch in batches]
    if not any(frame.height for part in parts for frame in part):
        raise InputError("holds no triples", "Check the path, or export it again.", file=name)
    attributes, relations, types = (pl.concat(frames, rechunk=False) for frames in zip(*parts, strict=True))
    entities = _Numbering(attributes["entity"], relations["head"], relations["tail"], types["entity"])
    terms = _Numbering(*attributes.select("attribute", "datatype", "language"), relations["relation"], types["type"])
    relations = _in_order(relations, entities, terms)
    is_nested = entities.texts.str.starts_with("_:").to_numpy() & _pointed_at(relations, len(entities.texts))
    return Graph(
        str(name),
        entities.texts.rename("id"),
        _in_order(attributes, entities, terms),
        relations,
        _in_order(types, entities, terms),
        ~is_nested | is_nested.all(),  # blank nodes that only point at each other are parts of nothing
    )


class _Numbering:
    """The distinct texts of some interned columns, sorted, and each one's place among them."""

    def __init__(self, *columns: pl.Series) -> None:
        distinct = pl.concat([column.unique() for column in columns]).unique().drop_nulls()
        order = distinct.cast(pl.String).arg_sort()
        self.texts = distinct.cast(pl.String).gather(order)
        codes = distinct.to_physical().gather(order).to_numpy()
        places = np.zeros(int(codes.max(initial=0)) + 1, np.int32)
        places[codes] = np.arange(len(codes))
        self._places = pl.Series(places)

    def numbers(self, column: pl.Series) -> pl.Series:
        return self._places.gather(column.to_physical()).rename(column.name)


def _parts(name: FilePath, batch: pl.DataFrame, interned: pl.DataType) -> tuple[pl.DataFrame, ...]:
    """A batch's attributes, relations and types."""
    if (huge := batch["value"].str.len_chars() > MAX_CELL_CHARACTERS).any():
        raise huge_cell(name, f"entity {batch['subject'].filter(huge)[0]}")
    batch = batch.with_columns(
        pl.col("subject", "predicate", "object").cast(interned),
        pl.when(~pl.col("datatype").is_in(_PLAIN_TEXT)).then("datatype").cast(interned),
        pl.col("language").str.to_lowercase().cast(interned),
    )
    values, edges = (batch.filter(batch[column].is_not_null()) for column in ("value", "object"))
    is_type = pl.col("predicate") == RDF_TYPE
    return (
        values.select(entity="subject", attribute="predicate", value="value", datatype="datatype", language="language"),
        edges.filter(~is_type).select(head="subject", relation="predicate", tail="object"),
        edges.filter(is_type).select(entity="subject", type="object"),
    )


def _in_order(frame: pl.DataFrame, entities: _Numbering, terms: _Numbering) -> pl.DataFrame:
    """Sorted and free of repeats, with entities as numbers and everything else as text."""
    ends = [name for name in frame.columns if name in ("entity", "head", "tail")]
    named = [name for name in frame.columns if name not in (*ends, "value")]
    frame = frame.with_columns(*(entities.numbers(frame[n]) for n in ends), *(terms.numbers(frame[n]) for n in named))
    frame = frame.sort(frame.columns)
    frame = frame.filter(pl.any_horizontal(pl.all().ne_missing(pl.all().shift())))
    return frame.with_columns(terms.texts.gather(frame[name]).rename(name) for name in named)


def _pointed_at(relations: pl.DataFrame, entities: int) -> NDArray[np.bool_]:
    tails = relations["tail"].filter(relations["head"] != relations["tail"])
    return np.bincount(tails.to_numpy(), minlength=entities) > 0
