"""Table: cells as text with their places."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl
import polars.selectors as cs

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.io.readers.streams import MAX_CELL_CHARACTERS, huge_cell

MAX_COLUMNS = 16_384
MAX_CELLS = 200_000_000
HEAD_ROWS = 200
"""How many rows are looked at to find the separator and the header."""


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of text. A cell has no blanks around it and is null if blank; a column of lists holds several values."""

    name: str
    cells: pl.DataFrame
    lines: pl.Series  # where each row starts, counted from 1
    unit: str = "line"  # or "row", where a source has no lines
    typed: pl.DataFrame | None = None  # the same cells with their own types, where a source has types
    sheet: str | None = None
    notes: tuple[str, ...] = ()  # for the summary

    @classmethod
    def of(
        cls,
        name: FilePath,
        cells: pl.DataFrame,
        lines: pl.Series | None = None,
        unit: str = "line",
        typed: Mapping[str, pl.Series] | None = None,
    ) -> Table:
        """Trim the cells, drop the empty rows and hold the limit on cell size."""
        if lines is None:
            lines = pl.int_range(1, cells.height + 1, eager=True)
        if not cells.width:
            return cls(str(name), cells, lines.clear(), unit)
        names = cells.columns
        cells = numbered(cells).select(_trimmed(pl.nth(n), dtype) for n, dtype in enumerate(cells.dtypes))
        size = pl.max_horizontal(cs.string().str.len_chars(), cs.list().list.join("").str.len_chars())
        sizes = cells.select(size).to_series()
        cells.columns = names
        own = pl.DataFrame([typed.get(column.name, column) for column in cells]) if typed else None
        table = cls(str(name), cells, lines.cast(pl.Int64).rename("line"), unit, own)
        if len(huge := (sizes > MAX_CELL_CHARACTERS).arg_true()):
            raise huge_cell(name, table.place(huge[0]))
        return table.filter(sizes.is_not_null())

    def filter(self, keep: pl.Series) -> Table:
        typed = None if self.typed is None else self.typed.filter(keep)
        return replace(self, cells=self.cells.filter(keep), lines=self.lines.filter(keep), typed=typed)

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


def check_shape(name: FilePath, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"has more than {MAX_COLUMNS:,} columns, which is the limit", "Keep fewer.", file=name)
    if rows * columns > MAX_CELLS:
        cause = f"has more than {MAX_CELLS:,} cells, empty ones included, which is the limit"
        raise InputError(cause, "Delete the rows and columns that you do not need.", file=name)


def numbered(cells: pl.DataFrame) -> pl.DataFrame:
    """The columns named by their positions, since Polars takes a name such as `*` for a pattern."""
    return cells.rename({name: str(n) for n, name in enumerate(cells.columns)})


def _trimmed(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    is_text = dtype == pl.String
    text = (column if is_text else pl.element()).str.strip_chars()
    if is_text:
        return pl.when(text != "").then(text)
    values = column.list.eval(text.filter(text != ""))
    return pl.when(values.list.len() > 0).then(values)
