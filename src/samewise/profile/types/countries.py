"""Countries, by their ISO 3166 codes and their names in several languages."""

from __future__ import annotations

import gettext
import re
from functools import cache

import polars as pl
from anyascii import anyascii

from samewise.profile.types.base import Comparing, ValueType

LANGUAGES = ("de", "es", "fr", "it", "nl", "pl", "pt")
EVERYDAY_NAMES = {"uk": "GB", "great britain": "GB", "russia": "RU", "turkey": "TR", "holland": "NL", "uae": "AE"}
# The table takes a while to load, so it is asked only of a column with one of the countries that are named most.
SOME_COUNTRY = (
    r"^(?:u\.?s\.?a?\.?|united (?:states|kingdom).*|uk|gbr?|deu?|germany|deutschland|fra?|france|china|japan|india)$"
)


@cache
def _names() -> dict[str, str]:
    import pycountry

    languages = [gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [language]) for language in LANGUAGES]
    names: dict[str, str] = {}
    usual = {}
    for country in pycountry.countries:
        fields = dict(country)
        usual[country.alpha_2] = _bare(fields.get("common_name", country.name))
        written = [fields[key] for key in ("name", "official_name", "common_name") if key in fields]
        translated = [language.gettext(name) for language in languages for name in written]
        names |= dict.fromkeys(
            map(_bare, [*translated, *written, country.alpha_2, country.alpha_3]), usual[country.alpha_2]
        )
    return names | {name: usual[code] for name, code in EVERYDAY_NAMES.items()}


def _bare(name: str) -> str:
    return re.sub(r"\.|^the ", "", anyascii(name).lower())


def _looked_up(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(r"\.|^the ", "").replace_strict(_names(), default=None, return_dtype=pl.String)


COUNTRY = ValueType(
    "country",
    Comparing.TEXT,
    lambda texts: _looked_up(texts).is_not_null(),
    lambda texts: _looked_up(texts).fill_null(texts),
    r"\b(country|nation|nationality|land|pays|pais|paese)\b",
    (0.9, 0.5),
)
