"""The terms of reports and of CVEs. Both come as the same frame, and go through the same steps.

The frame has the texts `title` and `description`, and the lists of texts `vendor`, `product`, `version`, `cwe`,
`credit`, `references` and `aliases`. A change here needs a new INDEX_VERSION and a newly trained ranker.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntFlag, auto

import numpy as np
import polars as pl

from samewise.vulns.ranking import kernels
from samewise.vulns.ranking.kinds import PHRASES
from samewise.vulns.ranking.ragged import Array, Ragged
from samewise.vulns.weaknesses import ancestors, names


class Field(IntFlag):
    """Where a term stands, or what it is. One term can have several."""

    TITLE = auto()
    TEXT = auto()
    PRODUCT = auto()
    VENDOR = auto()
    VERSION = auto()
    CREDIT = auto()
    PATH = auto()  # a word in the path of a reference
    LINK = auto()  # a whole reference, or an advisory's id or a commit in one
    IDENTIFIER = auto()  # the name of a file, function or parameter
    RESPELLED = auto()  # the parts of a compound, or neighbouring words joined
    NAME = auto()  # a product's whole name, or what may be one
    KIND = auto()
    CWE = auto()
    CWE_FAMILY = auto()  # a CWE or one of its ancestors
    WEAKNESS = auto()  # a word in a CWE's name
    OPENING = auto()  # one of a title's first words, which mostly name the product


_CHUNK = r"[A-Za-z0-9]+(?:(?:[._/-]+|::)[A-Za-z0-9]+)*"
_WORD = r"[0-9]+(?:\.[0-9]+)+|[a-z0-9]+"
_PART = r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+"
_IDENTIFIER = r"[A-Za-z0-9](?:_+|\.|::)[A-Za-z]|[a-z][A-Z]|[A-Za-z][0-9]|[0-9][A-Za-z]"
_ENDING = r"^([a-z]{4,}?)(?:at(?:e|ed|ing|ion)|ing|ion|ied?|ed|e|y)$"
_CVE_ID = r"(?i-u)cve[-_ ]?[0-9]{4}[-_][0-9]+"
_URL = r"https?://[!-~]+"
_PUBLIC_ID = r"ghsa(?:-[a-z0-9]{4}){3}|[a-z]{2,8}-?[0-9]{2,6}(?:[-:][0-9]{2,6}){1,2}|[a-z]{2,8}-[0-9]{4,}|[0-9a-f]{40}"
_STOP_WORDS = (
    "a an and are as at be by can could for from has have in is it its may of on or that the this to via which with"
)
_TERM, _ROW = pl.col("term"), pl.col("row")


@dataclass(frozen=True, eq=False)
class Terms:
    """The distinct terms of each of some documents. `fields` and `counts` stand beside `places.values`."""

    keys: Array  # the sorted hashes of all terms
    places: Ragged  # each document's terms, as ascending places in `keys`
    fields: Array
    counts: Array
    words: pl.Series  # empty but for the asking side: how the document spells the term

    @classmethod
    def of(cls, documents: pl.DataFrame, *, asking: bool = False) -> Terms:
        """The `asking` side also guesses at product names, and spells out its CWEs."""
        found = _occurrences(documents, asking)
        keys, places = np.unique(term_keys(found["term"]), return_inverse=True)
        cells = found["row"].to_numpy().astype(np.int64) * len(keys) + places
        order = np.argsort(cells << 24 | _spelling_order(found) if asking else cells)
        firsts = np.flatnonzero(np.diff(cells[order], prepend=-1))
        rows, places = np.divmod(cells[order[firsts]], max(len(keys), 1))
        return cls(
            keys,
            Ragged.of_rows(rows, places.astype(np.int32), documents.height),
            np.bitwise_or.reduceat(found["fields"].to_numpy()[order], firsts),
            np.minimum(np.diff(firsts, append=len(order)), 255).astype(np.uint8),
            found["word"].gather(order[firsts]) if asking else pl.Series(dtype=pl.String),
        )

    def sums(self, values: Array, fields: int) -> Array:
        """For each document, the sum of the values of its terms in any of these fields."""
        return np.bincount(self.places.rows, values * (self.fields & fields > 0), len(self.places))


def term_keys(terms: pl.Series) -> Array:
    text = Ragged.of_texts(terms)
    return kernels.hash_texts(text.starts, text.values)


def _spelling_order(found: pl.DataFrame) -> Array:
    """24 bits that put a term's spellings in a fixed order, with those that keep the text's capitals first."""
    fields = found["fields"].to_numpy()
    preference = np.select([fields & int(Field.RESPELLED) > 0, fields == int(Field.NAME)], [0, 1], 2)
    order: Array = preference << 22 | (term_keys(found["word"]) % (1 << 22)).astype(np.int64)
    return order


def _occurrences(documents: pl.DataFrame, asking: bool) -> pl.DataFrame:
    """`row`, `term`, `fields` and `word`. CVE ids are left out: whether a report claims one is judged elsewhere."""
    documents = documents.with_row_index("row")
    documents = documents.with_columns(pl.col("title", "description").str.replace_all(f"{_URL}|{_CVE_ID}", " "))
    if asking:
        documents = documents.with_columns(pl.col("references").list.filter(~pl.element().str.contains(_CVE_ID)))
    weaknesses = _each(documents, "cwe")
    weaknesses = weaknesses.with_columns(name=_TERM.replace_strict(names() if len(weaknesses) else {}, default=""))
    found = [_words(documents, weaknesses if asking else None), _kinds(documents, weaknesses), _links(documents)]
    found += [_cwes(weaknesses), _names(documents, asking)]
    return pl.concat(frame.select("row", "term", "fields", "word") for frame in found)


def _words(documents: pl.DataFrame, weaknesses: pl.DataFrame | None) -> pl.DataFrame:
    paths = _TERM.str.replace_all(f"^[^/]*//[^/]*|{_CVE_ID}", "").str.extract_all("[A-Za-z][A-Za-z0-9]+").list.join(" ")
    texts = [
        _marked(documents.select("row", term="title"), Field.TITLE),
        _marked(documents.select("row", term=pl.col("title").str.extract(r"^\s*(\S+\s*\S*)")), Field.OPENING),
        _marked(documents.select("row", term="description"), Field.TEXT),
        _marked(_each(documents, "product"), Field.PRODUCT),
        _marked(_each(documents, "vendor"), Field.VENDOR),
        _marked(_each(documents, "credit"), Field.CREDIT),
        _marked(
            _each(documents, "version").with_columns(_TERM.str.extract_all(r"\S*[0-9]\S*").list.join(" ")),
            Field.VERSION,
        ),
        _marked(_each(documents, "references").with_columns(paths.str.replace_all(r"\S*[0-9]{3}\S*", "")), Field.PATH),
    ]
    if weaknesses is not None:
        texts.append(_marked(weaknesses.select("row", term="name"), Field.WEAKNESS))
    chunks = _exploded(pl.concat(texts).select("row", "fields", chunk=_TERM.str.extract_all(_CHUNK)), "chunk")
    found = chunks.join(_analysed(chunks.select(pl.col("chunk").unique())), on="chunk")
    place, shape = pl.col("fields"), pl.col("shape")
    prose = (place & int(Field.TITLE | Field.TEXT)) > 0
    naming = (place & int(Field.TITLE | Field.TEXT | Field.PRODUCT | Field.VENDOR)) > 0
    respelled = (shape & int(Field.RESPELLED)) > 0
    fields = pl.when(respelled).then(0).otherwise(place) | pl.when(prose).then(shape).otherwise(
        shape & int(Field.RESPELLED)
    )
    return found.filter(naming | ~respelled).select("row", "term", "word", fields=fields.cast(pl.UInt16))


def _analysed(chunks: pl.DataFrame) -> pl.DataFrame:
    """What each run of letters, digits and joining marks stands for, as `term`, `word` and `shape`."""
    chunk, word = pl.col("chunk"), pl.col("word")
    spaced = chunk.str.to_lowercase().str.replace_all(r"([a-z])([0-9]+\.[0-9])", "$1 $2")
    words = _exploded(chunks.with_columns(word=spaced.str.extract_all(_WORD)), "word")
    version = word.str.contains(".", literal=True)
    words = words.with_columns(
        term=pl.when(version).then(word.str.replace(r"^([0-9]+\.[0-9.]+?)(?:\.0+)+$", "$1")).otherwise(word),
        shape=pl.when(version).then(int(Field.VERSION)).otherwise(0),
    )
    compounds = chunks.filter(chunk.str.contains("[A-Za-z]") & chunk.str.contains(f"{_IDENTIFIER}|[/-]"))
    steps = _exploded(compounds.with_columns(word=chunk.str.split("/")), "word")
    identifier = word.str.contains(_IDENTIFIER) & ~word.str.contains(r"[0-9]\.[0-9x]")
    wholes = steps.filter(identifier | word.str.contains("[A-Za-z]-[A-Za-z0-9]")).with_columns(
        term=_squeezed(word),
        shape=pl.when(identifier).then(int(Field.IDENTIFIER | Field.RESPELLED)).otherwise(int(Field.RESPELLED)),
    )
    parts = chunk.str.replace_all("([A-Z])([A-Z][a-z]{2})", "$1 $2").str.extract_all(_PART)
    pieces = _exploded(compounds.with_columns(word=parts), "word").filter(word.str.contains("[A-Za-z]{2}|[0-9]{3}"))
    pieces = pieces.with_columns(term=word.str.to_lowercase(), shape=int(Field.RESPELLED))
    pieces = pieces.join(words, on=["chunk", "term"], how="anti")
    found = pl.concat([words, wholes, pieces]).filter(~_TERM.is_in(_STOP_WORDS.split()))
    return found.with_columns(_stemmed(_TERM), pl.col("shape").cast(pl.UInt16))


def _names(documents: pl.DataFrame, asking: bool) -> pl.DataFrame:
    """Products' names without their spaces. A title may hold such a name in any two to four words."""
    found = [_each(documents, "product")]
    if asking:
        found.append(found[0].with_columns(_TERM.str.extract("([^/]+?)(?:/v[0-9]+)?$")))
        titles = pl.concat([documents.select("row", term="title"), found[0]]).with_row_index("text")
        words = _exploded(titles.with_columns(_TERM.str.extract_all("[A-Za-z0-9]+")), "term")
        for size in range(1, 5):
            run = pl.concat_str([_TERM.shift(-step) for step in range(size)], separator=" ")
            found.append(words.with_columns(run).filter(pl.col("text") == pl.col("text").shift(1 - size)).drop("text"))
    named = pl.concat(found).drop_nulls().select("row", word=_TERM, term=_stemmed(_squeezed(_TERM)))
    return _marked(named.filter(~_TERM.is_in(["", *_STOP_WORDS.split()])), Field.NAME)


