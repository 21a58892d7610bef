"""The chance that a best pair is real, learned by holding the best pairs against decoys."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samewise.search.pairs import Floats

STEP = 0.05
GRID = np.arange(-1, 7 + STEP / 2, STEP)  # of strengths
THRESHOLDS, SLOPES = (axis.ravel() for axis in np.meshgrid(np.arange(-0.5, 5, 0.1), np.geomspace(2.5, 12, 5)))
FALSE_SHARE = 1 / (1 + np.exp(SLOPES[:, None] * (GRID - THRESHOLDS[:, None]))) + 1e-4  # of each curve, at each strength

USUAL_THRESHOLD, THRESHOLD_SPREAD = 1.3, 0.5  # a heavy-tailed prior, which rules where there are few pairs
PRIOR_DECOYS, PRIOR_DECOY_WEIGHT = np.linspace(0.5, 1.5, 5), 0.6
TEMPERING = 0.3  # decoys are neither independent of the pairs nor exactly like false ones
FEEBLE = 0.2  # the share of the weakest decoys whose range is left out of the fit
REFITS = 4


@dataclass(frozen=True, eq=False)
class Decoys:
    """False pairs: what entities would be matched with if their partners were gone."""

    hidden: NDArray[np.intp]  # which of the best pairs was taken away
    strength: Floats
    weight: Floats
    of_left: bool  # whether it is left entities that lost their partners
    if_false: bool  # whether these stand for the case that the pair taken away was false itself


def fit_trust(strength: Floats, weight: Floats, decoys: list[Decoys], counts: tuple[int, int]) -> Floats:
    """For each strength in GRID, the share of the best pairs that are real.

    False pairs are spread like the decoys, so decoys outnumber best pairs by a constant times the false share. Each
    logistic curve is weighed by how well it tells the two apart, and the curves are averaged.
    """
    log_prior = -2 * np.log1p(((THRESHOLDS - USUAL_THRESHOLD) / THRESHOLD_SPREAD) ** 2 / 3)
    trust = np.full(len(GRID), 0.5)
    for _ in range(REFITS):
        real = np.interp(strength, GRID, trust)
        # A false pair is the best that an entity of the side with fewer leftovers finds on the side with more.
        leftovers = np.maximum(np.array(counts) - (real * weight).sum(), 0) + 1
        false = _histogram(PRIOR_DECOYS, np.full(len(PRIOR_DECOYS), PRIOR_DECOY_WEIGHT))
        for group in decoys:
            applies = 1 - real[group.hidden] if group.if_false else real[group.hidden]
            false += (
                _histogram(group.strength, group.weight * applies) * leftovers[int(group.of_left)] / leftovers.sum()
            )
        # Entities unlike any that has a partner make feeble pairs, for which no decoy stands.
        fitted = np.cumsum(false) > FEEBLE * false.sum()
        false, best = false * fitted, _histogram(strength, weight) * fitted
        odds = FALSE_SHARE * (false.sum() / (np.einsum("cg,g->c", FALSE_SHARE, best) + 1e-9))[:, None]
        fit = TEMPERING * (np.log(odds) * false - np.log1p(odds) * (false + best)).sum(1) + log_prior
        posterior = np.exp(fit - fit.max())
        trust = 1 - np.minimum(np.einsum("c,cg->g", posterior / posterior.sum(), FALSE_SHARE), 1)
    return trust


def _histogram(strength: Floats, weight: Floats) -> Floats:
    places = np.rint((strength - GRID[0]) / STEP).astype(int).clip(0, len(GRID) - 1)
    return np.bincount(places, weight, len(GRID)).astype(float)
