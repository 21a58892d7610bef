"""Running text, in which a number has one spelling however it is written."""

from __future__ import annotations

import polars as pl

from samewise.profile.types.base import Comparing, ValueType, where, with_words_replaced
from samewise.profile.types.quantities import in_base_units

LONGEST_TEXT = 64  # characters; a longer one is prose
ROMAN = {"ii": 2, "iii": 3, "iv": 4, "vii": 7, "viii": 8, "ix": 9, "xii": 12, "xiii": 13, "xiv": 14, "xv": 15}
ROMAN_IF_LAST = {"i": 1, "v": 5, "vi": 6, "xi": 11}  # elsewhere these are words and initials
ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
NUMERALS = {word: str(number) for word, number in (ROMAN | dict(zip(ORDINALS, range(1, 11), strict=True))).items()}


def normal_text(texts: pl.Series) -> pl.Series:
    texts = with_words_replaced(where(texts, r"(?-u)\d[ -~]*[a-z]|[a-z][ -~]*\d", _plain_numbers), NUMERALS)
    return where(texts, rf" (?:{'|'.join(ROMAN_IF_LAST)})$", _last_numeral)


def _plain_numbers(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace_all(r"(?-u)\b(\d+)(?:st|nd|rd|th)\b|\bv(\d)", "$1$2")
    return in_base_units(texts).str.replace_all(r"(?-u)(\d)\.0($|[ ,)])", "$1$2")


def _last_numeral(texts: pl.Series) -> pl.Series:
    number = texts.str.extract(r"(\w+)$").replace_strict(ROMAN_IF_LAST).cast(pl.String)
    return texts.str.replace(r"\w+$", "") + number


TEXT = ValueType("text", Comparing.TEXT, normal=normal_text)
PROSE = ValueType(
    "free text", Comparing.PROSE, lambda texts: texts.str.len_bytes() > LONGEST_TEXT, normal_text, shares=(0.5, 0.5)
)
TOWN = ValueType(
    "place name",
    Comparing.TEXT,
    lambda texts: texts.str.contains("[a-z]"),
    normal_text,
    r"\b(city|town|state|county|region|place|ort|stadt|ville|ciudad)\b",
    (2, 0.6),
)
