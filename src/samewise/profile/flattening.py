"""A graph's entities as records that hold all which describes them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from samewise.core.graph import Graph, Index
from samewise.core.pairs import Mask
from samewise.profile.edges import Edges
from samewise.profile.labels import described_values
from samewise.profile.ontologies import profiled


def flattened(graph: Graph) -> Graph:
    """The entities to be aligned, each holding all that describes it: its hidden parts' values, and no row number."""
    edges = Edges.of(graph := profiled(graph))
    forward = edges.frame.filter(pl.col("role") % 2 == 0)
    relation = pl.Series(edges.relations, dtype=pl.String).gather(forward["role"] // 2)
    relations = forward.select(head="entity", relation=relation, tail="neighbour")
    return part_of(replace(graph, attributes=described_values(graph), relations=relations), graph.alignable)


def numbers_among(chosen: Mask) -> Index:
    """The number of each chosen entity among the chosen, and -1 for the others."""
    return np.where(chosen, np.cumsum(chosen) - 1, -1).astype(np.int32)


def part_of(graph: Graph, chosen: Mask) -> Graph:
    """These entities, in their order, and the relations among them."""
    if chosen.all():
        return graph
    number = numbers_among(chosen)

    def renumbered(frame: pl.DataFrame, *ends: str) -> pl.DataFrame:
        frame = frame.with_columns(pl.Series(end, number[frame[end].to_numpy()]) for end in ends)
        return frame.filter(pl.min_horizontal(ends) >= 0)

    return replace(
        graph,
        ids=graph.ids.filter(chosen),
        attributes=renumbered(graph.attributes, "entity"),
        relations=renumbered(graph.relations, "head", "tail"),
        types=renumbered(graph.types, "entity"),
        alignable=graph.alignable[chosen],
    )


def with_neighbours_as_values(graph: Graph, labels: pl.Series) -> Graph:
    """The `labels` of what an entity points to describe it: `country: France` may be a value or a relation."""
    edges = graph.relations.filter(graph.alignable[graph.relations["tail"].to_numpy()])
    values = edges.select(entity="head", attribute="relation", value=labels.gather(edges["tail"])).drop_nulls()
    return replace(graph, attributes=pl.concat([graph.attributes, values], how="diagonal"))
