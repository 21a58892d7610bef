"""Evidence: the values and neighbours that pairs of entities share, and those on which they differ."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import polars as pl

from samewise.channels.comparing import EQUAL, Comparison, Levels
from samewise.channels.edges import Edges, pair_roles
from samewise.channels.fields import pair_fields
from samewise.channels.labels import SHOWN_LENGTH, labels_of
from samewise.channels.values import Holdings
from samewise.graph import Graph, short_name
from samewise.methods.base import Problem
from samewise.search.pairs import Pairs

KINDS = ("same", "similar", "different")
VALUES_SHOWN = 3  # of one entity in one field


class Evidence:
    """Its methods take a frame of `row`, `left` and `right`, and give facts about them, the most telling first."""

    def __init__(self, problem: Problem, matches: Pairs, comparisons: tuple[Comparison, ...] | None) -> None:
        self.problem, self.matches = problem, matches
        if comparisons is None:
            fields = pair_fields(problem.values, matches, problem.given_fields, tables=problem.has_table)
            comparisons = tuple(Comparison(problem.values, field) for field in fields)
        self.comparisons = comparisons

    @cached_property
    def labels(self) -> tuple[pl.Series, pl.Series]:
        """Each entity's name or, where it has none, its longest short text."""
        labels = []
        for graph, held, side in zip(self._graphs, self.holdings, self.problem.values.sides, strict=True):
            names = labels_of(graph, held.select("entity", "attribute", value="written"), side.names)
            length = pl.col("written").str.len_chars()
            others = held.filter(
                names.is_null().gather(held["entity"]), length <= SHOWN_LENGTH, pl.col("written").str.contains(r"\p{L}")
            )
            others = others.sort(length, "written").unique("entity", keep="last")
            labels.append(names.scatter(others["entity"], others["written"].str.replace_all(r"\s+", " ")))
        return labels[0], labels[1]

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
        """Row, name, written, name_right and written_right of each value that both have, under any attribute."""
        values = self.problem.values
        holders = np.bincount(np.concatenate([values.left.value, values.right.value]), minlength=len(values))
        shared = rows.join(self.holdings[0], left_on="left", right_on="entity")
        shared = shared.join(self.holdings[1], left_on=["right", "value"], right_on=["entity", "value"])
        shared = shared.with_columns(holders=holders[shared["value"].to_numpy()])
        shared = shared.sort("row", "holders", "value", "attribute", "attribute_right")
        return shared.unique(["row", "value"], keep="first", maintain_order=True)

    def compared_values(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Row, name, kind, written and written_right of each field that both have and that is not one value."""
        text = pl.lit("")
        frames = [
            rows.clear().select("row", name=text, level=pl.lit(0, pl.Int8), kind=text, written=text, written_right=text)
        ]
        left, right = rows["left"].to_numpy(), rows["right"].to_numpy()
        for comparison in self.comparisons:
            field = comparison.field
            found = rows.with_columns(name=pl.lit(field.name), level=comparison.levels(left, right))
            found = found.filter(pl.col("level") >= EQUAL)
            found = found.with_columns(kind=pl.Series(KINDS).gather(kinds_of(comparison, found["level"].to_numpy())))
            for end, held, attributes in (
                ("left", self.holdings[0], field.left),
                ("right", self.holdings[1], field.right),
            ):
                held = held.filter(pl.col("attribute").is_in(attributes), pl.col("entity").is_in(found[end].implode()))
                written = pl.col("written").head(max(VALUES_SHOWN, len(attributes))).str.join(" | ")
                found = found.join(held.group_by("entity").agg(written, "value"), left_on=end, right_on="entity")
            one_value = pl.col("value").list.set_intersection("value_right").list.len() > 0
            several = len(field.left + field.right) > 2
            frames.append(found.filter(~one_value | ((pl.col("level") > EQUAL) & several)).select(frames[0].columns))
        best = pl.concat(frames).with_row_index().sort("level", "index").unique(["row", "name"], keep="first")
        return best.sort("row", "index").drop("index", "level")

    def shared_neighbours(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Row, role, neighbour, role_right and partner of each two neighbours that are a match."""
        left, right = self.problem.edges
        partners = pl.DataFrame({"neighbour": self.matches.left, "partner": self.matches.right})
        shared = rows.join(left.frame, left_on="left", right_on="entity").join(partners, on="neighbour")
        shared = shared.join(right.frame, left_on=["right", "partner"], right_on=["entity", "neighbour"])
        shared = shared.with_columns(degree=self._degrees[shared["neighbour"].to_numpy()])
        shared = shared.sort("row", "degree", "neighbour", "role", "role_right", "partner")
        return shared.unique(["row", "neighbour"], keep="first", maintain_order=True)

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
    def _degrees(self) -> np.ndarray:
        return np.bincount(self.problem.edges[0].frame["entity"].to_numpy(), minlength=len(self.problem.left))


def kinds_of(comparison: Comparison, levels: Levels) -> np.ndarray:
    """Each level's place in KINDS."""
    return np.digitize(levels, [EQUAL + 1, comparison.last_similar + 1])


def _frame(side: Holdings) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "entity": side.entity,
            "attribute": pl.Series(side.attributes, dtype=pl.String).gather(side.attribute),
            "name": pl.Series([short_name(name) for name in side.attributes], dtype=pl.String).gather(side.attribute),
            "value": side.value,
            "written": side.written,
        }
    )
