"""Any two sources as CEAM's records: a column that both have is a relation, and its values are artifacts."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph, short_name
from samewise.papers.methods.ceam.schema import ARTIFACTS, Schema
from samewise.profile.fields import Field
from samewise.profile.labels import labels_of
from samewise.profile.values import Holdings
from samewise.score.problem import Problem

MOST_RELATIONS = 24
MOST_CELLS = 2_000_000  # records of both sides times relations; training holds some vectors for each
NAMED = 8  # columns in a note


@dataclass(frozen=True, eq=False)
class Columns:
    sides: tuple[pl.DataFrame, pl.DataFrame]  # as ARTIFACTS
    filled: list[str]  # the relations with values on both sides, the fullest first
    present: set[str]  # those, and the columns that are empty on a side
    profiling: list[str]
    unpaired: list[str]

    @classmethod
    def of(cls, problem: Problem, known: Collection[str] = ()) -> Columns:
        """`known` are the relations of a saved model."""
        graphs, asked = (problem.left, problem.right), problem.model_options.profiling or ()
        cells = [_cells(*side, problem.values.texts) for side in zip(graphs, problem.values.sides, strict=True)]
        names = [{*side["column"].unique(), *_header(graph)} for side, graph in zip(cells, graphs, strict=True)]
        given = {_name(field, known): field for field in (*problem.given_fields, *asked)}
        lefts = _relations(names[0], {name: field.left for name, field in given.items()})
        rights = _relations(names[1], {name: field.right for name, field in given.items()})
        sides = _artifacts(cells[0], lefts), _artifacts(cells[1], rights)
        cover = [side.group_by("relation").agg(pl.col("record").n_unique()) for side in sides]
        both = cover[0].join(cover[1], on="relation")
        filled = both.sort(pl.min_horizontal("record", "record_right"), "relation", descending=[True, False])
        named = set(lefts["relation"]), set(rights["relation"])
        unpaired = (set(cover[0]["relation"]) | set(cover[1]["relation"])) - set(filled["relation"])
        profiling = [_name(field, known) for field in asked]
        return cls(sides, filled["relation"].to_list(), named[0] & named[1], profiling, sorted(unpaired))

    def schema(self) -> Schema:
        """Without --profiling all relations are one group."""
        if not self.filled:
            cause = "the sources have no column in common that holds values"
            raise InputError(cause, "Pair their columns with --pair LEFT=RIGHT, or use the default method.")
        if empty := [name for name in self.profiling if name not in self.filled]:
            raise InputError(f"--profiling names {empty[0]}, which is empty on one side", "Name another column.")
        chosen = sorted(sorted(self.filled, key=lambda name: name not in self.profiling)[:MOST_RELATIONS])
        return Schema(tuple(chosen), tuple(name for name in chosen if name in (self.profiling or chosen)))

    def notes(self, schema: Schema) -> list[str]:
        said = {
            "Not scored, as one side alone has them (see --pair)": self.unpaired,
            f"Not scored, as only the fullest {MOST_RELATIONS} are": set(self.filled) - set(schema.relations),
        }
        return [f"{why}: {_listed(names)}." for why, names in said.items() if names]


def check_cells(problem: Problem, schema: Schema) -> None:
    if (records := sum(problem.shape)) * len(schema.relations) > MOST_CELLS:
        cause = f"{records:,} records with {len(schema.relations)} columns are over this method's {MOST_CELLS:,} cells"
        raise InputError(cause, "Leave columns out with --ignore, or use the default method.")


def _cells(graph: Graph, held: Holdings, texts: pl.Series) -> pl.DataFrame:
    """Record, column and value. The value of a relation in a graph is the name of the entity that it leads to."""
    columns = pl.Series(held.attributes, dtype=pl.String).gather(held.attribute)
    cells = pl.DataFrame({"record": held.entity, "column": columns, "value": texts.gather(held.value)})
    if graph.relations.is_empty():
        return cells
    links = graph.relations.filter(graph.alignable[graph.relations["head"].to_numpy()])
    named = links.select(record="head", column="relation", value=labels_of(graph).gather(links["tail"]))
    return pl.concat([cells, named.drop_nulls()])


def _header(graph: Graph) -> list[str]:
    return [name for name in graph.table.columns if name != graph.table.id_column] if graph.table else []


def _name(field: Field, known: Collection[str]) -> str:
    """A pair of columns may stand for a model's relation of either name."""
    whole = field.name.casefold()
    return next((name for name in (whole, *whole.split("=")) if name in known), whole)


def _relations(columns: set[str], given: dict[str, tuple[str, ...]]) -> pl.DataFrame:
    """Each column with its relation, and whether it is only a part of that relation's text."""
    rows = [(column, name, len(parts) > 1) for name, parts in given.items() for column in parts]
    others = {column: short_name(column).casefold() for column in columns - {row[0] for row in rows}}
    rows += [(column, name, False) for column, name in others.items() if name not in given]
    return pl.DataFrame(rows, {"column": pl.String, "relation": pl.String, "is_part": pl.Boolean}, orient="row")


def _artifacts(cells: pl.DataFrame, relations: pl.DataFrame) -> pl.DataFrame:
    rows = cells.join(relations, on="column")
    joined = rows.filter("is_part").group_by("record", "relation").agg(pl.col("value").sort().str.join(" "))
    return pl.concat([rows.filter(~pl.col("is_part")).select(ARTIFACTS.names()), joined])


def _listed(names: Iterable[str]) -> str:
    ordered = sorted(names)
    return ", ".join(ordered[:NAMED]) + f" and {len(ordered) - NAMED:,} more" * (len(ordered) > NAMED)
