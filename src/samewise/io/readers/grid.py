"""Grid: the rows of a delimited file or a sheet as they stand, before anything is known of headers and records."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.core.errors import InputError
from samewise.io.readers.streams import MAX_CELL_CHARACTERS, huge_cell

Numbers = NDArray[np.int64]
Row = list[str | None]


@dataclass(frozen=True, eq=False)
class Grid:
    """Rows may differ in length. All cells lie in one column, so that the cost does not grow with the width."""

    name: str
    unit: str  # "line", or "row" in a sheet
    cells: pl.Series  # without the blanks around them and null if blank; one more null comes last
    lines: Numbers  # where each row starts, counted from 1
    starts: Numbers  # each row's place in `cells`
    widths: Numbers  # how many cells it has
    reaches: Numbers  # how many up to its last that is filled
    faults: Mapping[int, InputError] = field(default_factory=dict)  # by line, of the rows that cannot be read
    remarks: tuple[str, ...] = ()
    sheet: str | None = None
    is_unfinished: bool = False  # no line break ends the file

    @classmethod
    def of(cls, name: str, unit: str, cells: pl.Series, lines: Numbers, widths: Numbers) -> Grid:
        """`cells` holds the rows end to end, and each has at least one."""
        text = pl.col("text").str.strip_chars()
        cells = cells.to_frame("text").select(pl.when(text != "").then(text)).to_series()
        starts = np.cumsum(widths) - widths
        places = np.arange(1, len(cells) + 1, dtype=np.uint32) * cells.is_not_null().to_numpy()
        reaches = np.maximum(np.maximum.reduceat(places, starts) - starts, 0) if len(starts) else starts
        long = (cells.str.len_bytes() > MAX_CELL_CHARACTERS).arg_true()
        long = long.filter(cells.gather(long).str.len_chars() > MAX_CELL_CHARACTERS)
        faulty = lines[starts.searchsorted(long.to_numpy(), "right") - 1].tolist()
        faults = {line: huge_cell(name, f"{unit} {line}") for line in faulty}
        return cls(name, unit, cells.extend_constant(None, 1).rechunk(), lines, starts, widths, reaches, faults)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | Numbers | NDArray[np.bool_]) -> Grid:
        return replace(
            self, lines=self.lines[rows], starts=self.starts[rows], widths=self.widths[rows], reaches=self.reaches[rows]
        )

    def rows(self) -> list[Row]:
        spans = zip(self.starts.tolist(), self.widths.tolist(), strict=True)
        return [self.cells.slice(start, width).to_list() for start, width in spans]

    def column(self, number: int) -> pl.Series:
        return self.cells.gather(np.where(number < self.widths, self.starts + number, len(self.cells) - 1))

    def equal_to(self, row: Row) -> NDArray[np.bool_]:
        """Which rows hold just these cells."""
        reach = max((number for number, cell in enumerate(row, 1) if cell), default=0)
        rows = np.flatnonzero(self.reaches == reach)
        for number, cell in enumerate(row[:reach]):
            if len(rows):
                rows = rows[self.cells.gather(self.starts[rows] + number).eq_missing(cell).to_numpy()]
        return np.bincount(rows, minlength=len(self)) > 0
