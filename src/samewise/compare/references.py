"""What identifies a term beside its names: cross-references, and a definition word for word."""

from __future__ import annotations

import numpy as np
import polars as pl

from samewise.compare.vectors import SparseChannel
from samewise.core.graph import Graph
from samewise.core.pairs import Pairs
from samewise.core.sparse import Matrix, ones, product
from samewise.core.vocabulary import OBO
from samewise.profile.ontologies import FORMER_IRI
from samewise.profile.values import Values

REFERRING = rf"(?i)(?:xref|AlternativeId|exactMatch|equivalent(?:Class|Property)|sameAs)$|^{FORMER_IRI}$"
DEFINING = r"(?i)(?:definition|description|comment|scopeNote|IAO_0000115)$"
SHORTEST_DEFINITION = 40  # characters


def same_references(left: Graph, right: Graph) -> Pairs:
    """The pairs that share what no third entity has. One's own IRI counts, as the other may refer to it."""
    both = _references(left).join(_references(right), on="value")
    return Pairs.of(both["entity"].to_numpy(), both["entity_right"].to_numpy(), (len(left), len(right)))


def definitions(values: Values) -> SparseChannel:
    def words(side: int) -> Matrix:
        defining = pl.Series(values.sides[side].attributes, dtype=pl.String).str.contains(DEFINING).to_numpy()
        return ones(product(values.sides[side].matrix(defining * 1.0, len(values)), values.words))

    return SparseChannel.weighted_by_rarity(words(0), words(1))


def _references(graph: Graph) -> pl.DataFrame:
    attribute, value = pl.col("attribute"), pl.col("value")
    is_reference = attribute.str.contains(REFERRING) & value.str.contains(r"^\S+:\S+$")
    is_definition = attribute.str.contains(DEFINING) & (value.str.len_chars() >= SHORTEST_DEFINITION)
    own = pl.DataFrame({"entity": np.arange(len(graph), dtype=np.int32), "value": graph.ids}).filter(graph.alignable)
    held = pl.concat([graph.attributes.filter(is_reference | is_definition).select(own.columns), own])
    as_curie = value.str.replace(rf"^{OBO}([A-Za-z]+)_", "${1}:").str.to_lowercase()
    return held.with_columns(as_curie).unique().filter(value.is_unique())
