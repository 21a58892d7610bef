"""Table: cells as text with their places."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import ArrayLike, NDArray

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.io.readers.streams import MAX_CELL_CHARACTERS, huge_cell

MAX_COLUMNS = 16_384
MAX_CELLS = 200_000_000
EMPTY = "empty"

_RANGES_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of text. A cell has no blanks around it and is null if blank; a column of lists holds several values."""

    name: str
    cells: pl.DataFrame
    lines: pl.Series  # where each row starts, counted from 1
    unit: str = "line"  # or "row", where a source has no lines
    typed: pl.DataFrame | None = None  # the same cells with their own types, where a source has types
    sheet: str | None = None
    has_header: bool = True
    # Every row of the source is the header, one of `lines`, or in one of these two.
    skipped: Mapping[str, NDArray[np.int64]] = field(default_factory=dict)  # lines, by the reason
    faults: Mapping[int, InputError] = field(default_factory=dict)  # by line
    remarks: tuple[str, ...] = ()  # on what was in doubt

    @classmethod
    def of(
        cls,
        name: FilePath,
        cells: pl.DataFrame,
        lines: pl.Series | None = None,
        unit: str = "line",
        typed: Mapping[str, pl.Series] | None = None,
    ) -> Table:
        """Trim the cells, skip the empty rows and hold the limit on cell size."""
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
        empty = table.lines.filter(sizes.is_null()).to_numpy()
        return replace(table.filter(sizes.is_not_null()), skipped={EMPTY: empty}) if len(empty) else table

    @property
    def notes(self) -> tuple[str, ...]:
        """For the summary: each row that is no record, and what was in doubt."""
        by_line = sorted(self.skipped.items(), key=lambda item: item[1][0])
        skipped = "; ".join(f"{spelled_lines(self.unit, lines)} ({reason})" for reason, lines in by_line)
        name = f"{self.name}, sheet {self.sheet!r}" if self.sheet else self.name
        return tuple(f"{name}: {note}" for note in ([f"skipped {skipped}."] if skipped else []) + list(self.remarks))

    def whole(self) -> Table:
        """Refuse a table in which a row cannot be read."""
        if self.faults:
            raise self.faults[min(self.faults)]
        return self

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


def spelled_lines(unit: str, lines: ArrayLike) -> str:
    """For a message, of numbers in order: "line 4", or "lines 1-3, 9"."""
    numbers = np.asarray(lines)
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1)[:_RANGES_SHOWN] + 1)
    rest = f" and {len(runs.pop()):,} more" if len(runs) > _RANGES_SHOWN else ""
    spans = (f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs if len(run))
    return f"{unit}{'s' * (len(numbers) > 1)} {', '.join(spans)}{rest}"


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
