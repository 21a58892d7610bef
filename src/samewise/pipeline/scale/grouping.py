"""From each record's nearest to partitions and a sample, which both keep like records together.

Groups grow by Borůvka's rounds: each joins the group that its strongest link leads to, up to a size. This is the one
step that holds something of every record, about 100 bytes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from samewise.core.errors import InputError
from samewise.core.graph import Index
from samewise.pipeline.scale.budget import VARIABLE
from samewise.pipeline.scale.folder import Folder
from samewise.pipeline.scale.hashing import mixed
from samewise.pipeline.scale.tables import Tables

GROUPS_IN_PARTITION = 8  # at least
SAMPLE, SAMPLED_GROUP = 50_000, 400  # records at most
LINKS, ROUNDS = 4, 12


@dataclass(frozen=True)
class Edges:
    """Of the records of one piece."""

    own: Index
    other: Index
    strength: NDArray[np.uint8]

    def __getitem__(self, chosen: NDArray[np.bool_]) -> Edges:
        return Edges(self.own[chosen], self.other[chosen], self.strength[chosen])


def group(folder: Folder, across: bool, tables: Tables) -> int:
    """Returns the number of partitions, and leaves each piece's `places`.

    These are its records' partition, whether they are in the sample, and how many of their nearest are `away`.
    """
    count, largest = int(tables.starts[-1]), tables.capacity // GROUPS_IN_PARTITION
    ties, given = folder.scan("ties").collect(), folder.load("tied", 0)
    own, other = np.append(ties["record"], given["left"]), np.append(ties["first"], given["right"])
    groups = _components(own, other, count)
    copies = np.bincount(groups[ties.filter("is_copy")["record"].to_numpy()], minlength=groups.max() + 1)
    if (tied := (np.bincount(groups) - copies).max()) > 2 * tables.capacity:
        cause = f"keys or verdicts tie {tied:,} records together, which is more than a partition holds"
        raise InputError(cause, f"For a column that is no key use --must-agree, or allow more with {VARIABLE}.")
    edges = _edges(folder, tables, across)
    groups = _grown(groups, edges, min(largest, SAMPLED_GROUP))
    is_sampled = _sampled(groups, tables, given["left"][given["teaches"]])
    groups = _grown(groups, edges, largest)
    sizes = np.bincount(groups)
    order = np.argsort(mixed(np.arange(len(sizes))))
    share = -(-count // -(-count // tables.capacity))
    partitions = np.empty(len(sizes), np.int32)
    partitions[order] = np.unique((sizes[order].cumsum() - sizes[order]) // share, return_inverse=True)[1]
    partition = partitions[groups]
    for piece in tables.pieces:
        span = slice(piece.start, piece.start + piece.size)
        other, strength = folder.load("links", piece.number).values()
        away = {
            name: ((places[other] != places[span]) & (strength > 0)).sum(0, dtype=np.int8)
            for name, places in (("away", partition), ("away_from_sample", is_sampled))
        }
        folder.save("places", piece.number, partition=partition[span], is_sampled=is_sampled[span], **away)
    return int(partitions.max()) + 1


def _edges(folder: Folder, tables: Tables, across: bool) -> list[Edges]:
    """Between two sources a link weakens as it falls behind the best of its ends, since rivals exclude it."""
    edges = []
    best = np.concatenate([folder.load("links", piece.number)["agreeing"][0] for piece in tables.pieces]).clip(1)
    for piece in tables.pieces:
        other, agreeing = (links[:LINKS] for links in folder.load("links", piece.number).values())
        own = np.broadcast_to(np.arange(piece.start, piece.start + piece.size, dtype=np.int32), other.shape)
        strength = (agreeing * (agreeing / best[own]) * (agreeing / best[other])).clip(1, 255) if across else agreeing
        edges.append(Edges(own, other, strength.astype(np.uint8))[agreeing > 0])
    return edges


def _grown(groups: Index, edges: list[Edges], largest: int) -> Index:
    """`edges` loses those that come to lie within a group."""
    for _ in range(ROUNDS):
        sizes = np.bincount(groups).astype(np.int32)
        best = np.zeros(len(sizes), np.int64)
        for place, links in enumerate(edges):
            own, other = groups.take(links.own), groups.take(links.other)
            edges[place] = links[own != other]
            fits = np.flatnonzero((own != other) & (sizes.take(own) + sizes.take(other) <= largest))
            own, other, strength = own.take(fits), other.take(fits), links.strength.take(fits).astype(np.int64) << 32
            np.maximum.at(best, own, strength | other)
            np.maximum.at(best, other, strength | own)
        if not len(asking := np.flatnonzero(best).astype(np.int32)):
            break
        groups = _joined(asking, best[asking].astype(np.int32), (best[asking] >> 32).astype(np.uint8), sizes, largest)[
            groups
        ]
    return groups


def _joined(own: Index, other: Index, strength: NDArray[np.uint8], sizes: Index, largest: int) -> Index:
    """Where the joins would make a group too large, its weaker half of them is dropped, until it fits."""
    while True:
        joined = _components(own, other, len(sizes))
        over = np.flatnonzero((np.bincount(joined, sizes) > largest)[joined[own]])
        if not len(over):
            return joined
        over = over[np.lexsort((mixed(own[over]), strength[over], joined[own[over]]))]
        ends = [joined[own[over]].searchsorted(joined[own[over]], side) for side in ("left", "right")]
        weaker = over[2 * np.arange(len(over)) < ends[0] + ends[1]]
        own, other, strength = np.delete(own, weaker), np.delete(other, weaker), np.delete(strength, weaker)


def _components(own: Index, other: Index, count: int) -> Index:
    graph = coo_array((np.ones(len(own), bool), (own, other)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.int32)


def _sampled(groups: Index, tables: Tables, judged: Index) -> NDArray[np.bool_]:
    """Whole groups: those with verdicts, and others by lot. The smaller a source, the likelier its groups are drawn."""
    sizes, starts = np.bincount(groups), np.cumsum([0, *tables.sizes])
    rarest = np.full(len(sizes), np.inf)
    for place in np.argsort(tables.sizes)[::-1]:
        rarest[groups[starts[place] : starts[place + 1]]] = tables.sizes[place]
    lots = mixed(np.arange(len(sizes)), 1) / 2**64 * rarest
    lots[groups[judged]] /= 2**64
    order, wanted = np.argsort(lots, kind="stable"), min(tables.capacity, SAMPLE)
    counted = sizes[order].clip(max=SAMPLED_GROUP)  # what is larger is mostly copies
    is_drawn = np.zeros(len(sizes), bool)
    is_drawn[order[counted.cumsum() - counted < wanted]] = True
    return is_drawn[groups]
