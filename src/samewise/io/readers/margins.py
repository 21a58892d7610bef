"""Telling a table from what people put around it: titles, units, totals and remarks."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import polars as pl

from samewise.io.readers.table import HEAD_ROWS, Table

_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")
_LONE_HEADER = re.compile(r"(\w+[ _])?(name|title|label|address|author)", re.IGNORECASE)
_UNIT = re.compile(r"\D{1,8}")
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)


def header_position(rows: Sequence[Sequence[str | None]]) -> int:
    """Which of a sheet's first rows starts the table, below any titles and notes. Empty rows are among `rows`."""
    filled = [[cell.strip() for cell in row if cell and cell.strip()] for row in rows]
    counts = sorted(len(cells) for cells in filled if len(cells) > 1) or [1]
    usual = counts[len(counts) // 2]
    used = [n for n, cells in enumerate(filled) if cells]

    def is_title(n: int) -> bool:
        cells, row = filled[n], rows[n]
        stands_apart = n + 1 not in used
        if len(cells) == 1:
            heads_an_index = len(row) == usual == 2 and not row[0]
            heads_a_list = len(row) == 1 and not stands_apart and _LONE_HEADER.fullmatch(cells[0])  # as in: Lee, Ann
            return usual > 1 and not heads_an_index and not heads_a_list
        if cells[0].startswith("# ") and len(row) != len(rows[used[-1]]):
            return True
        # A row of several cells gives way only to a fuller one that could be a header.
        fuller = next((m for m in used if m > n and len(filled[m]) > len(cells)), None)
        if fuller is None or any(map(_NUMBER.fullmatch, filled[fuller])) or "id" in map(str.lower, cells):
            return False
        if cells[0].endswith(":") or 2 * len(cells) <= usual:
            return True
        is_prose = len(row) < len(rows[fuller]) and re.search(r"[ \d]", "".join(cells)) is not None
        return len(cells) == 2 < usual and (is_prose or not all(filled[n:fuller]))

    return next((n for n in used if not is_title(n)), used[0] if used else 0)


def without_margins(table: Table) -> Table:
    """Drop a row of units under the header, and the remarks and the row of totals under the table."""
    table = _without_remarks(table)
    if _has_units_row(table.cells):
        table = table.filter(table.lines != table.lines[1])
    return table.filter(table.lines < table.lines[-1]) if _ends_with_totals(table.cells) else table


def _without_remarks(table: Table) -> Table:
    """Remarks are rows that hold only some words in the first cell, after an empty row."""
    if table.cells.width < 3:
        return table
    tail, lines = table.cells.tail(HEAD_ROWS).rows(), table.lines.tail(HEAD_ROWS).to_list()
    end = None
    for n in range(len(tail) - 1, 0, -1):
        if " " not in (tail[n][0] or "") or any(tail[n][1:]):
            break
        if lines[n] > lines[n - 1] + 1 + sum(cell.count("\n") for cell in tail[n - 1] if cell):
            end = lines[n]
    # A name that stands alone is a record where other records are as bare.
    if end is None or table.cells.filter(table.lines < end).select(_filled_cells().min()).item() == 1:
        return table
    return table.filter(table.lines < end)


def _filled_cells() -> pl.Expr:
    return pl.sum_horizontal(pl.all().is_not_null())


def _has_units_row(cells: pl.DataFrame) -> bool:
    """The second row has gaps, and otherwise only short words such as kg, each at the top of a column of numbers."""
    if cells.height < 4 or cells.width < 3 or all(cells.row(1)):
        return False
    return all(
        _UNIT.fullmatch(column[1]) and column[2:].str.contains(f"^{_NUMBER.pattern}$").mean() == 1
        for column in cells.head(HEAD_ROWS)
        if column[1]
    )


def _ends_with_totals(cells: pl.DataFrame) -> bool:
    """Total is also a company, so some column has to add up."""
    if cells.height < 4 or not _TOTAL.fullmatch(next(cell for cell in cells.row(-1) if cell)):
        return False
    columns = (column.str.replace(",", ".").cast(pl.Float64, strict=False) for column in cells)
    return any(column[-1] and math.isclose(column[:-1].sum(), column[-1], abs_tol=0.005) for column in columns)
