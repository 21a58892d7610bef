"""Records: the entities of one source as the search for duplicates sees them."""

from __future__ import annotations

import hashlib
from dataclasses import replace

import numpy as np
import polars as pl

from samewise.core.graph import Graph, Index
from samewise.core.pairs import Mask
from samewise.profile.edges import Edges
from samewise.profile.labels import described_values, labels_of


def flattened(graph: Graph) -> Graph:
    """The entities to be aligned, each holding all that describes it: its hidden parts' values, and no row number."""
    edges = Edges.of(graph)
    forward = edges.frame.filter(pl.col("role") % 2 == 0)
    relation = pl.Series(edges.relations, dtype=pl.String).gather(forward["role"] // 2)
    relations = forward.select(head="entity", relation=relation, tail="neighbour")
    return part_of(replace(graph, attributes=described_values(graph), relations=relations), graph.alignable)


def numbers_among(chosen: Mask) -> Index:
    """The number of each chosen entity among the chosen, and -1 for the others."""
    return np.where(chosen, np.cumsum(chosen) - 1, -1).astype(np.int32)


def value_counts(graph: Graph) -> Index:
    return np.bincount(graph.attributes["entity"].to_numpy(), minlength=len(graph)).astype(np.int32)


def part_of(graph: Graph, chosen: Mask) -> Graph:
    """These entities, in their order, and the relations among them."""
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


def first_copies(graph: Graph) -> Index:
    """For each entity the first with the same values, classes and neighbours, whatever the case and punctuation."""
    value = pl.col("value")
    unmarked = value.str.replace_all(r"""[\s,.;:'"()]+""", " ").str.strip_chars()
    folded = pl.when(value.str.contains(r"\d")).then(value).otherwise(unmarked).str.to_lowercase()
    facts = [
        graph.attributes.select("entity", "attribute", folded),
        graph.types.select("entity", attribute=pl.lit("class"), value="type"),
        graph.relations.select(entity="head", attribute="relation", value=pl.format("to {}", "tail")),
        graph.relations.select(entity="tail", attribute="relation", value=pl.format("from {}", "head")),
    ]
    numbered = pl.concat(facts).select("entity", fact=pl.struct("attribute", "value").rank("dense"))
    contents = numbered.group_by("entity").agg(pl.col("fact").unique().sort())
    first = np.arange(len(graph), dtype=np.int32)
    first[contents["entity"].to_numpy()] = contents.select(pl.col("entity").min().over("fact")).to_series().to_numpy()
    return first


def with_neighbours_as_values(graph: Graph) -> Graph:
    """What an entity points to describes it: by name, as that may have duplicates too, or else by a code."""
    if graph.relations.is_empty():
        return graph
    codes = pl.Series([hashlib.sha256(name.encode()).hexdigest()[:12] for name in graph.ids])
    called = labels_of(graph).fill_null(codes).gather(graph.relations["tail"])
    links = graph.relations.select(entity="head", attribute=pl.col("relation") + " link", value=called)
    return replace(graph, attributes=pl.concat([graph.attributes, links]).unique().sort("entity", "attribute", "value"))
