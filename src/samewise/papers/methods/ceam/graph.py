"""JointGraph: the records of both sides, linked to artifacts that are one node wherever their texts are equal."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from samewise.core.dense import Vectors
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix, best_products, matrix_of
from samewise.papers.methods.ceam.schema import Schema
from samewise.papers.methods.ceam.vectors import TextVectors, opaque_vectors

CANDIDATES = 32
POSTINGS = 4000  # that the search for one record's candidates may read
MOST_TWINS = 10  # that stand for one node among a record's candidates


@dataclass(frozen=True, eq=False)
class JointGraph:
    """Records of one side with the same artifacts are one node. Nodes are numbered by their artifacts, left side
    first, so nothing here depends on ids or on the order of rows.
    """

    schema: Schema
    nodes: tuple[Index, Index]  # for each side, the node of each record
    sizes: tuple[int, int]  # the number of nodes on each side
    edges: Pairs  # (node, artifact)
    artifacts: pl.DataFrame  # relation (its place in the schema), value, text (its row of `vectors`); by relation
    vectors: Vectors

    @classmethod
    def of(
        cls, left: pl.DataFrame, right: pl.DataFrame, shape: tuple[int, int], schema: Schema, vectors: TextVectors
    ) -> JointGraph:
        """`left` and `right` follow ARTIFACTS. With a column `scope` too, only records of one scope share nodes."""
        rows = pl.concat(_folded(frame, schema).with_columns(side=side) for side, frame in enumerate((left, right)))
        key = ["relation", "scope", "value"]
        artifacts = rows.select(key).unique().sort(key).with_row_index("artifact")
        rows = rows.join(artifacts, on=key)
        (lefts, left_count), (rights, right_count) = (_nodes(rows.filter(side=at), shape[at]) for at in (0, 1))
        nodes = lefts, rights + np.int32(left_count)
        holders = np.concatenate(nodes)[rows["record"].to_numpy() + rows["side"].to_numpy() * shape[0]]
        edges = Pairs.of(holders, rows["artifact"].to_numpy(), (left_count + right_count, len(artifacts)))
        return cls(schema, nodes, (left_count, right_count), edges, *_with_vectors(artifacts, schema, vectors))

    def __len__(self) -> int:
        return sum(self.sizes)

    @cached_property
    def edge_relations(self) -> Index:
        relations: Index = self.artifacts["relation"].to_numpy()[self.edges.right]
        return relations

    @cached_property
    def degrees(self) -> Floats:
        """For each side, how many of its nodes have each artifact."""
        on_right = self.edges.left >= self.sizes[0]
        counts = [np.bincount(self.edges.right[side], minlength=len(self.artifacts)) for side in (~on_right, on_right)]
        return np.array(counts, np.float32)

    @cached_property
    def holdings(self) -> Matrix:
        """Nodes by artifacts. The product of two rows is the summed IDF of what they share."""
        rarity = np.log1p(len(self) / self.degrees.sum(axis=0))
        return matrix_of(self.edges.left, self.edges.right, self.edges.shape, np.sqrt(rarity)[self.edges.right])

    @cached_property
    def candidates(self) -> Index:
        """The paper's C_i: for each node those of the other side that share its rarest artifacts, best first, or -1."""
        left, right = self.holdings[: self.sizes[0]], self.holdings[self.sizes[0] :]
        forward = _best(left, right)
        return np.vstack([np.where(forward < 0, forward, forward + self.sizes[0]), _best(right, left)])

    def candidate_nodes(self) -> Pairs:
        """C_i of both sides, as (left node, right node)."""
        own, place = np.nonzero(self.candidates >= 0)
        other = self.candidates[own, place]
        return Pairs.of(np.minimum(own, other), np.maximum(own, other), (len(self), len(self)))

    def candidate_pairs(self) -> Pairs:
        return self.record_pairs(self.candidate_nodes())

    def node_pairs(self, pairs: Pairs) -> Pairs:
        return Pairs.of(self.nodes[0][pairs.left], self.nodes[1][pairs.right], (len(self), len(self)))

    def record_pairs(self, pairs: Pairs) -> Pairs:
        """Each record of either node with the first few of the other, so that many twins make few pairs."""
        linked = matrix_of(pairs.left, pairs.right, pairs.shape)
        (lefts, first_lefts), (rights, first_rights) = (self._members(nodes) for nodes in self.nodes)
        found = (lefts @ linked @ first_rights.T + first_lefts @ linked @ rights.T).tocoo()
        return Pairs.of(found.row, found.col, found.shape)

    def _members(self, nodes: Index) -> tuple[Matrix, Matrix]:
        first = np.flatnonzero(pl.DataFrame({"node": nodes}).select(pl.int_range(pl.len()).over("node") < MOST_TWINS))
        shape = len(nodes), len(self)
        return matrix_of(np.arange(len(nodes)), nodes, shape), matrix_of(first, nodes[first], shape)


def _folded(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    places = {name: place for place, name in enumerate(schema.relations)}
    return frame.select(
        pl.col("record").cast(pl.Int32),
        pl.col("relation").replace_strict(places, default=None, return_dtype=pl.Int32),
        pl.col("value").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars(),
        scope=(pl.col("scope") if "scope" in frame.columns else pl.lit(0)).cast(pl.Int32),
    ).filter(pl.col("relation").is_not_null(), pl.col("value") != "")


def _nodes(rows: pl.DataFrame, records: int) -> tuple[Index, int]:
    """The node of each record of one side, and the number of nodes."""
    held = rows.group_by("record").agg(pl.col("artifact").unique().sort().cast(pl.String).str.join(" "))
    everyone = pl.DataFrame({"record": np.arange(records, dtype=np.int32)})
    content = everyone.join(held, on="record", how="left", maintain_order="left")["artifact"].fill_null("")
    return content.rank("dense").to_numpy().astype(np.int32) - 1, content.n_unique()


def _with_vectors(artifacts: pl.DataFrame, schema: Schema, vectors: TextVectors) -> tuple[pl.DataFrame, Vectors]:
    opaque = [schema.relations.index(name) for name in schema.opaque]
    artifacts = artifacts.with_columns(opaque=pl.col("relation").is_in(opaque))
    texts = artifacts.select("opaque", "value").unique().sort("opaque", "value").with_row_index("text")
    table = np.vstack(
        [vectors.of(texts.filter(~pl.col("opaque"))["value"]), opaque_vectors(texts.filter("opaque")["value"])]
    )
    artifacts = artifacts.join(texts, on=["opaque", "value"], maintain_order="left")
    return artifacts.select("relation", "value", "text"), table


def _best(own: Matrix, other: Matrix) -> Index:
    return best_products(own, other.T.tocsr(), CANDIDATES, POSTINGS)[0]
