"""The terms of reports and of CVEs. Both come as the same frame, and go through the same steps.

The frame has the texts `title` and `description`, and the LISTS, each as one text with SEPARATOR between its values.
On the asking side, `meant` lists the products that a report calls by an alias.
A change here needs a new INDEX_VERSION and a newly trained ranker.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntFlag, auto
from functools import cache, lru_cache

import numpy as np
import polars as pl

from samewise.vulns.ranking import index_kernels, splitting
from samewise.vulns.ranking.kinds import KINDS, phrase_tree
from samewise.vulns.ranking.ragged import Array, Ragged
from samewise.vulns.ranking.splitting import Reading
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


SEPARATOR = "\0"
LISTS = "vendor", "product", "version", "cwe", "credit", "references", "aliases"
_PROSE = "title", "description", "prose"  # CVE ids are no terms: whether a report claims one is judged elsewhere
_READINGS = [
    ("title", Reading.WORDS, Field.TITLE),
    ("title", Reading.FIRST_WORDS, Field.OPENING),
    ("description", Reading.WORDS, Field.TEXT),
    ("prose", Reading.KINDS, Field.KIND),
    ("product", Reading.WORDS, Field.PRODUCT),
    ("product", Reading.NAME, Field.NAME),
    ("vendor", Reading.WORDS, Field.VENDOR),
    ("version", Reading.NUMBERED_WORDS, Field.VERSION),
    ("cwe", Reading.WHOLE, Field.CWE | Field.CWE_FAMILY),
    ("ancestors", Reading.WHOLE, Field.CWE_FAMILY),
    ("weakness", Reading.KINDS, Field.KIND),
    ("credit", Reading.WORDS, Field.CREDIT),
    ("references", Reading.PATH_WORDS, Field.PATH),
    ("references", Reading.ADDRESS, Field.LINK),
    ("aliases", Reading.PUBLIC_IDS, Field.LINK),
]
_ASKING = [
    ("title", Reading.RUNS, Field.NAME),
    ("product", Reading.RUNS, Field.NAME),
    ("product", Reading.LAST_NAME, Field.NAME),
    ("weakness", Reading.WORDS, Field.WEAKNESS),
    ("meant", Reading.NAME, Field.NAME),
    ("meant", Reading.WORDS, Field.RESPELLED),
]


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
        starts, found, words = splitting.split(_sources(documents, asking), *_kinds(), asking)
        keys, places = index_kernels.distinct(found["key"])
        by_key, ranks = np.argsort(keys), np.empty(len(keys), np.int32)
        ranks[by_key] = np.arange(len(keys))
        places = ranks.take(places)
        order = np.argsort(Ragged(starts, places).rows * len(keys) + places)
        spelled = pl.Series(words, dtype=pl.String).gather(order if asking else [])
        found = found.take(order)
        return cls(
            keys[by_key], Ragged(starts, places.take(order)), found["fields"].copy(), found["count"].copy(), spelled
        )


def term_keys(terms: pl.Series) -> Array:
    text = Ragged.of_texts(terms)
    return index_kernels.hash_texts(text.starts, text.values)


def keys_in(texts: pl.Series, reading: Reading) -> tuple[Ragged, list[str]]:
    """The distinct terms that one reading finds in each text: their keys, and beside them their spellings."""
    starts, found, words = splitting.split([(Ragged.of_texts(texts), reading, 0, True)], *_kinds(), True)
    return Ragged(starts, found["key"].copy()), words


def counted_keys(texts: pl.Series, reading: Reading) -> tuple[Ragged, Array]:
    """The same keys, and how often each stands in its text."""
    starts, found, _ = splitting.split([(Ragged.of_texts(texts), reading, 0, True)], *_kinds(), False)
    return Ragged(starts, found["key"].copy()), found["count"].copy()


def _sources(documents: pl.DataFrame, asking: bool) -> list[tuple[Ragged, Reading, int, bool]]:
    """Each text, how it is read, the field of its terms, and whether it is prose."""
    texts = {name: Ragged.of_texts(documents[name]) for name in ("title", "description", *LISTS, *["meant"] * asking)}
    texts["prose"] = Ragged.of_texts(documents["title"] + " " + documents["description"])
    weaknesses = [_weaknesses(cwes) for cwes in documents["cwe"].to_list()]
    for at, name in enumerate(("weakness", "ancestors")):
        texts[name] = Ragged.of_texts(pl.Series([both[at] for both in weaknesses], dtype=pl.String))
    readings = _READINGS + _ASKING * asking
    return [(texts[name], reading, field, name in _PROSE) for name, reading, field in readings]


@lru_cache(maxsize=4096)
def _weaknesses(cwes: str) -> tuple[str, str]:
    """The names and the ancestors of some CWEs."""
    listed = cwes.split(SEPARATOR) if cwes else []
    family = (kin for cwe in listed for kin in sorted(ancestors(cwe)))
    return SEPARATOR.join(names().get(cwe, "") for cwe in listed), SEPARATOR.join(family)


@cache
def _kinds() -> tuple[tuple[Array, Array], Ragged]:
    return phrase_tree(), Ragged.of_texts("kind:" + pl.Series(KINDS))
