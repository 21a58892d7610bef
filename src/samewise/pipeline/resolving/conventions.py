"""Sources that write one column's dates or numbers in different ways. Stacked, a column is read in one way only."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import polars as pl

from samewise.core.columns.texts import Texts
from samewise.core.pairs import Floats
from samewise.profile.quantities import Quantities

MONTH_FIRST, DECIMAL_COMMA = "month first", "a decimal comma"
MOSTLY = 0.5

_AMOUNT = r"^[^\d.,]{0,4}[\d.,' ]+[^\d.,]{0,4}$"
_DATE = r"^(?<m>\d\d?)[-/.] ?(?<d>\d\d?)[-/.] ?(?<y>\d{4}|\d\d)\b(?<rest>.*)$"


def unusual_conventions(values: Mapping[str, pl.Series]) -> dict[str, str]:
    """Of one column's sources, those that put the month first or use a decimal comma, unless all do."""
    if len(values) < 2:
        return {}
    found = {
        source: Quantities.of(
            Texts.of(own.unique().str.to_lowercase().str.replace_all(r"[^ -~]", "").str.strip_chars())
        )
        for source, own in values.items()
    }
    kinds = {
        DECIMAL_COMMA: {source: own.numbers for source, own in found.items()},
        MONTH_FIRST: {source: own.dates for source, own in found.items()},
    }
    conventions: dict[str, str] = {}
    for convention, readings in kinds.items():
        unusual = [source for source in readings if _takes_second_reading(source, readings)]
        conventions |= dict.fromkeys(unusual if len(unusual) < len(readings) else (), convention)
    return conventions


def in_usual_convention(values: pl.Series, convention: str | None) -> pl.Series:
    if convention is None:
        return values
    value = pl.col("value")
    usual: pl.Expr
    if convention == DECIMAL_COMMA:
        usual = pl.when(value.str.contains(_AMOUNT)).then(value.str.replace_many([".", ","], ["", "."]))
    else:
        month, day, year, rest = (value.str.extract(_DATE, part) for part in range(1, 5))
        usual = pl.when(year.str.len_chars() == 4).then(
            pl.concat_str(year, month.str.zfill(2), day.str.zfill(2), separator="-")
        )
        usual = pl.coalesce(usual, pl.concat_str(day, month, year, separator="/")) + rest
    return values.to_frame("value").select(pl.coalesce(usual, value)).to_series()


def _takes_second_reading(source: str, readings: Mapping[str, Floats]) -> bool:
    """The one that more of its values allow, or else that under which the other sources have more of them."""
    own = readings[source]
    allowed = (~np.isnan(own)).sum(1)
    if allowed[1] <= MOSTLY * own.shape[1] or allowed[0] != allowed[1]:
        return bool(allowed[1] > max(allowed[0], MOSTLY * own.shape[1]))
    others = [theirs for name, theirs in readings.items() if name != source]
    usual = np.concatenate([theirs[np.argmax((~np.isnan(theirs)).sum(1))] for theirs in others])
    shared = np.isin(own, usual).sum(1)
    return bool(shared[1] > shared[0])
