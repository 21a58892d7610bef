"""Features of where words stand: next to each other, early in a CVE's text, or spelled a little differently."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from samewise.vulns.ranking import kernels, splitting
from samewise.vulns.ranking.index import Index, places_in
from samewise.vulns.ranking.queries import Queries
from samewise.vulns.ranking.ragged import Array, Ragged

ORDER = (
    *("found", "alike", "pairs", "near", "triples", "run", "window", "early"),  # shares of the report's weight
    *("respelled", "rarest_missing", "opening_at", "rarest_at", "unexplained", "rarest_unexplained"),
)
_SHARES = 8
_TITLE_WORDS, _TEXT_WORDS, _CVE_WORDS = 24, 48, 96
_CVE_OPENING = 10  # words, in which a CVE mostly names the component and the product


@dataclass(frozen=True, eq=False)
class Words:
    """The words of some texts in their order."""

    starts: Array
    keys: Array
    letters: Array
    weights: Array


def word_order(queries: Queries, index: Index, candidates: Array) -> dict[str, Array]:
    theirs = _cve_words(index, candidates)
    features: dict[str, Array] = {}
    for side, texts, most in ("title", queries.titles, _TITLE_WORDS), ("text", queries.descriptions, _TEXT_WORDS):
        mine = _report_words(queries, texts, most)
        measures = kernels.word_order(mine, theirs, candidates.shape[1]).T.reshape(-1, *candidates.shape)
        asked = np.bincount(Ragged(mine.starts, mine.keys).rows, mine.weights, len(queries))[:, None]
        measures[:_SHARES] /= np.maximum(asked, 1e-4)
        features |= {
            f"{side}_words_{name}": np.where(asked > 0, values, -1)
            for name, values in zip(ORDER, measures, strict=True)
        }
    return features


def _report_words(queries: Queries, texts: Ragged, most: int) -> Words:
    starts, keys, letters = splitting.word_rows(texts, np.arange(len(texts), dtype=np.int32), most)
    weights = np.zeros(len(queries.terms.keys) + 1, np.float32)
    weights[queries.terms.places.values] = queries.idf * queries.trust
    return Words(starts, keys, letters, weights[places_in(queries.terms.keys, keys)])


def _cve_words(index: Index, candidates: Array) -> Words:
    starts, keys, letters = splitting.word_rows(index.profile.text, candidates.ravel(), _CVE_WORDS)
    opening = np.arange(len(keys)) - np.repeat(starts[:-1], np.diff(starts)) < _CVE_OPENING
    distinct, places = np.unique(keys[opening], return_inverse=True)
    numbers, weights = places_in(index.keys, distinct), np.zeros(len(keys), np.float32)
    weights[opening] = np.where(numbers < 0, 0, index.idf[numbers])[places]
    return Words(starts, keys, letters, weights)
