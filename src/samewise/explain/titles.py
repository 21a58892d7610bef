"""What to call an entity before a reader, even one that has no name."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
import polars as pl

from samewise.core.graph import Graph, short_name
from samewise.profile.edges import Edges

NEIGHBOURS_NAMED = 2
STEPS = 2  # how far away a named neighbour may be
LONGEST_NAME = 40
MOST_NAMESAKES = 10  # a label that more entities have is a kind of thing, and no name
HUB = 20  # neighbours


def titles_of(graph: Graph, labels: pl.Series, edges: Edges) -> pl.Series:
    """Each entity's label, or else its class. If that does not single it out, its most particular neighbours follow."""
    if not edges.relations:
        return labels
    namesakes = labels.to_frame("label").select(pl.len().over("label")).to_series()
    is_named = labels.is_not_null() & (namesakes <= MOST_NAMESAKES)
    near = labels.str.head(LONGEST_NAME).set(~is_named, None)
    degrees, length = np.bincount(edges.entity, minlength=len(graph)), pl.col("name").str.len_chars().cast(pl.Int32)
    for _ in range(STEPS):
        ties = edges.frame.filter(near.is_null().gather(edges.entity) & near.is_not_null().gather(edges.neighbour))
        ties = ties.with_columns(name=near.gather(ties["neighbour"]), is_hub=degrees[ties["neighbour"]] > HUB)
        names = pl.col("name").unique(maintain_order=True).head(NEIGHBOURS_NAMED).str.join(", ")
        named = ties.sort("is_hub", length >= LONGEST_NAME, -length, "name").group_by("entity").agg(names)
        near = near.scatter(named["entity"], named["name"])
    own = pl.coalesce(labels, _rarest_classes(graph))
    placed = pl.concat_str(own.fill_null("Unnamed"), pl.lit(near), separator=", near ")
    return pl.select(pl.when(is_named).then(labels).otherwise(pl.coalesce(placed, own))).to_series()


def classes_of(graph: Graph, entity: int) -> list[str]:
    return [_class_name(iri) for iri in graph.types.filter(entity=entity)["type"]]


def file_names(paths: Sequence[str]) -> list[str]:
    """Without their folders, but for those that it takes to tell them apart."""
    parts = [PurePath(path).parts or ("",) for path in paths]
    depth = 1
    while len({own[-depth:] for own in parts}) < len(set(parts)):
        depth += 1
    return [str(PurePath(*own[-depth:])) for own in parts]


def _class_name(iri: str) -> str:
    return short_name(iri).replace("_", " ")


def _rarest_classes(graph: Graph) -> pl.Series:
    rarest = graph.types.sort(pl.len().over("type"), "type").unique("entity", keep="first")
    names = rarest["type"].replace({iri: _class_name(iri) for iri in rarest["type"].unique()})
    return pl.repeat(None, len(graph), dtype=pl.String, eager=True).scatter(rarest["entity"], names)
