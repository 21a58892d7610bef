"""Phone numbers, as the digits that remain without the country's code and the trunk prefix."""

from __future__ import annotations

import polars as pl

from samewise.profile.types.base import Comparing, ValueType, where

EXTENSION = r" ?(?:x|ext\.?|#) ?\d{1,6}$"


def _fits(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace(EXTENSION, "")
    is_grouped = texts.str.contains(r"^[+(0].*\d[ )./-]+\d|^\+\d|^(?:1[ -])?\d{3}[ .-]\d{3}[ .-]\d{4}$")
    return texts.str.contains(r"^\+?[\d ()./-]+$") & texts.str.count_matches(r"\d").is_between(9, 15) & is_grouped


def _national(texts: pl.Series) -> pl.Series:
    digits = texts.str.replace(EXTENSION, "").str.replace_all(r"[^\d+]", "")
    digits = where(digits, r"^(?:\+|00)", _without_country)
    digits = digits.str.replace(r"^1([2-9]\d\d[2-9]\d{6})$", "$1").str.strip_chars_start("0")
    return digits.zip_with(texts.str.contains(r"^\+?[\d ()./-]{5,}(?:[ex#].*)?$") & (digits != ""), texts)


def _without_country(digits: pl.Series) -> pl.Series:
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE as CODES

    return digits.str.replace(rf"^(?:\+|00)(?:{'|'.join(map(str, CODES))})", "")


PHONE = ValueType("phone", Comparing.CODE, _fits, _national, r"phone|\b(tel|telefon[oe]?|mobile?|cell|fax)\b", (0.6, 0))
