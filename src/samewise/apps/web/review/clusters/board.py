"""Board: the clusters under some verdicts, how likely each is to be wrong, and what those verdicts changed."""

from __future__ import annotations

import numpy as np
import polars as pl

from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs, unordered
from samewise.decide.clustering import Links, connected
from samewise.io.verdicts import Verdicts
from samewise.pipeline.clustered import Clustered

FAINT = 0.01  # a lesser doubt is not worth a card


class Board:
    """A cluster is known by its first record's number, and arrays have an entry for each record."""

    def __init__(self, clustered: Clustered, verdicts: Verdicts, before: Board | None = None) -> None:
        self.clustered, self.verdicts, self.cluster = clustered, verdicts, clustered.clusters
        self.number: int = before.number + 1 if before else 0
        count, prior, firsts = len(self.cluster), clustered.prior, clustered.copies.firsts
        self.sizes = np.bincount(self.cluster, minlength=count)
        scored, chance = clustered.scores.pairs, clustered.scores.confidence
        scored = Pairs(firsts[scored.left], firsts[scored.right], (count, count))
        distinct = np.bincount(self.cluster[firsts], minlength=count).clip(1).astype(np.int32)
        copies = np.flatnonzero(self.cluster == self.cluster[clustered.copies.first])
        parts = connected(prior.same.union(unordered(copies, clustered.copies.first[copies], count)))

        self.fit, strongest_tie = _ties(self.cluster, parts, np.stack([scored.left, scored.right]), chance)
        self.links = _links(self.cluster, distinct, scored, chance, prior.different)
        weakest, nearest = np.ones(count), np.zeros(count)
        np.minimum.at(weakest, self.cluster, strongest_tie)
        open_links = self.links.filter(~pl.col("parted"))
        np.maximum.at(nearest, open_links["cluster"].to_numpy(), open_links["chance"].to_numpy())
        self.doubt = 1 - weakest * (1 - nearest)
        self.expected_wrong = float(self.doubt.sum())
        self.queue = np.argsort(-self.doubt.round(6), kind="stable")[: np.count_nonzero(self.doubt >= FAINT)]

        surest_first = np.argsort(-self.fit, kind="stable")
        heads, places = np.unique(self.cluster[surest_first], return_index=True)
        self.typical = np.arange(count, dtype=np.int32)  # the record by which a cluster is listed
        self.typical[heads] = surest_first[places]

        self.judged = np.zeros(count, bool)
        for pairs in prior.same, prior.different:
            self.judged[self.cluster[np.append(pairs.left, pairs.right)]] = True
        self.confirmed = self.judged & (np.bincount(self.cluster, parts != parts[self.cluster], count) == 0)
        self.changes = self._changes_since(before) if before else None
        self.expected_before = before.expected_wrong if before else None

    def members(self, cluster: int) -> Index:
        """The least sure last."""
        members = np.flatnonzero(self.cluster == cluster).astype(np.int32)
        return members[np.argsort(-self.fit[members], kind="stable")]

    def touched_by(self, verdicts: Verdicts) -> Mask:
        """The clusters that hold a record of a verdict which is in these or in the board's own, and not in both."""
        rows = pl.concat([verdicts.pairs, self.verdicts.pairs]).drop("line").unique(keep="none")
        named = self.clustered.records.positions(pl.concat([rows["left"], rows["right"]]))
        return np.bincount(self.cluster[named[named >= 0]], minlength=len(self.cluster)) > 0

    def _changes_since(self, before: Board) -> pl.DataFrame:
        """Each `cluster` that is new, the `change` that made it, and whether it `followed` from verdicts on others."""
        origins = Pairs.of(self.cluster, before.cluster, (len(self.cluster),) * 2)
        count, held = (
            np.bincount(origins.left, weights, len(self.cluster)) for weights in (None, before.sizes[origins.right])
        )
        new = np.flatnonzero((count > 1) | (held > self.sizes))
        change = np.select([count == 1, held == self.sizes], ["split", "merged"], "regrouped")[new]
        followed = ~self.touched_by(before.verdicts)[new]
        changes = pl.DataFrame({"cluster": new, "change": pl.Series(change, dtype=pl.String), "followed": followed})
        return changes.sort("followed", maintain_order=True)


def _ties(cluster: Index, parts: Index, ends: Index, chance: Floats) -> tuple[Floats, Floats]:
    """The mean and the highest chance between a record's part, known to be one thing, and the rest of its cluster."""
    within = (cluster[ends[0]] == cluster[ends[1]]) & (parts[ends[0]] != parts[ends[1]])
    own, chance, highest = parts[ends[:, within]].ravel(), np.tile(chance[within], 2), np.zeros(len(parts))
    total, count = (np.bincount(own, weights, len(parts)) for weights in (chance, None))
    np.maximum.at(highest, own, chance.astype(np.float64))
    return np.where(count > 0, total / count.clip(1), 1)[parts], np.where(count > 0, highest, 1)[parts]


def _links(cluster: Index, sizes: Index, scored: Pairs, chance: Floats, different: Pairs) -> pl.DataFrame:
    """Both ways: `cluster`, `neighbour`, their linkage as `chance`, and whether a verdict has `parted` them."""
    parted = unordered(cluster[different.left], cluster[different.right], len(cluster))
    between = Links(scored, chance.astype(np.float64), np.ones(len(scored))).between(cluster)
    pairs = between.pairs.union(parted)
    linkage = np.append(between.linkage(sizes), 0)[pairs.positions_in(between.pairs)]
    links = pl.DataFrame({"cluster": pairs.left, "neighbour": pairs.right, "chance": linkage})
    links = links.with_columns(parted=pairs.within(parted))
    return pl.concat([links, links.with_columns(cluster="neighbour", neighbour="cluster")])
