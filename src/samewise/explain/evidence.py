"""Evidence: the values and neighbours that pairs of entities share, and those on which they differ."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.compare.comparing import Comparison
from samewise.core.blocks import each
from samewise.core.columns.numbers import distinct_rows, members, opens_run
from samewise.core.columns.texts import ranked
from samewise.core.graph import Graph, Index, short_name
from samewise.core.pairs import Pairs
from samewise.explain.compared import compared_fields
from samewise.explain.item_rows import ItemRows
from samewise.profile.edges import Edges, pair_roles
from samewise.profile.fields import pair_fields
from samewise.profile.labels import SHOWN_LENGTH, labels_of, on_one_line
from samewise.profile.values import Holdings
from samewise.score.problem import Problem

WORD = r"\d+[-/]\d+[-/]\d+|\w*\d(?:[.,]\d+)+|\w{2,}"  # a date or an amount is one, lest its parts seem shared
LONGEST_READ = 1000  # characters of a value, for its words
HUB = 200  # neighbours; a path through an entity with more says nothing


class Evidence:
    """Its methods take a frame of `row`, `left` and `right`, and give facts about them, the most telling first."""

    def __init__(self, problem: Problem, matches: Pairs, comparisons: tuple[Comparison, ...] | None) -> None:
        self.problem, self.matches = problem, matches
        if comparisons is None:
            fields = pair_fields(problem.values, matches, problem.given_fields, tables=problem.has_table)
            comparisons = tuple(Comparison(problem.records, field) for field in fields)
        self.comparisons = comparisons

    @cached_property
    def labels(self) -> tuple[pl.Series, pl.Series]:
        """Each entity's name or, where it has none, its longest short text."""
        left, right = each(lambda side: _labels(*side), zip(self._graphs, self.problem.values.sides, strict=True))
        return left, right

    @cached_property
    def titles(self) -> tuple[pl.Series, pl.Series]:
        """Each entity's label, or else its id."""
        return self.labels[0].fill_null(self.problem.left.ids), self.labels[1].fill_null(self.problem.right.ids)

    @cached_property
    def holdings(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Entity, attribute, its short `name`, value number, and the value as `written`."""
        return _frame(self.problem.values.left), _frame(self.problem.values.right)

    @cached_property
    def roles(self) -> pl.DataFrame:
        """The paired relations: role, role_right and strength."""
        roles, strength = pair_roles(*self.problem.edges, self.matches)
        return pl.DataFrame({"role": roles.left, "role_right": roles.right, "strength": strength})

    def shared_values(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Row, value, name, written, name_right and written_right of each value that both have, under any attribute."""
        left, right = self._values
        pair, own = left.of(rows["left"].to_numpy())
        theirs = right.first(rows["right"].to_numpy().take(pair), left.item.take(own))
        shared = np.flatnonzero(theirs >= 0)
        value = left.item[own[shared]]
        order = distinct_rows(pair[shared], self._holders[value], value)
        shared, (ours, others) = shared[order], self.problem.values.sides
        columns = {"row": rows["row"].gather(pair[shared]), "value": pl.Series(value[order])}
        for suffix, side, held in (("", ours, own[shared]), ("_right", others, theirs[shared].astype(np.int32))):
            columns[f"name{suffix}"] = _short_names(side).gather(side.attribute[held])
            columns[f"written{suffix}"] = side.written.gather(held)
        return pl.DataFrame(columns)

    def compared_values(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Row, name, kind, written and written_right of each field that both have and that is not one value."""
        return compared_fields(self.comparisons, self._values, rows)

    def shared_words(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Row and word of each word that both have as written, the longest first."""
        found = []
        for held, side, end in zip(self._values, self.problem.values.sides, ("left", "right"), strict=True):
            pair, own = held.of(rows[end].to_numpy())
            words = side.written.gather(own).str.head(LONGEST_READ).str.to_lowercase().str.extract_all(WORD)
            found.append(pl.DataFrame({"row": rows["row"].gather(pair), "word": words}).explode("word").unique())
        return (
            found[0]
            .join(found[1], on=["row", "word"])
            .sort("row", -pl.col("word").str.len_chars().cast(pl.Int64), "word")
        )

    def shared_second_neighbours(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Row and neighbour of each left neighbour's neighbour whose match is as far from the right entity."""
        found = []
        for edges, end in zip(self._edges, ("left", "right"), strict=True):
            entities = rows[end].to_numpy()
            pair, own = edges.of(entities)
            near = np.flatnonzero(edges.counts[edges.item[own]] <= HUB)
            step, second = edges.of(edges.item[own[near]])
            pair, second = pair[near][step], edges.item[second]
            found.append(
                pl.DataFrame({"row": rows["row"].gather(pair), end: second}).filter(second != entities[pair]).unique()
            )
        shared = found[0].join(pl.DataFrame({"left": self.matches.left, "right": self.matches.right}), on="left")
        return (
            shared.join(found[1], on=["row", "right"]).select("row", neighbour="left").unique().sort("row", "neighbour")
        )

    def shared_neighbours(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Row, role, neighbour, role_right and partner of each two neighbours that are a match."""
        left, right = self._edges
        pair, own = left.of(rows["left"].to_numpy())
        edge, match = members(self.matches.starts, left.item.take(own))
        pair, own = pair.take(edge), own.take(edge)
        theirs = right.first(rows["right"].to_numpy().take(pair), self.matches.right.take(match))
        shared = np.flatnonzero(theirs >= 0)
        neighbour = left.item[own[shared]]
        shared = shared[distinct_rows(pair[shared], left.counts[neighbour], neighbour)]
        ends = self.problem.edges[0].frame[own[shared]], self.problem.edges[1].frame[theirs[shared]]
        return ends[0].select(
            rows["row"].gather(pair[shared]),
            "role",
            "neighbour",
            role_right=ends[1]["role"],
            partner=ends[1]["neighbour"],
        )

    def differing_neighbours(self, left: int, right: int, shared: pl.DataFrame) -> pl.DataFrame:
        """Role, role_right, and the lists neighbour and neighbour_right, for paired relations that share nobody."""

        def unshared(edges: Edges, entity: int, matched: pl.Series) -> pl.DataFrame:
            grouped = edges.frame.filter(entity=entity).group_by("role").agg("neighbour")
            return grouped.filter(~pl.col("neighbour").list.eval(pl.element().is_in(matched.implode())).list.any())

        own, theirs = self.problem.edges
        differing = unshared(own, left, shared["neighbour"]).join(self.roles, on="role")
        differing = differing.join(unshared(theirs, right, shared["partner"]), left_on="role_right", right_on="role")
        differing = differing.sort("strength", "role", "role_right", descending=[True, False, False])
        return differing.unique("role", keep="first", maintain_order=True)

    @property
    def _graphs(self) -> tuple[Graph, Graph]:
        return self.problem.left, self.problem.right

    @cached_property
    def _values(self) -> list[ItemRows]:
        return [ItemRows(side.entity, side.value, side.entity_count) for side in self.problem.values.sides]

    @cached_property
    def _edges(self) -> list[ItemRows]:
        ends = ((edges.frame["entity"].to_numpy(), edges.frame["neighbour"].to_numpy()) for edges in self.problem.edges)
        return [ItemRows(*columns, count) for columns, count in zip(ends, self.problem.shape, strict=True)]

    @cached_property
    def _holders(self) -> NDArray[np.intp]:
        return np.bincount(np.concatenate([side.value for side in self.problem.values.sides]))


def _labels(graph: Graph, side: Holdings) -> pl.Series:
    named = _frame(side, side.under(side.names)).select("entity", "attribute", value="written")
    labels = labels_of(graph, named, side.names)
    held = np.flatnonzero(labels.is_null().to_numpy()[side.entity])
    written = side.written.gather(held)
    length = written.str.len_chars().to_numpy()
    fits = np.flatnonzero((length <= SHOWN_LENGTH) & written.str.contains(r"\p{L}").to_numpy())
    entity, (place,) = side.entity[held[fits]], ranked(written.gather(fits))[1]
    best = distinct_rows(entity, length[fits], place)[::-1]
    best = best[opens_run(entity[best])][::-1]
    return labels.scatter(entity[best], on_one_line(written.gather(fits[best])))


def _short_names(side: Holdings) -> pl.Series:
    return pl.Series([short_name(name) for name in side.attributes], dtype=pl.String)


def _frame(side: Holdings, chosen: Index | slice = slice(None)) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "entity": side.entity[chosen],
            "attribute": pl.Series(side.attributes, dtype=pl.String).gather(side.attribute[chosen]),
            "name": _short_names(side).gather(side.attribute[chosen]),
            "value": side.value[chosen],
            "written": side.written[chosen],
        }
    )
