"""Graph: the entities of one source with their values and relations, as columns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.core.columns.numbers import distinct_rows
from samewise.core.columns.texts import gathered, ranked
from samewise.core.files import Inputs

Index = NDArray[np.int32]
"""Positions in a graph's `ids`."""

Column = Index | tuple[pl.Series, Index]
"""Numbers, or sorted texts and the place of each cell among them."""


@dataclass(frozen=True, eq=False)
class TableLayout:
    """How a graph looked as a table: its header in order, and its id column unless the ids come from the content."""

    columns: tuple[str, ...]
    id_column: str | None
    sheet: str | None = field(default=None, compare=False)
    # For outputs: every column, ignored or not, in the order of the ids; as text, and with a typed source's types.
    cells: pl.DataFrame | None = field(default=None, compare=False)
    typed: pl.DataFrame | None = field(default=None, compare=False)


@dataclass(frozen=True, eq=False)
class Graph:
    """One source. A table is a graph without relations.

    Entities are numbered by their place in the sorted `ids`, and every frame is sorted and free of repeats, so
    nothing that follows can depend on the order of a file.
    """

    name: str
    ids: pl.Series
    attributes: pl.DataFrame  # entity, attribute, value, datatype, language
    relations: pl.DataFrame  # head, relation, tail
    types: pl.DataFrame  # entity, type
    alignable: NDArray[np.bool_]  # false for entities that only describe others, such as nested blank nodes
    table: TableLayout | None = None
    inputs: Inputs = field(default=Inputs(), compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)  # for the summary: what was not read as a record, and why

    @classmethod
    def from_triples(
        cls,
        name: str,
        attributes: pl.DataFrame | None = None,
        relations: pl.DataFrame | None = None,
        types: pl.DataFrame | None = None,
        *,
        ids: Iterable[str] | pl.Series = (),
        hidden: Iterable[str] | pl.Series = (),
        table: TableLayout | None = None,
    ) -> Graph:
        """Build from frames of text whose `entity`, `head` and `tail` columns hold ids.

        `datatype` and `language` may be absent. `ids` adds entities without triples; `hidden` ones are not aligned.
        """
        attributes = _with_columns(attributes, ("entity", "attribute", "value", "datatype", "language"))
        relations = _with_columns(relations, ("head", "relation", "tail"))
        types = _with_columns(types, ("entity", "type"))
        mentioned = attributes["entity"], relations["head"], relations["tail"], types["entity"], _texts(ids)
        known, (holder, head, tail, typed, _) = ranked(*mentioned)

        def texts(frame: pl.DataFrame, *columns: str) -> dict[str, Column]:
            found = {name: ranked(frame[name]) for name in columns}
            return {name: (distinct, places) for name, (distinct, (places,)) in found.items()}

        return cls(
            name,
            known.rename("id"),
            sorted_frame(entity=holder, **texts(attributes, "attribute", "value", "datatype", "language")),
            sorted_frame(head=head, **texts(relations, "relation"), tail=tail),
            sorted_frame(entity=typed, **texts(types, "type")),
            ~known.is_in(_texts(hidden).implode()).to_numpy(),
            table,
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        counts = f"{len(self)} entities, {self.attributes.height} values, {self.relations.height} relations"
        return f"Graph({self.name!r}: {counts})"

    def positions(self, ids: Sequence[str] | pl.Series) -> Index:
        """The number of each id, or -1 where this graph has no such entity."""
        return _positions(self.ids, _texts(ids))

    def typed_ids(self, ids: pl.Series) -> pl.Series:
        """Some of the ids, or nulls, with the type that their column has in the source."""
        if not (self.table and self.table.id_column and self.table.typed is not None):
            return ids
        rows = pl.Series(self.positions(ids)).replace(-1, None)
        return self.table.typed[self.table.id_column].rename(ids.name).gather(rows)

    @property
    def title(self) -> str:
        """The name and, for a table, where its rows and ids come from."""
        if not self.table:
            return self.name
        sheet = f"sheet {self.table.sheet!r}, " if self.table.sheet else ""
        return f"{self.name} ({sheet}ids from {repr(self.table.id_column) if self.table.id_column else 'the content'})"

    @cached_property
    def attribute_names(self) -> list[str]:
        names: list[str] = self.attributes["attribute"].unique().sort().to_list()
        return names


def only(graph: Graph, chosen: NDArray[np.bool_]) -> Graph:
    """With the same ids, but with nothing said of the entities that are not chosen."""

    def about(frame: pl.DataFrame, *ends: str) -> pl.DataFrame:
        return frame.filter(np.all([chosen[frame[end].to_numpy()] for end in ends], axis=0))

    return replace(
        graph,
        attributes=about(graph.attributes, "entity"),
        relations=about(graph.relations, "head", "tail"),
        types=about(graph.types, "entity"),
        alignable=graph.alignable & chosen,
    )


def sorted_frame(**columns: Column) -> pl.DataFrame:
    """The distinct rows, in order."""
    rows = distinct_rows(*(column[1] if isinstance(column, tuple) else column for column in columns.values()))
    return pl.DataFrame(
        {
            name: gathered(column[0], column[1].take(rows)) if isinstance(column, tuple) else column.take(rows)
            for name, column in columns.items()
        }
    )


def short_name(iri: str) -> str:
    """The last part of an IRI, which is what people call a property or a class. Other text stays as it is."""
    if "://" not in iri and not iri.startswith("urn:"):
        return iri
    tail = iri.rstrip("/#").rpartition("#")[2].rpartition("/")[2]
    return tail.rpartition(":")[2] if tail.startswith("urn:") else tail


def _texts(values: Iterable[str] | pl.Series) -> pl.Series:
    return values.cast(pl.String) if isinstance(values, pl.Series) else pl.Series(list(values), dtype=pl.String)


def _with_columns(frame: pl.DataFrame | None, columns: Sequence[str]) -> pl.DataFrame:
    if frame is None or frame.is_empty():
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    return frame.select(
        (pl.col(name) if name in frame.columns else pl.lit(None)).cast(pl.String).alias(name) for name in columns
    )


def _positions(known: pl.Series, ids: pl.Series) -> Index:
    if ids.is_empty():  # as where there are no verdicts; the join would still go through all that are known
        return np.zeros(0, np.int32)
    numbers = known.to_frame("id").with_columns(number=pl.int_range(pl.len(), dtype=pl.Int32))
    found = ids.to_frame("id").join(numbers, on="id", how="left", maintain_order="left")
    return found["number"].fill_null(-1).to_numpy(writable=True)
