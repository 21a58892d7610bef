"""From scores to shares of belief: among a report's candidates, and among the entries of one advisory.

Arrays have a row for each report and a column for each candidate. "None of them" always has the score 0.
"""

from __future__ import annotations

import numpy as np

from samewise.core.pairs import Pairs
from samewise.decide.assignment import assign
from samewise.decide.cardinality import Cardinality
from samewise.vulns.ranking.ragged import Array

ABSENT = -30.0  # the score of an empty place among the candidates
_SUREST = 12.0  # beyond this score, an entry does not outbid the others any more


def beliefs(scores: Array) -> Array:
    odds = np.exp(np.clip(scores, ABSENT, -ABSENT), dtype=np.float64)
    shares: Array = odds / (1 + odds.sum(axis=1, keepdims=True))
    return shares


def lead(values: Array) -> Array:
    """Each value less the best of the others in its row."""
    ordered = np.sort(values, axis=1)
    leads: Array = values - np.where(values == ordered[:, -1:], ordered[:, -2:-1], ordered[:, -1:])
    return leads


def joint_beliefs(scores: Array, candidates: Array, advisory: Array) -> Array:
    """The beliefs if no two entries of an advisory have the same CVE."""
    cells = _cells(
        advisory, np.where(candidates < 0, -1 - np.arange(candidates.size).reshape(scores.shape), candidates)
    )
    order = (np.argsort(cells, axis=1) + np.arange(0, cells.size, cells.shape[1])[:, None]).ravel()
    pairs = Pairs(
        (order // cells.shape[1]).astype(np.int32), cells.take(order).astype(np.int32), (len(cells), cells.size)
    )
    shares = np.empty(scores.shape)
    shares.put(order, assign(pairs, np.clip(scores, ABSENT, _SUREST).take(order), Cardinality.ONE_TO_ONE).share)
    return shares


def from_other_entries(belief: Array, keys: Array, advisory: Array) -> Array:
    """The belief that the advisory's other entries put into candidates with the same key as this one."""
    own = _totals(_cells(np.arange(len(belief)), keys), belief)
    others: Array = np.round(_totals(_cells(advisory, keys), belief) - own, 6)
    return others


def _cells(groups: Array, keys: Array) -> Array:
    return np.unique((groups[:, None].astype(np.int64) << 32) + keys, return_inverse=True)[1].reshape(keys.shape)


def _totals(cells: Array, values: Array) -> Array:
    totals: Array = np.bincount(cells.ravel(), values.ravel())[cells]
    return totals
