"""The numbers and dates that folded texts can be read as."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.core.columns.texts import Texts
from samewise.core.pairs import Floats
from samewise.profile import text_kernels as kernels

ASCII = "(?-u)"  # which folded texts are, and which makes a pattern several times as fast
CURRENCY = r"(?:\$|usd|eur|gbp|chf|jpy|cad|aud|sek|pln|inr)"
AROUND_NUMBER = "$% usdergbpchfjyaklin"
NUMBER = rf"{ASCII}^{CURRENCY}? ?[-+]?(?:\d[\d.,' ]*\d|\d|[.,]\d+)(?:e[-+]?\d{{1,3}})? ?(?:{CURRENCY}|%)?$"
POINT_DECIMAL = rf"{ASCII}^[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[,' ]\d{{3}})+)(?:\.\d+)?(?:e[-+]?\d+)?$"
COMMA_DECIMAL = rf"{ASCII}^[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[.' ]\d{{3}})+)(?:,\d+)?(?:e[-+]?\d+)?$"
LONGEST_NUMBER = 40

TIME_OF_DAY = r"(?:[t ]\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s?(?:[ap]m)?)?\s?(?:z|utc|[-+]\d\d:?\d\d)?$"
YEAR_FIRST = r"^\+?(?<y>\d{4})[-/.](?<m>\d\d?)[-/.](?<d>\d\d?)"
YEAR_LAST = r"^(?<d>\d\d?)[-/.] ?(?<m>\d\d?)[-/.] ?(?<y>\d{4}|\d\d)"
DAY_AND_NAME = r"^(?:[a-z]+, )?(?<d>\d\d?)(?:st|nd|rd|th|\.)?[- ](?<m>[a-z]{3,9})[.,]?[- ](?<y>\d{4}|\d\d)"
NAME_AND_DAY = r"^(?:[a-z]+, )?(?<m>[a-z]{3,9})\.? (?<d>\d\d?)(?:st|nd|rd|th)?,? (?<y>\d{4})"
FEWEST_DATE_DIGITS = 3
MONTHS = {name: str(n) for n, name in enumerate("jan feb mar apr may jun jul aug sep oct nov dec".split(), 1)}  # noqa: SIM905
LAST_SHORT_YEAR = 40  # 40 is 2040 and 41 is 1941
COMPACT_YEARS = 1800, 2099


@dataclass(frozen=True, eq=False)
class Quantities:
    """NaN where a text cannot be read so. Dates are yyyymmdd."""

    numbers: Floats  # two rows: with a decimal point, and with a decimal comma
    dates: Floats  # two rows: day first, and month first
    compact_dates: Floats  # of eight digits

    @classmethod
    def of(cls, texts: Texts) -> Quantities:
        numbers, dates, compact = (
            np.full((2, len(texts)), np.nan),
            np.full((2, len(texts)), np.nan),
            np.full(len(texts), np.nan),
        )
        digits, lengths = kernels.digits(texts.spans)[0], texts.lengths
        possible = (digits > 0) & (lengths <= LONGEST_NUMBER)
        whole, others = (np.flatnonzero(possible & kind) for kind in (digits == lengths, digits < lengths))
        numbers[:, whole] = texts[whole].series().cast(pl.Float64).to_numpy()
        eight = whole[lengths[whole] == 8]
        year, rest = np.divmod(numbers[0, eight], 10000)
        compact[eight] = _dates(np.where(year.clip(*COMPACT_YEARS) == year, year, np.nan), *np.divmod(rest, 100))

        written = texts[others].series()
        if len(found := _matching(written, NUMBER)):
            numbers[:, others[found]] = _numbers(written.gather(found).str.strip_chars(AROUND_NUMBER))
        dated = np.flatnonzero(digits[others] >= FEWEST_DATE_DIGITS)
        others, written = others[dated], written.gather(dated)
        for form in (YEAR_LAST, NAME_AND_DAY, DAY_AND_NAME, YEAR_FIRST):
            if len(found := _matching(written, pattern := ASCII + form + TIME_OF_DAY)):
                parts = written.gather(found).str.extract_groups(pattern).struct.unnest()
                if form in (NAME_AND_DAY, DAY_AND_NAME):
                    parts = parts.with_columns(pl.col("m").str.head(3).replace(MONTHS))
                year, month, day = (parts[part].cast(pl.Float64, strict=False).to_numpy() for part in "ymd")
                dates[:, others[found]] = _dates(year, month, day)
                if form == YEAR_LAST:
                    dates[1, others[found]] = _dates(year, day, month)
        return cls(numbers, dates, compact)


def spelled_numbers(numbers: pl.Series) -> Texts:
    return Texts.of(numbers.cast(pl.String).str.strip_suffix(".0"))


def _matching(texts: pl.Series, pattern: str) -> np.ndarray:
    return texts.str.contains(pattern).arg_true().to_numpy() if len(texts) else np.empty(0, np.intp)


def _numbers(written: pl.Series) -> Floats:
    numbers = np.full((2, len(written)), np.nan)
    for reading, (pattern, separators) in zip(numbers, ((POINT_DECIMAL, ",' "), (COMMA_DECIMAL, ".' ")), strict=True):
        found = _matching(written, pattern)
        bare = written.gather(found).str.replace_many(list(separators), [""]).str.replace(",", ".", literal=True)
        reading[found] = bare.cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _dates(year: Floats, month: Floats, day: Floats) -> Floats:
    year = year + np.where(year <= LAST_SHORT_YEAR, 2000, np.where(year < 100, 1900, 0))
    return np.where((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31), year * 10000 + month * 100 + day, np.nan)
