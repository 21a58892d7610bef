"""Edges: a graph's relations in both directions, and which relations of two graphs mean the same."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from samewise.core.columns.numbers import distinct_rows, members
from samewise.core.columns.texts import ranked
from samewise.core.graph import Graph, Index, short_name
from samewise.core.pairs import Floats, Pairs
from samewise.core.rivals import among_best
from samewise.core.sparse import Matrix, matrix_of

COUNTERPARTS = 3  # of one relation
WEAKEST_PAIRING = 0.03


@dataclass(frozen=True, eq=False)
class Edges:
    """Sorted by entity, role and neighbour. Role 2r is relation r, and 2r + 1 is its inverse."""

    entity: Index
    role: Index
    neighbour: Index
    relations: list[str]
    entity_count: int

    @classmethod
    def of(cls, graph: Graph) -> Edges:
        """Only edges between entities to be aligned; a path through a hidden part counts as an edge."""
        edges, shown = graph.relations, pl.Series(graph.alignable)
        if not shown.all():
            into_parts = edges.filter(~shown.gather(edges["tail"]), pl.len().over("tail") == 1)
            paths = into_parts.select("head", via="tail").join(edges, left_on="via", right_on="head").drop("via")
            edges = pl.concat([edges, paths])
            edges = edges.filter(shown.gather(edges["head"]), shown.gather(edges["tail"]))
        relations, (relation,) = ranked(edges["relation"])
        head, tail = edges["head"].to_numpy(), edges["tail"].to_numpy()
        columns = np.append(head, tail), np.append(2 * relation, 2 * relation + 1), np.append(tail, head)
        order = distinct_rows(*columns)
        entity, role, neighbour = (column.take(order) for column in columns)
        return cls(entity, role, neighbour, relations.to_list(), len(graph))

    @cached_property
    def frame(self) -> pl.DataFrame:
        return pl.DataFrame({"entity": self.entity, "role": self.role, "neighbour": self.neighbour})

    @cached_property
    def ends(self) -> Pairs:
        """Each entity with each of its neighbours, once."""
        return Pairs.of(self.entity, self.neighbour, (self.entity_count, self.entity_count))

    @cached_property
    def neighbours(self) -> Matrix:
        return matrix_of(self.ends.left, self.ends.right, self.ends.shape)

    @cached_property
    def roles_of_ends(self) -> Matrix:
        """`ends` by the roles that join them."""
        return matrix_of(self.ends.find(self.entity, self.neighbour), self.role, (len(self.ends), self.role_count))

    @cached_property
    def ties(self) -> Pairs:
        """Each neighbour with each role in which it is one."""
        return Pairs.of(self.neighbour, self.role, (self.entity_count, self.role_count))

    @cached_property
    def by_ties(self) -> Matrix:
        return matrix_of(self.entity, self.ties.find(self.neighbour, self.role), (self.entity_count, len(self.ties)))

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
    own = np.flatnonzero((partner.take(left.entity) >= 0) & (partner.take(left.neighbour) >= 0))
    place = right.ends.find(partner.take(left.entity.take(own)), partner.take(left.neighbour.take(own)))
    edge, entry = members(right.roles_of_ends.indptr, place[place >= 0])
    common = left.role.take(own[place >= 0].take(edge)), right.roles_of_ends.indices.take(entry)
    # A relation that both graphs use counts as if they shared one edge of it.
    own_role, their_role = (np.append(*both) for both in zip(common, _same_roles(left, right), strict=True))
    roles = Pairs.of(own_role, their_role, (left.role_count, right.role_count))
    uses_left = np.bincount(left.role.take(own), minlength=left.role_count)
    uses_right = np.bincount(right.role, taken.take(right.entity) & taken.take(right.neighbour), right.role_count)
    shared = np.bincount(roles.find(own_role, their_role), minlength=len(roles))
    strength = shared / np.sqrt((uses_left[roles.left] + 1) * (uses_right[roles.right] + 1))
    kept = among_best(roles, strength, COUNTERPARTS) & (strength > WEAKEST_PAIRING)
    return roles[kept], strength[kept]


def _same_roles(left: Edges, right: Edges) -> Index:
    theirs = {name: number for number, name in enumerate(right.relations) if "://" in name}
    same = [(number, theirs[name]) for number, name in enumerate(left.relations) if name in theirs]
    rows = [(2 * own + inverse, 2 * other + inverse) for own, other in same for inverse in (0, 1)]
    return np.array(rows, np.int32).reshape(-1, 2).T
