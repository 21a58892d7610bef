"""A frame as TSV, CSV, a workbook, Parquet, Arrow or a table in a database."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import polars as pl

from samewise.core.blocks import each
from samewise.core.databases import address_of, connected
from samewise.core.errors import InputError
from samewise.core.files import is_standard, replacing
from samewise.io.writers.formats import TABLE_FORMATS, TYPED_FORMATS, Output, check_output
from samewise.io.writers.spreadsheet import guard_table

_ROWS_AT_ONCE, _BLOCKS_AT_ONCE, _ROW_GROUP = 25_000, 8, 200_000


def write_table(frame: pl.DataFrame, path: Output = None, typed: pl.DataFrame | None = None) -> None:
    """Write in the format that the extension names, or as TSV to standard output.

    Parquet, Arrow and databases get `typed` if there is one: the same table, with the sources' types.
    """
    ending, typed = check_output(path, TABLE_FORMATS), frame if typed is None else typed
    if address := address_of(path):
        with connected(address, to_write=True) as database:
            database.write(typed)
        return
    with opened(path) as stream:
        if ending in TYPED_FORMATS:
            # Row groups follow the frame's chunks, and those follow the number of threads.
            typed.rechunk().write_parquet(whole := io.BytesIO(), row_group_size=_ROW_GROUP)
            if ending == ".arrow":  # through Parquet, since Arrow copies the memory behind nulls as it finds it
                anew = pl.read_parquet(whole.getvalue()).rechunk()
                anew.write_ipc(whole := io.BytesIO(), compat_level=pl.CompatLevel.oldest())
            stream.write(whole.getbuffer())  # Polars would turn a failed write into an error of its own
        elif ending == ".xlsx":
            from samewise.io.writers.workbook import write_workbook

            write_workbook(_flat(frame), stream, path)
        else:
            write_delimited(frame, stream, "," if ending == ".csv" else "\t")


def write_parts(parts: Iterable[pl.DataFrame], path: Output, typed: pl.LazyFrame) -> None:
    """`write_table` for a table that comes in parts. Only a workbook and a database need all of it in memory."""
    ending = check_output(path, TABLE_FORMATS)
    if address_of(path):
        return write_table(typed.collect(), path)
    if ending == ".xlsx":
        return write_table(pl.concat(parts), path)
    with opened(path) as stream:
        if ending not in TYPED_FORMATS:
            for number, part in enumerate(parts):
                write_delimited(part, stream, "," if ending == ".csv" else "\t", header=number == 0)
            return None
        try:
            if ending == ".arrow":
                return typed.sink_ipc(stream, compat_level=pl.CompatLevel.oldest())
            return typed.sink_parquet(stream, row_group_size=_ROW_GROUP)
        except pl.exceptions.ComputeError as error:  # Polars turns a failed write into this
            raise InputError(f"cannot be written: {error}", "Choose a disk with room.", file=path) from error


def write_delimited(frame: pl.DataFrame, stream: BinaryIO, separator: str, *, header: bool = True) -> None:
    def encoded(start: int) -> memoryview:
        rows, block = guard_table(_flat(frame.slice(start, _ROWS_AT_ONCE))), io.BytesIO()
        if rows.schema.get("confidence") == pl.Float64:
            rows = rows.with_columns(pl.col("confidence").cast(pl.Decimal(scale=4)))
        rows.write_csv(block, separator=separator, include_header=header and start == 0)
        return block.getbuffer()

    # Python does the writing, so that a closed pipe or a full disk raises its usual error.
    starts = range(0, max(frame.height, 1), _ROWS_AT_ONCE)
    for first in range(0, len(starts), _BLOCKS_AT_ONCE):
        stream.writelines(each(encoded, starts[first : first + _BLOCKS_AT_ONCE]))


@contextmanager
def opened(path: Output) -> Iterator[BinaryIO]:
    """A stream to standard output, or to a draft that replaces the file once it is whole."""
    if path is None or is_standard(path):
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
