import numpy as np
import pytest

from samewise.core.pairs import unordered
from samewise.decide.clustering import agglomerate


def alone(count):
    return np.arange(count, dtype=np.int32)


def plain_average_linkage(chances):
    clusters = [[record] for record in range(len(chances))]
    while len(clusters) > 1:
        mean, a, b = max((chances[np.ix_(a, b)].mean(), a, b) for a in clusters for b in clusters if a < b)
        if mean <= 0.5:
            break
        clusters = [cluster for cluster in clusters if cluster not in (a, b)] + [sorted(a + b)]
    return [next(cluster[0] for cluster in clusters if record in cluster) for record in range(len(chances))]


@pytest.mark.parametrize("seed", range(10))
def test_with_all_pairs_compared_it_is_average_linkage(seed):
    chance, count = np.random.default_rng(seed), 14
    chances = np.triu(chance.random((count, count)) ** 1.5, 1)
    pairs = unordered(*np.triu_indices(count, 1), count)
    found = agglomerate(alone(count), pairs, chances[pairs.left, pairs.right], lambda _, two: np.zeros(len(two), bool))
    assert found.tolist() == plain_average_linkage(chances + chances.T)


def test_a_crowd_of_thousands_is_one_cluster():
    count, hubs = 5000, 5
    pairs = unordered(np.tile(alone(count), 8), np.random.default_rng(0).integers(hubs, size=8 * count), count)
    assert not agglomerate(alone(count), pairs, 0.99 - (pairs.left + pairs.right) / count / 10, None).any()


def test_one_stray_link_does_not_fuse_two_clusters():
    a, b = np.triu_indices(6, 1)
    pairs = unordered(np.concatenate([a, a + 6, [5]]), np.concatenate([b, b + 6, [6]]), 12)
    chance = np.where((pairs.left == 5) & (pairs.right == 6), 0.8, 0.9)
    assert agglomerate(alone(12), pairs, chance, None).tolist() == [0] * 6 + [6] * 6
