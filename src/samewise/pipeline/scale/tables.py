"""Tables on disk, in pieces that follow from their rows' ids, and so not from the order of the rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from samewise.core.files import Inputs
from samewise.core.graph import Graph, TableLayout
from samewise.io.readers.records import with_ids
from samewise.io.readers.table import Table
from samewise.pipeline.scale.folder import Folder

TEXT, TYPED = "text:", "typed:"  # before the user's names, which Polars may take for patterns
HEAD = 5000  # rows, by which a table's types are told


def packed(text: pl.DataFrame, typed: pl.DataFrame | None) -> pl.DataFrame:
    """A table as text, and beside it the columns that have types of their own."""
    own = [column for column in ([] if typed is None else typed) if column.dtype != pl.String]
    return pl.DataFrame([*(c.alias(TEXT + c.name) for c in text), *(c.alias(TYPED + c.name) for c in own)])


def unpacked(rows: pl.LazyFrame, *, typed: bool) -> pl.LazyFrame:
    held = rows.collect_schema().names()
    names = [name.removeprefix(TEXT) for name in held if name.startswith(TEXT)]
    chosen = {TYPED + name if typed and TYPED + name in held else TEXT + name: name for name in names}
    return rows.select(list(chosen)).rename(chosen)


@dataclass(frozen=True)
class StoredTable:
    """Its rows are `packed`, with their `id` and `line`."""

    place: int  # among the sources
    table: Table  # without rows
    inputs: Inputs
    id_column: str | None = None
    ignored: tuple[str, ...] = ()
    counters: tuple[str, ...] = ()  # columns that only number the rows
    sizes: tuple[int, ...] = ()  # of its pieces, each of which is sorted by id

    def as_table(self, rows: pl.DataFrame) -> Table:
        is_typed = any(name.startswith(TYPED) for name in rows.columns)
        cells, typed = (unpacked(rows.lazy(), typed=typed).collect() for typed in (False, True))
        return replace(self.table, cells=cells, lines=rows["line"], typed=typed if is_typed else None)

    def bare(self, rows: pl.DataFrame) -> Graph:
        """With the ids and the cells, but no values."""
        table = self.as_table(rows := rows.sort("id"))
        layout = TableLayout(tuple(table.cells.columns), self.id_column, table.sheet, table.cells, table.typed)
        return Graph.from_triples(table.name, ids=rows["id"], table=layout)

    def graph(self, rows: pl.DataFrame) -> Graph:
        return with_ids(bare := self.bare(rows), bare.ids)

    def rows_with(self, folder: Folder, ids: pl.Series) -> pl.DataFrame:
        return folder.scan(f"piece-{self.place}").filter(pl.col("id").is_in(ids.implode())).collect()

    def piece(self, folder: Folder, number: int) -> pl.DataFrame:
        return folder.read(f"piece-{self.place}", number)

    def head(self, folder: Folder) -> pl.DataFrame:
        """Some rows, drawn by their ids."""
        rows = self.piece(folder, 0)
        return rows.gather_every(rows.height // HEAD + 1)

    @property
    def outline(self) -> Graph:
        """For summaries: the name, the id column and the notes."""
        graph = Graph.from_triples(self.table.name, table=TableLayout((), self.id_column, self.table.sheet))
        return replace(graph, inputs=self.inputs, notes=self.table.notes)


@dataclass(frozen=True)
class Piece:
    table: StoredTable
    own: int  # its place among its table's pieces
    number: int  # and among all
    start: int  # the number of its first record; those of all tables are numbered through

    @property
    def size(self) -> int:
        return self.table.sizes[self.own]

    def rows(self, folder: Folder) -> pl.DataFrame:
        return self.table.piece(folder, self.own)


@dataclass(frozen=True)
class Tables:
    tables: Sequence[StoredTable]
    capacity: int  # records in a partition

    def __iter__(self) -> Iterator[StoredTable]:
        return iter(self.tables)

    @cached_property
    def pieces(self) -> list[Piece]:
        places = [(table, own) for table in self for own in range(len(table.sizes))]
        return [Piece(*place, number, int(self.starts[number])) for number, place in enumerate(places)]

    @cached_property
    def starts(self) -> np.ndarray:
        """Of the pieces, and last the number of records."""
        return np.cumsum([0, *(size for table in self for size in table.sizes)])

    @property
    def sizes(self) -> list[int]:
        return [sum(table.sizes) for table in self]

    def piece_of(self, records: np.ndarray) -> np.ndarray:
        return np.asarray(self.starts.searchsorted(records, "right") - 1)