def _kinds(documents: pl.DataFrame, weaknesses: pl.DataFrame) -> pl.DataFrame:
    texts = documents.select("row", name=pl.concat_str("title", "description", separator=" "))
    plain = " " + pl.col("name").str.replace_all("[^A-Za-z0-9]{2,}|[^A-Za-z0-9 ]", " ").str.to_lowercase() + " "
    phrases = pl.DataFrame(PHRASES, schema=["phrase", "word"], orient="row")
    found = pl.concat([texts, weaknesses.select("row", "name")]).select(
        "row", phrase=plain.str.extract_many(phrases["phrase"].unique().to_list(), overlapping=True)
    )
    kinds = _exploded(found, "phrase").join(phrases, on="phrase").select("row", "word").unique()
    return _marked(kinds.with_columns(term="kind:" + pl.col("word")), Field.KIND)


def _cwes(weaknesses: pl.DataFrame) -> pl.DataFrame:
    lines = [(cwe, kin) for cwe in weaknesses["term"].unique() for kin in (cwe, *ancestors(cwe))]
    family = pl.DataFrame(lines, schema={"term": pl.String, "word": pl.String}, orient="row")
    own = pl.when(pl.col("word") == _TERM).then(int(Field.CWE)).otherwise(0) | int(Field.CWE_FAMILY)
    return weaknesses.join(family, on="term").select("row", "word", term="word", fields=own.cast(pl.UInt16))


