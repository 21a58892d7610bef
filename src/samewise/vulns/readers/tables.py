"""Tables of findings or plain reports. The header is found by its names, and a broken row costs only itself."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from samewise.core.errors import InputError
from samewise.io.readers.cells import frame_table
from samewise.io.readers.streams import MAX_CELL_CHARACTERS
from samewise.io.readers.table import HEAD_ROWS, Table
from samewise.vulns.readers.fields import BrokenRecord
from samewise.vulns.readers.plain import FIELDS, SUBSTANCE, plain_report
from samewise.vulns.readers.scanners import column_key, named_columns, scanner_of
from samewise.vulns.report import Report

Row = tuple[str, list[str] | None]
"""A row's place, and its cells unless its quotes are broken."""

_SEPARATORS = ",;\t|"
_SAMPLE = 1 << 20
_TITLES = 300  # characters that may stand above the header of plain reports
_LISTS = ("vendor", "product", "version", "credit")


def no_header() -> InputError:
    remedy = f"Give a Nessus, Tenable, Qualys or OpenVAS export, or name the columns from {', '.join(FIELDS[:12])}."
    return InputError("has no header that samewise knows", remedy)


def delimited_rows(text: str) -> Iterator[Row] | None:
    """The rows, if some separator gives a known header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    for separator in _SEPARATORS:
        above = 0
        with suppress(InputError):
            for _, cells in islice(_split(text[:_SAMPLE], separator), HEAD_ROWS):
                if cells and _is_header(cells):
                    # Below prose, or drawn with bars, it is a table inside one advisory's text.
                    is_alone = above <= _TITLES and (separator != "|" or cells[0])
                    if is_alone or scanner_of(map(column_key, cells)):
                        return _split(text, separator)
                above += len("".join(cells or ()).strip())
    return None


def workbook_rows(raw: bytes) -> Iterator[Row]:
    from samewise.io.readers.workbooks import sheet_rows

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
    scanner, named = None, 0
    broken: list[str] = []  # the places of a row whose quotes are broken, and of the further lines of its text
    for place, cells in rows:
        if cells is not None and not "".join(cells).strip("` \t\r\n"):
            continue
        if keys and (cells is None or (broken and len(cells) < named)):
            broken.append(place)
            continue
        yield from _broken_quotes(broken)
        if cells and (not keys or column_key(cells[0]) in keys) and _is_header(cells):
            keys = named_columns(cells)
            scanner, named = scanner_of(keys), max(n for n, key in enumerate(keys, 1) if key)
        elif cells and keys:
            try:
                row = _row(keys, cells, named if scanner else 2)
                yield scanner.report(row) if scanner else _plain(row, place, undated), place
            except BrokenRecord as error:
                yield error, place
    yield from _broken_quotes(broken)
    if not keys:
        raise no_header()


def _broken_quotes(places: list[str]) -> Iterator[tuple[BrokenRecord, str]]:
    if places:
        cause = 'has a quote that is not closed. A quote inside a quoted cell is written "".'
        yield BrokenRecord(cause), " to ".join(dict.fromkeys((places[0], places[-1])))
        places.clear()


def _row(keys: list[str], cells: list[str], least: int) -> dict[str, str]:
    """People leave out empty cells at the end of a row; scanners do not."""
    if len(cells) < least or "".join(cells[len(keys) :]).strip():
        raise BrokenRecord(f"has {len(cells)} cells, but the header has {len(keys)}. Mend its separators or quotes.")
    return dict(reversed(list(zip(keys, cells, strict=False))))  # of two columns of one name, the first counts


def _plain(row: dict[str, str], place: str, undated: list[str]) -> Report:
    lists = {name: row[name].replace(";", "\n").splitlines() for name in _LISTS if name in row}
    return plain_report(row | lists | {"id": row.get("id", "").strip()}, lambda: undated.append(place))


def _is_header(cells: list[str]) -> bool:
    keys = {column_key(cell) for cell in cells if len(cell) < 80 and not cell.rstrip().endswith(":")}
    return scanner_of(keys) is not None or (len(keys & set(FIELDS)) > 1 and bool(keys & SUBSTANCE))


def _split(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline="").readlines()
    start, reread = 0, 0
    while start < len(lines):
        first = start
        rest = (lines[number] for number in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield f"line {start + 1}", cells
                start = first + reader.line_num
        except csv.Error as error:
            if (reread := reread + first + reader.line_num - start) > 10 * len(lines):
                cause = "has too many broken quotes to be read from here on"
                raise InputError(cause, "Export it again.", place=f"line {start + 1}") from error
            # Spreadsheets read `"Weird Al" Yankovic` too. Otherwise the rows that the open quote swallowed are tried.
            alone = first + reader.line_num == start + 1 and lines[start].count('"') % 2 == 0
            fits = alone and len(lines[start]) < MAX_CELL_CHARACTERS
            yield f"line {start + 1}", next(csv.reader([lines[start]], delimiter=separator)) if fits else None
            start += 1


def _rows_of(table: Table) -> Iterator[Row]:
    cells = table.cells.with_columns(pl.selectors.list().list.join("\n")).fill_null("")
    return ((table.place(number), list(row)) for number, row in enumerate(cells.iter_rows()))
