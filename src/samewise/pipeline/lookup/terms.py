"""The default method's channels with the source's side kept, so that each batch of queries adds only its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from samewise.compare.names import DOUBT, FigureChannel
from samewise.compare.vectors import (
    ONE_SIDED_WEIGHT,
    SparseChannel,
    rarity,
    row_sums,
    scale_columns,
    scale_rows,
    with_weights,
)
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.core.sparse import Matrix, best_products, holders, product, sparse_dots, unit_rows
from samewise.profile.tokens import Tokens, Vocabulary

POSTINGS = 20_000  # that one query may read


class Known:
    """The source's tokens of one kind as columns, and a last one for all that it lacks."""

    def __init__(self, tokens: Tokens) -> None:
        self._vocabulary = Vocabulary()
        cut = self._vocabulary.learn(tokens)
        self._of_values: Matrix = csr_array((cut.data, cut.indices, cut.indptr), shape=(cut.shape[0], cut.shape[1] + 1))

    def held_by(self, rows: Matrix) -> Matrix:
        """From rows by the source's values."""
        return product(rows, self._of_values)

    def asked_by(self, queries: Matrix, tokens: Tokens) -> Matrix:
        """From queries by their own values. The last column adds to a vector's length what the unknown tokens would."""
        known = self._vocabulary.matrix(tokens)
        unknown = queries @ (np.diff(Vocabulary().learn(tokens).indptr) - np.diff(known.indptr))
        last = csr_array(np.sqrt(unknown, dtype=np.float32)[:, None])
        asked: Matrix = hstack([present(product(queries, known)), last], format="csr")
        return asked


class Terms:
    """Rows of the source by the terms that they hold. Rarity is the source's alone, so no query changes another's."""

    def __init__(self, counts: Matrix) -> None:
        self._held, holding = present(counts), holders(counts)
        self._weights = rarity(holding, max(counts.shape[0], 1))
        self._one_sided = np.where(holding, self._weights, ONE_SIDED_WEIGHT * self._weights)
        self._vectors = unit_rows(self._held, self._weights)

    def nearest(self, asked: Matrix, counts: Sequence[int]) -> Iterator[Index]:
        """So many of the nearest rows for each query, the nearest first."""
        vectors = scale_columns(asked, self._weights)
        for query, count in enumerate(counts):
            # One at a time, since what the search reads of a very common term depends on a query's place.
            rows = best_products(vectors[query : query + 1], self._postings, count, POSTINGS)[0]
            yield rows[rows >= 0]

    def cosine(self, asked: Matrix) -> SparseChannel:
        return SparseChannel(unit_rows(asked, self._one_sided), self._vectors)

    def figures(self, asked: Matrix) -> FigureChannel:
        return FigureChannel(scale_columns(asked, np.sqrt(self._weights)), self._figures)

    def mentions(self, asked: Matrix, pairs: Pairs) -> Floats:
        """How much of a query's terms each row holds. A query is short, so the other way round says nothing."""
        masses = scale_columns(with_weights(asked, asked.data**2), self._one_sided)
        return sparse_dots(scale_rows(masses, 1 / (row_sums(masses) + DOUBT)), self._held, pairs.left, pairs.right)

    @cached_property
    def _postings(self) -> Matrix:
        return self._vectors.T.tocsr()

    @cached_property
    def _figures(self) -> Matrix:
        return scale_columns(self._held, np.sqrt(self._weights))


def present(counts: Matrix) -> Matrix:
    return with_weights(counts, np.ones(counts.nnz))
