"""CSV and TSV, as people save them, into a Grid."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from samewise.core.blocks import each
from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.io.readers.dialects import Dialect, find_dialect
from samewise.io.readers.grid import Grid, Numbers
from samewise.io.readers.quoting import cut_rows
from samewise.io.readers.streams import empty_file, format_suffix

_ROWS_AT_ONCE = 12_500
_UNCLOSED = "a quote in this row is not closed"
_REMEDY = 'If the file is cut off, export it again. A quote inside a quoted cell is written "".'


def delimited_grid(text: str, path: FilePath, dialect: Dialect | None = None, first_line: int = 1) -> Grid:
    if not text or text.isspace():
        raise empty_file(path)
    text = text.replace("\n\ufeff", "\n")  # where files were joined end to end
    dialect = dialect or find_dialect(text, "\t" if format_suffix(path) in (".tsv", ".tab") else ",")
    rows, unclosed, remarks = cut_rows(text, dialect, first_line)
    parts = each(lambda part: _cells(part["text"], dialect.separator), rows.iter_slices(_ROWS_AT_ONCE))
    cells, widths = zip(*parts, strict=True)
    grid = Grid.of(str(path), "line", pl.concat(cells), rows["line"].to_numpy(), np.concatenate(widths))
    if not grid.reaches.any():
        raise empty_file(path)
    faults = {line: InputError(_UNCLOSED, _REMEDY, file=path, place=f"line {line}") for line in unclosed}
    return replace(grid, faults={**grid.faults, **faults}, remarks=remarks, is_unfinished=text[-1] not in "\r\n")


def _cells(rows: pl.Series, separator: str) -> tuple[pl.Series, Numbers]:
    """All cells in one column, and how many each row has.

    The parser is told that the separator ends a line, so that rows may differ in length; a second field marks the
    last cell of each.
    """
    end = f"\n.{separator}"
    text = f"cell\nend{separator}{rows.str.join(end).item()}{end}".encode()
    parsed = pl.read_csv(text, separator="\n", eol_char=separator, infer_schema=False)
    ends = parsed["end"].is_not_null().arg_true().cast(pl.Int64)
    return parsed["cell"], (ends - ends.shift(fill_value=-1)).to_numpy()
