"""Edges: a graph's relations in both directions, and which relations of two graphs mean the same."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.graph import Graph, short_name
from samewise.search.pairs import Floats, Pairs
from samewise.search.rivals import among_best

COUNTERPARTS = 3  # of one relation
WEAKEST_PAIRING = 0.03


@dataclass(frozen=True, eq=False)
class Edges:
    frame: pl.DataFrame  # entity, role, neighbour; role 2r is relation r, and 2r + 1 is its inverse
    relations: list[str]

    @classmethod
    def of(cls, graph: Graph) -> Edges:
        """Only edges between entities to be aligned; a path through a hidden part counts as an edge."""
        edges, shown = graph.relations, pl.Series(graph.alignable)
        if not shown.all():
            into_parts = edges.filter(~shown.gather(edges["tail"]), pl.len().over("tail") == 1)
            paths = into_parts.select("head", via="tail").join(edges, left_on="via", right_on="head").drop("via")
            edges = pl.concat([edges, paths]).unique()
            edges = edges.filter(shown.gather(edges["head"]), shown.gather(edges["tail"]))
        relations = edges.select(pl.col("relation").unique().sort()).with_columns(
            role=2 * pl.int_range(pl.len(), dtype=pl.Int32)
        )
        edges = edges.join(relations, on="relation")
        forward = edges.select(entity="head", role="role", neighbour="tail")
        backward = edges.select(entity="tail", role=pl.col("role") + 1, neighbour="head")
        return cls(pl.concat([forward, backward]).sort("entity", "role", "neighbour"), relations["relation"].to_list())

    @property
    def role_count(self) -> int:
        return 2 * len(self.relations)

    def role_name(self, role: int) -> str:
        name = short_name(self.relations[role // 2])
        return f"{name} (inverse)" if role % 2 else name


def pair_roles(left: Edges, right: Edges, matches: Pairs) -> tuple[Pairs, Floats]:
    """The roles that join the same matched entities, each with the share of such edges that they have in common."""
    partner = np.full(matches.shape[0], -1, np.int32)
    partner[matches.left] = matches.right
    taken = np.zeros(matches.shape[1], bool)
    taken[matches.right] = True
    ends = ("entity", "neighbour")
    own = left.frame.with_columns(pl.Series(end, partner[left.frame[end].to_numpy()]) for end in ends)
    own = own.filter(pl.col("entity") >= 0, pl.col("neighbour") >= 0)
    theirs = right.frame.filter(*(taken[right.frame[end].to_numpy()] for end in ends))
    # A relation that both graphs use counts as if they shared one edge of it.
    common = pl.concat([own.join(theirs, on=ends).select("role", "role_right"), _same_roles(left, right)])
    common = common.group_by("role", "role_right").len().sort("role", "role_right")
    roles = Pairs(common["role"].to_numpy(), common["role_right"].to_numpy(), (left.role_count, right.role_count))
    uses_left = np.bincount(own["role"].to_numpy(), minlength=left.role_count)[roles.left]
    uses_right = np.bincount(theirs["role"].to_numpy(), minlength=right.role_count)[roles.right]
    strength = common["len"].to_numpy() / np.sqrt((uses_left + 1) * (uses_right + 1))
    kept = among_best(roles, strength, COUNTERPARTS) & (strength > WEAKEST_PAIRING)
    return roles[kept], strength[kept]


def _same_roles(left: Edges, right: Edges) -> pl.DataFrame:
    theirs = {name: number for number, name in enumerate(right.relations) if "://" in name}
    same = [(number, theirs[name]) for number, name in enumerate(left.relations) if name in theirs]
    rows = [(2 * own + inverse, 2 * other + inverse) for own, other in same for inverse in (0, 1)]
    return pl.DataFrame(rows, schema={"role": pl.Int32, "role_right": pl.Int32}, orient="row")
