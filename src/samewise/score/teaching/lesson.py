"""Lesson: a correction to a method's log odds, fitted to verdicts on pairs that it judged without knowing them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from samewise.core.pairs import Floats, Mask

FEWEST = 5  # verdicts of each kind
# Ridge penalties, by which a few verdicts move little and a hundred move what they show clearly.
LEVEL_FIRMNESS, SLOPE_FIRMNESS, FEATURE_FIRMNESS = 8.0, 30.0, 15.0
WIDEST_ODDS, WIDEST_FEATURE = 4.0, 3.0  # beyond these, in log odds and in deviations, the correction stays level
LARGEST_SHIFT = 1.5
NEWTON_STEPS = 8


@dataclass(frozen=True, eq=False)
class Lesson:
    weights: Floats
    centre: Floats
    spread: Floats

    @classmethod
    def learned(cls, log_odds: Floats, features: Floats, judged: Mask, same: Mask) -> Lesson | None:
        """All arguments have a row for each candidate pair.

        A list of corrections alone, or of one kind of verdict, was picked by its answers. It gives no lesson.
        """
        answers, odds = same[judged], log_odds[judged]
        if min(answers.sum(), (~answers).sum(), (answers == (odds > 0)).sum()) < FEWEST:
            return None
        doubt = chance_of(log_odds) * chance_of(-log_odds)
        centre = np.average(features, axis=0, weights=doubt)
        spread = np.sqrt(np.average((features - centre) ** 2, axis=0, weights=doubt)) + 1e-3
        cases = _cases(odds, (features[judged] - centre) / spread)
        firmness = np.array([LEVEL_FIRMNESS, SLOPE_FIRMNESS, *[FEATURE_FIRMNESS] * features.shape[1]])
        weights = np.zeros(len(firmness))
        for _ in range(NEWTON_STEPS):
            chance = chance_of(odds + cases @ weights)
            curvature = (cases.T * (chance * (1 - chance))) @ cases + np.diag(firmness)
            step = np.linalg.solve(curvature, cases.T @ (answers - chance) - firmness * weights)
            weights += step / max(1, np.abs(step).max())
        # Laplace's estimate of the odds that the method is off at all. Chance alone must not move thousands of pairs.
        signs = np.where(answers, -1, 1)
        fit = (np.logaddexp(0, signs * odds) - np.logaddexp(0, signs * (odds + cases @ weights))).sum()
        cost = (firmness @ weights**2 + np.linalg.slogdet(curvature)[1] - np.log(firmness).sum()) / 2
        return cls(weights * chance_of(np.asarray(fit - cost)), centre, spread)

    def corrected(self, log_odds: Floats, features: Floats) -> Floats:
        shift = _cases(log_odds, (features - self.centre) / self.spread) @ self.weights
        return np.asarray(log_odds + shift.clip(-LARGEST_SHIFT, LARGEST_SHIFT))


def chance_of(log_odds: Floats) -> Floats:
    """As scipy.special's, which would take every command 45 ms to import."""
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(-500))))


def _cases(log_odds: Floats, deviations: Floats) -> Floats:
    odds, deviations = log_odds.clip(-WIDEST_ODDS, WIDEST_ODDS), deviations.clip(-WIDEST_FEATURE, WIDEST_FEATURE)
    return np.column_stack([np.ones(len(odds)), odds, deviations])
