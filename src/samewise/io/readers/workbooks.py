"""The sheets of an xlsx workbook as Grids."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from dataclasses import replace
from functools import reduce
from pathlib import PurePosixPath
from xml.etree import ElementTree

import fastexcel
import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.io.readers.grid import Grid, Numbers
from samewise.io.readers.streams import check_unpacked_size, empty_file
from samewise.io.readers.table import check_shape, find_name

Merge = tuple[int, int, int]
"""The column, the first row and the last row of merged cells, counted from 0."""

_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})""")
_ABOUT = re.compile(r"\b(notes?|info(rmation)?|read ?me|about|cover|instructions|legend|help|meta ?data)\b", re.I)
_DAMAGE = (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, RuntimeError, EOFError, ValueError, KeyError)


def sheet_grids(raw: bytes, path: FilePath, sheet: str | None = None) -> list[Grid]:
    """The named sheet, or else all that are visible and not empty."""
    if not raw:
        raise empty_file(path)
    try:
        merges = _checked_merges(raw, path)
        book = fastexcel.read_excel(raw)
        names = book.sheet_names
        if sheet is None:
            names = [name for name in names if _is_visible(book, name)]
        elif found := find_name(names, sheet):
            names = [found]
        else:
            raise InputError(f"has no sheet {sheet!r}", f"Its sheets are: {', '.join(names)}.", file=path)
        grids = [_grid(book, name, merges.get(name, []), path) for name in names]
    except InputError:
        raise
    except (fastexcel.FastExcelError, *_DAMAGE) as error:
        cause = "is cut off, protected by a password or not an xlsx workbook"
        raise InputError(cause, "Save it again as xlsx or CSV.", file=path) from error
    if not (filled := [grid for grid in grids if grid.reaches.any()]):
        raise empty_file(path)
    return filled


def only_table(sheets: list[Grid]) -> Grid:
    """The one sheet that holds records. Lists after a table are for its menus, but one before it may be the data."""
    tables = [sheet for sheet in sheets if np.count_nonzero(sheet.reaches) > 1] or sheets
    tables = [sheet for sheet in tables if not _ABOUT.search(sheet.sheet or "")] or tables
    first, *others = tables
    if others := [sheet for sheet in others if _is_wide(sheet) or not _is_wide(first)]:
        cause = f"has tables on several sheets: {', '.join(str(sheet.sheet) for sheet in (first, *others))}"
        raise InputError(cause, f"Name one after the file, as in '{first.name}#{first.sheet}'.", file=first.name)
    if not (passed := [repr(sheet.sheet) for sheet in sheets if sheet is not first]):
        return first
    return replace(first, remarks=(f"other sheets were not read: {', '.join(passed)}.",))


def _is_wide(sheet: Grid) -> bool:
    return bool(sheet.reaches.max() > 1)


def _checked_merges(raw: bytes, path: FilePath) -> dict[str, list[Merge]]:
    """By sheet. The parser lays a sheet out in full, so one cell in a far corner would take all memory."""
    merges = {}
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        check_unpacked_size(path, len(raw), sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if "worksheets/" in member and member.endswith(".xml"):
                xml = archive.read(member)
                letters = set(re.findall(rb""" r=["']([A-Z]{1,7})\d[^>/]*>""", xml)) or {b"A"}
                rows = set(re.findall(rb""" r=["'][A-Z]+(\d{1,12})[^>/]*>""", xml)) or {b"1"}
                check_shape(path, max(map(int, rows)), max(map(_column_number, letters)))
                merges[PurePosixPath(member).name] = [
                    (_column_number(column) - 1, int(top) - 1, int(bottom) - 1)
                    for column, top, bottom in _MERGE.findall(xml)
                ]
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    return {
        sheet.get("name", ""): merges.get(files[link], [])
        for sheet in sheets
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - 64, letters, 0)


def _is_visible(book: fastexcel.ExcelReader, name: str) -> bool:
    return len(book.sheet_names) == 1 or book.load_sheet(name, header_row=None, n_rows=0).visible == "visible"


def _grid(book: fastexcel.ExcelReader, name: str, merges: list[Merge], path: FilePath) -> Grid:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    texts, numbers = sheet.to_polars(), book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    height, width = texts.shape
    cells, places = pl.Series(dtype=pl.String), np.arange(height * width).reshape(width, height).T
    if height and width:
        cells = _spelled(pl.concat(texts.get_columns()).rechunk(), pl.concat(numbers.get_columns()).rechunk())
        _fill_merged(places, cells, merges, sheet.selected_columns[0].absolute_index)
    grid = Grid.of(str(path), "row", cells.gather(places.ravel()), np.arange(1, height + 1), np.full(height, width))
    return replace(grid, sheet=name)


def _fill_merged(places: Numbers, cells: pl.Series, merges: list[Merge], first_column: int) -> None:
    """A cell that spans several rows counts in each of them that has a value of its own."""
    has_values = cells.is_not_null().to_numpy()[places].sum(axis=1) > 0
    for column, top, bottom in merges:
        if 0 <= (column := column - first_column) < places.shape[1] and 0 <= top < len(places):
            places[top : bottom + 1, column][has_values[top : bottom + 1]] = places[top, column]


def _spelled(text: pl.Series, number: pl.Series) -> pl.Series:
    """The parser's text has nine decimals at most, a time on every date and a date on every time."""
    rounded = (text.cast(pl.Float64, strict=False) != number).arg_true()
    text = text.scatter(rounded, [f"{value:.15g}" for value in number.gather(rounded)]) if len(rounded) else text
    return text.str.replace(r"^1899-12-31 (\d\d:\d\d:\d\d)$", "$1").str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
