"""A source of two origins: each one's own duplicates are found first, and then `align` pairs the one with the other."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from samewise.clustering.judge import CERTAIN, WEAKEST_LINK, Judge, renumbered, unordered
from samewise.clustering.linkage import agglomerate
from samewise.clustering.records import numbers_among, part_of, value_counts
from samewise.graph import Graph, Index
from samewise.methods import default
from samewise.methods.base import Problem
from samewise.search.pairs import Floats, Mask, Pairs
from samewise.search.rivals import best_in_groups


class Origin:
    def __init__(self, graph: Graph, chosen: Mask, apart: Pairs, judge_part: Callable[[Graph, Pairs], Judge]) -> None:
        self.members, self.numbers = np.flatnonzero(chosen).astype(np.int32), numbers_among(chosen)
        part = part_of(graph, chosen)
        apart = renumbered(apart[chosen[apart.left] & chosen[apart.right]], self.numbers, len(part))
        self.judge = judge_part(part, apart)
        clusters = agglomerate(np.arange(len(part), dtype=np.int32), self.judge, apart)
        # The fullest record of each cluster stands in for it, lest duplicates compete for one partner.
        self.stand_ins = self.members[best_in_groups(clusters, value_counts(part) * 1.0, len(part), 1)[0][clusters, 0]]


def judge_across(graph: Graph, origins: tuple[Origin, Origin], apart: Pairs) -> Judge:
    count = len(graph)
    is_left, stand_in = origins[0].numbers >= 0, np.empty(count, np.int32)
    for origin in origins:
        stand_in[origin.members] = origin.stand_ins
    stands = stand_in == np.arange(count)
    crossing = renumbered(apart[is_left[apart.left] != is_left[apart.right]], stand_in, count)
    aligned, odds = _aligned(graph, is_left & stands, ~is_left & stands, crossing)
    partner, partner_odds = (best[stand_in] for best in _best_partners(aligned, odds))

    def weigh(pairs: Pairs) -> Floats:
        a, b = stand_in[pairs.left], stand_in[pairs.right]
        found = np.append(odds, -CERTAIN)[Pairs(np.minimum(a, b), np.maximum(a, b), pairs.shape).positions_in(aligned)]
        for origin in origins:
            first, second = origin.numbers[pairs.left], origin.numbers[pairs.right]
            within = (first >= 0) & (second >= 0)
            found[within] = origin.judge.log_odds(first[within], second[within])
        # Where `align` finds that a side repeats its things, the records with one partner are one thing.
        shared = np.minimum(partner_odds[pairs.left], partner_odds[pairs.right])
        return np.where((partner[pairs.left] == partner[pairs.right]) & (shared > 0), np.maximum(found, shared), found)

    links = (renumbered(origin.judge.links, origin.members, count) for origin in origins)
    return Judge(aligned[odds > WEAKEST_LINK].union(*links), weigh, sum(origin.judge.origins for origin in origins))


def _aligned(graph: Graph, left: Mask, right: Mask, apart: Pairs) -> tuple[Pairs, Floats]:
    """The candidates between two parts of a graph, in the whole graph's numbers, and their log odds."""
    graphs = part_of(graph, left), part_of(graph, right)
    shape = len(graphs[0]), len(graphs[1])
    ends = np.where(left[apart.left], [apart.left, apart.right], [apart.right, apart.left])
    rejected = Pairs.of(numbers_among(left)[ends[0]], numbers_among(right)[ends[1]], shape)
    scores = default.align(Problem(*graphs, seeds=Pairs.none(shape), rejected=rejected))
    a = np.flatnonzero(left).astype(np.int32)[scores.pairs.left]
    b = np.flatnonzero(right).astype(np.int32)[scores.pairs.right]
    order = np.lexsort((np.maximum(a, b), np.minimum(a, b)))
    return unordered(a, b, len(graph)), logit(scores.confidence[order].astype(float).clip(0, 1)).clip(-CERTAIN, CERTAIN)


def _best_partners(pairs: Pairs, odds: Floats) -> tuple[Index, Floats]:
    best, best_odds = best_in_groups(np.append(pairs.left, pairs.right), np.tile(odds, 2), pairs.shape[0], 1)
    return np.concatenate([pairs.right, pairs.left, [-1]])[best[:, 0]], best_odds[:, 0]
