"""A table in any format into a Table."""

from __future__ import annotations

import io
from pathlib import Path

import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath, split_sheet
from samewise.io.readers.cells import frame_table
from samewise.io.readers.delimited import delimited_grid
from samewise.io.readers.grid import Grid
from samewise.io.readers.json_records import json_table
from samewise.io.readers.margins import header_of, tabulate
from samewise.io.readers.streams import COMPRESSIONS, empty_file, format_suffix, read_bytes, read_text
from samewise.io.readers.table import Table, check_shape

DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", "")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
PARQUET_SUFFIXES = (".parquet", ".pq")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (*DELIMITED_SUFFIXES, *JSON_SUFFIXES, *PARQUET_SUFFIXES, *WORKBOOK_SUFFIXES)


def read_table(path: FilePath, encoding: str | None = None) -> Table:
    """A table under its header, in the format that the extension names; an unknown one means delimited text."""
    rows = read_rows(path, encoding)
    return rows if isinstance(rows, Table) else tabulate(rows, header_of(rows)).whole()


def read_rows(path: FilePath, encoding: str | None = None) -> Table | Grid:
    """A Table where the format names the columns."""
    file, sheet = split_sheet(path)
    suffix = format_suffix(file)
    if suffix in WORKBOOK_SUFFIXES:
        from samewise.io.readers.workbooks import only_table, sheet_grids

        return only_table(sheet_grids(read_bytes(file), file, sheet))
    if suffix in PARQUET_SUFFIXES:
        return frame_table(_parquet(path), path)
    if suffix in JSON_SUFFIXES:
        return json_table(read_text(path, encoding), path)
    return delimited_grid(read_text(path, encoding), path)


def _parquet(path: FilePath) -> pl.DataFrame:
    file = Path(path)
    is_plain = file.suffix.lower() not in COMPRESSIONS and file.is_file() and file.stat().st_size > 0
    if not is_plain and not (raw := read_bytes(path)):
        raise empty_file(path)
    try:
        scan = pl.scan_parquet(file.resolve() if is_plain else io.BytesIO(raw), glob=False, hive_partitioning=False)
        check_shape(path, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError("is cut off, unreadable or not a Parquet file", "Export it again.", file=path) from error
