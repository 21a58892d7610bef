"""A frame as an xlsx workbook whose text cells are never formulas or links."""

from __future__ import annotations

import io
from datetime import datetime
from typing import BinaryIO

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from samewise.core.errors import InputError
from samewise.io.writers.formats import Output

MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 1_048_575, 16_384, 32_767

_EXACT_DIGITS = 15  # a spreadsheet rounds longer numbers
_PLAIN_NUMBER = r"^(?:0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9])$"
_WIDEST_COLUMN = 60


def write_workbook(frame: pl.DataFrame, stream: BinaryIO, path: Output) -> None:
    """Write one sheet with a fixed header and filters. `path` names the file in errors."""
    texts = frame.cast(pl.String)
    longest = texts.select(pl.all().str.len_chars().max().fill_null(0)).row(0)
    widths = [max(length, len(name)) for length, name in zip(longest, frame.columns, strict=True)]
    _check_size(frame, widths, path)
    try:
        _write_sheet(frame, texts, widths, whole := io.BytesIO())
    except FileCreateError as error:
        raise error.args[0] from error  # the OSError of its temporary files
    stream.write(whole.getbuffer())


def _write_sheet(frame: pl.DataFrame, texts: pl.DataFrame, widths: list[int], stream: BinaryIO) -> None:
    with xlsxwriter.Workbook(stream, {"constant_memory": True, "use_zip64": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # the clock would change the bytes
        sheet = book.add_worksheet()
        bold = book.add_format({"bold": True})
        for number, (name, width) in enumerate(zip(frame.columns, widths, strict=True)):
            sheet.set_column(number, number, min(width + 3, _WIDEST_COLUMN))
            sheet.write_string(0, number, name, bold)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, frame.height, frame.width - 1)
        cells = pl.DataFrame([_as_cells(column, text) for column, text in zip(frame, texts, strict=True)])
        for row, values in enumerate(cells.iter_rows(), 1):
            for number, value in enumerate(values):
                if isinstance(value, float):
                    sheet.write_number(row, number, value)
                elif value and value.startswith("<r>") and value.endswith("</r>"):
                    # XlsxWriter takes such a string for markup of its own, unless it comes in parts.
                    sheet.write_rich_string(row, number, value[0], value[1], value[2:])
                elif value:
                    sheet.write_string(row, number, value)


def _as_cells(column: pl.Series, text: pl.Series) -> pl.Series:
    """Numbers where a spreadsheet would give the whole column back as it is, unlike `007` or `1.50`; else text."""
    if column.dtype.is_float() and column.is_finite().all():
        return text.cast(pl.Float64)
    is_plain = text.str.contains(_PLAIN_NUMBER) & (text.str.len_bytes() <= _EXACT_DIGITS)
    return text.cast(pl.Float64) if is_plain.all() else text


def _check_size(frame: pl.DataFrame, widths: list[int], path: Output) -> None:
    remedy = "Write .csv, .tsv or .parquet instead."
    for count, limit, what in (frame.height, MAX_ROWS, "rows"), (frame.width, MAX_COLUMNS, "columns"):
        if count > limit:
            raise InputError(f"a sheet holds {limit:,} {what}, and there are {count:,}", remedy, file=path)
    for name, width in zip(frame.columns, widths, strict=True):
        if width > MAX_CELL_CHARACTERS:
            cause = f"a workbook's cell holds {MAX_CELL_CHARACTERS:,} characters, and one has {width:,}"
            raise InputError(cause, remedy, file=path, place=f"column {name!r}")
