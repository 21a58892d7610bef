"""The index of one source's records, which gives any record its nearest ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import hstack

from samewise.compare.records import Records
from samewise.core.blocks import each
from samewise.core.pairs import Pairs
from samewise.core.sparse import Matrix, best_products, matrix_of, ones, product, unit_rows

WEIGHTS = {"letters": 1.0, "words": 1.0, "values": 0.5, "codes": 0.5, "cells": 0.8}
# Letters are searched apart: a rare word has many rare n-grams, which would use up the budget.
SEARCHES = (("letters",), ("words", "codes", "values", "cells"))
POSTINGS_PER_RECORD = 3000


@dataclass(frozen=True, eq=False)
class Index:
    postings: list[Matrix]  # for each of SEARCHES, the tokens that the rarities know by the records

    @classmethod
    def of(cls, records: Records, side: int) -> Index:
        return cls(each(lambda kinds: _vectors(records, side, kinds).T.tocsr(), SEARCHES))

    def nearest(self, records: Records, side: int, count: int) -> Pairs:
        """Each of these records on the left, with its nearest in each search. They are weighted as the index is."""

        def search(kinds: tuple[str, ...], postings: Matrix) -> Pairs:
            queries = _vectors(records, side, kinds)
            best = best_products(queries, postings, count, POSTINGS_PER_RECORD)[0].ravel()
            places = np.flatnonzero(best >= 0)
            return Pairs.of(places // count, best.take(places), (queries.shape[0], postings.shape[1]))

        return Pairs.union(*each(lambda job: search(*job), zip(SEARCHES, self.postings, strict=True)))


def _vectors(records: Records, side: int, kinds: tuple[str, ...]) -> Matrix:
    parts = []
    for kind in kinds:
        bags, frequencies = records.bags(kind), records.frequencies(kind)
        vectors = unit_rows(ones((bags.left, bags.right)[side]), records.weights(kind))
        if bags.tokens is not frequencies.tokens:
            known = frequencies.numbers(bags.tokens)
            own = np.flatnonzero(known >= 0)
            vectors = product(vectors, matrix_of(own, known[own], (len(known), len(frequencies.holders))))
        vectors.data *= np.float32(np.sqrt(WEIGHTS[kind]))
        parts.append(vectors)
    joined: Matrix = hstack(parts, format="csr") if len(parts) > 1 else parts[0]
    return joined
