import numpy as np
import pytest

from samewise.pipeline.clustering.judge import Judge, unordered
from samewise.pipeline.clustering.linkage import agglomerate


def alone(count):
    return np.arange(count, dtype=np.int32)


def by_things(things, links, asked):
    """A judge who knows the answer. The lower a pair's numbers, the surer it is, which makes hubs of the first."""

    def weigh(pairs):
        asked.append(len(pairs))
        return np.where(
            things[pairs.left] == things[pairs.right], 11 - 5 * (pairs.left + pairs.right) / len(things), -9.0
        )

    return Judge(links, weigh)


@pytest.mark.parametrize("shape", ["star", "random"])
def test_a_crowd_takes_few_rounds_and_few_votes_a_record(shape):
    count, asked = 5000, []
    others = np.random.default_rng(0).integers(5 if shape == "star" else count, size=5 * count)
    links = unordered(np.tile(alone(count), 5), others, count)
    clusters = agglomerate(alone(count), by_things(np.zeros(count), links, asked), links[np.zeros(len(links), bool)])
    assert not clusters.any()
    assert len(asked) < 60
    assert sum(asked) < 100 * count


@pytest.mark.parametrize("seed", range(20))
def test_no_cluster_holds_a_rejected_pair_or_two_things(seed):
    chance, count = np.random.default_rng(seed), 120
    things = chance.integers(3, size=count)
    links, apart = (unordered(*chance.integers(count, size=(2, size)), count) for size in (900, 15))
    clusters = agglomerate(alone(count), by_things(things, links, []), apart)
    assert (clusters[apart.left] != clusters[apart.right]).all()
    assert (things[clusters] == things).all()
    assert len(set(clusters)) < 20


def test_a_chain_of_weak_links_does_not_fuse_its_ends():
    count = 50
    links = unordered(alone(count)[:-1], alone(count)[1:], count)
    judge = Judge(links, lambda pairs: np.where(pairs.right - pairs.left == 1, 1.0, -3.0))
    assert np.bincount(agglomerate(alone(count), judge, links[np.zeros(len(links), bool)])).max() == 2
