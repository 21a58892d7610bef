"""Log odds, and the one fitter of logistic regressions. Importing scipy.special would cost every command 45 ms."""

from __future__ import annotations

import numpy as np

from samewise.core.pairs import Floats, Mask

MOST_STEPS = 50


def expit(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.maximum(log_odds, -80))))


def logit(chance: Floats, least: float = 1e-7) -> Floats:
    chance = np.clip(chance, least, 1 - least, dtype=np.float64)
    return np.asarray(np.log(chance / (1 - chance)))


def fit_logistic(
    cases: Floats,
    labels: Mask | Floats,
    penalty: Floats,
    *,
    offset: Floats | float = 0.0,
    counts: Floats | float = 1.0,
    least: Floats | float = -np.inf,
) -> tuple[Floats, Floats]:
    """By Newton's method: the weights under an L2 `penalty` on each, none below `least`, and the cost's Hessian."""
    weights, curvature = np.zeros(cases.shape[1]), np.diag(penalty)
    for _ in range(MOST_STEPS):
        chance = expit(offset + cases @ weights)
        slope = cases.T @ (counts * (labels - chance)) - penalty * weights
        curvature = (cases.T * (counts * chance * (1 - chance))) @ cases + np.diag(penalty)
        moving = (weights > least) | (slope > 0)
        step = np.zeros_like(weights)
        step[moving] = np.linalg.solve(curvature[np.ix_(moving, moving)], slope[moving])
        weights = np.maximum(weights + step / max(1, np.abs(cases @ step).max(initial=0) / 4), least)
        if np.abs(step).max(initial=0) < 1e-7:
            break
    return weights, curvature
