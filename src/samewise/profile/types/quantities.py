"""Quantities with a unit: 0.5 kg is 500 g."""

from __future__ import annotations

import re

import polars as pl

from samewise.profile.types.base import Comparing, ValueType, matching, where

# A library of units takes longer to load than a small job takes in all, and only those of trade are needed.
_SIZES: dict[str, dict[str, float]] = {
    "g": {"mcg ug": 1e-6, "mg": 1e-3, "g gr gram grams": 1, "kg kgs kilo kilos": 1e3, "oz": 28.3495, "lb lbs": 453.592},
    "ml": {"ml": 1, "cl": 10, "dl": 100, "l ltr litre litres liter liters": 1e3, "gal gallon gallons": 3785.41},
    "mm": {"mm": 1, "cm": 10, "m metre metres meter meters": 1e3, "km": 1e6, "inch inches": 25.4, "ft feet": 304.8},
    "mb": {"kb": 1e-3, "mb": 1, "gb": 1e3, "tb": 1e6},
    "w": {"w watt watts": 1, "kw": 1e3},
    "mhz": {"khz": 1e-3, "mhz": 1, "ghz": 1e3},
    "mah": {"mah": 1, "ah": 1e3},
}
UNITS = {
    name: (base, size) for base, sizes in _SIZES.items() for names, size in sizes.items() for name in names.split()
}
QUANTITY = rf"(\d+(?:,\d{{3}})+|\d+(?:[.,]\d+)?|\.\d+) ?({'|'.join(sorted(UNITS, key=len, reverse=True))})\b"
_IN_TEXT = re.compile(rf"(?<![a-wyz\d.,])(?<![a-z]-){QUANTITY}(?![-']\w)")


def in_base_units(texts: pl.Series) -> pl.Series:
    def rewrite(found: pl.Series) -> pl.Series:
        return pl.Series([_IN_TEXT.sub(_converted, text) for text in found], dtype=pl.String)

    return where(texts, f"(?-u){QUANTITY}", rewrite)


def _converted(found: re.Match[str]) -> str:
    base, size = UNITS[found[2]]
    has_thousands = re.fullmatch(r"[1-9]\d*(?:,\d{3})+", found[1])
    amount = float(found[1].replace(",", "" if has_thousands else ".")) * size
    return f"{amount:.6f}".rstrip("0").rstrip(".") + f" {base}"


QUANTITIES = ValueType("quantity", Comparing.NUMBER, matching(f"^{QUANTITY}$"), in_base_units)
