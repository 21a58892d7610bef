"""Graph partition (section 3.2): two graphs as the Name, Literal, Digital and Structure subgraphs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from samewise.compare.encoder import TextEncoder
from samewise.core.errors import InputError
from samewise.core.graph import Graph, short_name
from samewise.papers.methods.attrgnn.networks import Edges, Triples
from samewise.profile.labels import described_values, labels_of, name_attributes

CHANNELS = ("name", "literal", "digital", "structure")
MOST_ATTRIBUTES = 20
NAME = "name"
SCHEMA = pl.Schema({"entity": pl.Int32(), "attribute": pl.String(), "value": pl.String()})


@dataclass(frozen=True, eq=False)
class Partition:
    """The right entities are numbered after the left ones. `subgraphs` holds sorted frames that follow SCHEMA."""

    left: Graph
    right: Graph
    subgraphs: dict[str, pl.DataFrame]  # also "mixed", the undivided graph
    digital: list[str]  # the attributes that count as numbers

    @cached_property
    def edges(self) -> Edges:
        return edges_of(self.left, self.right)

    def lacks(self, channel: str) -> str | None:
        """Why this channel cannot run, if it cannot."""
        if channel == "structure":
            bare = [graph for graph in (self.left, self.right) if graph.relations.is_empty()]
        else:
            on_left = self.subgraphs[channel]["entity"] < len(self.left)
            bare = [graph for graph, own in ((self.left, on_left), (self.right, ~on_left)) if not own.any()]
        what = {"name": "names", "literal": "text besides names", "digital": "numbers", "structure": "relations"}
        subject = "the graphs have" if len(bare) == 2 else f"{bare[0].name} has" if bare else None
        return subject and f"{subject} no {what.get(channel, 'attribute values')}"

    def attributes(self, channel: str) -> list[str]:
        names: list[str] = self.subgraphs[channel]["attribute"].unique().sort().to_list()
        return names

    def triples(self, channel: str, encoder: TextEncoder) -> Triples:
        frame = self.subgraphs[channel]
        numbers = frame.select("entity", pl.col("attribute", "value").rank("dense").cast(pl.Int64) - 1)
        entity, attribute, value = (column.to_numpy() for column in numbers)
        features = encoder(frame["value"].unique().sort().to_list())
        return Triples(entity, attribute, value, features, frame["attribute"].n_unique())


def edges_of(left: Graph, right: Graph) -> Edges:
    head, tail = (
        np.concatenate([left.relations[end].to_numpy(), right.relations[end].to_numpy() + len(left)])
        for end in ("head", "tail")
    )
    return Edges(head, tail, len(left) + len(right))


def require_relations(left: Graph, right: Graph, method: str) -> None:
    for graph in (left, right):
        if graph.relations.is_empty():
            cause = f"has no relations between entities, which {method} learns from"
            raise InputError(cause, "Use the default method or attrgnn.", file=graph.name)


def partition(left: Graph, right: Graph, *, names: bool = True, digital: list[str] | None = None) -> Partition:
    """Without `names`, no attribute is taken for the name. `digital` repeats an earlier partition's choice."""
    sides = [_names_and_values(left, 0, names), _names_and_values(right, len(left), names)]
    named, values = (pl.concat(frames) for frames in zip(*sides, strict=True))
    if digital is None:
        numeric = pl.col("value").str.strip_chars().cast(pl.Float64, strict=False).is_finite().fill_null(False)
        shares = values.group_by("attribute").agg(share=numeric.mean())
        digital = shares.filter(pl.col("share") > 0.5)["attribute"].sort().to_list()
    is_digital = pl.col("attribute").is_in(digital)
    subgraphs = {
        "name": named,
        "literal": _limited(values.filter(~is_digital)),
        "digital": _limited(values.filter(is_digital)),
        "mixed": pl.concat([named, _limited(values)]).sort(SCHEMA.names()),
    }
    return Partition(left, right, subgraphs, digital)


def _names_and_values(graph: Graph, offset: int, names: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    values = described_values(graph).filter(pl.col("value").str.strip_chars() != "")
    named = SCHEMA.to_frame()
    if names and (candidates := name_attributes(values)):
        labels = labels_of(graph, values).to_frame("value").with_row_index("entity").drop_nulls()
        named = labels.select("entity", attribute=pl.lit(candidates[0]), value="value").cast(SCHEMA)
        # A label is its value with blanks collapsed and the end cut off.
        letters = pl.col("value").str.replace_all(r"\s", "")
        values = values.join(named.select("entity", "attribute", label=letters), on=["entity", "attribute"], how="left")
        values = values.remove(letters.str.starts_with(pl.col("label")).fill_null(False)).drop("label")
    # Both graphs share one table of attributes, in which zh.dbpedia.org's `height` is dbpedia.org's.
    short = {name: short_name(name) for name in values["attribute"].unique()}
    joint = pl.col("entity") + offset
    return named.with_columns(joint, attribute=pl.lit(NAME)), values.with_columns(
        joint, pl.col("attribute").replace(short)
    )


def _limited(values: pl.DataFrame) -> pl.DataFrame:
    """One value an attribute, and an entity's commonest attributes, whose vectors the seeds train best."""
    single = values.group_by("entity", "attribute").agg(pl.col("value").min())
    ordered = single.with_columns(uses=pl.len().over("attribute")).sort("uses", "attribute", descending=[True, False])
    return ordered.group_by("entity").head(MOST_ATTRIBUTES).select(SCHEMA.names()).sort(SCHEMA.names())
