"""Typed values, from data frames, Parquet and JSON, spelled as a CSV of them would be."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, time
from typing import Any

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.io.readers.table import Table, check_shape, column_names, fold_name

_Found = dict[str, tuple[list[int], list[str]]]
"""For each column, its values and the row of each."""


def is_frame(source: object) -> bool:
    pandas = sys.modules.get("pandas")  # whoever holds a pandas frame has imported it
    return isinstance(source, pl.DataFrame | pl.LazyFrame) or bool(pandas and isinstance(source, pandas.DataFrame))


def frame_table(frame: Any, name: FilePath) -> Table:
    """A pandas or Polars frame as text."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    check_shape(name, *frame.shape)
    given = list(_polars_columns(frame) if isinstance(frame, pl.DataFrame) else _pandas_columns(frame))
    columns: list[pl.Series] = []
    for title, (_, values) in zip(column_names(title for title, _ in given), given, strict=True):
        if isinstance(values, pl.Series):
            columns.append(values.rename(title))
        else:
            columns += _columns([{title: value} for value in values], name, [title])
    return _table(name, columns, None, "row")


def record_table(records: list[Any], name: FilePath, lines: list[int] | None = None) -> Table:
    """Mappings as rows. A nested key becomes a column such as `address.city`, and a list gives several values."""
    return _table(name, _columns(records, name), pl.Series(lines) if lines else None, "line" if lines else "record")


def spell(value: object) -> str | None:
    if isinstance(value, str) or value is None:
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return value.date().isoformat()
    if isinstance(value, bytes):
        return value.hex()
    return str(value)


def _table(name: FilePath, columns: list[pl.Series], lines: pl.Series | None, unit: str) -> Table:
    names = column_names(column.name for column in columns)
    return Table.of(name, pl.DataFrame(dict(zip(names, columns, strict=True))), lines, unit)


def _polars_columns(frame: pl.DataFrame) -> Iterator[tuple[str, pl.Series | Iterable[object]]]:
    for column in frame:
        if column.dtype.is_integer() or column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Date, pl.Null):
            yield column.name, column.cast(pl.String)
        else:
            yield column.name, column.to_numpy() if column.dtype == pl.Float32 else column.to_list()


def _pandas_columns(frame: Any) -> Iterator[tuple[str, pl.Series | Iterable[object]]]:
    index = frame.index
    named = [(name, n) for n, name in enumerate(index.names) if name is not None and name not in frame.columns]
    columns = [(name, index.get_level_values(n)) for name, n in named]
    if index.names == [None] and index.inferred_type == "string":
        columns.append(("", index))
    for name, column in [*columns, *frame.items()]:
        values = column.to_numpy() if column.dtype == np.float32 else column.tolist()
        title = ".".join(map(str, name)).strip(".") if isinstance(name, tuple) else str(name)
        yield title, [None if absent else value for value, absent in zip(values, column.isna(), strict=True)]


def _columns(records: list[Any], name: FilePath, expected: Iterable[str] = ()) -> list[pl.Series]:
    found: _Found = {}
    for row, record in enumerate(records):
        for key, value in record.items():
            for column, text in [(key, value)] if isinstance(value, str) else _leaves(key, value):
                rows, texts = found.get(column) or found.setdefault(column, ([], []))
                if text is not None:
                    rows.append(row)
                    texts.append(text)
    check_shape(name, len(records), len(found))
    found = _merged(found) or {column: ([], []) for column in expected}
    # A key that is null in some records and an object in the others is no column of its own.
    unused = {key for key in found if not found[key][0] and any(other.startswith(f"{key}.") for other in found)}
    try:
        return [_column(key, *found[key], len(records)) for key in found if key not in unused]
    except UnicodeEncodeError as error:
        cause = f"the text {error.object[max(0, error.start - 20) : error.end]!a} holds half of a character"
        raise InputError(cause, "Mend that value.", file=name) from error


def _merged(found: _Found) -> _Found:
    """Keys that differ only in case or blanks, as one column."""
    spellings = {fold_name(key): key for key in sorted(found)}
    merged: _Found = {}
    for key, (rows, texts) in found.items():
        known_rows, known_texts = merged.setdefault(spellings[fold_name(key)], ([], []))
        known_rows += rows
        known_texts += texts
    return merged


def _leaves(column: str, value: object) -> Iterator[tuple[str, str | None]]:
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from _leaves(f"{column}.{key}", part)
    elif isinstance(value, list | tuple | set | frozenset | np.ndarray):
        yield column, None
        for part in sorted(value, key=str) if isinstance(value, set | frozenset) else value:
            yield from _leaves(column, part)
    else:
        yield column, spell(value)


def _column(name: str, rows: list[int], texts: list[str], height: int) -> pl.Series:
    name.encode()
    "".join(texts).encode()  # Polars would panic, or drop the value, at half a surrogate pair
    cells = pl.DataFrame({"row": pl.Series(rows, dtype=pl.Int64), "text": pl.Series(texts, dtype=pl.String)})
    if not cells["row"].is_unique().all():
        cells = cells.group_by("row").agg("text")
    every_row = pl.select(row=pl.int_range(height))
    return every_row.join(cells, on="row", how="left", maintain_order="left")["text"].rename(name)
