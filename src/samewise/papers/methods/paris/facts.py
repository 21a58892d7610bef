"""A graph as PARIS sees it: facts role(subject, object) over entities and literals, each with its inverse."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from samewise.core.graph import Graph, Index, short_name
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix


@dataclass(frozen=True, eq=False)
class Groups:
    """The facts that lead to entities, gathered by subject and role."""

    subject: Index
    role: Index
    subjects: Matrix  # groups by nodes
    members: Matrix  # groups by the entities that they lead to

    @cached_property
    def size(self) -> Floats:
        return np.diff(self.members.indptr).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Facts:
    """The nodes are the graph's entities, and after them the literals of both graphs."""

    frame: pl.DataFrame  # subject, role, object, sorted; role 2r is predicate r, and 2r + 1 is its inverse
    predicates: pl.Series
    entities: int
    literals: pl.Series

    @classmethod
    def of(cls, graph: Graph, literals: pl.Series) -> Facts:
        nodes = literals.to_frame("value").with_columns(object=pl.int_range(pl.len(), dtype=pl.Int32) + len(graph))
        values = graph.attributes.join(nodes, on="value").select(subject="entity", name="attribute", object="object")
        stated = pl.concat([values, graph.relations.select(subject="head", name="relation", object="tail")]).unique()
        forward = stated.select("subject", role=2 * (pl.col("name").rank("dense").cast(pl.Int32) - 1), object="object")
        inverse = forward.select(subject="object", role=pl.col("role") + 1, object="subject")
        frame = pl.concat([forward, inverse]).sort("subject", "role", "object")
        return cls(frame, stated["name"].unique().sort(), len(graph), literals)

    @property
    def nodes(self) -> int:
        return self.entities + len(self.literals)

    @property
    def roles(self) -> int:
        return 2 * len(self.predicates)

    @cached_property
    def columns(self) -> tuple[Index, Index, Index]:
        subject, role, target = (column.to_numpy() for column in self.frame)
        return subject, role, target

    @cached_property
    def functionality(self) -> Floats:
        """For each role, its distinct subjects over its facts."""
        subject, role, _ = self.columns
        uses = Pairs.of(subject, role, (self.nodes, self.roles))
        return np.bincount(uses.right, minlength=self.roles) / np.bincount(role, minlength=self.roles)

    @cached_property
    def groups(self) -> Groups:
        subject, role, member = (column[self.columns[2] < self.entities] for column in self.columns)
        starts = np.flatnonzero(np.diff(subject, prepend=-1) | np.diff(role, prepend=-1))
        count = len(starts)
        subjects = csr_array((np.ones(count), subject[starts], np.arange(count + 1)), shape=(count, self.nodes))
        members = csr_array((np.ones(len(member)), member, np.append(starts, len(member))), (count, self.entities))
        return Groups(subject[starts], role[starts], subjects, members)

    def role_name(self, role: int) -> str:
        """As seen from the fact's object."""
        return short_name(self.predicates[role // 2]) + ("" if role % 2 else " (inverse)")


def facts_of(left: Graph, right: Graph) -> tuple[Facts, Facts]:
    literals = pl.concat([left.attributes["value"], right.attributes["value"]]).unique().sort()
    literals = literals.filter(literals.str.strip_chars() != "")
    return Facts.of(left, literals), Facts.of(right, literals)


def equal_literals(left: Facts, right: Facts) -> Pairs:
    """The nodes of the literals that both graphs hold, spelled exactly alike."""
    ours, theirs = (side.columns[0][side.columns[0] >= side.entities] - side.entities for side in (left, right))
    shared = np.intersect1d(ours, theirs)
    return Pairs.of(shared + left.entities, shared + right.entities, (left.nodes, right.nodes))
