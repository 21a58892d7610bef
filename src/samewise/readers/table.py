"""Table: cells as text with their places, and finding the header among the rows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median_high

import polars as pl

from samewise.errors import InputError
from samewise.readers.streams import MAX_CELL_CHARACTERS, FilePath

MAX_COLUMNS = 16_384
MAX_CELLS = 200_000_000
HEAD_ROWS = 200
"""How many rows are looked at to find the separator and the header."""

_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of text. A cell has no blanks around it and is null if blank; a column of lists holds several values."""

    name: str
    cells: pl.DataFrame
    lines: pl.Series  # where each row starts, counted from 1
    unit: str = "line"  # or "row", where a source has no lines

    @classmethod
    def of(cls, name: FilePath, cells: pl.DataFrame, lines: pl.Series | None = None, unit: str = "line") -> Table:
        """Trim the cells, drop the empty rows and hold the limit on cell size."""
        if lines is None:
            lines = pl.int_range(1, cells.height + 1, eager=True)
        if not cells.width:
            return cls(str(name), cells, lines.clear(), unit)
        cells = pl.DataFrame([_trimmed(column) for column in cells])
        table = cls(str(name), cells, lines.cast(pl.Int64).rename("line"), unit)
        for column in cells:
            sizes = (column if column.dtype == pl.String else column.list.join("")).str.len_chars()
            if (huge := sizes > MAX_CELL_CHARACTERS).any():
                raise huge_cell(name, table.place(huge.arg_true()[0]))
        return table.filter(cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series())

    def filter(self, keep: pl.Series) -> Table:
        return replace(self, cells=self.cells.filter(keep), lines=self.lines.filter(keep))

    def place(self, *rows: int) -> str:
        """Where some rows are, for a message: "line 4", or "lines 4 and 9"."""
        *others, last = (str(self.lines[row]) for row in rows)
        return f"{self.unit}s {', '.join(others)} and {last}" if others else f"{self.unit} {last}"

    def column(self, name: str) -> str | None:
        """The column of this name, whatever the letter case and the blanks around it."""
        return find_name(self.cells.columns, name)

    def with_header(self) -> Table:
        """Make the first row the names of the columns."""
        header = self.cells.row(0)
        self._check_is_header(header)
        cells = self.cells.rename(dict(zip(self.cells.columns, column_names(header), strict=True)))
        # The header stands again where exports were joined end to end.
        is_header = pl.all_horizontal(pl.nth(n).eq_missing(cell) for n, cell in enumerate(header))
        body = replace(self, cells=cells).filter(~cells.select(is_header).to_series())
        used = [column for column, cell in zip(body.cells, header, strict=True) if cell or column.count()]
        return replace(body, cells=pl.DataFrame(used))

    def _check_is_header(self, header: Sequence[str | None]) -> None:
        first = self.cells.to_series(0)
        counts_columns = list(header) == [str(n) for n in range(len(header))]
        if header[0] and len(first) > 1 and not counts_columns and first.str.contains(r"^\d+$").all():
            cause = "the first row holds data, where the names of the columns should be"
            raise InputError(cause, "Add a header row.", file=self.name, place=self.place(0))


def fold_name(name: str) -> str:
    return " ".join(name.split()).casefold()


def find_name(names: Iterable[str], wanted: str) -> str | None:
    """The name that is spelled as `wanted`, or else the first that differs from it in case or blanks only."""
    alike = [name for name in names if fold_name(name) == fold_name(wanted)]
    return wanted if wanted in alike else next(iter(alike), None)


def column_names(header: Iterable[str | None]) -> list[str]:
    """Distinct names: a blank third one becomes `column 3`, and a second `phone` becomes `phone 2`."""
    given = [" ".join((cell or "").split()) for cell in header]
    reserved = {fold_name(name) for name in given}
    uses: dict[str, int] = {}
    names = []
    for position, cell in enumerate(given, 1):
        name = stem = cell or f"column {position}"
        while fold_name(name) in uses or (name != cell and fold_name(name) in reserved):
            uses[fold_name(stem)] = uses.get(fold_name(stem), 1) + 1
            name = f"{stem} {uses[fold_name(stem)]}"
        uses[fold_name(name)] = 1
        names.append(name)
    return names


def header_position(rows: Sequence[Sequence[str | None]]) -> int:
    """Which of a sheet's first rows starts the table, below any titles and notes. Empty rows are among `rows`."""
    filled = [[cell.strip() for cell in row if cell and cell.strip()] for row in rows]
    usual = median_high([len(cells) for cells in filled if len(cells) > 1] or [1])
    used = [n for n, cells in enumerate(filled) if cells]

    def is_title(n: int) -> bool:
        cells = filled[n]
        if len(cells) == 1:
            heads_an_index = len(rows[n]) == usual == 2 and not rows[n][0]
            return usual > 1 and not heads_an_index
        fuller = next((m for m in used if m > n and len(filled[m]) > len(cells)), None)
        if cells[0].startswith("# ") and len(rows[n]) != usual:
            return True
        if fuller is None or any(_NUMBER.fullmatch(cell) for cell in filled[fuller]):
            return False
        set_apart = not all(filled[n:fuller]) or len(rows[n]) < len(rows[fuller]) or cells[0].endswith(":")
        return 2 * len(cells) <= usual or (len(cells) == 2 and set_apart)

    return next((n for n in used if not is_title(n)), used[0] if used else 0)


def without_footer(table: Table) -> Table:
    """Drop the remarks under a table: rows that hold only some words in the first cell, after an empty row."""
    if table.cells.width < 3:
        return table
    tail, lines = table.cells.tail(HEAD_ROWS).rows(), table.lines.tail(HEAD_ROWS).to_list()
    end = None
    for n in range(len(tail) - 1, 0, -1):
        if " " not in (tail[n][0] or "") or any(tail[n][1:]):
            break
        if lines[n] > lines[n - 1] + 1 + sum(cell.count("\n") for cell in tail[n - 1] if cell):
            end = lines[n]
    return table if end is None else table.filter(table.lines < end)


def check_shape(name: FilePath, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"has more than {MAX_COLUMNS:,} columns, which is the limit", "Keep fewer.", file=name)
    if rows * columns > MAX_CELLS:
        cause = f"has more than {MAX_CELLS:,} cells, empty ones included, which is the limit"
        raise InputError(cause, "Delete the rows and columns that you do not need.", file=name)


def huge_cell(name: FilePath, place: str | None) -> InputError:
    cause = f"a value is longer than {MAX_CELL_CHARACTERS:,} characters, which is the limit"
    return InputError(cause, "Shorten it, or close the quote that opens it.", file=name, place=place)


def empty_file(name: FilePath) -> InputError:
    return InputError("the file is empty", "Check the path, or export the file again.", file=name)


def _trimmed(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return column.str.strip_chars().replace("", None)
    values = column.list.eval(pl.element().str.strip_chars().replace("", None).drop_nulls())
    return pl.select(pl.when(values.list.len() > 0).then(values)).to_series().rename(column.name)
