"""Recalibration: a logistic regression on the verdicts, which corrects the log odds of all pairs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from samewise.core.logistic import expit, fit_logistic
from samewise.core.pairs import Floats, Mask

Signs = Mapping[str, Floats]
"""What verdicts can weigh anew: named values from about -1 to 1, with one for each pair."""

PENALTY, LEVEL_PENALTY, SLOPE_PENALTY = 0.7, 0.4, 0.7  # L2
FEW = 5  # verdicts, at which the penalty is twice that; one alone moves next to nothing
# Nobody knows beforehand how far off the scorer is, so fits under several prior variances are averaged by evidence.
VARIANCES = {0.3: 1.0, 1.0: 1.0, 6.0: 0.5}  # each with its prior odds
WIDEST = 6.0  # log odds; a verdict can overturn no more
SLIPS = 0.03  # the share of verdicts that are taken to be wrong
# Unjudged pairs of each kind whose sureness holds, and how many verdicts they are worth together.
ANCHORS, ANCHOR_WEIGHT = 100, 2.0
SURE = 3.0
UNCONFIRMED_WEIGHT, CONFIRMED = 5.0, 3  # what sure matches are worth besides, until so many have been confirmed


@dataclass(frozen=True, eq=False)
class Recalibration:
    names: NDArray[np.str_]  # of the signs
    centre: Floats
    weights: Floats  # of a constant, of the log odds, and of each sign
    covariance: Floats
    coarseness: Floats = field(default_factory=lambda: np.zeros(()))  # of clusters, as `Links.linkage` takes it

    @classmethod
    def learned(
        cls, log_odds: Floats, signs: Signs, judged: NDArray[np.intp], same: Mask, heed: Floats | None = None
    ) -> Recalibration:
        """`judged` are positions among the pairs, `same` the verdicts on those, and `heed` how much each counts."""
        heed = np.ones(len(judged)) if heed is None else heed
        doubt = expit(log_odds) * expit(-log_odds) + 1e-12
        centre = np.array([(values * doubt).sum() / (doubt.sum() or 1) for values in signs.values()]).round(4)
        penalty = np.array([LEVEL_PENALTY, SLOPE_PENALTY, *[PENALTY] * len(centre)]) * (
            1 + (FEW / (heed.sum() or FEW)) ** 2
        )
        recalibration = cls(np.array(list(signs), np.str_), centre, np.zeros(len(penalty)), np.diag(1 / penalty))
        # Without anchors, a list of nothing but rejections would sink every pair.
        anchors = [_evenly(np.setdiff1d(np.flatnonzero(side * log_odds > SURE), judged, True)) for side in (1, -1)]
        rows = np.concatenate([judged, *anchors])
        cases, offset = recalibration.cases(log_odds, signs, rows), log_odds[rows].clip(-WIDEST, WIDEST)
        besides = UNCONFIRMED_WEIGHT * max(1 - float(heed @ same) / CONFIRMED, 0) * (len(same) > 0)
        sizes, fits = list(map(len, anchors)), []
        for scale in VARIANCES:
            each = (ANCHOR_WEIGHT / max(scale, 1) + np.array([besides, 0])) / np.maximum(sizes, 1)
            fits.append(_fit(cases, offset, same, heed, np.repeat(each, sizes), penalty / scale))
        weights, covariance, evidence = map(np.array, zip(*fits, strict=True))
        odds = np.exp(evidence - evidence.max()) * list(VARIANCES.values())
        weights, covariance = (np.average(each, 0, odds).round(6) for each in (weights, covariance))
        return cls(recalibration.names, centre, weights, covariance)

    def cases(self, log_odds: Floats, signs: Signs, rows: NDArray[np.intp]) -> Floats:
        deviations = (signs[name][rows] - centre for name, centre in zip(self.names.tolist(), self.centre, strict=True))
        return np.column_stack([np.ones(len(rows)), log_odds[rows].clip(-WIDEST, WIDEST) / WIDEST, *deviations])

    def corrected(self, log_odds: Floats, signs: Signs) -> Floats:
        """A sign that these pairs do not have counts as usual."""
        within = log_odds.clip(-WIDEST, WIDEST).astype(np.float64)
        shift = self.weights[0] + self.weights[1] * within / WIDEST
        for name, centre, weight in zip(self.names.tolist(), self.centre, self.weights[2:], strict=True):
            shift += weight * (signs[name] - centre) if name in signs else 0
        # Sureness beyond WIDEST fades as the verdicts speak against it. Hopeless pairs are unlike any that were judged,
        # so theirs stays.
        beyond = log_odds - within
        return np.asarray(within + shift + beyond * np.where(beyond > 0, (1 + shift / WIDEST).clip(0, 1), 1))

    def foreseen(self, log_odds: Floats, signs: Signs, judged: NDArray[np.intp], same: Mask) -> Floats:
        """The probability that the other verdicts give to each one, by a Newton step that takes its own pull back."""
        cases = self.cases(log_odds, signs, judged)
        fitted = np.where(same, 1, -1) * (log_odds[judged].clip(-WIDEST, WIDEST) + cases @ self.weights)
        variance, chance = ((cases @ self.covariance) * cases).sum(1), expit(fitted)
        pull = _sincerity(chance) * (1 - chance) * variance
        return expit(fitted - pull / (1 - pull * chance).clip(0.2))


def _fit(
    cases: Floats, offset: Floats, same: Mask, heed: Floats, anchored: Floats, penalty: Floats
) -> tuple[Floats, Floats, float]:
    """The weights, their covariance, and Laplace's approximation of the log evidence. The anchors' cases come last."""
    count, held = len(same), expit(offset[len(same) :])
    labels, counts = np.append(same.astype(np.float64), held), np.append(heed, anchored)
    for _ in range(3):
        weights, curvature = fit_logistic(cases, labels, penalty, offset=offset, counts=counts)
        fitted = offset + cases @ weights
        chance = expit(np.where(same, 1, -1) * fitted[:count])
        counts[:count] = heed * _sincerity(chance)
    moved = fitted[count:] - offset[count:]
    divergence = np.logaddexp(0, fitted[count:]) - np.logaddexp(0, offset[count:]) - held * moved
    before = np.diag(penalty) + (cases[count:].T * anchored * held * (1 - held)) @ cases[count:]
    narrowing = np.linalg.slogdet(curvature)[1] - np.linalg.slogdet(before)[1]
    cost = anchored @ divergence + (penalty @ weights**2 + narrowing) / 2
    return weights, np.linalg.inv(curvature), float(heed @ np.log(with_slips(chance)) - cost)


def with_slips(chance: Floats) -> Floats:
    """The probability that a verdict is given, from the probability that it is true."""
    return (1 - SLIPS) * chance + SLIPS * (1 - chance)


def _sincerity(chance: Floats) -> Floats:
    """The probability that a verdict is no slip."""
    return (1 - SLIPS) * chance / with_slips(chance)


def _evenly(positions: NDArray[np.intp]) -> NDArray[np.intp]:
    return positions[:: len(positions) // ANCHORS + 1]
