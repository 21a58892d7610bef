"""Organisations, by their names without the legal form."""

from __future__ import annotations

import re
from functools import cache

import polars as pl
from anyascii import anyascii

from samewise.profile.types.base import Comparing, ValueType
from samewise.profile.types.text import normal_text

SPELLED_OUT = [
    "aktiengesellschaft",
    "gesellschaft mit beschrankter haftung",
    "limited liability company",
    "limited partnership",
    "public limited company",
    "sociedad anonima",
    "sociedad limitada",
    "societe anonyme",
]
KINDS = r"\b(?:bank|university|universit[a-z]+|institute?|college|hospital|holdings?|group|foundation|association)\b"


@cache
def _legal_form() -> str:
    """A pattern for the forms that end a name, with or without their points."""
    from cleanco.termdata import terms_by_country, terms_by_type

    terms = {term for table in (terms_by_type, terms_by_country) for terms in table.values() for term in terms}
    forms = {re.sub(r"[^a-z/]", "", anyascii(term)) for term in terms | set(SPELLED_OUT)}
    spellings = (
        r"[. ]{0,2}".join(form) if len(form) < 7 else " ?".join(form) for form in sorted(forms) if len(form) > 1
    )
    return rf"(?:[ ,(]+(?:& |and )?(?:{'|'.join(spellings)})\.?\)?)+$"


def _fits(texts: pl.Series) -> pl.Series:
    is_too_short = texts.str.contains(r" [a-z]{2}$") & ~texts.str.contains(
        r" (?:ag|sa|bv|nv|co|lp|ab|oy)$"
    )  # as in 5 kg
    return (texts.str.contains(_legal_form()) & ~is_too_short) | texts.str.contains(KINDS)


def _normal(texts: pl.Series) -> pl.Series:
    return normal_text(normal_text(texts).str.replace(f"(..){_legal_form()}", "$1").str.replace(r"^the |, the$", ""))


ORGANISATION = ValueType(
    "organisation",
    Comparing.TEXT,
    _fits,
    _normal,
    r"\b(company|firm|firma|organi[sz]ation|supplier|vendor|manufacturer|employer|business|empresa|societe)\b",
    (0.25, 0),
)
