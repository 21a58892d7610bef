"""What a type of values is: how to recognise it, its normal form, and how two values of it are compared."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import polars as pl

Rewriting = Callable[[pl.Series], pl.Series]
"""Takes folded texts: lower-case ASCII with single blanks."""


class Comparing(Enum):
    """The scorer has features for the fields that are compared in each way."""

    NAME = "name"
    TEXT = "text"  # by words and edits
    PROSE = "free text"
    ADDRESS = "address"
    CODE = "code"  # by edits, so that another digit may be a slip
    NUMBER = "number"  # by closeness
    DATE = "date"
    PLACE = "coordinates"  # by distance on the earth

    @property
    def is_numeric(self) -> bool:
        return self in (Comparing.NUMBER, Comparing.DATE)


def unchanged(texts: pl.Series) -> pl.Series:
    return texts


@dataclass(frozen=True)
class ValueType:
    name: str
    comparing: Comparing
    fits: Rewriting | None = None  # whether each text could be of this type
    normal: Rewriting = unchanged
    hint: str = "^$"  # a pattern for the words of a column's name
    shares: tuple[float, float] = (0.6, 0.3)  # of a column's values that must fit: without a hint, and with one


def matching(pattern: str) -> Rewriting:
    return lambda texts: texts.str.contains(pattern)


def where(texts: pl.Series, pattern: str, rewrite: Rewriting) -> pl.Series:
    """Rewrite only the texts in which the pattern is found, which mostly are few."""
    found = texts.str.contains(pattern).arg_true()
    return texts.clone().scatter(found, rewrite(texts.gather(found))) if len(found) else texts


def with_words_replaced(texts: pl.Series, replacements: dict[str, str]) -> pl.Series:
    def rewrite(found: pl.Series) -> pl.Series:
        pieces = found.str.extract_all(r"[a-z0-9]+|[^a-z0-9]+")
        return pieces.list.eval(pl.element().replace(replacements)).list.join("")

    return where(texts, rf"(?-u)\b(?:{'|'.join(replacements)})\b", rewrite)
