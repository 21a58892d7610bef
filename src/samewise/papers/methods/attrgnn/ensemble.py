"""Channel ensemble (section 3.5): average pooling and the SVM, both over standardised scores."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from samewise.core.dense import Mixture, Similarity
from samewise.core.pairs import Pairs
from samewise.explain.evaluation.ranking import whole_graph_mrr

SAMPLE = 100_000
NEGATIVES = 16
PENALTIES = (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1)


def standardised(channels: Sequence[Similarity]) -> Mixture:
    """Equation 4, with the moments of a sample of pairs. A channel that scores all pairs alike gets no weight."""
    (height, width), chance = channels[0].shape, np.random.default_rng(0)
    if height * width <= SAMPLE:
        left, right = np.divmod(np.arange(height * width), width)
    else:
        left, right = chance.integers(height, size=SAMPLE), chance.integers(width, size=SAMPLE)
    samples = [channel.of(left, right).astype(np.float64) for channel in channels]
    weights = [float(1 / scores.std()) if scores.std() > 1e-6 else 0.0 for scores in samples]
    return Mixture(channels, weights, [float(scores.mean()) for scores in samples])


def average(channels: Sequence[Similarity]) -> Mixture:
    return weighted(channels, [1.0] * len(channels))


def weighted(channels: Sequence[Similarity], shares: Sequence[float]) -> Mixture:
    return _weighted(standardised(channels), shares)


def svm_shares(channels: Sequence[Similarity], held_out: Pairs) -> tuple[list[float], float]:
    """The weights of equation 5, and their C: the one that ranks the held-out seeds best."""
    scaled = standardised(channels)
    left = np.repeat(held_out.left, NEGATIVES)
    right = np.random.default_rng(0).integers(held_out.shape[1], size=len(left))
    sampled = Pairs.of(left, right, held_out.shape).union(held_out)
    features, labels = scaled.terms(sampled.left, sampled.right).T, sampled.within(held_out)
    fitted = []
    for penalty in PENALTIES:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the ranking is checked anyway
            machine = LinearSVC(C=penalty, loss="hinge", max_iter=20_000, random_state=0).fit(features, labels)
        fitted.append((machine.coef_[0].tolist(), penalty))
    return max(fitted, key=lambda choice: whole_graph_mrr(_weighted(scaled, choice[0]), held_out))


def _weighted(scaled: Mixture, shares: Sequence[float]) -> Mixture:
    """The shares' sizes are made to sum to 1, so that scores have one scale whatever C is."""
    total = sum(map(abs, shares)) or 1.0
    weights = [weight * share / total for weight, share in zip(scaled.weights, shares, strict=True)]
    return Mixture(scaled.parts, weights, scaled.offsets)
