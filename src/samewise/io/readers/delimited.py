"""CSV and TSV, as people save them, into a Table."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, zip_longest

import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.io.readers.margins import header_position, without_margins
from samewise.io.readers.streams import MAX_CELL_CHARACTERS, empty_file, format_suffix, huge_cell, read_text
from samewise.io.readers.table import HEAD_ROWS, Table, check_shape
from samewise.io.writers.spreadsheet import unguard_table

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""

_SEPARATORS = ",\t;|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_CODE_FENCE = re.compile(r"```\w*(\r?\n.*\n)```\s*", re.DOTALL)
_SAMPLE_CHARACTERS = 2**18
_BATCH_ROWS = 1000


def read_delimited(path: FilePath, encoding: str | None = None) -> Table:
    """A table under its header. A header without rows is no error here."""
    return parse_rows(read_text(path, encoding), path).with_header()


def parse_rows(text: str, path: FilePath) -> Table:
    """The rows below any titles. The first one is the header, if the file has one."""
    if csv.field_size_limit() < MAX_CELL_CHARACTERS:
        csv.field_size_limit(MAX_CELL_CHARACTERS)
    if fenced := _CODE_FENCE.fullmatch(text):
        text = fenced[1]
    if declared := _SEPARATOR_LINE.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(text, "\t" if format_suffix(path) in (".tsv", ".tab") else ",")
    rows = _rows(text, separator, path)
    head = _head(rows)
    if not head:
        raise empty_file(path)
    head = head[header_position([cells for _, cells in head]) :]
    table, short = _table(chain(head, rows), len(head[0][1]), path)
    table = without_margins(table)
    if short and short[0] == table.lines[-1] and not text.endswith(("\n", "\r")):
        cause = "the file is cut off: it ends in the middle of this row"
        raise InputError(cause, "Export it again, or complete the row.", file=path, place=f"line {short[0]}")
    return replace(table, cells=unguard_table(table.cells))


def _separator(text: str, default: str) -> str:
    """The separator that splits the most rows, and those most evenly."""

    def merit(separator: str) -> tuple[float, bool, float, int]:
        widths = []
        with suppress(csv.Error):
            rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
            widths = [len(row) for row in islice(rows, HEAD_ROWS) if "".join(row).strip(_SEPARATORS + " ")]
        if len(sample) < len(text) and len(widths) > 1:
            widths.pop()  # the sample may end in the middle of it
        first = next((n for n, width in enumerate(widths) if width > 1), None)
        if first is None:
            return 0, False, 0, 0
        table = widths[first:]
        width, count = Counter(width for width in table if width > 1).most_common(1)[0]
        if 2 * sum(width > 1 for width in table) <= len(table) or (separator != default and len(table) < first):
            return 0, False, 0, 0
        return sum(width > 1 for width in widths) / len(widths), separator == "\t", count / len(widths), width

    sample = text[:_SAMPLE_CHARACTERS]
    return max([default, *_SEPARATORS.replace(default, "")], key=merit)


def _rows(text: str, separator: str, path: FilePath) -> Iterator[Row]:
    last_line = ""

    def lines() -> Iterator[str]:
        nonlocal last_line
        for last_line in io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=""):  # noqa: UP028
            yield last_line

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    while True:
        try:
            for cells in reader:
                yield start, cells
                start = reader.line_num + 1
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise huge_cell(path, f"line {start}") from error
            if reader.line_num > start or last_line.count('"') % 2 or "end of data" in str(error):
                remedy = 'If the file is cut off, export it again. A quote inside a quoted cell is written "".'
                cause = "a quote in this row is not closed"
                raise InputError(cause, remedy, file=path, place=f"line {start}") from error
        # Text follows a closing quote, as in: "Weird Al" Yankovic. Spreadsheets read that too.
        yield start, next(csv.reader([last_line], delimiter=separator, skipinitialspace=True))
        start += 1


def _head(rows: Iterator[Row]) -> list[Row]:
    """The first rows, from the first that is not empty."""
    first = next((row for row in rows if "".join(row[1]).strip()), None)
    return [first, *islice(rows, HEAD_ROWS)] if first else []


def _table(rows: Iterable[Row], width: int, path: FilePath) -> tuple[Table, list[int]]:
    """The rows as columns, and the lines of those that have too few cells."""
    check_shape(path, 1, width)
    frames, short = [], []
    lines: list[int] = []
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH_ROWS)):
        for line, cells in batch:
            if len(cells) > width and "".join(cells[width:]).strip():
                cause = f"this row has {len(cells)} cells, but the first has {width}"
                remedy = "Put quotes around a cell that holds the separator, or name every column in the header."
                raise InputError(cause, remedy, file=path, place=f"line {line}")
            if len(cells) < width and "".join(cells).strip():
                short.append(line)
        lines.extend(line for line, _ in batch)
        check_shape(path, len(lines), width)
        columns = zip_longest(map(str, range(width)), *(cells for _, cells in batch))
        frames.append(pl.DataFrame([pl.Series(name, cells, pl.String) for name, *cells in islice(columns, width)]))
    return Table.of(path, pl.concat(frames, rechunk=True), pl.Series(lines)), short
