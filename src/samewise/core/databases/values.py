"""Columns between text and their types, for the engines that do not speak Arrow."""

from __future__ import annotations

import orjson
import polars as pl


def parsed(text: pl.Series, kind: pl.DataType) -> pl.Series:
    """The column with this type, or as it is if a value such as the date `infinity` does not fit. Lists are JSON."""
    try:
        if isinstance(kind, pl.List):
            return text.str.json_decode(kind)
        if isinstance(kind, pl.Datetime):
            form = "%F %T%.f%#z" if kind.time_zone else "%F %T%.f"
            return text.str.replace("T", " ").str.to_datetime(form, time_unit="us", time_zone=kind.time_zone)
        if isinstance(kind, pl.Decimal):
            decimals = text.str.extract(r"\.(\d+)").str.len_bytes().fill_null(0).to_numpy().max(initial=0)
            return text.cast(kind if decimals <= kind.scale else pl.Decimal(38, int(decimals)))
        if kind == pl.Date:
            return text.str.to_date("%F")
        if kind == pl.Time:
            return text.str.to_time("%T%.f")
        if kind == pl.Boolean:
            return text.replace_strict({"t": True, "f": False, "1": True, "0": False}, return_dtype=pl.Boolean)
        if kind == pl.Binary:
            return text.str.strip_prefix("\\x").str.decode("hex")
        return text.cast(kind)
    except pl.exceptions.PolarsError:
        return text


def as_json(column: pl.Series) -> pl.Series:
    texts = (None if value is None else orjson.dumps(value, default=str).decode() for value in column.to_list())
    return pl.Series(column.name, texts, pl.String)
