"""Every name of two ontologies' terms, as a record of its own and as a set of words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.core.columns.numbers import starts_of
from samewise.core.columns.texts import ranked
from samewise.core.graph import Graph, Index
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix, holders, matrix_of, ones, row_sums
from samewise.profile.labels import LONGEST_NAME, in_words, is_synonym
from samewise.profile.types.text import TEXT
from samewise.profile.values import Schema, Values

MOST_NAMES = 16  # of one term
LOOSENESS = {"Exact|altLabel": 0.2, "Broad|Narrow": 1.0}  # of a synonym, by its property; a label has 0
USUAL_LOOSENESS = 0.4
FILLERS = ["an", "the", "of", "and", "or", "has", "have", "is", "was", "de", "la", "der", "des", "und"]
UNSPECIFIED = ["nos", "unspecified"]  # NOS is "not otherwise specified"
PREPOSITIONS = ["of", "for", "in", "with", "to", "by", "on"]
DENYING_ONE = ["non", "not", "anti", "nicht"]
DENYING_ALL = ["no", "without", "excluding", "excl", "except", "ohne", "ausser", "sans", "sauf", "sin", "senza"]
AMERICAN = {  # spellings, and singulars
    r"(\w{3})ies$": "${1}y",
    r"(\w{2}[^sui])s$": "$1",
    r"[ao]e(\w{2})": "e$1",
    r"(\w{3})our": "${1}or",
    r"(\w{2}[iy])s(e|ed|er|ing|ation)": "${1}z$2",
    r"(\w[tb])re$": "${1}er",
    "^grey$": "gray",
    "sulph": "sulf",
}
DENIED = "¬"  # before a word, which is then another word
_NAME = "side", "name"


@dataclass(frozen=True, eq=False)
class Names:
    """One side's, in the order of their terms."""

    term: Index
    starts: Index  # of each term's names
    looseness: Floats
    words: Matrix  # names by words
    heads: Matrix  # names by the one word that says what they name: `member` in `committee member`

    def of_terms(self, by_name: Matrix) -> Matrix:
        """With a 1 wherever one of a term's names has an entry."""
        own = matrix_of(self.term, np.arange(len(self.term)), (len(self.starts) - 1, len(self.term)))
        return ones((own @ by_name).tocsr())


@dataclass(frozen=True, eq=False)
class TermNames:
    sides: tuple[Names, Names]
    values: Values  # in which each name is an entity
    vocabulary: pl.Series

    @classmethod
    def of(cls, values: Values) -> TermNames:
        frames = [_names(values, place) for place in (0, 1)]
        schema = Schema({"name": TEXT.name}, ["name"], ["name"])
        spelled = Values.of(_as_graph(frames[0]["text"]), _as_graph(frames[1]["text"]), schemas=(schema, schema))
        plain = pl.concat(
            pl.DataFrame(
                {"name": side.entity, "text": spelled.plain.gather(side.value), "written": side.written}
            ).with_columns(side=place)
            for place, side in enumerate(spelled.sides)
        )
        words = _words(plain)
        vocabulary, (number,) = ranked(words["word"])
        words = words.with_columns(word=number)

        def names(place: int) -> Names:
            frame, own = frames[place], words.filter(side=place)
            term, shape = frame["entity"].to_numpy(), (frame.height, len(vocabulary))
            starts = starts_of(np.bincount(term, minlength=values.shape[place])).astype(np.int32)
            held, heads = (
                ones(matrix_of(rows["name"].to_numpy(), rows["word"].to_numpy(), shape))
                for rows in (own, own.filter("is_head"))
            )
            return Names(term, starts, frame["looseness"].to_numpy(), held, heads)

        return cls((names(0), names(1)), spelled, vocabulary)

    def of_terms(self, pairs: Pairs) -> Pairs:
        """From pairs of names."""
        left, right = self.sides
        return Pairs.of(left.term[pairs.left], right.term[pairs.right], (len(left.starts) - 1, len(right.starts) - 1))


