"""The compiled loops and the array tricks, each against a plain version."""

import itertools
import re

import lightgbm
import numpy as np
import polars as pl
import pytest

from samewise.vulns.ranking import index_kernels, kernels, version_kernels
from samewise.vulns.ranking.beliefs import joint_beliefs
from samewise.vulns.ranking.boosting import Examples, Recipe, grow, judging_loss
from samewise.vulns.ranking.ragged import Ragged
from samewise.vulns.ranking.terms import term_keys


@pytest.fixture
def chance():
    return np.random.default_rng(0)


def ragged(lists, dtype=np.int32):
    return Ragged.of_lengths(np.array([len(one) for one in lists]), np.concatenate(lists).astype(dtype))


def subsets(chance, count, universe, most):
    return [np.sort(chance.choice(universe, chance.integers(most), replace=False)) for _ in range(count)]


def test_keys_are_the_published_fnv_1a():
    assert term_keys(pl.Series(["", "a", "foobar"])).tolist() == [
        0xCBF29CE484222325,
        0xAF63DC4C8601EC8C,
        0x85944171F73967E8,
    ]


def test_search_takes_the_best_of_three_lists_in_turn(chance):
    cves, size = 10_000, 9
    postings, queries = ragged(subsets(chance, 30, cves, 3000)), ragged(subsets(chance, 20, 30, 6))
    strengths = chance.integers(1, 256, len(postings.values), np.uint8)
    weights = chance.integers(0, 9, (len(queries.values), 2)).astype(np.float32) + np.float32([0, 1])
    days, cve_days = (chance.integers(0, 8, count, np.int32) for count in (20, cves))
    decay, allowed = np.float32([1, 0.5, 0.25]), chance.random(cves) > 0.2
    forced = np.column_stack([chance.integers(cves, size=20), np.full(20, -1)]).astype(np.int32)
    found, scores = index_kernels.search(
        queries, weights, postings, strengths, days, cve_days, decay, allowed.view(np.uint8), forced, size
    )
    matrix = np.zeros((30, cves))
    matrix[postings.rows, postings.values] = strengths
    for row in range(20):
        own = weights[queries.rows == row]
        sums = (own * (own[:, :1] > 0)).T @ matrix[queries[row]]
        nearness = decay[np.minimum(abs(days[row] - cve_days), 2) * (days[row] > 0) * (cve_days > 0)]
        orders = [np.argsort(-score, kind="stable") for score in (sums[0], sums[1] * nearness, sums[0] * nearness)]
        lists = [order[(allowed & (sums[0] > 0))[order]][:size] for order in orders]
        expected = list(dict.fromkeys([forced[row, 0], *itertools.chain(*zip(*lists, strict=True))]))[:size]
        assert found[row].tolist() == expected + [-1] * (size - len(expected))
        assert np.array_equal(scores[:, row, : len(expected)], sums[:, expected])


def test_shared_terms_and_their_sums(chance):
    universe = np.arange(40) * 4096  # these collide in the sieve
    left, right = ragged(subsets(chance, 8, universe, 25)), ragged(subsets(chance, 12, universe, 25))
    fields = chance.integers(1 << 16, size=len(right.values), dtype=np.uint16)
    candidates, weights = chance.integers(-1, 12, (8, 5), np.int32), chance.integers(9, size=len(left.values))
    pairs, places, theirs = kernels.shared_terms(left, right, fields, candidates)
    sums = kernels.sum_by_comparison(pairs, theirs.astype(np.uint32) << 16, np.float32(weights[places]), 32, 40)
    expected = np.zeros((32, 40))
    for pair, cve in enumerate(candidates.ravel()):
        held = dict(zip(right.values[right.rows == cve], fields[right.rows == cve], strict=True))
        for term, weight in zip(left[pair // 5], weights[left.rows == pair // 5], strict=True):
            expected[16:, pair] += weight * (int(held.get(term, 0)) >> np.arange(16) & 1)
    assert np.array_equal(sums, expected) and expected.any()


@pytest.mark.parametrize("size, by_word", [(2, True), (4, True), (5, False)])
def test_shared_grams(size, by_word):
    texts = ["A heap overflow in the DWG-parser, a heap overflow.", "", "heap  OVERFLOW in the tiff parser é", "dwg"]

    def grams(text):
        units = re.findall("[a-z0-9]+" if by_word else "[a-z0-9]", text.lower())
        return {tuple(units[at : at + size]) for at in range(len(units) - size + 1)}

    both = Ragged.of_texts(pl.Series(texts))
    shares = kernels.shared_grams(both, both, np.tile(np.arange(4, dtype=np.int32), (4, 1)), size, by_word)
    expected = [[len(grams(a) & grams(b)) / max(len(grams(a)), 1) for b in texts] for a in texts]
    assert np.allclose(shares, [expected, np.transpose(expected)])


def test_version_gaps():
    report = ragged([[[0, 4], [7, 7]]], float)
    cves = ragged([[[1, 2], [6, 9]], [[5, 6]], np.empty((0, 2))], float)
    gaps = version_kernels.version_gaps(report, cves, np.int32([[0, 1, 2, -1]]))[:, 0].T
    assert gaps[:2].tolist() == [[0.5, 2, -2, 1, 0, 0.25, 0], [0, 1, 1, 0, 0, 0, 0]] and np.isnan(gaps[2:]).all()


def test_a_forest_predicts_what_lightgbm_does(chance):
    features = {name: chance.integers(20, size=(100, 7)).astype(np.float32) for name in "abc"}
    right = features["a"] * features["b"] + chance.normal(0, 30, (100, 7)) > 100
    _, scores = grow(Examples(features, np.zeros((100, 7)), right), Recipe(judging_loss, 8, 4))
    matrix = np.column_stack([values.ravel() for values in features.values()])
    settings = {"objective": "binary", "boost_from_average": False, "max_depth": 4, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(matrix, right.ravel()), 8)
    assert np.allclose(scores.ravel(), booster.predict(matrix, raw_score=True), atol=1e-3)


def test_joint_beliefs_are_those_of_all_assignments_summed():
    candidates, scores = np.int32([[1, 2], [2, 3], [2, 1]]), np.array([[2.0, 2.5], [4.0, -1.0], [1.0, 0.0]])
    expected = np.zeros((2, 3))
    for first, second in itertools.product(range(3), repeat=2):  # 2 is "none of them"
        if (first, second) != (1, 0):
            expected[[0, 1], [first, second]] += np.exp([*scores[0], 0][first] + [*scores[1], 0][second])
    found = joint_beliefs(scores, candidates, np.array([0, 0, 1]))
    assert np.allclose(found[:2], expected[:, :2] / expected[0].sum())
    assert np.allclose(found[2], np.exp(scores[2]) / (1 + np.exp(scores[2]).sum()))
