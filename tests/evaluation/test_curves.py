"""The curve of precision and recall against scikit-learn and against trying every threshold."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score, precision_recall_curve

from samewise.explain.evaluation.curves import Curve, f1_at


@pytest.mark.parametrize("seed", range(3))
def test_with_many_ties(seed):
    chance = np.random.default_rng(seed)
    same = chance.random(200) < 0.2
    scores = chance.normal(2 * same).round()
    curve = Curve.of(scores, same)
    precision, recall, _ = precision_recall_curve(same, scores)
    assert curve.average_precision() == pytest.approx(average_precision_score(same, scores))
    assert curve.precision_at(0.95) == pytest.approx(precision[recall >= 0.95].max())
    macro = [f1_score(same, scores >= cut, average="macro") for cut in curve.thresholds]
    assert curve.macro_f1 == pytest.approx(macro)
    threshold = curve.best_threshold(curve.macro_f1)
    assert f1_score(same, scores >= threshold, average="macro") == pytest.approx(max(macro))
    assert f1_at(scores, same, threshold) == pytest.approx(f1_score(same, scores >= threshold))


def test_pairs_that_were_never_proposed_are_never_recalled():
    same = np.array([True, False, True, True])
    curve = Curve.of(np.array([3, 2, 1, -np.inf]), same)
    assert np.isnan(curve.precision_at(0.95))
    assert curve.average_precision() == pytest.approx((1 + 2 / 3) / 3)
    nothing = Curve.of(np.full(4, -np.inf), same)
    assert nothing.average_precision() == f1_at(np.full(4, -np.inf), same, nothing.best_threshold(nothing.f1)) == 0
