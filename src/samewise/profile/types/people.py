"""People's names and their parts. Bill may be William, but Gillian is another person."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import polars as pl

from samewise.profile.types.base import Comparing, ValueType, where

GIVEN_NAMES = Path(__file__).with_name("data") / "given_names.txt"
TITLE = r"^(?:(?:mr|mrs|ms|miss|dr|prof|herr|frau|mme|sra?)\.? )+(.)"
SOUNDS = {"ph": "f", "v": "f", "c": "k", "ck": "k", "ch": "k", "z": "s", "y": "i", "j": "i", "h": ""}


@cache
def given_names() -> pl.Series:
    return pl.Series(GIVEN_NAMES.read_text("ascii").split())


@cache
def nicknames() -> pl.DataFrame:
    """Pairs of a `name` and a `nickname`."""
    from nicknames import name_triplets

    return pl.DataFrame([(row.name1, row.name2) for row in name_triplets()], ["name", "nickname"], orient="row")


def sounds(names: pl.Series) -> pl.Series:
    """The same for two spellings of a name, such as Stephen and Steven. A last vowel often tells the sex, and stays."""
    names = names.str.replace_many(SOUNDS, leftmost=True)
    skeleton = names.str.head(-1).str.replace_all("[aeiou]", "") + names.str.tail(1)
    return skeleton.str.replace_many([2 * letter for letter in "bdfklmnprst"], list("bdfklmnprst"))


def _fits(texts: pl.Series) -> pl.Series:
    has_given_name = texts.str.extract_all("[a-z]+").list.eval(pl.element().is_in(given_names().implode())).list.any()
    return has_given_name & texts.str.contains(r"^[a-z.,'-]+(?: [a-z.,'-]+){0,3}$")


def _normal(texts: pl.Series) -> pl.Series:
    texts = where(
        texts.str.replace(TITLE, "$1"),
        r" (?:junior|senior)$",
        lambda found: found.str.replace(r"([js])[ue]nior$", "${1}r"),
    )
    return texts.str.replace(r"^([^,]+), ([^,]{3,})$", "$2 $1")


PERSON = ValueType(
    "person", Comparing.TEXT, _fits, _normal, r"\b(person|contact|author|customer|patient|employee)\b", (0.65, 0.4)
)
GIVEN_NAME = ValueType(
    "given name", Comparing.TEXT, _fits, _normal, r"^(first|given|fore|f) ?(names?)?$|\b(vorname|prenom)\b", (2, 0)
)
SURNAME = ValueType(
    "surname",
    Comparing.TEXT,
    _fits,
    hint=r"^(last|family|sur|l) ?(names?)?$|\b(nachname|apellidos?|cognome)\b",
    shares=(2, 0),
)
