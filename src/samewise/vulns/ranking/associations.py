"""Associations: which words of a title go with which words of its CVE, as "URI obfuscation" does with "status bar".

Each common word of either side has a short vector. A pair scores the product of its two sides' sums.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from samewise.vulns.ranking.index import Index, places_in
from samewise.vulns.ranking.queries import Queries
from samewise.vulns.ranking.ragged import Array, Ragged
from samewise.vulns.ranking.terms import Field

_REPORT_FIELDS = int(Field.TITLE | Field.KIND)
_CVE_FIELDS = int(Field.TEXT | Field.KIND | Field.CWE_FAMILY)
_PARTICULAR = int(Field.VERSION | Field.PRODUCT | Field.VENDOR)  # these would be learned by heart


@dataclass(frozen=True, eq=False)
class Vocabulary:
    keys: Array  # sorted
    vectors: Array

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], width: int) -> Vocabulary:
        keys, vectors = np.array(stored["keys"], np.uint64), np.array(stored["vectors"], np.float32)
        if not np.isfinite(vectors).all():
            raise ValueError("a vector is not finite")
        return cls(keys.reshape(len(keys)), vectors.reshape(len(keys), width))

    def sums(self, words: Ragged) -> Array:
        rows, places, weights = weighed(self.keys, words)
        return np.column_stack([np.bincount(rows, part[places] * weights, len(words)) for part in self.vectors.T])


@dataclass(frozen=True, eq=False)
class Associations:
    width: int
    reports: Vocabulary
    cves: Vocabulary

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Associations:
        if not 1 <= (width := stored["width"]) <= 1024:
            raise ValueError("the vectors have an impossible width")
        return cls(width, *(Vocabulary.from_json(stored[side], width) for side in ("reports", "cves")))

    def scores(self, queries: Queries, index: Index, candidates: Array) -> Array:
        cves, places = np.unique(np.maximum(candidates.ravel(), 0), return_inverse=True)
        theirs = self.cves.sums(cve_words(index, cves))[places.reshape(candidates.shape)]
        scores: Array = (self.reports.sums(report_words(queries))[:, None] * theirs).sum(axis=2)
        return scores


def report_words(queries: Queries) -> Ragged:
    terms = queries.terms
    kept = (terms.fields & _REPORT_FIELDS > 0) & (terms.fields & int(Field.VERSION) == 0)
    return Ragged.of_rows(terms.places.rows[kept], terms.keys[terms.places.values[kept]], len(queries))


def cve_words(index: Index, cves: Array) -> Ragged:
    places = index.terms.places(cves)
    fields = index.fields[places.values]
    kept = (fields & _CVE_FIELDS > 0) & (fields & _PARTICULAR == 0)
    return Ragged.of_rows(places.rows[kept], index.keys[index.terms.values[places.values[kept]]], len(cves))


def weighed(keys: Array, words: Ragged) -> tuple[Array, Array, Array]:
    """Of each word among the keys: its row, its place, and a weight that keeps long texts from scoring more."""
    places = places_in(keys, words.values)
    rows = words.rows[places >= 0]
    return rows, places[places >= 0], (1 / np.sqrt(2 + 2 * np.bincount(rows)))[rows]
