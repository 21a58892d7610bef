"""Two sources as one graph of IRIs, in which matched entities are fused."""

from __future__ import annotations

from urllib.parse import quote

import polars as pl

from samewise.core.graph import Graph
from samewise.core.vocabulary import equivalences
from samewise.io.writers.iris import NAMESPACE, Side, from_iri, is_iri, map_distinct, to_iri


def merged_graph(left: Graph, right: Graph, matches: pl.DataFrame) -> Graph:
    """`matches` holds positions, the surest first.

    What is said of a right entity is said of each of its left partners; what points at it points at the surest one.
    """
    left_nodes, right_nodes = _nodes(left, "left"), _nodes(right, "right")
    fused = matches.select(entity="right", node=left_nodes.gather(matches["left"]))
    unfused = _numbered(right_nodes).join(fused, on="entity", how="anti")
    ids = pl.DataFrame({"left": left.ids.gather(matches["left"]), "right": right.ids.gather(matches["right"])})
    same_as = fused.select(
        head="node", relation=equivalences(ids, (left, right)), tail=right_nodes.gather(matches["right"])
    )
    same_as = same_as.filter(pl.col("head") != pl.col("tail"), ~pl.col("tail").str.starts_with("_:"))
    sides = _statements(left, "left", _numbered(left_nodes)), _statements(right, "right", pl.concat([fused, unfused]))
    attributes, relations, types = (pl.concat(frames) for frames in zip(*sides, strict=True))
    hidden = pl.concat([left_nodes.filter(~left.alignable), right_nodes.filter(~right.alignable)])
    name = f"{left.name} and {right.name}"
    return Graph.from_triples(name, attributes, pl.concat([relations, same_as]), types, hidden=hidden)


def _statements(source: Graph, side: Side, nodes: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Attributes, relations and types, about the `nodes` that stand for this source's entities."""

    def about(frame: pl.DataFrame, subject: str) -> pl.DataFrame:
        return frame.join(nodes.rename({"entity": subject}), on=subject).with_columns(pl.col("node").alias(subject))

    def with_terms(frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
        return frame.with_columns(map_distinct(frame[column], lambda name: _term(name, side)) for column in columns)

    targets = nodes.unique("entity", keep="first").sort("entity")["node"]
    relations = with_terms(source.relations, "relation").with_columns(tail=targets.gather(source.relations["tail"]))
    types = source.types
    if source.table:  # without a type, a row that holds nothing but its id would vanish
        types = nodes.select("entity", type=pl.lit(f"{NAMESPACE}{side}-row"))
    types = types.with_columns(map_distinct(types["type"], lambda name: _class(name, side)))
    attributes = with_terms(source.attributes, "attribute", "datatype")
    return about(attributes, "entity"), about(relations, "head").drop("node"), about(types, "entity")


def _numbered(nodes: pl.Series) -> pl.DataFrame:
    return nodes.to_frame("node").select(pl.int_range(pl.len(), dtype=pl.Int32).alias("entity"), "node")


def _nodes(source: Graph, side: Side) -> pl.Series:
    return map_distinct(source.ids, lambda name: to_iri(name, side) if source.table else _node(name, side))


def _node(name: str, side: Side) -> str:
    """A graph's IRIs stay, and its blank nodes get labels that the other side cannot have."""
    if name.startswith("_:"):
        return f"_:{side}-" + "".join(c if c.isascii() and c.isalnum() else f"_{ord(c):x}_" for c in name[2:])
    return name if is_iri(name) and from_iri(name) == name else to_iri(name, side)


def _class(name: str, side: Side) -> str:
    return _node(name, side) if name.startswith("_:") else _term(name, side)


def _term(name: str, side: Side) -> str:
    """A column's name becomes an IRI of its side."""
    return name if is_iri(name) else f"{NAMESPACE}{side}-term:{quote(name, safe='')}"
