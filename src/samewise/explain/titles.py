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
LONGEST_NAME = 50


def titles_of(graph: Graph, labels: pl.Series, edges: Edges) -> pl.Series:
    """Each entity's label. One without is called by its class and its most particular neighbours, or else is null."""
    if not labels.has_nulls():
        return labels
    near, degrees = labels.str.head(LONGEST_NAME), np.bincount(edges.entity, minlength=len(graph))
    for _ in range(STEPS):
        ties = edges.frame.filter(near.is_null().gather(edges.entity) & near.is_not_null().gather(edges.neighbour))
        ties = ties.with_columns(name=near.gather(ties["neighbour"]), degree=degrees[ties["neighbour"].to_numpy()])
        names = pl.col("name").unique(maintain_order=True).head(NEIGHBOURS_NAMED).str.join(", ")
        named = ties.sort("degree", "name").group_by("entity").agg(names)
        near = near.scatter(named["entity"], named["name"])
    kind = _rarest_classes(graph)
    by_neighbours = pl.concat_str(pl.lit(kind).fill_null("Unnamed"), pl.lit(near), separator=" next to ")
    return pl.select(pl.coalesce(labels, by_neighbours, "Unnamed " + pl.lit(kind))).to_series()


def classes_of(graph: Graph, entity: int) -> list[str]:
    return [short_name(iri) for iri in graph.types.filter(entity=entity)["type"]]


def file_names(paths: Sequence[str]) -> list[str]:
    """Without their folders, but for those that it takes to tell them apart."""
    parts = [PurePath(path).parts or ("",) for path in paths]
    depth = 1
    while len({own[-depth:] for own in parts}) < len(set(parts)):
        depth += 1
    return [str(PurePath(*own[-depth:])) for own in parts]


def _rarest_classes(graph: Graph) -> pl.Series:
    rarest = graph.types.sort(pl.len().over("type"), "type").unique("entity", keep="first")
    names = rarest["type"].replace({iri: short_name(iri) for iri in rarest["type"].unique()})
    return pl.repeat(None, len(graph), dtype=pl.String, eager=True).scatter(rarest["entity"], names)
