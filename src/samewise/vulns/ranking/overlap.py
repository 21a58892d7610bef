"""Overlap: the terms that reports share with their candidates, summed for each pairing of fields."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from samewise.vulns.ranking import kernels
from samewise.vulns.ranking.index import Index
from samewise.vulns.ranking.queries import Queries
from samewise.vulns.ranking.ragged import Array
from samewise.vulns.ranking.terms import Field


class Comparison(NamedTuple):
    report: Field
    cve: Field


PROSE = Field.TITLE | Field.TEXT
NAMES = Field.PRODUCT | Field.VENDOR | Field.NAME
WORDS = PROSE | NAMES | Field.VERSION | Field.RESPELLED
COMPARISONS = {
    "everything": Comparison(~(Field.LINK | Field.PATH), ~Field(0)),
    "title": Comparison(Field.TITLE, WORDS),
    "title_in_text": Comparison(Field.TITLE, PROSE),
    "title_in_names": Comparison(Field.TITLE, NAMES),
    "title_anywhere": Comparison(Field.TITLE, WORDS | Field.PATH),
    "opening": Comparison(Field.OPENING, WORDS),
    "opening_in_names": Comparison(Field.OPENING, NAMES),
    "text": Comparison(Field.TEXT, WORDS),
    "product": Comparison(Field.PRODUCT, WORDS | Field.PATH),
    "vendor": Comparison(Field.VENDOR, WORDS | Field.PATH),
    "respelled": Comparison(Field.NAME | Field.RESPELLED, WORDS),
    "version": Comparison(Field.VERSION, Field.VERSION),
    "version_in_text": Comparison(Field.VERSION, PROSE),
    "identifier": Comparison(Field.IDENTIFIER, WORDS),
    "kind": Comparison(Field.KIND, Field.KIND),
    "cwe": Comparison(Field.CWE, Field.CWE),
    "cwe_family": Comparison(Field.CWE_FAMILY, Field.CWE_FAMILY),
    "weakness": Comparison(Field.WEAKNESS, PROSE),
    "credit": Comparison(Field.CREDIT, PROSE | Field.CREDIT | Field.PATH),
    "link": Comparison(Field.LINK, Field.LINK),
    "cve_text": Comparison(WORDS | Field.WEAKNESS, Field.TEXT),
    "cve_product": Comparison(WORDS, Field.PRODUCT),
    "cve_vendor": Comparison(WORDS, Field.VENDOR),
    "cve_name": Comparison(WORDS, Field.NAME),
    "cve_identifier": Comparison(WORDS, Field.IDENTIFIER),
    "cve_path": Comparison(WORDS, Field.PATH),
}


@cache
def _bits(side: int) -> Array:
    """For every set of fields, the comparisons in which a term with them takes part, one bit each."""
    bits = np.zeros(1, np.uint32)
    for field in Field:
        own = sum(1 << at for at, comparison in enumerate(COMPARISONS.values()) if field & comparison[side])
        bits = np.concatenate([bits, bits | own])
    return bits


@dataclass(frozen=True, eq=False)
class Overlap:
    """One entry for each term that a pair shares."""

    queries: Queries
    shape: tuple[int, ...]
    pairs: Array  # the place in the flattened candidates
    places: Array  # the place among the queries' terms
    fields: Array  # in which the CVE has the term
    comparisons: Array

    @classmethod
    def of(cls, queries: Queries, index: Index, candidates: Array) -> Overlap:
        pairs, places, fields = kernels.shared_terms(queries.numbers, index.terms, index.fields, candidates)
        places = queries.known[places]
        comparisons = _bits(0)[queries.terms.fields][places] & _bits(1)[fields]
        return cls(queries, candidates.shape, pairs, places, fields, comparisons)

    def shared(self, weights: Array) -> dict[str, Array]:
        """For each comparison and pair, the sum of the shared terms' weights."""
        return _sums(self.pairs, self.comparisons, weights.astype(np.float32)[self.places], self.shape)

    def asked(self, weights: Array) -> dict[str, Array]:
        """For each comparison and report, the sum that a CVE with all the report's terms would reach."""
        terms = self.queries.terms
        rows = terms.places.rows.astype(np.int32)
        return _sums(rows, _bits(0)[terms.fields], weights.astype(np.float32), (len(self.queries), 1))

    def commonness(self, belief: Array) -> Array:
        """For each of the queries' terms, the summed belief in the candidates that have it."""
        return np.bincount(self.places, belief.ravel()[self.pairs], len(self.queries.idf))


def _sums(cells: Array, comparisons: Array, weights: Array, shape: tuple[int, ...]) -> dict[str, Array]:
    sums = kernels.sum_by_comparison(cells, comparisons, weights, len(COMPARISONS), shape[0] * shape[1])
    return dict(zip(COMPARISONS, sums.reshape(-1, *shape), strict=True))
