"""A table of any size in chunks, each of which is read on its own as the whole would have been."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from samewise.core.databases import address_of
from samewise.core.errors import InputError, shown_name
from samewise.core.files import FilePath, parquet_parts
from samewise.io.readers.cells import frame_table, is_frame
from samewise.io.readers.columnar import damage, folder_keys
from samewise.io.readers.delimited import delimited_grid
from samewise.io.readers.dialects import Dialect, find_dialect
from samewise.io.readers.headers import HEAD_ROWS
from samewise.io.readers.margins import header_of, labels_totals, tabulate
from samewise.io.readers.quoting import cut_rows
from samewise.io.readers.streams import MAX_CELL_CHARACTERS, decode, empty_file, format_suffix, line_blocks
from samewise.io.readers.table import Table
from samewise.io.readers.tables import DELIMITED_SUFFIXES, PARQUET_SUFFIXES, is_binary_table, read_table

BYTES_PER_CELL = 10  # in a usual table


@dataclass(frozen=True)
class TextChunk:
    """Whole rows of a delimited file. They are read below the file's first rows, which settle the header."""

    name: str
    dialect: Dialect
    opening: str  # empty in the first chunk
    text: str
    line: int  # on which `text` starts
    is_last: bool

    def table(self) -> Table:
        # One more record follows, lest the chunk's last rows pass for remarks below the table.
        text = self.opening + self.text + "x\n" * (not self.is_last)
        grid = delimited_grid(text, self.name, self.dialect, self.line - _line_count(self.opening))
        table = tabulate(grid, header_of(grid)).whole()
        is_whole = self.is_last and not self.opening
        if self.is_last and not is_whole and labels_totals(list(table.cells.row(-1))):
            cause = "this row looks like totals, which cannot be checked in a table that does not fit in memory"
            remedy = "Delete it or, if it is a record, move it up."
            raise InputError(cause, remedy, file=self.name, place=table.place(-1))
        is_own = table.lines >= self.line
        if not self.is_last:
            is_own[-1] = False
        skipped = {reason: own for reason, lines in table.skipped.items() if len(own := lines[lines >= self.line])}
        # What is in doubt about the header was said with the first chunk.
        remarks = table.remarks if not self.opening else grid.remarks
        return replace(table.filter(is_own), skipped=skipped, remarks=remarks)


@dataclass(frozen=True)
class ParquetChunk:
    name: str
    file: Path
    start: int
    count: int
    before: int  # rows in the earlier files
    keys: pl.DataFrame  # one row: the columns that folders named `key=value` give

    def table(self) -> Table:
        if not self.file.exists():
            raise InputError("a worker cannot see it", "Put it at the same path on every node.", file=self.file)
        with damage(self.file, "a Parquet file"):
            frame = _scan(self.file).slice(self.start, self.count).collect()
        added = (key.new_from_index(0, frame.height) for key in self.keys if key.name not in frame.columns)
        table, before = frame_table(frame.hstack(list(added)), self.name), self.before + self.start
        skipped = {reason: lines + before for reason, lines in table.skipped.items()}
        return replace(table, lines=table.lines + before, skipped=skipped)


def is_delimited(path: FilePath) -> bool:
    return not is_binary_table(path) and format_suffix(path) in DELIMITED_SUFFIXES and Path(path).is_file()


def parquet_files(path: FilePath) -> list[Path]:
    """Those of a folder, or the one file, unless that is compressed."""
    if address_of(path):
        return []
    return parquet_parts(path) or [Path(path)] * (
        Path(path).suffix.lower() in PARQUET_SUFFIXES and Path(path).is_file()
    )


def parquet_shape(file: Path) -> tuple[int, int]:
    with damage(file, "a Parquet file"):
        return _scan(file).select(pl.len()).collect().item(), len(_scan(file).collect_schema())


