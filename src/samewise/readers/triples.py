"""Statements as columns of text, and the Graph that they make."""

from __future__ import annotations

from collections.abc import Iterable

import polars as pl

from samewise.errors import InputError
from samewise.graph import Graph
from samewise.readers.names import RDF_TYPE
from samewise.readers.streams import MAX_CELL_CHARACTERS, FilePath
from samewise.readers.table import huge_cell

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
    """The graph of statements that follow STATEMENT_SCHEMA, a batch at a time."""
    # Each IRI is kept once, so that a batch's text can be freed.
    interned = pl.Categorical(pl.Categories.random())
    attributes, relations, types = [], [], []
    for batch in batches:
        if (batch["value"].str.len_chars() > MAX_CELL_CHARACTERS).any():
            subject = batch.filter(pl.col("value").str.len_chars() > MAX_CELL_CHARACTERS)["subject"][0]
            raise huge_cell(name, f"entity {subject}")
        batch = batch.with_columns(
            pl.col("subject", "predicate", "object").cast(interned),
            pl.when(~pl.col("datatype").is_in(_PLAIN_TEXT)).then("datatype").cast(interned),
            pl.col("language").str.to_lowercase().cast(interned),
        )
        values = batch.filter(pl.col("value").is_not_null())
        attributes.append(values.select("value", "datatype", "language", entity="subject", attribute="predicate"))
        edges = batch.filter(pl.col("object").is_not_null())
        is_type = pl.col("predicate") == RDF_TYPE
        relations.append(edges.filter(~is_type).select(head="subject", relation="predicate", tail="object"))
        types.append(edges.filter(is_type).select(entity="subject", type="object"))
    if not any(frame.height for frame in (*attributes, *relations, *types)):
        remedy = "Check the path, or export it again. JSON-LD needs a @context that names its keys."
        raise InputError("holds no triples", remedy, file=name)
    edges = pl.concat(relations)
    pointed_at = edges.filter(pl.col("head") != pl.col("tail"))["tail"].unique().cast(pl.String)
    hidden = pointed_at.filter(pointed_at.str.starts_with("_:"))
    return Graph.from_triples(str(name), pl.concat(attributes), edges, pl.concat(types), hidden=hidden)
