import numpy as np
import pytest

from samewise.core.dense import Embedding, best_both_ways, unit
from samewise.core.pairs import Pairs
from samewise.decide.cardinality import Cardinality
from samewise.decide.held_out import Candidates, calibrate

SIZE, HELD_OUT = 2000, 300


@pytest.mark.parametrize("partnered", [2000, 1200, 600])
def test_confidence_is_the_chance_of_being_right_however_many_have_a_partner(partnered):
    chance = np.random.default_rng(0)
    left, right, noise = chance.normal(size=(3, SIZE, 32)).astype(np.float32)
    right[:partnered] = (left + 1.2 * noise)[:partnered]
    similarity = Embedding(unit(left), unit(right))
    pairs = Pairs.of(*best_both_ways(similarity, 10), similarity.shape)
    found = Candidates(
        pairs, similarity.of(pairs.left, pairs.right), np.zeros(len(pairs), bool), Cardinality.ONE_TO_ONE
    )
    confidence = calibrate(found, Pairs.of(*[np.arange(HELD_OUT)] * 2, pairs.shape)).confidence(found)

    judged = (pairs.left >= HELD_OUT) & (confidence > 0.1)
    true = ((pairs.left == pairs.right) & (pairs.left < partnered))[judged]
    gaps = np.bincount((confidence[judged] * 4.99).astype(int), confidence[judged] - true)
    assert np.abs(gaps).sum() / len(true) < 0.06
    assert true[confidence[judged] > 0.5].sum() > (partnered - HELD_OUT) / 3
    assert max(np.bincount(pairs.left, confidence).max(), np.bincount(pairs.right, confidence).max()) < 1 + 1e-9


def test_the_numbers_of_the_entities_change_no_calibration():
    chance = np.random.default_rng(0)
    scores = (chance.normal(size=(40, 40)) + 3 * np.eye(40)).astype(np.float32)
    pairs = Pairs.of(*np.indices(scores.shape).reshape(2, -1), scores.shape)

    def weights(order):
        found = Candidates(pairs, scores[order].ravel(), np.zeros(len(pairs), bool), Cardinality.ONE_TO_ONE)
        return calibrate(found, Pairs.of(np.argsort(order)[:20], np.arange(20), pairs.shape)).weights

    assert weights(chance.permutation(40)) == pytest.approx(weights(np.arange(40)), abs=1e-4)
