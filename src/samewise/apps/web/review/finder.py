"""Finding records by the words that a person types, whatever their case, accents or script."""

from __future__ import annotations

import numpy as np
import polars as pl
from anyascii import anyascii

from samewise.core.graph import Graph, Index

MOST_WORDS = 20


class Finder:
    """The three columns have an entry for each record. One without an id is never found."""

    def __init__(self, ids: pl.Series, titles: pl.Series, texts: pl.Series) -> None:
        records = pl.DataFrame({"id": _folded(ids), "title": _folded(titles), "text": _folded(texts)})
        whole = pl.concat_str("id", pl.col("title", "text").fill_null(""), separator=" ")
        self._records = records.with_columns(text=whole).with_row_index("number")

    @classmethod
    def of(cls, graph: Graph, titles: pl.Series, values: pl.DataFrame) -> Finder:
        """`values` has `entity` and `value`."""
        held = values.group_by("entity").agg(pl.col("value").str.join(" "))
        texts = pl.repeat("", len(graph), eager=True).scatter(held["entity"], held["value"])
        return cls(graph.ids.set(pl.Series(~graph.alignable), None), titles, texts)

    def find(self, typed: str) -> Index:
        """The records that hold every word.

        First comes one with that id, then those in which each begins a word, and of these those with them in the title.
        """
        found, words = self._records, _folded(pl.Series([typed]))[0].split()[:MOST_WORDS]
        for word in sorted(words, key=len, reverse=True) or [""]:
            found = found.filter(pl.col("text").str.contains(word, literal=True))
        title = pl.col("title")
        in_title = pl.all_horizontal(True, *(title.str.contains(word, literal=True) for word in words))
        begun = pl.all_horizontal(True, *(pl.col("text").str.contains(rf"(?-u:\b){pl.escape_regex(w)}") for w in words))
        order = pl.col("id") != " ".join(words), ~begun, pl.when(in_title).then(title.str.len_bytes()), "number"
        return found.sort(order, nulls_last=True)["number"].to_numpy().astype(np.int32)


def _folded(texts: pl.Series) -> pl.Series:
    foreign = texts.str.extract_all(r"[^\x00-\x7f]").explode(empty_as_null=False).drop_nulls().unique()
    plain = {letter: anyascii(letter) for letter in foreign}
    return (texts.str.replace_many(plain) if plain else texts).str.to_lowercase()
