"""One channel of the default method, with the source's side kept and searchable."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from samewise.channels.vectors import ONE_SIDED_WEIGHT, rarity, row_sums, scale_columns, unit_rows, with_weights
from samewise.graph import Index
from samewise.search.pairs import Floats
from samewise.search.sparse import Matrix, best_products, sparse_dots

POSTINGS = 20_000  # that one query may read


class Terms:
    """Rows of the source by the terms that they hold. Rarity is the source's alone, so no query changes another's."""

    def __init__(self, counts: Matrix) -> None:
        self._held = _present(counts)
        holders = np.bincount(counts.indices, minlength=counts.shape[1])
        self._unknown = ONE_SIDED_WEIGHT * rarity(np.zeros(1), max(counts.shape[0], 1))[0]
        self._weights = np.where(holders, rarity(holders, counts.shape[0]), self._unknown)
        self._masses = self._weights**2
        self._vectors = unit_rows(self._held, self._weights)
        self._postings = self._vectors.T.tocsr()

    def nearest(self, asked: Matrix, counts: Sequence[int]) -> Iterator[Index]:
        """So many of the nearest rows for each query, the nearest first."""
        vectors = scale_columns(_present(asked), self._weights)
        for query, count in enumerate(counts):
            # One at a time, since what the search reads of a very common term depends on a query's place.
            rows = best_products(vectors[query : query + 1], self._postings, count, POSTINGS)[0]
            yield rows[rows >= 0]

    def cosine(self, asked: Matrix, queries: Index, rows: Index) -> Floats:
        return sparse_dots(unit_rows(scale_columns(_present(asked), self._weights)), self._vectors, queries, rows)

    def cover(self, asked: Matrix, unknown: Floats, queries: Index, rows: Index) -> Floats:
        """The share of a query's terms that a row holds, by rarity. `unknown` counts those that no row does."""
        masses = scale_columns(_present(asked), self._masses)
        whole = row_sums(masses) + unknown * self._unknown**2
        cover: Floats = sparse_dots(masses, self._held, queries, rows) / (whole[queries] + 1e-9)
        return cover


def _present(counts: Matrix) -> Matrix:
    return with_weights(counts, np.ones(counts.nnz))
