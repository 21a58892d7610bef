"""Alignment: ranked candidates with confidence and decision, as columns."""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl

from samewise.core.graph import Graph

LINK_SCHEMA = pl.Schema(
    {
        "left": pl.String(),
        "right": pl.String(),
        "rank": pl.Int32(),
        "confidence": pl.Float64(),
        "decision": pl.String(),
        "left_label": pl.String(),
        "right_label": pl.String(),
        "evidence": pl.String(),
    }
)


@dataclass(frozen=True, eq=False)
class Alignment:
    """The links file in memory.

    `links` follows LINK_SCHEMA and is sorted by `left` and `rank`. `decision` is match, review or no; `confidence`
    has four decimals. A left entity without a candidate has one row with a null `right`, rank 1 and confidence 0.
    """

    links: pl.DataFrame
    left_name: str
    right_name: str
    sources: tuple[Graph, Graph] | None = None  # by which RDF outputs tell classes and properties from individuals

    @property
    def as_text(self) -> Alignment:
        """With its ids as text, where a subclass gives them the sources' types."""
        return self

    @property
    def matches(self) -> pl.DataFrame:
        return self.links.filter(pl.col("decision") == "match")