def _names(values: Values, place: int) -> pl.DataFrame:
    """Of a term with names in many languages, those are kept whose words the other side uses."""
    side, attribute = values.sides[place], pl.col("attribute")
    held, used = side.under(side.names), holders(values.held_words[1 - place]) > 0
    familiar = (values.words @ used.astype(np.float32) / row_sums(values.words).clip(1))[side.value[held]]
    attributes = pl.Series(side.attributes, dtype=pl.String).gather(side.attribute[held])
    text = in_words(pl.lit(side.written.gather(held)).str.head(2 * LONGEST_NAME).str.replace_all(r"['’]s\b", ""))
    frame = pl.select(entity=side.entity[held], attribute=attributes, text=text, strange=1 - familiar)
    by_scope = [pl.when(attribute.str.contains(scope)).then(value) for scope, value in LOOSENESS.items()]
    looseness = pl.when(is_synonym(attribute)).then(pl.coalesce(*by_scope, USUAL_LOOSENESS)).otherwise(0.0)
    names = frame.group_by("entity", "text").agg(pl.min("strange"), looseness=looseness.min().cast(pl.Float32))
    names = names.sort("entity", pl.col("strange") + pl.col("looseness"), "text")
    return names.filter(pl.int_range(pl.len()).over("entity") < MOST_NAMES)


def _as_graph(texts: pl.Series) -> Graph:
    ids = pl.int_range(len(texts), eager=True).cast(pl.String).str.zfill(10)
    return Graph.from_triples("names", pl.select(entity=ids, attribute=pl.lit("name"), value=texts), ids=ids)


def _words(names: pl.DataFrame) -> pl.DataFrame:
    """Side, name, word and is_head of each word that tells, in the singular."""
    word, text = pl.col("word"), pl.col("text")
    text = text.str.replace_all(r"([a-z])(\d)", "$1 $2").str.replace_all(r"\bnon([a-z]{4})", "non $1")
    text = text.str.replace_all(r"\bother than\b", "except").str.replace_all(r"\bnot otherwise specified\b", "nos")
    text = text.str.replace_all(r"\bno (\d)", "$1")  # a number, not a denial
    text = text.str.replace_all(r"\b([a-z]{3,}) free\b", "non $1")
    words = names.select(*_NAME, word=text.str.split(" ")).explode("word").filter(word != "")
    for written, respelled in AMERICAN.items():
        words = words.with_columns(word.str.replace(written, respelled))
    for spelled_out in (_acronyms(names, words), _compounds(words)):
        words = words.join(spelled_out, on="word", how="left", maintain_order="left")
        words = words.select(*_NAME, word=pl.coalesce("parts", pl.concat_list(word))).explode("word")

    def after(marks: list[str]) -> pl.Expr:
        return word.is_in(marks).cum_max().over(_NAME)

    words = words.with_columns(is_last=pl.int_range(pl.len(), 0, -1).over(_NAME) == 1, is_added=after(PREPOSITIONS))
    follows_filler = word.is_in(FILLERS + PREPOSITIONS).shift(1, fill_value=True).over(_NAME)
    is_filler = word.is_in(FILLERS + UNSPECIFIED) | ((word == "a") & follows_filler & ~pl.col("is_last"))  # no vitamin
    words = words.filter(~is_filler | is_filler.all().over(_NAME))
    is_denial = word.is_in(DENYING_ONE + DENYING_ALL) & ~pl.col("is_last")
    is_denied = after(DENYING_ALL) | word.is_in(DENYING_ONE).shift(1, fill_value=False).over(_NAME)
    words = words.with_columns(is_denied=is_denied).filter(~is_denial)
    may_head = ~pl.col("is_added") & ~pl.col("is_denied") & word.str.contains("^[a-z]{3}")
    is_head = may_head & (may_head.cum_sum(reverse=True).over(_NAME) == 1)
    return words.select(*_NAME, is_head=is_head, word=pl.when("is_denied").then(DENIED + word).otherwise(word))


def _acronyms(names: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
    """Word and parts of what one side alone writes in capitals, and one name of the other has for initials."""
    word = pl.col("word")
    capitals = names.select("side", word=pl.col("written").str.extract_all(r"\b[A-Z]{2,5}\b")).explode("word")
    capitals = capitals.with_columns(word.str.to_lowercase()).unique()
    wholes = words.filter(~word.is_in(FILLERS)).group_by(_NAME).agg(parts=word, word=word.str.head(1).str.join(""))
    wholes = wholes.select("side", "word", "parts").unique().join(words, on=["side", "word"], how="anti")
    wholes = wholes.join(capitals.with_columns(side=1 - pl.col("side")), on=["side", "word"], how="semi")
    return wholes.filter(word.is_unique()).select("word", "parts")


def _compounds(words: pl.DataFrame) -> pl.DataFrame:
    """Word and parts of what is elsewhere written as two, like `hindbrain` and `email`."""
    word = pl.col("word")
    twos = words.select("word", next=word.shift(-1).over(_NAME)).unique()
    twos = twos.filter(pl.col("next").str.contains("^[a-z]{3}"), ~word.is_in(FILLERS)).sort("word")
    return twos.select(word=word + pl.col("next"), parts=pl.concat_list("word", "next")).unique("word", keep="last")
