"""From pairs to clusters, by average linkage. A cluster is known by its first record's number."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samewise.core.ends import Ends
from samewise.core.graph import Index
from samewise.core.pair_kernels import components
from samewise.core.pairs import Floats, Mask, Pairs, unordered
from samewise.core.rivals import best_in_groups

Forbidden = Callable[[Index, Pairs], Mask]
"""Given each record's cluster, which of some pairs of clusters must stay apart."""

LINKS = 3.0  # for each record of the smaller cluster: how many a search finds at least between two parts of one thing
MUCH_LARGER = 8  # times


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of records or of clusters, with the sum of the probabilities of the compared pairs between them."""

    pairs: Pairs
    total: Floats
    count: Floats

    def between(self, clusters: Index) -> Links:
        first, second = clusters.take(self.pairs.left), clusters.take(self.pairs.right)
        two = np.flatnonzero(first != second)
        first, second = np.minimum(first[two], second[two]), np.maximum(first[two], second[two])
        pairs = Pairs.of(first, second, self.pairs.shape)
        place = pairs.find(first, second)
        total, count = (
            np.bincount(place, values[two], len(pairs)).astype(float) for values in (self.total, self.count)
        )
        return Links(pairs, total, count)

    def linkage(self, sizes: Index, coarseness: float = 0) -> Floats:
        """The mean probability, lowered where a search would have found more pairs if the two were one thing.

        At `coarseness` 0 the missing pairs count as 0, and at 1 they do not count.
        """
        a, b = sizes.take(self.pairs.left).astype(np.float64), sizes.take(self.pairs.right)
        found = (self.count / np.minimum(a * b, LINKS * a * b / (a + b - 1))).clip(max=1)
        return np.asarray((self.total / self.count * found ** (1 - coarseness)).round(6))

    def __getitem__(self, chosen: Mask | NDArray[np.int64]) -> Links:
        return Links(self.pairs[chosen], self.total[chosen], self.count[chosen])


@dataclass(frozen=True, eq=False)
class Standing:
    """Of each record."""

    confidence: Floats  # that it belongs with the others of its cluster; if it is alone, that it has no duplicate
    rival: Index  # the other cluster that fits it best, or -1
    rival_chance: Floats


def connected(pairs: Pairs) -> Index:
    """The clusters that these pairs make, directly or by way of others."""
    left, right = (np.ascontiguousarray(end, np.int32) for end in (pairs.left, pairs.right))
    return components(left, right, pairs.shape[0])


def agglomerate(
    clusters: Index,
    pairs: Pairs,
    chance: Floats,
    forbidden: Forbidden | None,
    least: float = 0.5,
    coarseness: float = 0,
) -> Index:
    """Round by round, clusters that are each other's best join, as long as their linkage is above `least`."""
    links, count = Links(pairs, chance.astype(np.float64), np.ones(len(pairs))), len(clusters)
    reach = connected(pairs[chance > least].union(unordered(np.arange(count), clusters, count)))
    links = links[reach[pairs.left] == reach[pairs.right]].between(clusters)
    while True:
        sizes = np.bincount(clusters, minlength=count).astype(np.int32)
        linkage = links.linkage(sizes, coarseness)
        wanted = linkage > least
        if forbidden:
            wanted[wanted] = ~forbidden(clusters, links.pairs[wanted])
        if not wanted.any():
            return clusters
        joined = _joined(links.pairs[wanted], linkage[wanted], sizes, at_once=forbidden is None)
        is_open = np.zeros(count, bool)  # a cluster without a wanted link gets none by the joining of others
        is_open[joined[Ends(links.pairs[wanted], within=True).record]] = True
        clusters, links = joined[clusters], links.between(joined)
        links = links[is_open[links.pairs.left] & is_open[links.pairs.right]]


def _joined(pairs: Pairs, linkage: Floats, sizes: Index, *, at_once: bool) -> Index:
    """If `at_once`, a cluster also takes in all the much smaller ones that chose it, which would each take a round."""
    # Were ties broken by number, a row of equal links would shorten by one a round.
    rank = np.empty(len(pairs), np.float32)
    lots = (np.random.default_rng(0).random(len(pairs)) * 2**42).astype(np.int64)
    rank[np.argsort(np.rint(linkage * 1e6).astype(np.int64) << 42 | lots)] = np.arange(len(pairs))
    ends = Ends(pairs, within=True)
    chose = ends.best(rank, 1)[0][:, 0].take(ends.record) == np.arange(len(pairs))
    own = sizes.take(ends.record)
    return connected(pairs[chose.all(0) | (at_once & (chose & (MUCH_LARGER * own <= own[::-1])).any(0))])


def standing(clusters: Index, pairs: Pairs, chance: Floats) -> Standing:
    """How each record fits its own cluster and the others, by the mean of its compared pairs with their members."""
    count, record = len(clusters), Ends(pairs, within=True).record
    own, theirs = record.ravel(), clusters.take(record[::-1].ravel())
    choices = Pairs.of(own, theirs, pairs.shape)
    place = choices.find(own, theirs)
    fit = np.bincount(place, np.tile(chance, 2), len(choices)) / np.bincount(place, minlength=len(choices))
    is_own = clusters[choices.left] == choices.right
    best, rival_fit = best_in_groups(choices.left, np.where(is_own, -np.inf, fit), count, 1)
    rival_chance, own_fit = rival_fit[:, 0].clip(0), np.bincount(choices.left[is_own], fit[is_own], count)
    confidence = np.where(np.bincount(clusters)[clusters] == 1, 1 - rival_chance, own_fit)
    return Standing(confidence, np.append(choices.right, np.int32(-1))[best[:, 0]], rival_chance)
