"""Typed values, from data frames, Parquet and JSON, spelled as a CSV of them would be."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, time
from typing import Any

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.io.readers.table import Table, check_shape, column_names, fold_name

_Found = dict[str, tuple[list[int], list[str]]]
"""For each column, its values and the row of each."""
_Column = tuple[str, pl.Series | Iterable[object], pl.Series | None]
"""A title, the column as text or its values, and the column with its own type."""


def is_frame(source: object) -> bool:
    """A pandas or Polars frame, or any table that hands itself over as Arrow, such as PyArrow's and DuckDB's."""
    is_arrow = hasattr(type(source), "__arrow_c_stream__") and type(source).__name__ != "Series"
    return is_arrow or isinstance(source, pl.LazyFrame) or _is_pandas(source)


def frame_table(frame: Any, name: FilePath) -> Table:
    """A frame as text, which keeps the columns of other types beside it."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    elif not isinstance(frame, pl.DataFrame) and not _is_pandas(frame):
        frame = _from_arrow(frame, name)
    check_shape(name, *frame.shape)
    given = list(_polars_columns(frame) if isinstance(frame, pl.DataFrame) else _pandas_columns(frame))
    columns: list[tuple[pl.Series, pl.Series | None]] = []
    for title, (_, values, own) in zip(column_names(title for title, *_ in given), given, strict=True):
        if isinstance(values, pl.Series):
            texts = [values.rename(title)]
        else:
            texts = _columns([{title: value} for value in values], name, [title])
        is_typed = own is not None and own.dtype not in (pl.String, pl.Null, pl.Object)
        columns += [(text, own if is_typed and len(texts) == 1 and text.name == title else None) for text in texts]
    named = dict(zip(column_names(text.name for text, _ in columns), columns, strict=True))
    typed = {title: own.rename(title) for title, (_, own) in named.items() if own is not None}
    return Table.of(name, pl.DataFrame({title: text for title, (text, _) in named.items()}), None, "row", typed)


def record_table(records: list[Any], name: FilePath, lines: list[int] | None = None) -> Table:
    """Mappings as rows. A nested key becomes a column such as `address.city`, and a list gives several values."""
    columns = _columns(records, name)
    cells = pl.DataFrame(dict(zip(column_names(column.name for column in columns), columns, strict=True)))
    return Table.of(name, cells, pl.Series(lines) if lines else None, "line" if lines else "record")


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


def _is_pandas(source: object) -> bool:
    pandas = sys.modules.get("pandas")  # whoever holds a pandas frame has imported it
    return bool(pandas and isinstance(source, pandas.DataFrame))


def _from_arrow(table: Any, name: FilePath) -> pl.DataFrame:
    try:
        return pl.DataFrame(table)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = f"the Arrow table cannot be read: {str(error).splitlines()[0]}"
        raise InputError(cause, "Cast or rename that column.", file=name) from error


def _polars_columns(frame: pl.DataFrame, prefix: str = "") -> Iterator[_Column]:
    for column in frame:
        title, kind = prefix + column.name, column.dtype
        if kind == pl.Struct:
            yield from _polars_columns(column.struct.unnest(), f"{title}.")
        elif kind.is_integer() or kind in (pl.String, pl.Categorical, pl.Enum, pl.Date, pl.Null):
            yield title, column.cast(pl.String), column
        elif kind.is_nested() or kind == pl.Object:
            yield title, column.to_list(), column
        else:
            values = column.to_numpy() if kind == pl.Float32 else column.to_list()
            yield title, pl.Series([spell(value) for value in values], dtype=pl.String), column


def _pandas_columns(frame: Any) -> Iterator[_Column]:
    index = frame.index
    named = [(name, n) for n, name in enumerate(index.names) if name is not None and name not in frame.columns]
    columns = [(name, index.get_level_values(n)) for name, n in named]
    if index.names == [None] and index.inferred_type == "string":
        columns.append(("", index))
    for name, column in [*columns, *frame.items()]:
        values = column.to_numpy() if column.dtype == np.float32 else column.tolist()
        values = [None if absent else value for value, absent in zip(values, column.isna(), strict=True)]
        title = ".".join(map(str, name)).strip(".") if isinstance(name, tuple) else str(name)
        yield title, values, _own_type(column, values)


def _own_type(column: Any, values: list[object]) -> pl.Series | None:
    """A pandas column in Polars, unless it holds text or values of several types."""
    kinds = {type(value) for value in values} - {type(None)}
    if len(kinds) != 1 or (kinds == {str} and column.dtype != "category"):
        return None
    # Without pyarrow, Polars takes only plain arrays from pandas.
    for source in (values,) if column.dtype == object else (column.copy(), values):
        with suppress(ImportError, TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
            return pl.Series(source)
    return None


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
