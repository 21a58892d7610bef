"""Lesson: a correction to the log odds of all pairs, fitted to the verdicts on some. It is a logistic regression."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samewise.core.logistic import expit, fit_logistic
from samewise.core.pairs import Floats, Mask

Signs = Mapping[str, Floats]
"""What verdicts can weigh anew: named values from about -1 to 1, with one for each pair."""

PENALTY, FEW_VERDICTS = 0.7, 4  # L2, and the number of verdicts at which it is twice that
SLOPE_PENALTY = 2.0
WIDEST = 6.0  # log odds; a verdict can overturn no more
SLIPS = 0.03  # the share of verdicts that are taken to be wrong
# Unjudged pairs of each kind whose sureness holds, and how many verdicts they are worth together.
ANCHORS, ANCHOR_WEIGHT = 100, 5.0
SURE = 3.0


@dataclass(frozen=True, eq=False)
class Lesson:
    names: NDArray[np.str_]  # of the signs
    centre: Floats
    weights: Floats  # of a constant, of the log odds, and of each sign
    covariance: Floats

    @classmethod
    def learned(cls, log_odds: Floats, signs: Signs, judged: NDArray[np.intp], same: Mask) -> Lesson:
        """`judged` are positions among the pairs, and `same` the verdicts on those."""
        doubt = expit(log_odds) * expit(-log_odds) + 1e-12
        centre = np.array([np.average(values, weights=doubt) for values in signs.values()]).round(4)
        penalty = np.full(len(centre) + 2, PENALTY * (1 + FEW_VERDICTS / max(len(judged), 1)))
        penalty[1] = SLOPE_PENALTY
        lesson = cls(np.array(list(signs), np.str_), centre, np.zeros(len(penalty)), np.diag(1 / penalty))
        # Without anchors, a list of nothing but rejections would sink every pair.
        anchors = [_evenly(np.setdiff1d(np.flatnonzero(side * log_odds > SURE), judged)) for side in (1, -1)]
        rows = np.concatenate([judged, *anchors])
        cases, offset = lesson.cases(log_odds, signs, rows), log_odds[rows].clip(-WIDEST, WIDEST)
        labels = np.append(same.astype(np.float64), expit(offset[len(judged) :]))
        counts = np.concatenate(
            [np.ones(len(judged)), *(np.full(len(each), ANCHOR_WEIGHT / max(len(each), 1)) for each in anchors)]
        )
        for _ in range(3):
            weights, curvature = fit_logistic(cases, labels, penalty, offset=offset, counts=counts)
            fits = expit(np.where(same, 1, -1) * (offset + cases @ weights)[: len(judged)])
            counts[: len(judged)] = (1 - SLIPS) * fits / ((1 - SLIPS) * fits + SLIPS * (1 - fits))
        return cls(lesson.names, centre, weights.round(6), np.linalg.inv(curvature))

    def cases(self, log_odds: Floats, signs: Signs, rows: NDArray[np.intp]) -> Floats:
        deviations = (signs[name][rows] - centre for name, centre in zip(self.names.tolist(), self.centre, strict=True))
        return np.column_stack([np.ones(len(rows)), log_odds[rows].clip(-WIDEST, WIDEST) / WIDEST, *deviations])

    def corrected(self, log_odds: Floats, signs: Signs) -> Floats:
        """A sign that these pairs do not have counts as usual."""
        within = log_odds.clip(-WIDEST, WIDEST).astype(np.float64)
        shift = self.weights[0] + self.weights[1] * within / WIDEST
        for name, centre, weight in zip(self.names.tolist(), self.centre, self.weights[2:], strict=True):
            shift += weight * (signs[name] - centre) if name in signs else 0
        # What lay beyond WIDEST fades as the verdicts speak against it.
        beyond = log_odds - within
        return np.asarray(within + shift + beyond * (1 + np.sign(beyond) * shift / WIDEST).clip(0, 1))


def _evenly(positions: NDArray[np.intp]) -> NDArray[np.intp]:
    return positions[:: len(positions) // ANCHORS + 1]
