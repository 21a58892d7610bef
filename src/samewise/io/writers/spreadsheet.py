"""Keeping users' text from running as a formula when a CSV or TSV is opened in a spreadsheet.

An apostrophe goes before such text. Text that already has apostrophes before such a start gets one more, which makes
the guard reversible. A workbook needs none of this, because its cells say that they hold text.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

_STARTS = "-=+@\t\r"
_MAY_CHANGE = np.array([chr(byte) in f"'{_STARTS}" for byte in range(256)])
_SIGNED_NUMBER = r"[+-](?:[0-9]+(?:[.,][0-9]+)*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"


def guard(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before what a spreadsheet would compute. Numbers stay numbers."""
    return pl.when(_is_formula(text, behind="'*")).then("'" + text).otherwise(text).name.keep()


def unguard(text: pl.Expr) -> pl.Expr:
    """The inverse of `guard`. A column that holds a bare formula was never guarded, and stays as it is."""
    was_guarded = _is_formula(text, behind="'+") & ~_is_formula(text, behind="").any()
    return pl.when(was_guarded).then(text.str.slice(1)).otherwise(text).name.keep()


def guard_table(frame: pl.DataFrame) -> pl.DataFrame:
    """Guard the header and every column of text."""
    return _change_table(frame, guard)


def unguard_table(frame: pl.DataFrame) -> pl.DataFrame:
    """The inverse of `guard_table`."""
    return _change_table(frame, unguard)


def _is_formula(text: pl.Expr, behind: str) -> pl.Expr:
    return text.str.contains(f"^{behind}[{_STARTS}]") & ~text.str.contains(f"^'*{_SIGNED_NUMBER}$")


def _change_table(frame: pl.DataFrame, change: Callable[[pl.Expr], pl.Expr]) -> pl.DataFrame:
    header = _changed(pl.Series(frame.columns, dtype=pl.String), change)
    columns = frame.get_columns()
    if texts := [number for number, kind in enumerate(frame.dtypes) if kind == pl.String]:
        # All columns at once, since a table may have thousands.
        may_change = _may_change(pl.concat([columns[number] for number in texts]).alias("text")).reshape(
            len(texts), frame.height
        )
        for number in np.compress(may_change.any(axis=1), texts):  # renamed, since a name may read as a pattern
            columns[number] = _changed(columns[number].alias("text"), change)
    return pl.DataFrame(dict(zip(header, columns, strict=True)))


def _changed(column: pl.Series, change: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    if not len(rows := np.flatnonzero(_may_change(column))):
        return column
    return column.clone().scatter(rows, column.gather(rows).to_frame("text").select(change(pl.col("text"))).to_series())


def _may_change(column: pl.Series) -> NDArray[np.bool_]:
    """Few cells hold anything to change, and a look at first bytes costs far less than a pattern and a copy."""
    first_bytes = column.cast(pl.Binary).bin.get(0, null_on_oob=True).fill_null(0).to_numpy()
    return np.asarray(_MAY_CHANGE[first_bytes])