def chunks_of(source: Any, name: str, encoding: str | None, size: int) -> Iterator[TextChunk | ParquetChunk | Table]:
    """Of about `size` bytes of text. What is neither delimited text nor Parquet is read whole first."""
    if not is_frame(source) and is_delimited(source):
        yield from _text_chunks(source, encoding, size)
    elif not is_frame(source) and parquet_files(source):
        yield from _parquet_chunks(source, size)
    else:
        table = frame_table(source, name) if is_frame(source) else read_table(source, encoding)
        step = _rows_in(size, table.cells.width)
        for start in range(0, max(table.cells.height, 1), step):
            rows = slice(start, start + step)
            typed = None if table.typed is None else table.typed[rows]
            part = replace(table, cells=table.cells[rows], lines=table.lines[rows], typed=typed)
            yield replace(part, skipped={}, remarks=()) if start else part


def _text_chunks(path: FilePath, encoding: str | None, size: int) -> Iterator[TextChunk]:
    text, opening, line, dialect = "", "", 1, None
    for _, block in line_blocks(path, encoding):
        text += block.decode() if text or opening else decode(block, path, "utf-8")
        if len(text) < size:
            continue
        dialect = dialect or dialect_of(text, path)
        if not (end := _end_of_rows(text, dialect, keep=HEAD_ROWS)):
            continue
        yield TextChunk(shown_name(path), dialect, opening, text[:end], line, False)
        opening = opening or _opening(text[:end], dialect)
        text, line = text[end:], line + _line_count(text[:end])
    if not (opening or text.strip()):
        raise empty_file(path)
    yield TextChunk(shown_name(path), dialect or dialect_of(text, path), opening, text, line, True)


def dialect_of(text: str, path: FilePath) -> Dialect:
    return find_dialect(text, "\t" if format_suffix(path) in (".tsv", ".tab") else ",")


def _end_of_rows(text: str, dialect: Dialect, keep: int) -> int:
    """Where to cut, so that no cell is cut and at least `keep` rows follow; 0 if too few would be left."""
    if '"' not in text:
        return _start_of_line(text, last) if (last := _line_count(text) - keep) > HEAD_ROWS else 0
    rows, unclosed, _ = cut_rows(text, dialect, 0)
    lines = rows["line"].to_numpy()
    if unclosed and len(text) - _start_of_line(text, unclosed[0]) < 2 * MAX_CELL_CHARACTERS:
        lines = lines[lines <= unclosed[0]]  # the quote may close further on
    return _start_of_line(text, int(lines[-keep])) if len(lines) > keep + HEAD_ROWS else 0


def _opening(text: str, dialect: Dialect) -> str:
    lines = cut_rows(text, dialect, 0)[0]["line"]
    return text[: _start_of_line(text, lines[HEAD_ROWS])] if len(lines) > HEAD_ROWS else text


def _line_count(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def _start_of_line(text: str, line: int) -> int:
    """`line` counts from 0."""
    signs = np.frombuffer(text.encode("latin-1", "replace") + b" ", np.uint8)  # a byte for each character
    feeds = signs == ord("\n")
    return int(np.flatnonzero(feeds[:-1] | ((signs[:-1] == ord("\r")) & ~feeds[1:]))[line - 1]) + 1 if line else 0


def _parquet_chunks(path: FilePath, size: int) -> Iterator[ParquetChunk]:
    files, before = parquet_files(path), 0
    keys = folder_keys(path, files) if Path(path).is_dir() else pl.DataFrame()
    for number, file in enumerate(files):
        rows, columns = parquet_shape(file)
        for start in range(0, max(rows, 1), step := _rows_in(size, columns)):
            yield ParquetChunk(shown_name(path), file.resolve(), start, step, before, keys.slice(number, 1))
        before += rows


def _rows_in(size: int, columns: int) -> int:
    return size // (BYTES_PER_CELL * max(columns, 1)) + 1


def _scan(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(file.resolve(), glob=False, hive_partitioning=False)
