"""The compiled loops against plain versions."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from samewise.channels.structure import DenseChannel
from samewise.decide.assignment import marginals
from samewise.decide.cardinality import Cardinality
from samewise.search.pairs import Pairs
from samewise.search.rivals import best_rival
from samewise.search.sparse import best_products, sparse_dots

generators = st.integers(0, 999).map(np.random.default_rng)


def random_rows(chance, count, width=300):
    """From empty rows to full ones, so that the path for hubs is taken too."""
    density = chance.choice([0, 0.01, 0.1, 1], (count, 1))
    return (chance.random((count, width)) * (chance.random((count, width)) < density)).astype(np.float32)


def all_pairs(shape):
    return Pairs.of(*np.indices(shape).reshape(2, -1), shape)


@given(generators)
def test_best_products(chance):
    left, right = random_rows(chance, 20), random_rows(chance, 30)
    best, scores = best_products(csr_array(left), csr_array(right.T), 4, budget=10**6)
    products = left @ right.T
    np.testing.assert_allclose(scores, -np.sort(-products)[:, :4], rtol=1e-4)
    np.testing.assert_allclose(np.take_along_axis(products, best, 1) * (best >= 0), scores, rtol=1e-4)


def test_a_small_budget_goes_to_the_rare_features():
    postings = np.zeros((2, 100), np.float32)
    postings[0], postings[1, 77] = 5, 1
    best, _ = best_products(csr_array(np.ones((1, 2), np.float32)), csr_array(postings), 2, budget=10)
    assert best.tolist() == [[77, -1]]


@given(generators)
def test_dot_products(chance):
    left, right, pairs = random_rows(chance, 25, 304), random_rows(chance, 30, 304), all_pairs((25, 30))
    plain = (left @ right.T).ravel()
    np.testing.assert_allclose(
        sparse_dots(csr_array(left), csr_array(right), pairs.left, pairs.right), plain, rtol=1e-4
    )
    np.testing.assert_allclose(DenseChannel(left, right).similarity(pairs), plain, rtol=1e-4)


@given(generators)
def test_best_rival(chance):
    groups, score = chance.integers(8, size=30, dtype=np.int32), chance.integers(5, size=30).astype(np.float32)
    plain = [max([1, *(score[j] for j in range(30) if j != i and groups[j] == groups[i])]) for i in range(30)]
    assert best_rival(groups, score, 8, 1).tolist() == plain


@pytest.mark.parametrize("cardinality", Cardinality)
@given(chance=generators, scale=st.sampled_from([1, 40]))
def test_assignment_is_exact_without_cycles(cardinality, chance, scale):
    pairs = Pairs.of(np.array([0, 0, 0, 1, 2, 2, 3]), np.array([0, 1, 2, 2, 2, 3, 3]), (4, 4))
    log_odds = chance.normal(size=len(pairs)) * scale
    total, held = 0, np.zeros(len(pairs))
    for chosen in map(np.array, product([False, True], repeat=len(pairs))):
        left_twice, right_twice = (len(set(end[chosen])) < chosen.sum() for end in (pairs.left, pairs.right))
        if (cardinality.right_repeats or not left_twice) and (cardinality.left_repeats or not right_twice):
            total += (weight := np.exp(log_odds[chosen].sum()))
            held += weight * chosen
    np.testing.assert_allclose(marginals(pairs, log_odds, cardinality), held / total, atol=1e-6)
