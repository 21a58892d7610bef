"""Each record's nearest among all, roughly and cheaply: sorted neighbourhoods of weighted MinHash sketches.

Two records agree at a place of their sketches as often as they share tokens, by the tokens' weights. So sorting by a
few places brings like records side by side, and the whole sketch tells how alike they are.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.blocking.candidates import KEPT
from samewise.core.graph import Index
from samewise.core.pairs import Floats
from samewise.core.sparse import Matrix
from samewise.pipeline.scale.folder import Folder
from samewise.pipeline.scale.hashing import Hashes, buckets, mixed
from samewise.pipeline.scale.steps import Steps
from samewise.pipeline.scale.tables import Piece, Tables
from samewise.pipeline.scale.tokens import Counts, TokenSets, distinct_records
from samewise.profile.bags import KINDS
from samewise.profile.rarity import idf

PLACES = 32  # in each half of a sketch: one is drawn from a record's letters, and one from its other tokens
PASSES, SORTS = 16, 2  # each pass is a shuffle by one place; each of its sorts goes on by two others
WINDOW = 2
FOUND = 4  # for each record in each pass
SKETCHES_IN_BUCKET = 8  # for each record that a partition holds
OTHER_WEIGHT = 0.5  # of a token that is no word
TOKENS_AT_ONCE = 2**12
NOTHING = np.uint32(0xFFFF0000)  # the draw of a record without tokens

Links = NDArray[np.int64]
"""The number of places at which two sketches agree, and in the last 32 bits the other record; 0 for none."""


def find_neighbours(steps: Steps, tables: Tables, counts: Counts) -> None:
    """Leave the `links` of each piece's records, as many as a run in memory compares, the best first.

    With two sides, they lead to the other.
    """
    count = -(-counts.records // (SKETCHES_IN_BUCKET * tables.capacity))
    steps.each("Sketching", _sketch, tables.pieces, counts, count)
    steps.folder.drop("tokens")
    steps.each("Searching", _search, range(PASSES * count), tables, bool(counts.sizes[1]))
    steps.folder.drop("sketches")
    steps.each("Searching", _nearest, tables.pieces)
    steps.folder.drop("found")


def _sketch(folder: Folder, counts: Counts, count: int, piece: Piece) -> None:
    tokens, distinct = TokenSets.load(folder, piece), distinct_records(folder, piece)
    sides, held = counts.holders(folder, tokens.hashes), tokens.held[distinct]
    is_letters, is_word = (tokens.kinds == KINDS.index(kind) for kind in ("letters", "words"))
    weights = idf(sides.sum(0), counts.records) * np.where(is_word | is_letters, 1, OTHER_WEIGHT)
    is_shared = (sides > 0).all(0) if counts.sizes[1] else sides[0] > 0  # the others bring no two records together
    halves = (np.flatnonzero(is_shared & (is_letters == half)) for half in (False, True))
    draws = np.hstack([_min_hashes(held[:, own], tokens.hashes[own], weights[own]) for own in halves])
    # A missing half agrees with no other.
    noise = mixed((piece.start + distinct[:, None].astype(np.int64)) * 16 + np.arange(PLACES // 4)).view(np.uint8)
    sketches = np.where(draws == NOTHING, noise, draws.astype(np.uint8)).view(np.uint64)
    frames, places = [], []
    for number, (first, *others) in enumerate(_sorted_by()):
        own = np.flatnonzero(draws[:, first] != NOTHING)
        bucket = buckets(mixed(draws[own, first]), count)
        own, drawn = own.take(np.argsort(bucket, kind="stable")), draws[:, [first, *others]].astype(np.uint64)
        rest = drawn[:, 1:] & np.uint64(0xFFFF)
        keys = drawn[:, :1] << np.uint64(32) | rest[:, ::2] << np.uint64(16) | rest[:, 1::2]
        columns = {"record": piece.start + distinct, "sketch": sketches, "keys": keys}
        frames.append(pl.DataFrame({name: column.take(own, axis=0) for name, column in columns.items()}))
        places.append(number * count + np.sort(bucket))
    rows = pl.concat(frames).with_columns(is_right=bool(tokens.side))
    folder.scatter("sketches", piece.number, rows, np.concatenate(places))


def _sorted_by() -> Iterator[list[int]]:
    """The places of each pass: its own, and two for each sort."""
    for first in range(0, 2 * PLACES, 2 * PLACES // PASSES):
        others = np.argsort(mixed(np.arange(2 * PLACES), first))
        yield [first, *others[others != first][: 2 * SORTS].tolist()]


def _min_hashes(held: Matrix, hashes: Hashes, weights: Floats) -> NDArray[np.uint32]:
    """At each place, a record's least draw. A token's draws are exponential, with its weight as the rate."""
    draws = np.empty((len(hashes), PLACES), np.uint32)
    for start in range(0, len(hashes), TOKENS_AT_ONCE):
        own = slice(start, start + TOKENS_AT_ONCE)
        bits = mixed(hashes[own, None] + mixed(np.arange(PLACES)))
        times = -np.log(((bits >> np.uint64(32)) + 0.5) / 2**32) / weights[own, None]
        # Positive floats sort as their bits do. The last 16 give way to a mark of the token.
        draws[own] = times.astype(np.float32).view(np.uint32) & NOTHING | bits.astype(np.uint16)
    lengths = np.diff(held.indptr)
    order = np.argsort(-lengths, kind="stable")
    starts, least = held.indptr[order], np.full((len(order), PLACES), NOTHING)
    for place, count in enumerate(np.searchsorted(-lengths[order], -np.arange(lengths.max(initial=0)))):
        np.minimum(least[:count], draws.take(held.indices.take(starts[:count] + place), axis=0), out=least[:count])
    return least.take(np.argsort(order), axis=0)


def _search(folder: Folder, tables: Tables, across: bool, bucket: int) -> None:
    rows = folder.gather("sketches", bucket)
    records, sketches, keys, is_right = (column.to_numpy() for column in rows)
    sketches = np.ascontiguousarray(sketches).view(np.uint8)
    best = np.zeros((FOUND, rows.height), np.int64)
    for key in keys.T:
        order = rows.select(pl.arg_sort_by(pl.Series("key", key), "record")).to_series().to_numpy()
        leads, in_order = key.take(order) >> np.uint64(32), sketches.take(order, axis=0)
        numbers, found = records.take(order), best.take(order, axis=1)
        for own, other in _opposite(is_right.take(order)) if across else _beside(rows.height):
            agreeing = np.bitwise_count((in_order[own] == in_order[other]).view(np.uint64)).sum(1, dtype=np.int64)
            is_near = leads[own] == leads[other]
            for end, far in ((own, other),) if across else ((own, other), (other, own)):
                found[:, end] = _with(found[:, end], (agreeing << 32 | numbers[far]) * is_near)
        best[:, order] = found
    links = pl.DataFrame({"record": records, **{f"link {n}": column for n, column in enumerate(best)}})
    folder.scatter("found", bucket, links, tables.piece_of(records))


def _beside(count: int) -> Iterator[tuple[Index | slice, Index | slice]]:
    return ((slice(step, count), slice(0, count - step)) for step in range(1, min(WINDOW + 1, count)))


def _opposite(is_right: NDArray[np.bool_]) -> Iterator[tuple[Index | slice, Index | slice]]:
    """Each position with the nearest ones of the other side."""
    for side in (False, True):
        own, others = (np.flatnonzero(is_right == each).astype(np.int32) for each in (side, not side))
        after = others.searchsorted(own)
        for step in range(-WINDOW, WINDOW) if len(others) else ():
            yield own, others.take(after + step, mode="clip")


def _with(best: Links, new: Links) -> Links:
    """`best` has a row for each rank, and a column for each record."""
    best, new = best.copy(), new * (best != new).all(0)
    for rank in best:
        rank[:], new = np.maximum(rank, new), np.minimum(rank, new)
    return best


def _nearest(folder: Folder, piece: Piece) -> None:
    found = folder.gather("found", piece.number)
    records, links = np.tile(found["record"] - piece.start, FOUND), found.drop("record").to_numpy().ravel("F").copy()
    best = np.zeros((KEPT, piece.size), np.int64)
    for rank in best:
        np.maximum.at(rank, records, links)
        links[links == rank.take(records)] = 0
    folder.save("links", piece.number, other=best.astype(np.int32), agreeing=(best >> 32).astype(np.uint8))
