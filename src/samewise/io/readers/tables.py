"""A table in any format into a Table."""

from __future__ import annotations

from samewise.core.databases import address_of
from samewise.core.errors import shown_name
from samewise.core.files import FilePath, parquet_parts, split_sheet
from samewise.io.readers.cells import frame_table
from samewise.io.readers.columnar import (
    ARROW_SUFFIXES,
    arrow_frame,
    database_frame,
    parquet_folder_frame,
    parquet_frame,
)
from samewise.io.readers.delimited import delimited_grid
from samewise.io.readers.grid import Grid
from samewise.io.readers.json_records import json_table
from samewise.io.readers.margins import header_of, tabulate
from samewise.io.readers.streams import format_suffix, read_bytes, read_text
from samewise.io.readers.table import Table

DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", "")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
PARQUET_SUFFIXES = (".parquet", ".pq")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (*DELIMITED_SUFFIXES, *JSON_SUFFIXES, *PARQUET_SUFFIXES, *ARROW_SUFFIXES, *WORKBOOK_SUFFIXES)


def is_binary_table(path: FilePath) -> bool:
    """A table in a database, a folder of Parquet files, or a file of Parquet, Arrow or Excel."""
    if address_of(path) or parquet_parts(path):
        return True
    return format_suffix(split_sheet(path)[0]) in (*WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES, *ARROW_SUFFIXES)


def read_table(path: FilePath, encoding: str | None = None) -> Table:
    """A table under its header, in the format that the extension names; an unknown one means delimited text."""
    rows = read_rows(path, encoding)
    return rows if isinstance(rows, Table) else tabulate(rows, header_of(rows)).whole()


def read_rows(path: FilePath, encoding: str | None = None) -> Table | Grid:
    """A Table where the format names the columns."""
    if address := address_of(path):
        return frame_table(database_frame(address), str(address))
    if parquet_parts(path):
        return frame_table(parquet_folder_frame(path), path)
    file, sheet = split_sheet(path)
    suffix, name = format_suffix(file), shown_name(path)
    if suffix in WORKBOOK_SUFFIXES:
        from samewise.io.readers.workbooks import only_table, sheet_grids

        return only_table(sheet_grids(read_bytes(file), shown_name(file), sheet))
    if suffix in PARQUET_SUFFIXES:
        return frame_table(parquet_frame(path), name)
    if suffix in ARROW_SUFFIXES:
        return frame_table(arrow_frame(path), name)
    if suffix in JSON_SUFFIXES:
        return json_table(read_text(path, encoding), name)
    return delimited_grid(read_text(path, encoding), name)
