"""Ids as IRIs and back. A row's id or a blank node becomes an IRI in a namespace of its side."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Literal
from urllib.parse import quote, unquote

import polars as pl
from pyoxigraph import NamedNode

Side = Literal["left", "right"]

NAMESPACE = "urn:samewise:"

# By syntax alone `sku:12` is an IRI too, but two tables may each use it for a thing of their own.
_GLOBAL = re.compile(r"[a-z][a-z0-9+.-]*://|(?:ark|did|doi|geo|info|mailto|tag|tel|urn):", re.IGNORECASE)
_MADE = re.compile(f"{NAMESPACE}(?:left|right):(.*)")


def to_iri(identifier: str, side: Side) -> str:
    """An IRI stays as it is; `A 1` on the left becomes `urn:samewise:left:A%201`."""
    if _GLOBAL.match(identifier) and not _MADE.match(identifier) and is_iri(identifier):
        return identifier
    return f"{NAMESPACE}{side}:{quote(identifier, safe='')}"


def from_iri(iri: str) -> str:
    """The inverse of `to_iri`, for either side."""
    return unquote(made[1]) if (made := _MADE.match(iri)) else iri


def to_iris(ids: pl.Series, side: Side) -> pl.Series:
    if ids.str.contains("^[A-Za-z0-9_.~-]*$").all():  # nothing to encode, as in most tables
        return (f"{NAMESPACE}{side}:" + ids).rename(ids.name)
    return map_distinct(ids, lambda identifier: to_iri(identifier, side))


def from_iris(iris: pl.Series) -> pl.Series:
    return map_distinct(iris, from_iri) if iris.str.starts_with(NAMESPACE).any() else iris


def is_iri(text: str) -> bool:
    try:
        NamedNode(text)
    except ValueError:
        return False
    return True


def map_distinct(texts: pl.Series, change: Callable[[str], str]) -> pl.Series:
    """Call `change` once for each distinct text. Nulls stay."""
    distinct = texts.drop_nulls().unique()
    return texts.replace(distinct, pl.Series([change(text) for text in distinct.to_list()], dtype=pl.String))
