"""Comparing terms by the likest two of their names, word by word.

A term's neighbours in its ontology have nearly its name, so what two names do not share says more than what they do.
"""

from __future__ import annotations

import numpy as np

from samewise.compare.hierarchy import Hierarchy
from samewise.core.columns.numbers import members
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.core.rivals import best_in_groups
from samewise.core.sparse import Matrix, holders, row_sums, scale_columns, sparse_dots, with_weights
from samewise.profile.rarity import idf
from samewise.profile.term_names import DENIED, Names, TermNames

IMPLIED = 0.7  # how far a word counts that the other term has only in other names, or in those of its parents
MOST_WORDS = 1.5  # rare ones, that count for or against: a longer name is no likelier to be the same with one word more
# In log odds. Two equal labels come to about 4.
NEUTRAL, UNLIKE = -4.0, -12.0
WEIGHTS = {
    "likeness": 6.0,  # the share of the two names' words that both have, by their rarity
    "information": 2.5,
    "missed": -3.0,
    "looseness": -3.0,
    "other head": -0.7,
    "other word": -1.5,  # each name has one that the other lacks
    "other numeral": -3.0,
    "denied": -6.0,
}
WITHIN_ONE = WEIGHTS | {"information": 0.0, "looseness": -8.0}  # where few terms are repeated, and many share a synonym


def name_pairs(names: TermNames, pairs: Pairs) -> tuple[Index, Index, Index]:
    """Every two names of each pair, after the pair's position."""
    pair, own = members(names.sides[0].starts, pairs.left)
    place, theirs = members(names.sides[1].starts, pairs.right.take(pair))
    return pair.take(place), own.take(place), theirs


def compare_names(
    names: TermNames, hierarchies: tuple[Hierarchy, Hierarchy], similarity: Matrix, pairs: Pairs
) -> Floats:
    """The log odds of each pair, given the `similarity` of words."""
    (left, right), (pair, own, theirs) = names.sides, name_pairs(names, pairs)
    held = [side.of_terms(side.words) for side in names.sides]
    weights = idf(holders(held[0]) + holders(held[1]), sum(len(np.unique(side.term)) for side in names.sides))
    weights /= weights.max(initial=1)
    sorts = [names.vocabulary.str.contains(sort).to_numpy() for sort in (r"\d|^[a-z]$|[-+#]$", f"^{DENIED}")]

    def lacking(side: Names, other: Names, hierarchy: Hierarchy, name: Index, other_name: Index) -> Floats:
        """Of one end's name: its weight, what the other end has of it, and what that implies or lacks."""
        said = _at_most_one(other.words @ similarity)
        anywhere = _at_most_one(other.of_terms(other.words) @ similarity)
        above = _at_most_one(hierarchy.above @ anywhere)
        implied = said.maximum(IMPLIED * anywhere.maximum(above)[other.term]).tocsr()
        weighted = scale_columns(side.words, weights)

        def missed(words: Matrix, having: Matrix) -> Floats:
            return (row_sums(words)[name] - sparse_dots(words, having, name, other_name)).clip(0)

        sorted_out = (missed(scale_columns(side.words, sort), said) for sort in sorts)
        found = sparse_dots(weighted, said, name, other_name)
        return np.array([found, missed(weighted, implied), missed(side.heads, implied), *sorted_out])

    ends = lacking(left, right, hierarchies[1], own, theirs), lacking(right, left, hierarchies[0], theirs, own)
    found, missed, head, numerals, denied = np.stack(ends, axis=1)
    features = {
        "likeness": found.mean(0) / (found.mean(0) + missed.sum(0) + 1e-6),
        "information": np.log1p(found.mean(0).clip(max=MOST_WORDS)),
        "missed": missed.sum(0).clip(max=MOST_WORDS),
        "looseness": left.looseness[own] + right.looseness[theirs],
        "other head": head.max(0),
        "other word": (2 * missed.min(0)).clip(max=1),
        "other numeral": numerals.min(0).clip(max=1),
        "denied": denied.max(0).clip(max=1),
    }
    effects = WITHIN_ONE if hierarchies[0] is hierarchies[1] else WEIGHTS
    log_odds = NEUTRAL + np.sum([effects[name] * values for name, values in features.items()], axis=0)
    return best_in_groups(pair, log_odds, len(pairs), 1)[1][:, 0].clip(UNLIKE)


def _at_most_one(matrix: Matrix) -> Matrix:
    matrix = matrix.tocsr()
    return with_weights(matrix, matrix.data.clip(max=1))
