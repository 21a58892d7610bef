"""From pairs to clusters. Two clusters join only if their members, taken together, speak for it.

A cluster is known by its first record, so a clustering is an array with that record's number for each.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.rivals import best_in_groups
from samewise.core.sparse import matrix_of
from samewise.pipeline.clustering.judge import Judge, renumbered

Numbers = NDArray[np.intp]

SPOKESMEN = 4  # the members that stand for a larger cluster
LOUDEST_FOR = 4.0  # log odds against count in full, so that one sure pair cannot outvote a doubt


@dataclass(frozen=True, eq=False)
class Standing:
    """Of each record."""

    confidence: Floats  # that it belongs with the others of its cluster; if it is alone, that it has no duplicate
    rival: Index  # the other cluster that fits it best, or -1
    rival_chance: Floats


def connected(pairs: Pairs) -> Index:
    """The clusters that these pairs make, directly or by way of others."""
    parts = connected_components(matrix_of(pairs.left, pairs.right, pairs.shape), directed=False)[1]
    return np.unique(parts, return_index=True)[1].astype(np.int32)[parts]


def agglomerate(clusters: Index, judge: Judge, apart: Pairs) -> Index:
    """Round by round, each cluster puts its strongest link to the vote. The two ends of an `apart` are never joined."""
    links, count = judge.links, len(clusters)
    # Were ties broken by number, a row of equal links would shorten by one a round.
    order = np.lexsort((np.random.default_rng(0).random(len(links)), -judge.weigh(links).round(1)))
    ends = np.array([links.left[order], links.right[order]])
    while (ends := ends[:, clusters[ends[0]] != clusters[ends[1]]]).size:
        left, right = np.sort(clusters[ends], axis=0)
        choosers, first = np.unique(np.column_stack([left, right]), return_index=True)
        chosen = Pairs.of(left[first // 2], right[first // 2], links.shape)
        choice = np.full(count, -1)
        choice[choosers] = chosen.find(left[first // 2], right[first // 2])

        spokesmen, parted = _spokesmen(clusters), renumbered(apart, clusters, count)
        link, odds = _votes(spokesmen[chosen.left], spokesmen[chosen.right], judge)
        wanted = (_means(link, odds.clip(max=LOUDEST_FOR)) > 0) & ~chosen.within(parted)
        ends = ends[:, chosen[~wanted].find(left, right) < 0]
        clusters = _joined(chosen, wanted, choice, np.bincount(clusters, minlength=count), parted)[clusters]
    return clusters


def _joined(chosen: Pairs, wanted: Mask, choice: Numbers, sizes: Numbers, apart: Pairs) -> Index:
    """Two clusters that chose each other join. A large one also takes in all the small ones that chose it, at once."""
    mutual = wanted & (choice[chosen.left] == choice[chosen.right])
    right_is_larger = sizes[chosen.right] > sizes[chosen.left]
    small, large = np.where(right_is_larger, [chosen.left, chosen.right], [chosen.right, chosen.left])
    taken_in = (
        wanted & (choice[small] == np.arange(len(chosen))) & (sizes[large] >= np.maximum(SPOKESMEN, 2 * sizes[small]))
    )
    taken_in &= ~np.isin(large, small[taken_in | mutual])
    together = connected(chosen[mutual | taken_in])
    clashes = apart[together[apart.left] == together[apart.right]]
    return connected(chosen[mutual | (taken_in & ~np.isin(small, [clashes.left, clashes.right]))])


def standing(clusters: Index, judge: Judge, apart: Pairs) -> Standing:
    """Each record's cluster competes for it with its best rival and with staying alone. `apart` rules rivals out."""
    count, shape = len(clusters), apart.shape
    alone = np.bincount(clusters)[clusters] == 1
    members = np.flatnonzero(~alone).astype(np.int32)
    choices = _with_clusters(judge.links, clusters).union(Pairs.of(members, clusters[members], shape))
    choices = choices[~choices.within(_with_clusters(apart, clusters))]
    fit = _means(*_votes(choices.left[:, None], _spokesmen(clusters)[choices.right], judge))
    is_own = clusters[choices.left] == choices.right
    own = np.bincount(choices.left[is_own], np.exp(fit[is_own]), count)
    best, best_fit = best_in_groups(choices.left, np.where(is_own, -np.inf, fit), count, 1)
    rival = np.exp(best_fit[:, 0])
    total = 1 + own + rival
    return Standing(np.where(alone, 1, own) / total, np.append(choices.right, np.int32(-1))[best[:, 0]], rival / total)


def _with_clusters(pairs: Pairs, clusters: Index) -> Pairs:
    """Each end of a pair with the cluster of the other."""
    return Pairs.of(np.append(pairs.left, pairs.right), clusters[np.append(pairs.right, pairs.left)], pairs.shape)


def _spokesmen(clusters: Index) -> Index:
    """For each cluster a row of members, spread evenly over it and filled up with -1."""
    members, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters, minlength=len(clusters))[:, None]
    seats = np.arange(SPOKESMEN)
    places = np.cumsum(sizes, 0) - sizes + np.maximum(seats, seats * sizes // SPOKESMEN)
    return np.where(seats < sizes, members[places.clip(max=len(members) - 1)], -1).astype(np.int32)


def _votes(first: Index, second: Index, judge: Judge) -> tuple[Index, Floats]:
    """Row by row, the log odds of each record in `first` with each in `second`, whether or not they are linked."""
    a, b = first[:, :, None], second[:, None, :]
    row, i, j = np.nonzero((a >= 0) & (b >= 0) & (a != b))
    return row.astype(np.int32), judge.log_odds(first[row, i], second[row, j])


def _means(groups: Index, values: Floats) -> Floats:
    return np.bincount(groups, values) / np.bincount(groups)
