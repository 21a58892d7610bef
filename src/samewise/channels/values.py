"""Values: the distinct values of two graphs, who holds them, and the features that they are cut into."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import hstack

from samewise.channels.labels import described_values, identifying_attributes, name_attributes
from samewise.channels.spelling import Spelled, spell_both
from samewise.channels.vectors import with_weights
from samewise.graph import Graph, Index
from samewise.search.blocks import each
from samewise.search.pairs import Floats, Mask, Pairs
from samewise.search.sparse import Matrix, matrix_of

ALPHABET = b" abcdefghijklmnopqrstuvwxyz0123456789"
LONGEST_GRAMS = 300  # characters of a value that are cut into n-grams
SHORTEST_CODE = 4
SIGNIFICANT_DIGITS = 4


@dataclass(frozen=True, eq=False)
class Holdings:
    """Which entity of one side holds which value under which attribute, sorted by entity."""

    entity: Index
    attribute: Index  # positions in `attributes`
    value: Index  # positions in Values.texts
    written: pl.Series  # as in the user's file
    attributes: list[str]
    names: list[str]  # the attributes that name entities
    spelled_out: list[str]  # those whose letters the name channel compares
    entity_count: int
    doubts: list[tuple[str, str, str]]

    def holds(self, entities: Index, values: Index) -> Mask:
        """Whether each entity has the given value, under any attribute."""
        return self._held.find(entities, values) >= 0

    @cached_property
    def _held(self) -> Pairs:
        return Pairs.of(self.entity, self.value, (self.entity_count, 2**31))

    def matrix(self, weight_of_attribute: Floats, value_count: int) -> Matrix:
        """Entities by values."""
        weights = weight_of_attribute[self.attribute]
        held = weights > 0
        return matrix_of(self.entity[held], self.value[held], (self.entity_count, value_count), weights[held])


@dataclass(frozen=True, eq=False)
class Values:
    texts: pl.Series  # transliterated, with numbers and dates in one spelling
    numbers: Floats  # NaN for what is no number
    dates: Floats  # yyyymmdd, or NaN
    left: Holdings
    right: Holdings

    @classmethod
    def of(cls, left: Graph, right: Graph, wanted: Collection[str] = ()) -> Values:
        """`wanted` are the attributes that the user has named."""
        described = each(lambda graph: described_values(graph, wanted), (left, right))
        spelled = spell_both(*described)
        distinct = pl.concat(side.frame.select("text", "number", "date") for side in spelled)
        distinct = distinct.group_by("text").max().sort("text")
        numbers, dates = (distinct[kind].cast(pl.Float64).to_numpy() for kind in ("number", "date"))
        holdings = (
            _holdings(graph, side, distinct["text"]) for graph, side in zip((left, right), spelled, strict=True)
        )
        return cls(distinct["text"], numbers, dates, *holdings)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def sides(self) -> tuple[Holdings, Holdings]:
        return self.left, self.right

    @cached_property
    def plain(self) -> pl.Series:
        """Letters and digits, with a blank for all else but the signs that end C++, C# or AB-."""
        signed = self.texts.str.replace_all(r"\b\+\+(\s|$)", "pp ").str.replace_all(r"\b\+(\s|$)", "p ")
        signed = signed.str.replace_all(r"\b#(\s|$)", "s ").str.replace(r"^([a-z]{1,2})-$", "${1}m")
        return signed.str.replace_all("[^a-z0-9]+", " ").str.strip_chars()

    @cached_property
    def words(self) -> Matrix:
        """Values by words. A word with punctuation inside also counts whole: kx-tg10 gives kx, tg10 and kxtg10."""
        values = pl.DataFrame({"plain": self.plain, "text": self.texts, "number": self.numbers}).with_row_index()
        is_number = pl.col("number").is_not_nan()
        pieces = values.filter(~is_number).select("index", token=pl.col("plain").str.split(" ")).explode("token")
        compound = pl.col("text").str.extract_all(r"[a-z0-9]+(?:[-./'_][a-z0-9]+)+")
        compounds = values.filter(~is_number).select("index", token=compound).explode("token")
        compounds = compounds.with_columns(pl.col("token").str.replace_all("[-./'_]", ""))
        return self._features(pieces, compounds, values.filter(is_number).select("index", token="text"))

    @cached_property
    def codes(self) -> Matrix:
        """Values by model numbers and the like: words of both letters and digits, without their punctuation."""
        values = pl.DataFrame({"text": self.texts}).with_row_index().filter(np.isnan(self.magnitudes))
        token = pl.col("token")
        words = values.select("index", token=pl.col("text").str.extract_all(r"[a-z0-9./-]*\d[a-z0-9./-]*"))
        codes = words.explode("token").with_columns(token.str.replace_all("[./-]", ""))
        return self._features(codes.filter(token.str.len_bytes() >= SHORTEST_CODE, token.str.contains("[a-z]")))

    @cached_property
    def wholes(self) -> Matrix:
        """Values by whole forms: the text without punctuation, a number's leading digits, a date's year."""
        values = pl.DataFrame({"text": self.texts, "plain": self.plain, "number": self.numbers, "date": self.dates})
        values = values.fill_nan(None).with_row_index()
        whole = pl.when(pl.col("number").is_null()).then(pl.col("plain").str.replace_all(" ", "")).otherwise("text")
        rounded = pl.col("number").round_sig_figs(SIGNIFICANT_DIGITS)
        rough = pl.coalesce(pl.col("date") // 10000, rounded).cast(pl.String).str.strip_suffix(".0")
        return self._features(values.select("index", token=whole), values.select("index", token=rough))

    @cached_property
    def tokens(self) -> Matrix:
        """Values by words and whole forms."""
        both: Matrix = hstack([self.words, self.wholes], format="csr")
        return both

    @cached_property
    def magnitudes(self) -> Floats:
        """Each number, and each date as about its count of days; NaN for the rest."""
        days = self.dates // 10000 * 372 + self.dates // 100 % 100 * 31 + self.dates % 100
        return np.where(np.isnan(days), self.numbers, days)

    def grams(self, chosen: Index) -> Matrix:
        """Values by character 2- and 3-grams, filled in for the chosen values alone."""
        padded = " " + self.plain.gather(chosen).str.head(LONGEST_GRAMS) + " "
        codes = np.zeros(256, np.int32)
        codes[list(ALPHABET)] = np.arange(len(ALPHABET))
        letters = codes[np.frombuffer(padded.str.join("").item().encode(), np.uint8)]
        owner = np.repeat(chosen, padded.str.len_bytes().to_numpy())
        base = len(ALPHABET)
        twos = letters[:-1] * base + letters[1:]
        threes = base**2 + twos[:-1] * base + letters[2:]
        whole_two, whole_three = (owner[:-1] == owner[1:]) & (twos > 0), owner[:-2] == owner[2:]
        rows = np.concatenate([owner[:-1][whole_two], owner[:-2][whole_three]])
        return matrix_of(rows, np.concatenate([twos[whole_two], threes[whole_three]]), (len(self), base**2 + base**3))

    def _features(self, *parts: pl.DataFrame) -> Matrix:
        tokens = pl.concat(parts).filter(pl.col("token") != "")
        vocabulary = tokens.select(pl.col("token").unique().sort()).with_row_index("feature")
        tokens = tokens.join(vocabulary, on="token")
        counts = matrix_of(tokens["index"].to_numpy(), tokens["feature"].to_numpy(), (len(self), vocabulary.height))
        return with_weights(counts, np.ones(counts.nnz))


def _holdings(graph: Graph, spelled: Spelled, texts: pl.Series) -> Holdings:
    attributes = spelled.frame["attribute"].unique().sort()
    frame = (
        spelled.frame.join(texts.to_frame().with_row_index("code"), on="text")
        .join(attributes.to_frame().with_row_index("column"), on="attribute")
        .sort("entity", "column", "code", "value")
        .unique(["entity", "column", "code"], keep="first", maintain_order=True)
    )
    entity, attribute, value = (frame[name].cast(pl.Int32).to_numpy() for name in ("entity", "column", "code"))
    held = frame.select("entity", "attribute", value="text")
    names = name_attributes(held)
    spelled_out = identifying_attributes(held, names) if graph.table else names
    return Holdings(
        entity, attribute, value, frame["value"], attributes.to_list(), names, spelled_out, len(graph), spelled.doubts
    )
