"""Amounts of money. Their currency counts where the sources have more than one."""

from __future__ import annotations

import polars as pl

from samewise.profile.quantities import CURRENCY, NUMBER
from samewise.profile.types.base import Comparing, ValueType


def currencies(texts: pl.Series) -> pl.Series:
    return texts.str.extract(f"({CURRENCY})").replace("$", "usd")


MONEY = ValueType(
    "money",
    Comparing.NUMBER,
    lambda texts: texts.str.contains(NUMBER) & texts.str.contains(CURRENCY),
    shares=(0.3, 0.3),
)
