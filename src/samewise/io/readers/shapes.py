"""How large a table is, estimated without reading it into memory."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from samewise.core.databases import address_of
from samewise.core.files import FilePath, is_standard, split_sheet
from samewise.io.readers.cells import is_frame
from samewise.io.readers.chunks import BYTES_PER_CELL, dialect_of, is_delimited, parquet_files, parquet_shape
from samewise.io.readers.quoting import cut_rows
from samewise.io.readers.streams import COMPRESSIONS, byte_blocks, format_suffix
from samewise.io.readers.tables import is_binary_table

LINES = ".jsonl", ".ndjson"
USUAL_ROW, SHORT_ROW, SHORT_CELL = 100, 20, 3  # bytes
USUAL_PACKING, TIGHT_PACKING = 3, 20


class Shape(NamedTuple):
    rows: int = 0
    cells: int = 0
    text_bytes: int = 0


def is_table(source: Any) -> bool:
    if is_frame(source) or not isinstance(source, str | PathLike):
        return is_frame(source)
    return is_binary_table(source) or is_delimited(source) or format_suffix(source) in LINES


def shape_of(source: Any, *, roughly: bool = False) -> Shape:
    """Nothing for a database, or for a pipe, which can be read only once. `roughly` reads no text, and errs high."""
    if is_frame(source):
        rows, columns = getattr(source, "shape", (0, 0))
        return Shape(rows, rows * columns, BYTES_PER_CELL * rows * columns)
    if address_of(source) or is_standard(source):
        return Shape()
    if files := parquet_files(source):
        sizes = {file: size for file in files if (size := file.stat().st_size)}
        shapes = list(map(parquet_shape, sizes))
        cells = sum(rows * columns for rows, columns in shapes)
        text_bytes = max(BYTES_PER_CELL * cells, USUAL_PACKING * sum(sizes.values()))
        return Shape(sum(rows for rows, _ in shapes), cells, text_bytes)
    if not (file := Path(split_sheet(source)[0])).is_file():
        return Shape()
    size, is_packed = file.stat().st_size, file.suffix.lower() in COMPRESSIONS
    if is_binary_table(source):
        return Shape(size // USUAL_ROW, size // BYTES_PER_CELL, size)
    if roughly:
        size *= TIGHT_PACKING if is_packed else 1
        return Shape(size // SHORT_ROW, size // SHORT_CELL, size)
    return _text_shape(file, sum(map(len, byte_blocks(file))) if is_packed else size)


def _text_shape(file: FilePath, size: int) -> Shape:
    """The first block stands for all. Lines would not do for rows, since a cell may hold many."""
    block = next(byte_blocks(file), b"")
    if not (text := block.decode("latin-1").replace("\0", "")).strip():  # which keeps the separators of any encoding
        return Shape()
    if format_suffix(file) in LINES:
        rows, cells = text.count("\n"), text.count('":')
    else:
        rows = cut_rows(text, dialect := dialect_of(text, file), 0)[0].height
        cells = rows * dialect.width
    return Shape(*(count * size // len(block) for count in (rows, cells, len(text))))
