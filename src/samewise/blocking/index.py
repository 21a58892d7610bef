"""The index of one source's records, which gives any record its nearest ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import hstack

from samewise.compare.records import Records
from samewise.core.blocks import each
from samewise.core.pairs import Pairs, unordered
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
            best = best_products(_vectors(records, side, kinds), postings, count, POSTINGS_PER_RECORD)[0]
            return Pairs.of(*_ends(best), (len(best), postings.shape[1]))

        return Pairs.union(*each(lambda job: search(*job), zip(SEARCHES, self.postings, strict=True)))


def nearest_within(records: Records, count: int) -> Pairs:
    """Each record of one source with its nearest in each search. The lower number is on the left."""

    def search(kinds: tuple[str, ...]) -> Pairs:
        vectors = _vectors(records, 0, kinds)
        best = best_products(vectors, vectors.T.tocsr(), count + 1, POSTINGS_PER_RECORD)[0]
        return unordered(*_ends(best), len(best))

    return Pairs.union(*each(search, SEARCHES))


def nearest_across(records: Records, counts: tuple[int, int]) -> Pairs:
    """Each record of two sources with its nearest of the other in each search, as many as its side's count."""

    def search(kinds: tuple[str, ...]) -> Pairs:
        left, right = each(lambda side: _vectors(records, side, kinds), (0, 1))
        forth = best_products(left, right.T.tocsr(), counts[0], POSTINGS_PER_RECORD)[0]
        back = best_products(right, left.T.tocsr(), counts[1], POSTINGS_PER_RECORD)[0]
        return Pairs.of(*_ends(forth), records.values.shape).union(Pairs.of(*_ends(back)[::-1], records.values.shape))

    return Pairs.union(*each(search, SEARCHES))


def _ends(best: NDArray[np.int32]) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    places = np.flatnonzero(best >= 0)
    return places // best.shape[1], best.take(places)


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
