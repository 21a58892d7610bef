"""Tables of findings or plain reports. The header is found by its names, and a broken row costs only itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.io.readers.cells import frame_table
from samewise.io.readers.delimited import delimited_grid
from samewise.io.readers.dialects import SEPARATORS, Dialect, head_rows
from samewise.io.readers.grid import Grid
from samewise.io.readers.headers import HEAD_ROWS, Header
from samewise.io.readers.margins import TOTALS, labels_totals, tabulate
from samewise.io.readers.table import Table, spelled_lines
from samewise.vulns.readers.fields import BrokenRecord
from samewise.vulns.readers.plain import FIELDS, SUBSTANCE, Doubts, field_of, plain_report
from samewise.vulns.readers.scanners import column_key, named_columns, scanner_of
from samewise.vulns.report import Report

_TITLES = 300  # characters that may stand above the header of plain reports
_LISTS = ("vendor", "product", "version", "credit")


def no_header() -> InputError:
    remedy = f"Give a Nessus, Tenable, Qualys or OpenVAS export, or name the columns from {', '.join(FIELDS[:12])}."
    return InputError("has no header that samewise knows", remedy)


def delimited_tables(text: str, file: str) -> list[Table]:
    """None, unless some separator gives a known header."""
    for separator in SEPARATORS:
        above = 0
        for cells in head_rows(text, separator):
            # Below prose, or drawn with bars, it is a table inside one advisory's text.
            is_alone = above <= _TITLES and (separator != "|" or any(cells[:1]))
            if _is_header(cells) and (is_alone or scanner_of(map(column_key, cells))):
                return _tables(delimited_grid(text, file, Dialect.of(separator, cells)))
            above += len("".join(cells).strip())
    return []


def workbook_tables(raw: bytes, file: str) -> list[Table]:
    """Of every sheet that has a known header."""
    from samewise.io.readers.workbooks import sheet_grids

    sheets = {grid.sheet: _tables(grid) for grid in sheet_grids(raw, file)}
    if not (tables := [table for found in sheets.values() for table in found]):
        raise no_header()
    if others := ", ".join(repr(name) for name, found in sheets.items() if not found):
        remark = f"other sheets have no header that samewise knows, and were not read: {others}."
        tables[0] = replace(tables[0], remarks=(*tables[0].remarks, remark))
    return tables


def columnar_table(raw: bytes, file: str) -> Table:
    kind, read = ("Parquet", pl.read_parquet) if raw.startswith(b"PAR1") else ("Arrow", pl.read_ipc)
    try:
        return known_frame(read(raw), file)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"is a damaged {kind} file", "Export it again.") from error


def known_frame(frame: object, file: str) -> Table:
    table = frame_table(frame, file)
    if not _is_header(table.cells.columns):
        raise no_header()
    return table


def without_totals(table: Table) -> Table:
    """No flaw is called Total, so such a row need not add up, and may stand anywhere."""
    if table.cells.is_empty():
        return table
    texts = _texts(table)
    labels = texts.select(pl.coalesce(pl.all())).to_series()
    short = (labels.str.len_chars() < 30) & labels.str.contains(r"(?i)tota|sum|gesamt|合")
    rows = [row for row in short.arg_true() if labels_totals(list(texts.row(row)))]
    if not rows:
        return table
    lines = np.union1d(table.skipped.get(TOTALS, table.lines[rows]), table.lines[rows])
    return replace(table.filter(~table.lines.is_in(lines.tolist())), skipped={**table.skipped, TOTALS: lines})


def table_reports(table: Table, doubts: Doubts) -> Iterator[tuple[Report | BrokenRecord, str]]:
    """Each row's report or fault, with its place."""
    unit = f"sheet {table.sheet!r}, {table.unit}" if table.sheet else table.unit
    for fault, lines in groupby(sorted(table.faults), table.faults.__getitem__):
        yield BrokenRecord(f"{fault.cause}. {fault.remedy}"), spelled_lines(unit, list(lines))
    names = table.cells.columns
    keys = named_columns(names)
    scanner, lists = scanner_of(keys), [name for name in names if field_of(name) in _LISTS]
    for line, cells in zip(table.lines.to_list(), _texts(table).fill_null("").iter_rows(), strict=True):
        place = f"{unit} {line}"
        try:
            if scanner:  # of two columns of one name, the first counts
                yield scanner.report(dict(zip(keys[::-1], cells[::-1], strict=True))), place
            else:
                row = dict(zip(names, cells, strict=True))
                row |= {name: row[name].replace(";", "\n").splitlines() for name in lists}
                yield plain_report(row, doubts, place, in_table=True), place
        except BrokenRecord as error:
            yield error, place


def _tables(grid: Grid) -> list[Table]:
    """Exports that were joined end to end bring their own headers."""
    head = enumerate(grid[:HEAD_ROWS].rows())
    first, names = next(((number, row) for number, row in head if _is_header(row)), (None, []))
    if first is None:
        return []
    headers, keys = {first: names}, [column_key(name) for name in names if name]
    starts = grid[first:].column(0).str.slice(0, 80).str.to_lowercase().str.replace_all("[^a-z0-9]", "")
    for row in starts.is_in(keys).arg_true() + first:
        if (cells := grid[row : row + 1].rows()[0]) != names and _is_header(cells):
            headers[row] = names = cells
    tables = []
    for (row, names), end in zip(headers.items(), [*headers, len(grid)][1:], strict=True):
        # People leave out empty cells at the end of a row; scanners do not.
        is_scanner = scanner_of(column_key(name or "") for name in names)
        least = max(number for number, name in enumerate(names, 1) if name) if is_scanner else 2
        part = grid[:end] if row == first else replace(grid[row:end], remarks=())
        tables.append(tabulate(part, Header(row if row == first else 0, True, True), least))
    return tables


def _is_header(cells: Iterable[str | None]) -> bool:
    names = [cell for cell in cells if cell and len(cell) < 80 and not cell.rstrip().endswith(":")]
    fields = set(map(field_of, names)) - {None}
    return scanner_of(map(column_key, names)) is not None or (len(fields) > 1 and bool(fields & SUBSTANCE))


def _texts(table: Table) -> pl.DataFrame:
    return table.cells.with_columns(pl.selectors.list().list.join("\n"))
