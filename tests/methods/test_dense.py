import numpy as np
import pytest
from scipy.spatial.distance import cdist

from samewise.core import dense
from samewise.core.dense import Embedding, Mixture, best, best_both_ways
from samewise.core.pairs import Pairs
from samewise.explain.evaluation.ranking import RankMetrics, pool_ranks, sparse_pool_ranks, whole_graph_mrr
from samewise.papers.methods.attrgnn import ensemble


def vectors(count, seed):
    return np.random.default_rng(seed).normal(size=(count, 8)).astype(np.float32)


@pytest.mark.parametrize(("height", "width", "k"), [(150, 1003, 5), (70, 96, 5), (3, 4, 10), (0, 5, 2), (5, 0, 2)])
def test_best_agrees_with_a_whole_matrix(height, width, k, monkeypatch):
    monkeypatch.setattr(dense, "BLOCK_CELLS", 1)
    a, b, c, d = vectors(height, 0), vectors(width, 1), vectors(height, 2), vectors(width, 3)
    mixture = Mixture([Embedding(a, b), Embedding(c, d, euclidean=True)], [0.5, 2.0], [0.1, -3.0])
    whole = 0.5 * (a @ b.T - 0.1) + 2 * (3 - cdist(c, d))
    assert best(mixture, k).tolist() == np.argsort(-whole)[:, :k].tolist()
    left, right = best_both_ways(mixture, k)
    expected = (np.argsort(np.argsort(-whole)) < k) | (np.argsort(np.argsort(-whole, axis=0), axis=0) < k)
    assert set(zip(left, right, strict=True)) == set(zip(*np.nonzero(expected), strict=True))
    np.testing.assert_allclose(mixture.of(left, right), whole[left, right], atol=1e-4)


def test_ranks_count_ties_against_and_only_the_pool():
    scores = np.array([[3, 1, 0, 9], [2, 2, 0, 9], [5, 4, 1, 9]], np.float32)
    similarity, links = Embedding(np.eye(3, dtype=np.float32), scores.T), Pairs.of(np.arange(3), np.arange(3), (3, 4))
    assert pool_ranks(similarity, links).tolist() == [1, 2, 3]
    assert RankMetrics.of(pool_ranks(similarity, links)) == RankMetrics(1 / 3, 1, pytest.approx(11 / 18))
    assert whole_graph_mrr(similarity, links) == pytest.approx(np.mean(1 / np.array([2, 3, 4, 2, 2, 1])))
    listed = Pairs.of(*np.nonzero(scores > 1), (3, 4))
    assert sparse_pool_ranks(listed, scores[listed.left, listed.right], links).tolist() == [1, 2, np.inf]


def test_average_is_equation_4_and_ignores_a_constant_channel():
    a, b, flat = vectors(30, 0), vectors(40, 1), np.ones((40, 2), np.float32)
    mixture = ensemble.average([Embedding(a, b), Embedding(a, b, euclidean=True), Embedding(flat[:30], flat)])
    expected = sum((matrix - matrix.mean()) / matrix.std() for matrix in (a @ b.T, -cdist(a, b))) / 3
    np.testing.assert_allclose(mixture.block(np.arange(30)), expected, atol=1e-4)


def test_svm_finds_the_channel_that_knows():
    same, links = dense.unit(vectors(200, 0)), Pairs.of(np.arange(200), np.arange(200), (200, 200))
    channels = [Embedding(vectors(200, 1), vectors(200, 2)), Embedding(same, same)]
    shares, _ = ensemble.svm_shares(channels, links[np.arange(60)])
    assert whole_graph_mrr(ensemble.weighted(channels, shares), links) > 0.95
    assert whole_graph_mrr(ensemble.average(channels), links) < 0.6