def _links(documents: pl.DataFrame) -> pl.DataFrame:
    urls = _each(documents, "references").with_columns(word=_TERM)
    urls = urls.with_columns(_TERM.str.to_lowercase().str.replace_all(r"^[a-z]+://(?:www\.)?|/*(?:#.*)?$", ""))
    named = pl.concat([urls, _each(documents, "aliases").with_columns(_TERM.str.to_lowercase(), word=_TERM)])
    ids = _exploded(named.with_columns(_TERM.str.replace_all(_CVE_ID, " ").str.extract_all(_PUBLIC_ID)), "term")
    links = pl.concat([urls, ids.with_columns(word=_TERM)]).with_columns(term="link:" + _TERM)
    return _marked(links.unique(), Field.LINK)


def _each(documents: pl.DataFrame, column: str) -> pl.DataFrame:
    return _exploded(documents.select(_ROW, term=column), "term")


def _exploded(frame: pl.DataFrame, column: str) -> pl.DataFrame:
    return frame.explode(column, empty_as_null=False, keep_nulls=False)


def _marked(frame: pl.DataFrame, field: Field) -> pl.DataFrame:
    return frame.with_columns(fields=pl.lit(int(field), pl.UInt16))


def _squeezed(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all("[^a-z0-9]+", "")


def _stemmed(word: pl.Expr) -> pl.Expr:
    return word.str.replace("([a-z]{2}[a-rt-z])s$", "$1").str.replace(_ENDING, "$1")
