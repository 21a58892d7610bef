"""A candidate's confidence: the network's log odds together with what the search knows of it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from samewise.vulns.ranking.beliefs import ABSENT, beliefs
from samewise.vulns.ranking.ragged import Array

RIDGE = 0.05
DIGITS = 4  # of the log odds
SUREST = 12  # log odds; the network's go far beyond what its record bears out


def features(logits: Array, candidates: Array, cues: Array) -> Array:
    """`logits` follow the candidates in reading order."""
    spread = np.zeros(candidates.shape)
    spread[candidates >= 0] = logits.round(DIGITS).clip(-SUREST, SUREST)
    return np.concatenate([spread[..., None], cues], axis=-1)


def confidence(features: Array, candidates: Array, weights: Sequence[float] | Array) -> Array:
    """A softmax over each report's candidates and "none of them"."""
    return beliefs(np.where(candidates >= 0, features @ weights, ABSENT)) * (candidates >= 0)


def fitted(features: Array, candidates: Array, right: Array) -> tuple[float, ...]:
    """The weights under which the right candidates, or else none, are likeliest."""
    answered = right.any(axis=1)

    def cost(weights: Array) -> tuple[float, Array]:
        chances = confidence(features, candidates, weights)
        found = np.where(answered, (chances * right).sum(axis=1), 1 - chances.sum(axis=1)).clip(1e-12)
        slopes = np.einsum("rc,rcf->f", chances - chances * right / found[:, None], features)
        return RIDGE * weights @ weights / 2 - np.log(found).sum(), RIDGE * weights + slopes

    return tuple(minimize(cost, np.zeros(features.shape[-1]), jac=True, method="L-BFGS-B").x.tolist())
