"""A frame as TSV, CSV, a workbook or Parquet."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import polars as pl

from samewise.core.blocks import each
from samewise.core.files import replacing
from samewise.io.writers.formats import TABLE_FORMATS, Output, check_output
from samewise.io.writers.spreadsheet import guard_table

_ROWS_AT_ONCE, _BLOCKS_AT_ONCE, _ROW_GROUP = 25_000, 8, 200_000


def write_table(frame: pl.DataFrame, path: Output = None, typed: pl.DataFrame | None = None) -> None:
    """Write in the format that the extension names, or as TSV to standard output.

    Parquet gets `typed` if there is one: the same table, with the sources' types where `frame` has text.
    """
    ending = check_output(path, TABLE_FORMATS)
    with opened(path) as stream:
        if ending == ".parquet":
            # Row groups follow the frame's chunks, and those follow the number of threads.
            (frame if typed is None else typed).rechunk().write_parquet(
                whole := io.BytesIO(), row_group_size=_ROW_GROUP
            )
            stream.write(whole.getbuffer())  # Polars would turn a failed write into an error of its own
        elif ending == ".xlsx":
            from samewise.io.writers.workbook import write_workbook

            write_workbook(_flat(frame), stream, path)
        else:
            write_delimited(frame, stream, "," if ending == ".csv" else "\t")


def write_delimited(frame: pl.DataFrame, stream: BinaryIO, separator: str) -> None:
    def encoded(start: int) -> memoryview:
        rows, block = guard_table(_flat(frame.slice(start, _ROWS_AT_ONCE))), io.BytesIO()
        if rows.schema.get("confidence") == pl.Float64:
            rows = rows.with_columns(pl.col("confidence").cast(pl.Decimal(scale=4)))
        rows.write_csv(block, separator=separator, include_header=start == 0)
        return block.getbuffer()

    # Python does the writing, so that a closed pipe or a full disk raises its usual error.
    starts = range(0, max(frame.height, 1), _ROWS_AT_ONCE)
    for first in range(0, len(starts), _BLOCKS_AT_ONCE):
        stream.writelines(each(encoded, starts[first : first + _BLOCKS_AT_ONCE]))


@contextmanager
def opened(path: Output) -> Iterator[BinaryIO]:
    """A stream to standard output, or to a draft that replaces the file once it is whole."""
    if path is None:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with replacing(path) as draft, draft.open("wb") as stream:
            yield stream


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists and categories as plain text."""
    return frame.with_columns(
        pl.selectors.list().cast(pl.List(pl.String)).list.join(", "),
        (pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String),
    )
