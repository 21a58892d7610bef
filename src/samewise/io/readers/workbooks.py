"""One sheet of an xlsx workbook into a Table."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from functools import reduce

import fastexcel
import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.io.readers.margins import header_position, without_margins
from samewise.io.readers.streams import check_unpacked_size, empty_file, read_bytes
from samewise.io.readers.table import HEAD_ROWS, Table, check_shape, find_name


def sheet_rows(path: FilePath, sheet: str | None = None) -> Table:
    """The rows below any titles, of the named sheet or else of the only one that holds a table."""
    raw = read_bytes(path)
    if not raw:
        raise empty_file(path)
    try:
        _check_size(raw, path)
        book = fastexcel.read_excel(raw)
        names = book.sheet_names
        if sheet is None:
            return _only_table({name: _rows(book, name, path) for name in names if _is_visible(book, name)}, path)
        if found := find_name(names, sheet):
            return _only_table({found: _rows(book, found, path)}, path)
    except InputError:
        raise
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        cause = "is cut off, protected by a password or not an xlsx workbook"
        raise InputError(cause, "Save it again as xlsx or CSV.", file=path) from error
    raise InputError(f"has no sheet {sheet!r}", f"Its sheets are: {', '.join(names)}.", file=path)


def _check_size(raw: bytes, path: FilePath) -> None:
    """The parser lays a sheet out in full, so one cell in a far corner would take all memory."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        check_unpacked_size(path, len(raw), sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if "worksheets/" in member and member.endswith(".xml"):
                xml = archive.read(member)
                letters = set(re.findall(rb""" r=["']([A-Z]{1,7})\d[^>/]*>""", xml)) or {b"A"}
                rows = set(re.findall(rb""" r=["'][A-Z]+(\d{1,12})[^>/]*>""", xml)) or {b"1"}
                columns = max(reduce(lambda n, letter: 26 * n + letter - 64, name, 0) for name in letters)
                check_shape(path, max(map(int, rows)), columns)


def _is_visible(book: fastexcel.ExcelReader, name: str) -> bool:
    return len(book.sheet_names) == 1 or book.load_sheet(name, header_row=None, n_rows=0).visible == "visible"


def _rows(book: fastexcel.ExcelReader, name: str, path: FilePath) -> Table:
    texts = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    cells = pl.DataFrame([_spelled(text, number) for text, number in zip(texts, numbers, strict=True)])
    table = Table.of(path, cells, unit="row")
    if table.cells.is_empty():
        return table
    top = table.lines[0]
    header = top + header_position(cells.slice(top - 1, HEAD_ROWS).rows())
    return without_margins(table.filter(table.lines >= header))


def _spelled(text: pl.Series, number: pl.Series) -> pl.Series:
    """The parser's text has nine decimals at most, a time on every date and a date on every time."""
    rounded = (text.cast(pl.Float64, strict=False) != number).arg_true()
    text = text.scatter(rounded, [f"{value:.15g}" for value in number.gather(rounded)]) if len(rounded) else text
    return text.str.replace(r"^1899-12-31 (\d\d:\d\d:\d\d)$", "$1").str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")


def _only_table(sheets: dict[str, Table], path: FilePath) -> Table:
    filled = {name: table for name, table in sheets.items() if table.cells.height}
    if not filled:
        raise empty_file(path)
    tables = {name: table for name, table in filled.items() if min(table.cells.shape) > 1} or filled
    first, *others = tables
    if others:
        cause = f"has tables on several sheets: {', '.join(tables)}"
        raise InputError(cause, f"Name one after the file, as in '{path}#{first}'.", file=path)
    return tables[first]
