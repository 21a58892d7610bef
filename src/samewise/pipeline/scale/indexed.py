"""Each record's nearest in the other source, by the search of a run in memory, with one piece indexed at a time.

It finds more partners than sketches do, but its time grows with the product of the two sides' pieces.
"""

from __future__ import annotations

from functools import reduce
from operator import add

import numpy as np

from samewise.blocking.candidates import KEPT
from samewise.blocking.index import POSTINGS_PER_RECORD, SEARCHES, WEIGHTS
from samewise.core.sparse import Matrix, best_products, sparse_dots, unit_rows
from samewise.pipeline.scale.folder import Folder
from samewise.pipeline.scale.neighbours import Links, save_best
from samewise.pipeline.scale.steps import Steps
from samewise.pipeline.scale.tables import Piece, Tables
from samewise.pipeline.scale.tokens import Counts, TokenSets
from samewise.profile.bags import KINDS
from samewise.profile.rarity import ONE_SIDED_WEIGHT, idf

MOST_PIECES = 24  # of the smaller side
COLUMNS = 32  # for each record of a piece; tokens go by their hashes, and so few then share a column
FOUND = 3  # in each piece and search, at least
LEAST_POSTINGS = 500


def is_affordable(tables: Tables) -> bool:
    return min(len(table.sizes) for table in tables) <= MOST_PIECES


def search_indexes(steps: Steps, tables: Tables, counts: Counts) -> None:
    """Leave the `links` of each piece's records, as `find_neighbours` does."""
    steps.each("Indexing", _vectors, tables.pieces, counts, COLUMNS * tables.capacity)
    steps.folder.drop("tokens")
    steps.each("Searching", _search, tables.pieces, tables)
    steps.folder.drop("vectors-*")


def _vectors(folder: Folder, counts: Counts, width: int, piece: Piece) -> None:
    tokens = TokenSets.load(folder, piece)
    sides = counts.holders(folder, tokens.hashes)
    is_shared = sides.min(0) > 0
    weights = idf(sides.sum(0), counts.records) * np.where(is_shared, 1, ONE_SIDED_WEIGHT)
    columns = (tokens.hashes % np.uint64(width - 1)).astype(np.int32)
    for search, kinds in enumerate(SEARCHES):
        parts = []
        for kind in kinds:
            own = np.flatnonzero(tokens.kinds == KINDS.index(kind))
            unit = unit_rows(tokens.held[:, own], weights[own], is_shared[own]) * np.float32(np.sqrt(WEIGHTS[kind]))
            hashed = columns[own[is_shared[own]]][unit.indices]
            parts.append(Matrix((unit.data, hashed, unit.indptr), shape=(piece.size, width)))
            parts[-1].sum_duplicates()
        vectors = reduce(add, parts)
        folder.save(
            f"vectors-{search}", piece.number, data=vectors.data, columns=vectors.indices, starts=vectors.indptr
        )


def _search(folder: Folder, tables: Tables, piece: Piece) -> None:
    def vectors(of: Piece) -> list[Matrix]:
        parts = (folder.load(f"vectors-{search}", of.number).values() for search in range(len(SEARCHES)))
        return [Matrix(tuple(arrays), shape=(of.size, COLUMNS * tables.capacity)) for arrays in parts]

    others = [other for other in tables.pieces if other.table.place != piece.table.place]
    count, budget = max(-(-KEPT // len(others)), FOUND), max(POSTINGS_PER_RECORD // len(others), LEAST_POSTINGS)
    own, best = vectors(piece), np.zeros((piece.size, KEPT), np.int64)
    for other in others:
        best = np.sort(np.hstack([best, _links(own, vectors(other), other.start, count, budget)]))[:, -KEPT:]
    save_best(folder, piece, best.T[::-1])


def _links(own: list[Matrix], theirs: list[Matrix], start: int, count: int, budget: int) -> Links:
    searches = list(zip(own, theirs, strict=True))
    found = np.sort(np.hstack([best_products(ours, index.T.tocsr(), count, budget)[0] for ours, index in searches]))
    rows, places = np.nonzero(np.diff(found, prepend=-1))
    left, right = rows.astype(np.int32), found[rows, places]
    similarity = sum(sparse_dots(ours, index, left, right) for ours, index in searches) / sum(WEIGHTS.values())
    links = np.zeros(found.shape, np.int64)
    links[rows, places] = np.clip(similarity * 255, 1, 255).astype(np.int64) << 32 | start + right
    return links
