"""Each record's nearest among all, roughly and cheaply: sorted neighbourhoods of weighted MinHash sketches.

Two records agree at a place of their sketches as often as they share tokens, by the tokens' weights. A record is filed
under its rarest tokens, and under what it has at a few places. Those that are filed together are sorted by other
places, which brings like records side by side, and the whole sketch tells how alike they are.
"""

from __future__ import annotations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.blocking.candidates import KEPT
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask
from samewise.core.sparse import Matrix
from samewise.pipeline.scale.folder import Folder
from samewise.pipeline.scale.hashing import Hashes, buckets, mixed
from samewise.pipeline.scale.steps import Steps
from samewise.pipeline.scale.tables import Piece, Tables
from samewise.pipeline.scale.tokens import Counts, TokenSets, distinct_records
from samewise.profile.bags import KINDS
from samewise.profile.rarity import idf

PLACES = 64  # in each half of a sketch: one is drawn from a record's letters, and one from its other tokens
BITS = 4  # that are kept of each place
RAREST, LEADS = 6, (*range(4), *range(PLACES, PLACES + 6))  # a record's headings: so many tokens, and these places
FURTHER = np.array([10, PLACES + 20, 30, PLACES + 40])  # the places to sort by, counted from the heading's
WINDOW = 16  # records on either hand
FOUND = 3  # for each record under each heading
SKETCHES_IN_BUCKET = 8  # for each record that a partition holds
OTHER_WEIGHT = 0.5  # of a token that is no word
AT_ONCE = 2**12  # tokens or records, whose arrays stay in the processor's cache
NOTHING = np.uint32(0xFFFF0000)  # the draw of a record without tokens

Links = NDArray[np.int64]
"""How far two records agree, up to 255, and in the last 32 bits the other record; 0 for none."""


