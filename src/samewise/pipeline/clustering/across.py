"""A source of two origins: each one's own duplicates are found first, and then `align` pairs the one with the other."""

from __future__ import annotations

import numpy as np
from scipy.special import logit

from samewise.core.graph import Graph, Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.rivals import best_in_groups
from samewise.pipeline.clustering.judge import CERTAIN, WEAKEST_LINK, Judge, renumbered, unordered
from samewise.pipeline.clustering.linkage import agglomerate
from samewise.pipeline.clustering.records import numbers_among, part_of, value_counts
from samewise.score import default
from samewise.score.problem import Problem

SHARED_HABITS = 3  # off the log odds within an origin, whose records agree more readily than those across


def judge_across(graph: Graph, is_left: Mask, judges: tuple[Judge, Judge], apart: Pairs) -> Judge:
    """Each of `judges` numbers the records of its own origin."""
    count = len(graph)
    members = [np.flatnonzero(side).astype(np.int32) for side in (is_left, ~is_left)]
    numbers = np.maximum(numbers_among(is_left), numbers_among(~is_left))

    def weigh_within(pairs: Pairs) -> Floats:
        found = np.full(len(pairs), -CERTAIN)
        for side, judge in zip((is_left, ~is_left), judges, strict=True):
            within = side[pairs.left] & side[pairs.right]
            found[within] = judge.log_odds(numbers[pairs.left[within]], numbers[pairs.right[within]])
        return np.asarray(found - SHARED_HABITS)

    links = Pairs.union(*(renumbered(judge.links, own, count) for judge, own in zip(judges, members, strict=True)))
    clusters = agglomerate(np.arange(count, dtype=np.int32), Judge(links, weigh_within), apart)
    # The fullest record of each cluster stands in for it, lest duplicates compete for one partner.
    stand_in = best_in_groups(clusters, value_counts(graph) * 1.0, count, 1)[0][clusters, 0]
    stands = stand_in == np.arange(count)
    crossing = renumbered(apart[is_left[apart.left] != is_left[apart.right]], stand_in, count)
    aligned, odds = _aligned(graph, is_left & stands, ~is_left & stands, crossing)
    partner, partner_odds = (best[stand_in] for best in _best_partners(aligned, odds))

    def weigh(pairs: Pairs) -> Floats:
        a, b = stand_in[pairs.left], stand_in[pairs.right]
        across = np.append(odds, -CERTAIN)[aligned.find(np.minimum(a, b), np.maximum(a, b))]
        found = np.maximum(across, weigh_within(pairs))
        # Where `align` finds that a side repeats its things, the records with one partner are one thing.
        shared = np.minimum(partner_odds[pairs.left], partner_odds[pairs.right])
        one_partner = (partner[pairs.left] == partner[pairs.right]) & (shared > 0)
        return np.asarray(np.where(one_partner, np.maximum(found, shared), found))

    return Judge(links.union(aligned[odds > WEAKEST_LINK]), weigh, has_two_origins=True)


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
