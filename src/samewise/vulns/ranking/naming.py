"""Learning nicknames of flaws and aliases of products from the ways in which texts and references use them.

A `stated_` function gives frames of a `name` and its `meaning`, a CVE's id or a product. The others sift those by how
the whole catalogue uses each name.
"""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from samewise.vulns.ranking.index import Index, places_in
from samewise.vulns.ranking.names import Names
from samewise.vulns.ranking.ragged import Array, Ragged
from samewise.vulns.ranking.rarity import usual_counts
from samewise.vulns.ranking.splitting import Reading
from samewise.vulns.ranking.terms import SEPARATOR, Field, counted_keys, keys_in

OF_PRODUCTS = Field.PRODUCT | Field.VENDOR | Field.NAME | Field.CREDIT | Field.VERSION
STATED = 2  # the votes of a text that gives a nickname; a headline that bears it has one
_RARE_WORD, _RARE_PHRASE = 40, 6  # CVEs at most have a nickname, or all its words
_MOST_FLAWS = 5  # that texts give one nickname
_SPELLED_OUT = 0.1  # of the CVEs that use an alias, at least so many give its meaning
_NAME = r"[A-Z0-9][[:word:]]*(?:[ -][A-Z0-9][[:word:]]*){0,2}"
_CALLED = r" (?:aka|a\.k\.a\.|known as|dubbed|nicknamed|referred to as|moniker of),? (?:the |an? )?"
# Not at the start of brackets, where "aka" is about the product or about another CVE.
_NICKNAME = rf"""{_CALLED}["'“]?({_NAME})(?:[.,]?["'”]|\.(?:\s|$)|$| (?:attack|issue|bug|flaw|vulnerability))"""
_QUOTED = rf""" the ["“]({_NAME})["”] (?:attack|issue|bug|flaw|vulnerability)"""
_TAGGED = rf"""[("“]({_NAME})[)"”]"""
_ALIAS = r"\((?:(?:aka|formerly(?: known as)?) [A-Za-z0-9 .-]{2,40}|[A-Za-z][A-Z][A-Za-z0-9]{1,6})\)"
_HEADLINE = r"(?-u)/(?:[A-Za-z0-9.]+[-_]){2,}[A-Za-z][A-Za-z0-9]+"  # the title of an article, in its address


class Usage(NamedTuple):
    """How the catalogue uses its terms, as in Index."""

    keys: Array
    postings: Ragged
    roles: Array

    @classmethod
    def of(cls, index: Index) -> Usage:
        return cls(index.keys, index.postings, index.roles)

    def holders(self, keys: Array) -> Array:
        """How many CVEs have each term."""
        numbers = places_in(self.keys, keys)
        return np.where(numbers < 0, 0, self.postings.lengths(numbers))

    def holders_of_all(self, keys: Array) -> int:
        numbers = places_in(self.keys, keys)
        if (numbers < 0).any():
            return 0
        lists = sorted((self.postings[number] for number in numbers), key=len)
        return len(reduce(lambda few, more: few[places_in(more, few) >= 0], lists))

    def is_free(self, keys: Array) -> Array:
        """Whether each term is neither a product's nor, as far as a small catalogue may not show, a common word."""
        return np.asarray(~self.in_fields(keys, OF_PRODUCTS) & (usual_counts(keys) <= _RARE_WORD))

    def in_fields(self, keys: Array, fields: Field) -> Array:
        """Whether any CVE has each term in one of these fields."""
        numbers = places_in(self.keys, keys)
        found = numbers >= 0
        found[found] = self.roles[numbers[found]] & int(fields) > 0
        return found


