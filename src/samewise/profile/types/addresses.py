"""Street addresses, with one spelling for the kinds of street."""

from __future__ import annotations

import polars as pl

from samewise.profile.types.base import Comparing, ValueType, matching, with_words_replaced

SHORT = {
    "street": "st", "road": "rd", "avenue": "ave", "av": "ave", "boulevard": "blvd", "drive": "dr", "lane": "ln",
    "court": "ct", "place": "pl", "square": "sq", "terrace": "ter", "highway": "hwy", "parkway": "pkwy",
    "crescent": "cres", "suite": "ste", "apartment": "apt", "north": "n", "south": "s", "east": "e", "west": "w",
}  # fmt: skip
STREET = rf"(?:{'|'.join([*list(SHORT)[:15], *list(SHORT.values())[:15]])}|way|close|rue|via|calle|rua|ul)"


def _normal(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace_all(r"(?-u)\b(\d+)(?:st|nd|rd|th)\b", "$1").str.replace_all(r"strasse\b", "str")
    return with_words_replaced(texts, SHORT)


ADDRESS = ValueType(
    "address",
    Comparing.ADDRESS,
    matching(
        rf"(?-u)^\d+[a-z]?,? [ -~]*\b{STREET}\b|^{STREET}\b[ -~]* \d|(?:strasse|str\.?|weg|straat|gatan|platz) \d"
    ),
    _normal,
    r"\b(address|addr|street|strasse|adresse|direccion)\b",
    (0.4, 0),
)
