"""Hits@N and MRR of a dense similarity, as the papers on entity alignment measure them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samewise.core.dense import Rows, Similarity, blocks
from samewise.core.pairs import Pairs

Ranks = NDArray[np.float64]
"""The place of each true partner, from 1. It is infinite for a partner that a method does not list."""


@dataclass(frozen=True)
class RankMetrics:
    hits1: float
    hits10: float
    mrr: float

    @classmethod
    def of(cls, ranks: Ranks) -> RankMetrics:
        return cls(float(np.mean(ranks <= 1)), float(np.mean(ranks <= 10)), float(np.mean(1 / ranks)))


def ranks_among(similarity: Similarity, links: Pairs, pool: Rows) -> Ranks:
    """Where each link's right end stands among the ascending `pool` for its left end. A tie counts against it."""
    partner = np.searchsorted(pool, links.right)
    ranks = np.empty(len(links))
    for rows, scores in blocks(similarity.among(links.left, pool)):
        own = scores[np.arange(len(rows)), partner[rows]]
        ranks[rows] = len(pool) - np.count_nonzero(scores < own[:, None], axis=1)
    return ranks


def pool_ranks(similarity: Similarity, links: Pairs) -> Ranks:
    """The papers' protocol: the rivals are the other links' right ends."""
    return ranks_among(similarity, links, np.unique(links.right))


def whole_graph_mrr(similarity: Similarity, links: Pairs) -> float:
    """Against all entities, in both directions. It tells models apart even when there are few links."""
    left, right = links.shape
    back = Pairs.of(links.right, links.left, (right, left))
    ranks = ranks_among(similarity, links, np.arange(right)), ranks_among(similarity.flipped(), back, np.arange(left))
    return RankMetrics.of(np.concatenate(ranks)).mrr


def sparse_pool_ranks(pairs: Pairs, order: NDArray[np.integer], links: Pairs) -> Ranks:
    """`pool_ranks` for a method that scores some pairs only. A higher `order` is better."""
    found = links.positions_in(pairs)
    starts, stops = (np.searchsorted(pairs.left, links.left, side) for side in ("left", "right"))
    rival = np.isin(pairs.right, links.right)
    return np.array(
        [
            np.count_nonzero(rival[start:stop] & (order[start:stop] >= order[place])) if place >= 0 else np.inf
            for place, start, stop in zip(found, starts, stops, strict=True)
        ],
        np.float64,
    )
