"""Siblings: flaws of the leading candidate's product that fit the report about as well."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from samewise.vulns.ranking import kernels
from samewise.vulns.ranking.index import Index
from samewise.vulns.ranking.ragged import Array
from samewise.vulns.ranking.ranker import Pool

_EVIDENCE = "everything", "link", "title_anywhere", "text", "cvss", "nearness", "version_covered", "version_nearness"
_LETTERS = 3
_COMPARABLE = 1 / 3  # of the leader's confidence


@dataclass(frozen=True, eq=False)
class Siblings:
    """Each array is shaped as the pool's candidates. Both groups include the leader, unless it stands alone."""

    close: Array  # the report favours one of them only a little
    tied: Array  # of those: the report shares just the same with each
    confidence: Array  # shared equally among the tied

    @classmethod
    def of(cls, pool: Pool, index: Index, confidence: Array, shortlisted: Array) -> Siblings:
        leader = confidence.argmax(axis=1)[:, None]

        def as_leader(values: Array) -> Array:
            return np.asarray(np.isclose(values, np.take_along_axis(values, leader, axis=1), rtol=1e-5))

        present = pool.candidates >= 0
        product = _same_product(index, pool.candidates, leader)
        same = present & product & np.all([as_leader(pool.features[name]) for name in _EVIDENCE], axis=0)
        comparable = present & (confidence >= _COMPARABLE * confidence.max(axis=1, keepdims=True))
        tied = _several(same & comparable)
        tied |= same & ~shortlisted & tied.any(axis=1, keepdims=True)
        shared = (confidence * tied).sum(axis=1, keepdims=True) / np.maximum(tied.sum(axis=1, keepdims=True), 1)
        return cls(_several(tied | (product & comparable)), tied, np.where(tied, shared, confidence))


def _same_product(index: Index, candidates: Array, leader: Array) -> Array:
    """Whether one's list of products nearly holds the other's. CVEs that name next to nothing count as alike."""
    products, leaders = index.profile.products, np.maximum(np.take_along_axis(candidates, leader, axis=1), 0)
    shares = kernels.shared_grams(products.take(leaders[:, 0]), products, candidates, _LETTERS, False)
    unnamed = np.maximum(products.lengths(leaders), products.lengths(np.maximum(candidates, 0))) <= _LETTERS
    return np.asarray((shares.max(axis=0) >= 0.8) | unnamed)


def _several(chosen: Array) -> Array:
    several: Array = chosen & (chosen.sum(axis=1, keepdims=True) > 1)
    return several
