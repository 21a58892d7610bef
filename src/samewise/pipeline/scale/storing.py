"""From sources to Tables on disk: reading chunks, finding the ids, and sorting the rows into pieces."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs

from samewise.core.errors import InputError
from samewise.core.files import Inputs
from samewise.io.readers.cells import is_frame
from samewise.io.readers.chunks import ParquetChunk, TextChunk, chunks_of
from samewise.io.readers.content_ids import content_ids
from samewise.io.readers.names import names_meant
from samewise.io.readers.records import table_graph
from samewise.io.readers.shapes import Shape
from samewise.io.readers.table import Table, fold_name
from samewise.pipeline.scale.budget import need
from samewise.pipeline.scale.folder import Folder
from samewise.pipeline.scale.hashing import buckets, hashed
from samewise.pipeline.scale.steps import Steps
from samewise.pipeline.scale.tables import HEAD, TEXT, TYPED, StoredTable, Tables, packed

SMALLEST_PARTITION = 500  # records
READING = 100  # bytes in memory that a byte of text may take while it is read
FAULTS_SHOWN = 5


@dataclass(frozen=True)
class Source:
    given: Any
    role: str  # by which an error names the option to use
    id_column: str | None
    title: str  # for a frame


@dataclass(frozen=True)
class Chunk:
    """As it was read."""

    table: Table  # without rows
    schema: pl.Schema
    shape: Shape


def stored(
    steps: Steps, sources: Sequence[Source], encoding: str | None, ignore: Sequence[str], named: Sequence[str]
) -> Tables:
    """`named` are the options that name columns, which are then compared even if they only number the rows."""
    read = [
        steps.each("Reading", _read, enumerate(_spooled(steps, place, source, encoding)), place)
        for place, source in enumerate(sources)
    ]
    steps.folder.drop("text-*")
    shapes = [chunk.shape for chunks in read for chunk in chunks]
    rows, needed = sum(shape.rows for shape in shapes), sum(map(need, shapes))
    capacity = max(steps.partition_bytes * rows // max(needed, 1), SMALLEST_PARTITION)
    wanted = {fold_name(name) for text in named for name in re.split("[=,+]", text)}
    tables = []
    for place, (source, chunks) in enumerate(zip(sources, read, strict=True)):
        table = StoredTable(place, _joined([chunk.table for chunk in chunks]), Inputs.of(source.given))
        tables.append(_in_pieces(steps, source, table, chunks, capacity, ignore, wanted))
    return Tables(tables, capacity)


def _spooled(steps: Steps, place: int, source: Source, encoding: str | None) -> Iterator[Any]:
    """What only this machine can read goes into the folder, so that a chunk is small enough to be sent."""
    name = source.title if is_frame(source.given) else ""
    for number, chunk in enumerate(chunks_of(source.given, name, encoding, steps.partition_bytes // READING)):
        if isinstance(chunk, TextChunk):
            steps.folder.put(f"text-{place}", number, chunk.text.encode())
            yield replace(chunk, text="")
        else:
            yield _kept(steps.folder, place, number, chunk) if isinstance(chunk, Table) else chunk


def _read(folder: Folder, place: int, numbered: tuple[int, TextChunk | ParquetChunk | Chunk]) -> Chunk:
    number, chunk = numbered
    if isinstance(chunk, TextChunk):
        chunk = replace(chunk, text=folder.file(f"text-{place}", number).read_bytes().decode())
    return chunk if isinstance(chunk, Chunk) else _kept(folder, place, number, chunk.table())


def _kept(folder: Folder, place: int, number: int, table: Table) -> Chunk:
    rows = packed(table.cells, table.typed).with_columns(line=table.lines)
    folder.write(f"chunk-{place}", number, rows)
    texts = rows.select(cs.starts_with(TEXT)).with_columns(cs.list().list.join(" "))
    text_bytes = sum(int(column.str.len_bytes().cast(pl.Int64).sum()) + column.count() for column in texts)
    empty = replace(table, cells=pl.DataFrame(), lines=table.lines.clear(), typed=None)
    return Chunk(empty, rows.schema, Shape(rows.height, rows.height * texts.width, text_bytes))


def _joined(tables: Sequence[Table]) -> Table:
    reasons = dict.fromkeys(reason for table in tables for reason in table.skipped)
    skipped = {why: np.concatenate([each.skipped[why] for each in tables if why in each.skipped]) for why in reasons}
    return replace(tables[0], skipped=skipped, remarks=tuple(dict.fromkeys(r for each in tables for r in each.remarks)))


def _in_pieces(
    steps: Steps,
    source: Source,
    table: StoredTable,
    chunks: Sequence[Chunk],
    capacity: int,
    ignore: Sequence[str],
    wanted: Collection[str],
) -> StoredTable:
    """The id column is chosen by some of the rows. Where others rule it out, they join those, and it is chosen anew."""
    try:
        empty = _with_all_columns([chunk.schema.to_frame() for chunk in chunks])
    except pl.exceptions.PolarsError as error:
        cause = f"its parts give one column types that do not go together ({str(error).splitlines()[0]})"
        raise InputError(cause, "Keep only the parts of one table together.", file=table.table.name) from error
    count = max(-(-sum(chunk.shape.rows for chunk in chunks) // capacity), 1)
    first = next((number for number, chunk in enumerate(chunks) if chunk.shape.rows), 0)
    while True:
        key = steps.once("Finding ids", _id_column, table, empty, first, source.role, source.id_column, ignore)
        table = replace(table, id_column=key)
        steps.each("Sorting", _scatter, range(len(chunks)), table, empty, ignore, count)
        pieces = steps.each("Sorting", _gather, range(count), table, ignore)
        if all(pieces):
            break
    steps.folder.drop(f"chunk-{table.place}", f"rows-{table.place}", f"faults-{table.place}-*")
    found = [piece for piece in pieces if piece]
    counters = tuple(
        name for name in _counters([ranges for _, ranges in found]) if name != key and fold_name(name) not in wanted
    )
    columns = [name.removeprefix(TEXT) for name in empty.columns if name.startswith(TEXT)]
    ignored = tuple(column for name in ignore for column in names_meant(columns, name))
    return replace(table, sizes=tuple(size for size, _ in found), ignored=ignored, counters=counters)


def _chunk(folder: Folder, table: StoredTable, empty: pl.DataFrame, number: int) -> pl.DataFrame:
    return _with_all_columns([empty, folder.read(f"chunk-{table.place}", number)])


def _with_all_columns(chunks: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """A column that has a type of its own in some chunks only has its text in the others."""
    typed = {name for chunk in chunks for name in chunk.columns if name.startswith(TYPED)}
    texts = {TEXT + name.removeprefix(TYPED): name for name in sorted(typed)}
    completed = (
        chunk.with_columns(
            chunk[text].alias(name) for text, name in texts.items() if text in chunk and name not in chunk
        )
        for chunk in chunks
    )
    return pl.concat(completed, how="diagonal_relaxed")


def _id_column(
    folder: Folder,
    table: StoredTable,
    empty: pl.DataFrame,
    first: int,
    role: str,
    named: str | None,
    ignore: Sequence[str],
) -> str | None:
    rows = _chunk(folder, table, empty, first).head(HEAD)
    if folder.files(faults := f"faults-{table.place}-*"):
        rows = pl.concat([rows, folder.scan(faults).collect()]).unique("line").sort("line")
    layout = table_graph(table.as_table(rows), role, named, ignore).table
    return layout.id_column if layout else None


def _ids(table: StoredTable, rows: pl.DataFrame, ignore: Sequence[str]) -> pl.Series:
    if table.id_column:
        return rows[TEXT + table.id_column].alias("id")
    read = table.as_table(rows)
    return content_ids(read.cells, set(filter(None, map(read.column, ignore))))


def _scatter(
    folder: Folder, table: StoredTable, empty: pl.DataFrame, ignore: Sequence[str], count: int, number: int
) -> None:
    ids = _ids(table, rows := _chunk(folder, table, empty, number), ignore)
    if not table.id_column:  # equal rows are numbered once they are together
        ids = ids.str.replace(r"^(row-\w+)-\d+$", "${1}")
    ids = ids.fill_null(rows["line"].cast(pl.String))
    folder.scatter(f"rows-{table.place}", number, rows, buckets(hashed(ids), count))


Ranges = dict[str, tuple[int, int, int] | None]
"""For each column that has values: their count, least and greatest, if they are distinct whole numbers."""


def _gather(folder: Folder, table: StoredTable, ignore: Sequence[str], number: int) -> tuple[int, Ranges] | None:
    """None where an id is missing or repeated."""
    rows = folder.gather(f"rows-{table.place}", number)
    ids = _ids(table, rows, ignore)
    if (faulty := ids.is_null() | ids.is_duplicated()).any():
        first = ids.filter(faulty)[0]
        name = f"faults-{table.place}-{rows.get_column_index(TEXT + str(table.id_column))}"
        folder.write(name, number, rows.filter(ids.eq_missing(first)).head(FAULTS_SHOWN))
        return None
    folder.write(f"piece-{table.place}", number, rows.with_columns(id=ids).sort("id"))
    columns = (column.drop_nulls() for column in rows.select(cs.starts_with(TEXT) & cs.string()))
    return rows.height, {column.name.removeprefix(TEXT): _range(column) for column in columns if len(column)}


def _range(texts: pl.Series) -> tuple[int, int, int] | None:
    numbers = texts.str.strip_suffix(".").cast(pl.Int64, strict=False)
    if numbers.has_nulls() or numbers.n_unique() < len(numbers):
        return None
    return len(numbers), int(numbers.to_numpy().min()), int(numbers.to_numpy().max())


def _counters(pieces: Sequence[Ranges]) -> Iterator[str]:
    """A partition holds too few of a column's numbers to see that they count the rows from the start."""
    for name in sorted({name for piece in pieces for name in piece}):
        if all(ranges := [piece[name] for piece in pieces if name in piece]):
            counts, least, greatest = np.array(ranges).T
            if counts.sum() > 2 and 0 <= least.min() <= 2 and greatest.max() <= 1.2 * counts.sum() + 1:
                yield name
