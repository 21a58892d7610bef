"""The chance that a best pair is real, learned by holding the best pairs against decoys."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samewise.core.pairs import Floats, Mask

STEP = 0.05
GRID = np.arange(-1, 7 + STEP / 2, STEP)  # of strengths
THRESHOLDS, SLOPES = (axis.ravel() for axis in np.meshgrid(np.arange(-0.5, 5, 0.1), np.geomspace(2.5, 12, 5)))
FALSE_SHARE = 1 / (1 + np.exp(SLOPES[:, None] * (GRID - THRESHOLDS[:, None]))) + 1e-4  # of each curve, at each strength

USUAL_THRESHOLD, THRESHOLD_SPREAD = 1.3, 0.5  # a heavy-tailed prior, which rules where there are few pairs
PER_CROWD, SMALL_CROWD = 0.4, 100  # the more entities are left over, the likelier a strong pair is among them
PRIOR_DECOYS, PRIOR_DECOY_WEIGHT = np.linspace(0.5, 1.5, 5), 0.6
TEMPERING = 0.3  # decoys are neither independent of the pairs nor exactly like false ones
SURPLUS = 1.5  # times the pairs for each decoy
FEW_PAIRS = 5
SMALL_DOUBT = 0.2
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
    trust = np.full(len(GRID), 0.5)
    every_best = _histogram(_places(strength), weight)
    places = [_places(group.strength) for group in decoys]
    for _ in range(REFITS):
        real = on_grid(trust, strength)
        # A false pair is the best that an entity of the side with fewer leftovers finds on the side with more.
        leftovers = np.maximum(np.array(counts) - (real * weight).sum(), 0) + 1
        false = _histogram(_places(PRIOR_DECOYS), np.full(len(PRIOR_DECOYS), PRIOR_DECOY_WEIGHT))
        # A small doubt must not count: it would yield decoys as strong as the pair, and so feed itself.
        real = ((real - SMALL_DOUBT) / (1 - 2 * SMALL_DOUBT)).clip(0, 1)
        for group, place in zip(decoys, places, strict=True):
            applies = 1 - real[group.hidden] if group.if_false else real[group.hidden]
            false += _histogram(place, group.weight * applies) * leftovers[int(group.of_left)] / leftovers.sum()
        fitted = _beyond_feeble(false, every_best)
        false, best = false * fitted, every_best * fitted
        odds = FALSE_SHARE * (false.sum() / (np.einsum("cg,g->c", FALSE_SHARE, best) + 1e-9))[:, None]
        usual = USUAL_THRESHOLD + PER_CROWD * np.log(max(1, leftovers.max() / SMALL_CROWD))
        log_prior = -2 * np.log1p(((THRESHOLDS - usual) / THRESHOLD_SPREAD) ** 2 / 3)
        fit = TEMPERING * (np.log(odds) * false - np.log1p(odds) * (false + best)).sum(1) + log_prior
        posterior = np.exp(fit - fit.max())
        trust = 1 - np.minimum(np.einsum("c,cg->g", posterior / posterior.sum(), FALSE_SHARE), 1)
    return trust


def on_grid(curve: Floats, strength: Floats) -> Floats:
    """np.interp, without its search."""
    place = ((strength - float(GRID[0])) / STEP).clip(0, len(GRID) - 1)
    below = place.astype(np.intp)
    interpolated: Floats = np.diff(curve, append=0).take(below)
    interpolated *= place - np.floor(place)
    interpolated += curve.take(below)
    return interpolated


def _beyond_feeble(false: Floats, best: Floats) -> Mask:
    """Entities unlike any that has a partner make feeble pairs, for which no decoy stands.

    So the range of the weakest fifth of the decoys is left out, and that of the next too if it has a surplus of pairs.
    """
    fifth = np.minimum((np.cumsum(false) / false.sum() * 5).astype(int), 4)
    pairs_per_decoy = (np.bincount(fifth, best, 5) + FEW_PAIRS) / (np.bincount(fifth, false, 5) + FEW_PAIRS)
    beyond: Mask = fifth > (pairs_per_decoy[1] > SURPLUS * pairs_per_decoy[2])
    return beyond


def _places(strength: Floats) -> NDArray[np.intp]:
    places: NDArray[np.intp] = np.rint((strength - GRID[0]) / STEP).astype(np.intp).clip(0, len(GRID) - 1)
    return places


def _histogram(places: NDArray[np.intp], weight: Floats) -> Floats:
    return np.bincount(places, weight, len(GRID)).astype(float)