def stated_nicknames(texts: pl.DataFrame) -> pl.DataFrame:
    """From `id`, `title` and `description`, as in 'aka "Dirty COW"' or in a title's brackets."""
    found = (
        texts.select("id", column)
        .filter(pl.col(column).str.contains(pattern))
        .select(name=pl.col(column).str.extract(pattern), meaning="id")
        for column, pattern in (("description", _NICKNAME), ("description", _QUOTED), ("title", _TAGGED))
    )
    return (
        pl.concat(found)
        .drop_nulls()
        .unique(maintain_order=True)
        .filter(~pl.col("name").str.contains(r"(?i)vulnerabilit|\bCVE\b|^[\d -]+$"))
    )


def stated_aliases(documents: pl.DataFrame) -> pl.DataFrame:
    """What stands in brackets after a product's own name, as in "Internet Information Services (IIS)"."""
    text, product = pl.col("description"), _squeezed(pl.col("meaning"))
    texts = documents.select(text, "product", at=text.str.find(_ALIAS)).drop_nulls()
    uses = texts.select(
        before=_squeezed(text.str.head(pl.col("at")).str.tail(60)),
        name=text.str.slice(pl.col("at"), 70).str.extract(r"^\((?:aka |formerly (?:known as )?)?([^)]*)"),
        meaning=pl.col("product").str.split(SEPARATOR).list.head(3),
    ).explode("meaning", empty_as_null=False)
    return uses.filter(product != "", pl.col("before").str.ends_with(product)).select("name", "meaning").drop_nulls()


def headline_words(documents: pl.DataFrame) -> pl.DataFrame:
    """Rows for Names, of every word in the headlines that a CVE's references have in their addresses."""
    keys, counts = counted_keys(documents["references"].str.extract_all(_HEADLINE).list.join(" "), Reading.PATH_WORDS)
    return pl.DataFrame({"key": keys.values, "meaning": documents["id"].gather(keys.rows), "votes": counts})


def nicknames(stated: pl.DataFrame, usage: Usage) -> Names:
    """Those that are no common words and no products."""
    words = keys_in(stated["name"], Reading.WORDS)[0]
    most = np.where(stated["name"].str.contains("[ -]").to_numpy(), _RARE_PHRASE, _RARE_WORD)
    rare = [len(words[at]) > 0 and usage.holders_of_all(words[at]) <= most[at] for at in range(len(words))]
    rows = _keyed(stated.filter(pl.Series(rare, dtype=pl.Boolean)), STATED)
    # What many CVEs are tagged with is the name of a customer or a platform.
    few = pl.col("meaning").n_unique().over("key") <= _MOST_FLAWS
    return Names.of(rows.filter(few, usage.is_free(rows["key"].to_numpy())))


def headlines(words: pl.DataFrame, usage: Usage) -> Names:
    """The rare words that several headlines of one CVE bear, and that CVEs hardly have elsewhere."""
    words = words.filter(pl.col("key").is_in(words.filter(pl.col("votes") > 1)["key"].implode()))
    keys = words["key"].to_numpy()
    holders, in_prose = usage.holders(keys), usage.in_fields(keys, Field.TITLE | Field.TEXT | Field.RESPELLED)
    elsewhere = pl.Series(holders + in_prose) - pl.len().over("key")
    free = (holders <= _RARE_WORD) & usage.is_free(keys)
    return Names.of(words.filter(pl.Series(free), pl.col("votes").max().over("key") >= 2 + elsewhere))


def aliases(stated: pl.DataFrame, usage: Usage) -> Names:
    """A product's own name is no alias, nor is a word that mostly means something else, as CMS does."""
    rows = Names.of(_keyed(stated, 1)).table
    keys = rows["key"].to_numpy()
    usual = rows["votes"].to_numpy() >= _SPELLED_OUT * usage.holders(keys)
    return Names(rows.filter(usual & ~usage.in_fields(keys, Field.NAME)))


def _keyed(stated: pl.DataFrame, votes: float) -> pl.DataFrame:
    keys = keys_in(stated["name"], Reading.NAME)[0]
    return pl.DataFrame({"key": keys.values, "meaning": stated["meaning"].gather(keys.rows)}).with_columns(votes=votes)


def _squeezed(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all("[^a-z0-9]+", "")
