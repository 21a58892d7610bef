"""Confidence for any score, calibrated on seeds that the scorer has not seen.

Seeds alone would teach that everything has a partner. So each held-out seed is also judged with its partner taken
away, and the two cases are weighted by the share of the other entities that look as if they had one.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from samewise.core.logistic import expit, fit_logistic, logit
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.rivals import best_rival
from samewise.decide.assignment import marginals
from samewise.decide.cardinality import Cardinality

CERTAIN = 30.0  # log odds
PRIOR = np.array([1.0, 0.0, 0.0, 0.0])  # believe the assignment, until the seeds say otherwise
RIDGE = 1.0


@dataclass(frozen=True, eq=False)
class Candidates:
    pairs: Pairs
    score: Floats
    known: Mask  # pairs that are certain, and so take their entities out of the contest
    cardinality: Cardinality

    def __getitem__(self, chosen: Mask) -> Candidates:
        return Candidates(self.pairs[chosen], self.score[chosen], self.known[chosen], self.cardinality)


@dataclass(frozen=True)
class Calibration:
    """A pair's log odds are slope * (score - floor). `weights` correct what the assignment makes of those."""

    slope: float
    floor: float
    weights: tuple[float, ...] = tuple(PRIOR)

    def features(self, found: Candidates) -> Floats:
        pairs, odds = found.pairs, self.slope * (found.score.astype(np.float64) - self.floor)
        assigned = marginals(pairs, np.where(found.known, CERTAIN, odds.clip(-CERTAIN, None)), found.cardinality)
        rivals = [
            best_rival(ends, odds, count, 0) for ends, count in zip((pairs.left, pairs.right), pairs.shape, strict=True)
        ]
        lead = np.arcsinh(odds - np.mean(rivals, axis=0))
        return np.column_stack([logit(assigned, 1e-6), odds, lead, np.ones(len(pairs))])

    def confidence(self, found: Candidates) -> Floats:
        chance = np.where(found.known, 1.0, expit(self.features(found) @ self.weights))
        totals = np.ones(len(chance))
        for ends, several in (
            (found.pairs.left, found.cardinality.right_repeats),
            (found.pairs.right, found.cardinality.left_repeats),
        ):
            if not several:
                totals = np.maximum(totals, np.bincount(ends, chance)[ends])
        return chance / totals


def calibrate(found: Candidates, held_out: Pairs) -> Calibration:
    true, judged = found.pairs.within(held_out), np.isin(found.pairs.left, held_out.left) & ~found.known
    curve = _curve(found[judged], true[judged])
    features = curve.features(found)
    widowed, widows = _without_partners(curve, found, held_out)
    cases = np.vstack([features[judged], widowed])
    labels = np.append(true[judged], np.zeros(len(widows), bool))

    def fitted(share: float) -> Floats:
        return _logistic(cases, labels, np.repeat([share, 1 - share], [judged.sum(), len(widows)]))

    even = fitted(0.5)
    others = ~np.isin(found.pairs.left, found.pairs.left[found.known]) & ~judged
    with_partner, without, everyone = (
        _mean_best(entities, expit(rows @ even))
        for entities, rows in (
            (found.pairs.left[judged], features[judged]),
            (widows, widowed),
            (found.pairs.left[others], features[others]),
        )
    )
    doubt = 1 / (len(held_out) + 2)
    share = (everyone - without) / max(with_partner - without, 1e-6) if others.any() else 1.0
    return Calibration(curve.slope, curve.floor, tuple(fitted(min(max(share, doubt), 1 - doubt)).tolist()))


def _curve(found: Candidates, true: Mask) -> Calibration:
    """The slope at which a softmax over each entity's candidates explains the seeds best, and a floor below most."""
    if not true.any() or true.all():
        return Calibration(1.0, float(found.score.mean()) if len(true) else 0.0)
    left, score = found.pairs.left, found.score.astype(np.float64)
    highest = np.full(found.pairs.shape[0], -np.inf)
    np.maximum.at(highest, left, score)
    behind, spread = score - highest[left], max(score.std(), 1e-6)
    # A doubt of one seed in all keeps the slope finite when every seed comes first.
    targets = np.where(true, 1.0, 1 / np.count_nonzero(~true))

    def surprise(log_slope: float) -> float:
        odds = np.exp(log_slope) / spread * behind
        return float(targets @ (np.log(np.bincount(left, np.exp(odds))[left]) - odds))

    slope = np.exp(minimize_scalar(surprise, bounds=(-2, 3), method="bounded").x) / spread
    typical_rival = np.median(best_rival(left, score, found.pairs.shape[0], score.min())[true])
    return Calibration(float(slope), float(min(np.quantile(score[true], 0.05), typical_rival)))


def _without_partners(curve: Calibration, found: Candidates, held_out: Pairs) -> tuple[Floats, np.ndarray]:
    """The features and left ends of the held-out entities' pairs, once their partners are gone.

    Half of the seeds lose their right end while the others lose their left one, as real leftovers attract each other.
    """
    # The halves are drawn by the last digits of the scores, so that they do not depend on the ids.
    lots = np.bincount(found.pairs.left, found.score, found.pairs.shape[0]) % 0.01
    lefts, members = np.unique(held_out.left, return_inverse=True)
    turns = np.argsort(np.argsort(lots[lefts], stable=True))[members]
    features, widows = [], []
    for half in (0, 1):
        chosen = turns % 2 == half
        gone = np.isin(found.pairs.right, held_out.right[chosen]) | np.isin(found.pairs.left, held_out.left[~chosen])
        rest = found[~gone]
        theirs = np.isin(rest.pairs.left, held_out.left[chosen]) & ~rest.known
        features.append(curve.features(rest)[theirs])
        widows.append(rest.pairs.left[theirs])
    return np.vstack(features), np.concatenate(widows)


def _mean_best(entities: np.ndarray, values: Floats) -> float:
    distinct, members = np.unique(entities, return_inverse=True)
    best = np.zeros(max(len(distinct), 1))
    np.maximum.at(best, members, values)
    return float(best.mean())


def _logistic(features: Floats, labels: Mask, counts: Floats) -> Floats:
    """Weights that are not negative, so that better evidence never lowers the confidence, and an intercept."""
    least = np.append(-PRIOR[:-1], -np.inf)
    penalty = np.full(len(PRIOR), RIDGE)
    change = fit_logistic(features, labels, penalty, offset=features @ PRIOR, counts=counts, least=least)[0]
    return np.asarray(PRIOR + change)
