"""The types of values, and telling a column's type from its values. Its name is a hint at most."""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from samewise.core.columns.texts import Texts
from samewise.core.graph import Index, short_name
from samewise.core.pairs import Mask
from samewise.profile.quantities import Quantities
from samewise.profile.types.addresses import ADDRESS
from samewise.profile.types.base import Comparing, ValueType, matching
from samewise.profile.types.countries import COUNTRY, SOME_COUNTRY
from samewise.profile.types.email import EMAIL
from samewise.profile.types.money import MONEY
from samewise.profile.types.organisations import ORGANISATION
from samewise.profile.types.people import GIVEN_NAME, PERSON, SURNAME
from samewise.profile.types.phone import PHONE
from samewise.profile.types.quantities import QUANTITIES
from samewise.profile.types.text import PROSE, TEXT, TOWN


def _are_dates(texts: pl.Series) -> pl.Series:
    found = Quantities.of(Texts.of(texts))
    return pl.Series(~np.isnan(found.dates).all(0) | ~np.isnan(found.compact_dates))


DATE = ValueType("date", Comparing.DATE, _are_dates)
NUMBER = ValueType(
    "number",
    Comparing.NUMBER,
    matching(r"^[-+]?(?:\d{1,3}|[12]\d{3}|[\d,.' ]*[.,]\d+(?:e[-+]?\d+)?) ?%?$"),
    shares=(0.7, 0.7),
)
CODE = ValueType("code", Comparing.CODE, matching(r"^\S*\d\S*(?: \S{1,4}){0,3}$"))
KEY = ValueType("key", Comparing.CODE)  # equal values are a match; only the user can say so
LATITUDE = ValueType(
    "latitude",
    Comparing.NUMBER,
    matching(r"^[-+]?\d\d?(?:[.,]\d+)?$"),
    hint=r"\b(lat|lat+itude?|breite|breitengrad)\b",
    shares=(2, 0.8),
)
LONGITUDE = ValueType(
    "longitude",
    Comparing.NUMBER,
    matching(r"^[-+]?\d{1,3}(?:[.,]\d+)?$"),
    hint=r"\b(lon|lng|long|long[a-z]?itude?|laenge|langengrad)\b",
    shares=(2, 0.8),
)

# A column has the first type that fits it.
_IN_ORDER = (
    *(LATITUDE, LONGITUDE, DATE, EMAIL, MONEY, QUANTITIES, PHONE, NUMBER, PROSE, ADDRESS, CODE, COUNTRY, TOWN),
    *(GIVEN_NAME, SURNAME, ORGANISATION, PERSON, TEXT, KEY),
)
TYPES = {kind.name: kind for kind in _IN_ORDER}
PEOPLE = PERSON.name, GIVEN_NAME.name
NAMING = *PEOPLE, SURNAME.name, ORGANISATION.name


def column_types(texts: pl.Series, column: Index, names: list[str], given: Mapping[str, str]) -> list[str]:
    """The type of each named column, from some folded texts and the column of each."""
    found = [given.get(name) for name in names]
    headers = [
        " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", short_name(name)))).lower()
        for name in names
    ]
    sizes = np.bincount(column, minlength=len(names)).clip(1)
    for kind in _IN_ORDER:
        hinted = np.array([bool(re.search(kind.hint, header)) for header in headers], bool)
        least = np.where(hinted, kind.shares[1], kind.shares[0])
        asked = np.array([each is None for each in found], bool) & (least <= 1)
        if kind is COUNTRY:
            asked &= hinted | _with_some_country(texts, column, len(names))
        if kind.fits and len(rows := np.flatnonzero(asked.take(column))):
            share = np.bincount(column[rows], kind.fits(texts.gather(rows)).to_numpy(), len(names)) / sizes
            for place in np.flatnonzero(asked & (share >= least)):
                found[place] = kind.name
    return [each or TEXT.name for each in found]


def _with_some_country(texts: pl.Series, column: Index, count: int) -> Mask:
    return np.bincount(column, texts.str.contains(SOME_COUNTRY).to_numpy(), count) > 0
