"""The index of a store. Tokens are hashed, so that a word which the model has never seen can be found next week."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import hstack

from samewise.blocking.candidates import NEAREST
from samewise.blocking.index import POSTINGS_PER_RECORD, SEARCHES, WEIGHTS
from samewise.compare.records import Records
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.core.rivals import among_best
from samewise.core.sparse import Matrix, best_products, ones, sparse_dots, stacked, unit_rows
from samewise.profile.text_kernels import hashes

PREFIX = "index."
SPAN = 2**21  # columns for each of SEARCHES
WIDTH = SPAN * len(SEARCHES)

BREADTH = 4  # times as far as a whole run searches, since that finds a pair from either end and by all of its tokens

_PARTS = "records", "lengths", "columns", "weights"


def vectors_of(records: Records, *, rare_only: bool = False) -> Matrix:
    """The product of two rows is about the `similarity` of their records.

    `rare_only` leaves out the tokens that have more holders than a search can afford to read.
    """
    parts, columns = [], []
    for search, kinds in enumerate(SEARCHES):
        for place, kind in enumerate(kinds):
            bags, holders = records.bags(kind), records.frequencies(kind).holders
            kept = holders <= (BREADTH * POSTINGS_PER_RECORD if rare_only else np.inf)
            parts.append(unit_rows(ones(bags.left), records.weights(kind), kept) * np.float32(np.sqrt(WEIGHTS[kind])))
            tokens = np.arange(len(holders)) if bags.tokens is None else hashes(bags.tokens.spans)
            columns.append(((tokens[kept] + place) % SPAN + search * SPAN).astype(np.int32))
    joined = hstack(parts, format="csr")
    return stacked([(np.diff(joined.indptr), np.concatenate(columns).take(joined.indices), joined.data)], WIDTH)


def index_arrays(run: int, numbers: NDArray[np.int64], vectors: Matrix) -> dict[str, Any]:
    """What a run adds to the store for the records with these numbers."""
    arrays = (
        numbers,
        np.diff(vectors.indptr).astype(np.int32),
        vectors.indices.astype(np.int32),
        vectors.data.astype(np.float16),
    )
    return {f"{PREFIX}{run:09}.{part}": array for part, array in zip(_PARTS, arrays, strict=True)}


@dataclass(frozen=True, eq=False)
class RecordIndex:
    vectors: Matrix

    @classmethod
    def stored(cls, arrays: Mapping[str, Any], numbers: NDArray[np.int64]) -> RecordIndex:
        """With a row for each of these records, as the latest run left it."""
        runs = sorted({name.rpartition(".")[0] for name in arrays if name.startswith(PREFIX)})
        held, lengths, columns, weights = (np.concatenate([arrays[f"{run}.{part}"] for run in runs]) for part in _PARTS)
        latest = np.zeros(held.max() + 1, np.int64)
        np.maximum.at(latest, held, np.arange(len(held)))
        return cls(stacked([(lengths, columns, weights.astype(np.float32))], WIDTH)[latest[numbers]])

    def scored(self, rows: Index, breadth: int = 1) -> tuple[Pairs, Floats]:
        """Each of these rows on the left, with the others that are most like it; and how alike they are."""
        asking, shape, found = self.vectors[rows], (self.vectors.shape[0],) * 2, []
        for start in range(0, WIDTH, SPAN):
            queries = asking.copy()
            queries.data *= queries.indices // SPAN == start // SPAN
            queries.eliminate_zeros()
            top = best_products(queries, self._postings, breadth * NEAREST + 1, breadth * POSTINGS_PER_RECORD)[0]
            asker, place = np.nonzero((top >= 0) & (top != rows[:, None]))
            found.append(Pairs.of(rows[asker], top[asker, place], shape))
        pairs = Pairs.union(*found)
        return pairs, sparse_dots(self.vectors, self.vectors, pairs.left, pairs.right).round(4)

    @cached_property
    def _postings(self) -> Matrix:
        return self.vectors.T.tocsr()


def best(pairs: Pairs, score: Floats, count: int) -> Pairs:
    """Of each left record."""
    return pairs[among_best(pairs, score, (np.full(pairs.shape[0], count), np.zeros(pairs.shape[1], np.int64)))]