def find_neighbours(steps: Steps, tables: Tables, counts: Counts) -> None:
    """Leave the `links` of each piece's records, as many as a run in memory compares, the best first.

    With two sides, they lead to the other.
    """
    count = -(-counts.records * (RAREST + len(LEADS)) // (SKETCHES_IN_BUCKET * tables.capacity))
    steps.each("Sketching", _sketch, tables.pieces, counts, count)
    steps.folder.drop("tokens")
    steps.each("Searching", _search, range(count), tables, bool(counts.sizes[1]))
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
    sketches = _packed(draws, piece.start + distinct)
    rarest = _rarest(held, tokens.hashes, weights * (is_shared & ~is_letters))
    leads = [*rarest, *(np.where(draws[:, place] == NOTHING, 0, mixed(draws[:, place], place)) for place in LEADS)]
    # The rarest tokens share their further places, since one token may have another rank in another record.
    further = ((place + FURTHER) % (2 * PLACES) for place in (-1,) * RAREST + LEADS)
    keys = np.concatenate([_key(lead, draws[:, places]) for lead, places in zip(leads, further, strict=True)])
    filed = np.flatnonzero(np.concatenate(leads))
    bucket = buckets(mixed(keys[filed] >> np.uint64(32)), count)
    order = np.argsort(bucket, kind="stable")
    own = filed[order] % max(len(distinct), 1)
    columns = {"record": piece.start + distinct[own], "sketch": sketches.take(own, axis=0), "key": keys[filed[order]]}
    folder.scatter(
        "sketches", piece.number, pl.DataFrame(columns).with_columns(is_right=bool(tokens.side)), bucket[order]
    )


def _packed(draws: NDArray[np.uint32], records: Index) -> Hashes:
    """The first bits of all places, then the second, and so on. A missing half gets noise, to agree with no other."""
    noise = mixed(records[:, None].astype(np.int64) * PLACES + np.arange(PLACES // 4)).view(np.uint8)
    marks = np.where(draws == NOTHING, noise, draws.astype(np.uint8))
    return np.hstack([np.packbits(marks & (1 << bit), axis=1) for bit in range(BITS)]).view(np.uint64)


def _rarest(held: Matrix, hashes: Hashes, weights: Floats) -> Hashes:
    """Ranks by records; 0 where a record has fewer tokens."""
    used = np.flatnonzero(weights)
    used = used[np.lexsort((hashes[used], weights[used]))]
    own = held[:, used].sorted_indices()
    places = own.indptr[1:] - 1 - np.arange(RAREST)[:, None]
    return np.where(places >= own.indptr[:-1], np.append(hashes[used[own.indices]], np.uint64(0))[places.clip(-1)], 0)


def _key(lead: Hashes, further: NDArray[np.uint32]) -> Hashes:
    """32 bits of the heading, and 8 of each of four places."""
    places = np.ascontiguousarray(further, np.uint8).view(">u4")[:, 0]
    return np.asarray(lead >> np.uint64(32) << np.uint64(32) | places)


def _min_hashes(held: Matrix, hashes: Hashes, weights: Floats) -> NDArray[np.uint32]:
    """At each place, a record's least draw. A token's draws are exponential, with its weight as the rate."""
    draws = np.empty((len(hashes), PLACES), np.uint32)
    for start in range(0, len(hashes), AT_ONCE):
        own = slice(start, start + AT_ONCE)
        bits = mixed(hashes[own, None] + mixed(np.arange(PLACES // 2))).view(np.uint32)
        times = np.abs(np.log((bits.astype(np.float32) + 1) / 2**32)) / weights[own, None].astype(np.float32)
        # Positive floats sort as their bits do. The last 16 give way to a mark of the token.
        draws[own] = times.view(np.uint32) & NOTHING | bits.astype(np.uint16)
    lengths = np.diff(held.indptr)
    order, least = np.argsort(-lengths, kind="stable"), np.empty((len(lengths), PLACES), np.uint32)
    for start in range(0, len(order), AT_ONCE // 4):
        records = order[start : start + AT_ONCE // 4]
        starts, block = held.indptr[records], np.full((len(records), PLACES), NOTHING)
        for place, count in enumerate(np.searchsorted(-lengths[records], -np.arange(lengths[records[0]]))):
            np.minimum(block[:count], draws.take(held.indices.take(starts[:count] + place), axis=0), out=block[:count])
        least[records] = block
    return least


def _search(folder: Folder, tables: Tables, across: bool, bucket: int) -> None:
    rows = folder.gather("sketches", bucket)
    order = rows.select(pl.arg_sort_by("key", "record")).to_series().to_numpy()
    records, sketches, keys, is_right = (column.to_numpy() for column in rows)
    records, links = records.take(order), np.zeros((FOUND, rows.height), np.int64)
    for start in range(0, rows.height, 4 * AT_ONCE):
        first, stop = max(start - WINDOW, 0), start + 4 * AT_ONCE
        own = order[first : stop + WINDOW]
        agreeing, step = _best_in_window(sketches.take(own, axis=0), keys[own], is_right[own] if across else None)
        others = records.take(first + np.arange(len(own)) + step, mode="clip")
        links[:, start:stop] = ((agreeing << 32 | others) * (agreeing > 0))[:, start - first : stop - first]
    found = pl.DataFrame({"record": records, **{f"link {n}": column for n, column in enumerate(links)}})
    found = found.filter(links[0] > 0)
    folder.scatter("found", bucket, found, tables.piece_of(found["record"].to_numpy()))


def _best_in_window(sketches: Hashes, keys: Hashes, is_right: Mask | None) -> tuple[Links, Links]:
    """Ranks by records: at how many places each agrees with its best under its heading, and how far on they are."""
    planes, headings = np.ascontiguousarray(sketches.T).reshape(BITS, -1, len(keys)), keys >> np.uint64(32)
    found = np.zeros((2 * WINDOW + 1, len(keys)), np.uint16)
    for step in range(1, min(WINDOW + 1, len(keys))):
        differing = np.bitwise_or.reduce(planes[..., step:] ^ planes[..., :-step])
        agreeing = 2 * PLACES - np.bitwise_count(differing).sum(0, dtype=np.uint16)
        agreeing *= headings[step:] == headings[:-step]
        agreeing *= is_right is None or is_right[step:] != is_right[:-step]
        found[WINDOW + step, :-step] = found[WINDOW - step, step:] = agreeing << 8
    found |= np.arange(len(found), dtype=np.uint16)[:, None]
    best = np.empty((FOUND, len(keys)), np.uint16)
    for rank in best:
        found *= found != found.max(0, out=rank)
    return (best >> 8).astype(np.int64), (best & 255).astype(np.int64) - WINDOW


def _nearest(folder: Folder, piece: Piece) -> None:
    found = folder.gather("found", piece.number)
    records, links = np.tile(found["record"] - piece.start, FOUND), found.drop("record").to_numpy().ravel("F").copy()
    best = np.zeros((KEPT, piece.size), np.int64)
    for rank in best:
        np.maximum.at(rank, records, links)
        links[links == rank.take(records)] = 0
    save_best(folder, piece, best)


def save_best(folder: Folder, piece: Piece, best: Links) -> None:
    """`best` is ranks by records."""
    folder.save("links", piece.number, other=best.astype(np.int32), agreeing=(best >> 32).astype(np.uint8))
