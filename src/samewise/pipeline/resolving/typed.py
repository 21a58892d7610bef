"""Stored values as outputs show them: entities' ids, and text under the types that its sources had."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

ENTITY_PREFIX = "E"


def entity_id(number: pl.Expr) -> pl.Expr:
    return (ENTITY_PREFIX + number.cast(pl.String)).name.keep()


def restored(texts: pl.Series, dtypes: Sequence[pl.DataType | None]) -> pl.Series:
    """It stays text unless every source had a type for it, and one type holds all of its values."""
    known = [kind for kind in dtypes if kind is not None]
    if not known or len(known) < len(dtypes):
        return texts
    if len(set(known)) > 1 and not all(kind.is_numeric() for kind in known):
        return texts
    try:
        kind = pl.concat([pl.DataFrame(schema={"": kind}) for kind in known], how="vertical_relaxed").dtypes[0]
        if isinstance(kind, pl.Datetime):
            timed = texts.str.replace(r"^(\d{4}-\d\d-\d\d)$", "$1 00:00:00")
            form = "%F %T%.f" + "%:z" * bool(kind.time_zone)
            return timed.str.to_datetime(form, time_unit=kind.time_unit, time_zone=kind.time_zone)
        if kind == pl.Boolean:
            return texts.replace_strict({"true": True, "false": False}, return_dtype=kind)
        if kind in (pl.Date, pl.Time):
            return texts.str.to_date("%F") if kind == pl.Date else texts.str.to_time("%T%.f")
        return texts.cast(kind) if kind.is_numeric() else texts
    except pl.exceptions.PolarsError:
        return texts
