"""The compiled loops against plain versions."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from samewise.core.blocks import SLICE
from samewise.core.pairs import Pairs
from samewise.core.rivals import among_best, best_in_groups, best_rival
from samewise.core.sparse import best_products, nearest_both_ways, product, sparse_dots, unit_rows
from samewise.core.vectors import cross_product, direction_dots, directions, times
from samewise.decide.assignment import marginals
from samewise.decide.cardinality import Cardinality

generators = st.integers(0, 999).map(np.random.default_rng)


def random_rows(chance, count, width=300):
    """From empty rows to full ones."""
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


@given(generators)
def test_best_products_among_very_many(chance):
    """Empty rows change nothing but the way of adding up."""
    left, right = csr_array(random_rows(chance, 20).round(1)), csr_array(random_rows(chance, 60).round(1).T)
    places = np.sort(chance.choice(10**6, 60, replace=False))
    spread_out = csr_array((right.data, places[right.indices], right.indptr), shape=(300, 10**6))
    (few, scores), (many, same_scores) = (best_products(left, postings, 4, 50) for postings in (right, spread_out))
    assert many.tolist() == np.where(few < 0, -1, places[few]).tolist()
    assert scores.tolist() == same_scores.tolist()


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


def test_dot_products_of_columns_that_share_a_place_in_the_sieve():
    rows = csr_array(([1.0, 2, 4, 8], ([0, 0, 1, 1], [5, 5 + 2**16, 5, 5 + 2**17])), shape=(2, 2**18))
    pairs = all_pairs((2, 2))
    assert sparse_dots(rows, rows, pairs.left, pairs.right).tolist() == [5, 4, 4, 80]


@given(generators, st.sampled_from([1, 30, 2500]))
def test_dense_vectors(chance, count):
    first, second = random_rows(chance, count, 20), random_rows(chance, count, 9)
    vectors, signs = chance.normal(size=(20, 16)).astype(np.float32), chance.integers(-1, 2, (9, 16), np.int8)
    np.testing.assert_allclose(times(csr_array(first), vectors), first @ vectors, atol=1e-4)
    np.testing.assert_allclose(cross_product(csr_array(first), csr_array(second)), first.T @ second, rtol=1e-4)

    found = directions([(csr_array(first), vectors), (csr_array(second), signs)], vectors[0], 0.5)
    plain = first @ vectors + second @ signs - vectors[0]
    plain /= np.sqrt((plain**2).sum(axis=1, keepdims=True) + 0.5)
    pairs = Pairs.of(*chance.integers(count, size=(2, 200)), (count, count))
    expected = (plain[pairs.left] * plain[pairs.right]).sum(axis=1)
    np.testing.assert_allclose(direction_dots(found, found, pairs), expected, atol=1e-4)


def test_dot_products_with_a_hub():
    left, right = np.eye(3, 2000, dtype=np.float32), np.arange(4000, dtype=np.float32).reshape(2, 2000)
    pairs = all_pairs((3, 2))
    dots = sparse_dots(csr_array(left), csr_array(right), pairs.left, pairs.right)
    assert dots.tolist() == (left @ right.T).ravel().tolist()


@given(generators)
def test_product_and_unit_rows(chance):
    left, right = random_rows(chance, 20, 30), random_rows(chance, 30)
    np.testing.assert_allclose(product(csr_array(left), csr_array(right)).toarray(), left @ right, rtol=1e-4)
    factors, kept = chance.random(300), chance.random(300) < 0.5
    plain = right * factors / (np.linalg.norm(right * factors, axis=1, keepdims=True) + 1e-12)
    np.testing.assert_allclose(unit_rows(csr_array(right), factors, kept).toarray(), plain[:, kept], rtol=1e-4)


def test_only_those_asking_search():
    rows = csr_array(np.eye(3, dtype=np.float32))
    found = nearest_both_ways(rows, rows, 1, 10, (np.array([False, True, False]), np.array([False, False, True])))
    assert found.left.tolist() == found.right.tolist() == [1, 2]


@given(generators)
def test_pairs_are_sets(chance):
    ends = [chance.integers(9, size=(2, chance.integers(40))) for _ in range(2)]
    first, second = (Pairs.of(*drawn, (9, 9)) for drawn in ends)
    own, theirs = (sorted(set(zip(*drawn, strict=True))) for drawn in ends)
    both = first.union(second)
    assert list(zip(both.left, both.right, strict=True)) == sorted({*own, *theirs})
    assert first.positions_in(second).tolist() == [theirs.index(pair) if pair in theirs else -1 for pair in own]


def test_pairs_are_sets_when_they_fill_several_slices():
    chance, shape = np.random.default_rng(0), (900, 1100)
    held = chance.random((2, *shape)) < 0.4
    held[:, 300:500] = False  # so that a slice may be empty
    first, second = (Pairs.of(*np.nonzero(each), shape) for each in held)
    assert len(first) > 2 * SLICE
    both, shared = first.union(second), first[first.within(second)]
    np.testing.assert_array_equal([both.left, both.right], np.nonzero(held.any(axis=0)))
    np.testing.assert_array_equal([shared.left, shared.right], np.nonzero(held.all(axis=0)))
    np.testing.assert_array_equal(both.keys[first.positions_in(both)], first.keys)


@given(generators)
def test_the_best_of_each_group(chance):
    pairs = all_pairs((5, 6))
    score = chance.choice(np.array([-np.inf, -2, -1, -0.0, 0, 1, 2], np.float32), len(pairs))

    def plain(groups, group, k):
        return sorted(np.flatnonzero((groups == group) & (score > -np.inf)), key=lambda item: -score[item])[:k]

    best, _ = best_in_groups(pairs.right, score, 6, 3)
    assert [row[row >= 0].tolist() for row in best] == [plain(pairs.right, group, 3) for group in range(6)]
    limits = chance.integers(3, size=5), chance.integers(3, size=6)
    ends = zip((pairs.left, pairs.right), limits, strict=True)
    kept = {item for groups, limit in ends for group, k in enumerate(limit) for item in plain(groups, group, k)}
    assert set(np.flatnonzero(among_best(pairs, score, limits))) == kept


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
    for chosen in map(np.array, itertools.product([False, True], repeat=len(pairs))):
        left_twice, right_twice = (len(set(end[chosen])) < chosen.sum() for end in (pairs.left, pairs.right))
        if (cardinality.right_repeats or not left_twice) and (cardinality.left_repeats or not right_twice):
            total += (weight := np.exp(log_odds[chosen].sum()))
            held += weight * chosen
    np.testing.assert_allclose(marginals(pairs, log_odds, cardinality), held / total, atol=1e-6)
