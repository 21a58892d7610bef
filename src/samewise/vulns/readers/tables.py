"""Tables of findings or plain reports. The header is found by its names, and a broken row costs only itself."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from samewise.errors import InputError
from samewise.readers.cells import frame_table
from samewise.readers.streams import MAX_CELL_CHARACTERS
from samewise.readers.table import HEAD_ROWS, Table
from samewise.vulns.readers.fields import BrokenRecord
from samewise.vulns.readers.plain import FIELDS, SUBSTANCE, plain_report
from samewise.vulns.readers.scanners import column_key, named_columns, scanner_of
from samewise.vulns.report import Report

Row = tuple[str, list[str] | None]
"""A row's place, and its cells unless its quotes are broken."""

_SEPARATORS = ",;\t|"
_SAMPLE = 1 << 20
_LISTS = ("vendor", "product", "version", "credit")


def no_header() -> InputError:
    remedy = f"Give a Nessus, Tenable, Qualys or OpenVAS export, or name the columns from {', '.join(FIELDS[:12])}."
    return InputError("has no header that samewise knows", remedy)


def delimited_rows(text: str) -> Iterator[Row] | None:
    """The rows, if some separator gives a known header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    for separator in _SEPARATORS:
        if any(cells and _is_header(cells) for _, cells in islice(_split(text[:_SAMPLE], separator), HEAD_ROWS)):
            return _split(text, separator)
    return None


def workbook_rows(raw: bytes) -> Iterator[Row]:
    from samewise.readers.workbooks import sheet_rows

    with TemporaryDirectory() as folder:
        (file := Path(folder, "book.xlsx")).write_bytes(raw)
        try:
            return _rows_of(sheet_rows(file))
        except InputError as error:
            raise InputError(error.cause, "Save the sheet that holds the reports as CSV.") from error


def parquet_rows(raw: bytes) -> Iterator[Row]:
    try:
        return frame_rows(pl.read_parquet(raw))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError("is a damaged Parquet file", "Export it again.") from error


def frame_rows(frame: object) -> Iterator[Row]:
    table = frame_table(frame, "the data frame")
    return chain([("the header", table.cells.columns)], _rows_of(table))


def table_reports(rows: Iterable[Row], undated: list[str]) -> Iterator[tuple[Report | BrokenRecord, str]]:
    """Each row's report or fault, with its place. Exports that were joined end to end bring their own headers."""
    keys: list[str] = []
    scanner, after_fault, named = None, False, 0
    for place, cells in rows:
        if cells is not None and not "".join(cells).strip():
            continue
        if cells is not None and (not keys or column_key(cells[0]) in keys) and _is_header(cells):
            keys = named_columns(cells)
            scanner, named = scanner_of(keys), max(n for n, key in enumerate(keys, 1) if key)
        elif keys and (fault := _fault(cells, len(keys), named if scanner else 0)):
            if not (after_fault and (cells is None or len(cells) < named)):  # else a line of the broken row's text
                yield BrokenRecord(fault), place
            after_fault = True
        elif keys and cells and not (after_fault and len(cells) == 1):
            after_fault = False
            row = {key: cell for key, cell in reversed(list(zip(keys, cells, strict=False))) if key}
            try:
                yield scanner.report(row) if scanner else _plain(row, place, undated), place
            except BrokenRecord as error:
                yield error, place
    if not keys:
        raise no_header()


def _plain(row: dict[str, str], place: str, undated: list[str]) -> Report:
    lists = {name: row[name].replace(";", "\n").splitlines() for name in _LISTS if name in row}
    return plain_report(row | lists | {"id": row.get("id", "").strip()}, lambda: undated.append(place))


def _fault(cells: list[str] | None, most: int, least: int) -> str:
    if cells is None:
        return 'has a quote that is not closed. A quote inside a quoted cell is written "".'
    if len(cells) < least or "".join(cells[most:]).strip():
        return f"has {len(cells)} cells, but the header has {most}. Mend its separators or quotes."
    return ""


def _is_header(cells: list[str]) -> bool:
    keys = {column_key(cell) for cell in cells if len(cell) < 80 and not cell.rstrip().endswith(":")}
    return scanner_of(keys) is not None or (len(keys & set(FIELDS)) > 1 and bool(keys & SUBSTANCE))


def _split(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline="").readlines()
    start = 0
    while start < len(lines):
        first = start
        rest = (lines[number] for number in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield f"line {start + 1}", cells
                start = first + reader.line_num
        except csv.Error:
            # Spreadsheets read `"Weird Al" Yankovic` too. Otherwise the rows that the open quote swallowed are tried.
            alone = first + reader.line_num == start + 1 and lines[start].count('"') % 2 == 0
            fits = alone and len(lines[start]) < MAX_CELL_CHARACTERS
            yield f"line {start + 1}", next(csv.reader([lines[start]], delimiter=separator)) if fits else None
            start += 1


def _rows_of(table: Table) -> Iterator[Row]:
    cells = table.cells.with_columns(pl.selectors.list().list.join("\n")).fill_null("")
    return ((table.place(number), list(row)) for number, row in enumerate(cells.iter_rows()))
