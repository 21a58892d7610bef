"""Soft assignment: from the odds of single pairs to probabilities under "at most one partner"."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samewise.core import pair_kernels as kernels
from samewise.core.blocks import itemwise
from samewise.core.ends import Ends
from samewise.core.pairs import Floats, Pairs
from samewise.decide.cardinality import Cardinality

PASSES = 10
LARGEST_LOG_ODDS = 300  # sums of such odds still fit a float


@dataclass(frozen=True, eq=False)
class Assignment:
    share: Floats  # the probability of each pair
    left_free: Floats  # the chance that no other pair takes its left entity
    right_free: Floats


def assign(pairs: Pairs, log_odds: Floats, cardinality: Cardinality) -> Assignment:
    """Belief propagation on the candidates, exact where they form no cycle.

    `log_odds` weighs each pair against both of its entities having no partner. An entity may take several partners
    where the other side repeats its things.
    """
    odds = _odds(log_odds)
    left_free, right_free = _free(pairs, odds, cardinality)
    share = itemwise(_share, odds, left_free, right_free)
    if cardinality is Cardinality.ONE_TO_ONE:  # on cycles the passes may stop with a sum just above 1
        totals = np.maximum(1, np.bincount(pairs.left, share))
        share = itemwise(lambda part, left: part / totals.take(left), share, pairs.left)
    return Assignment(share, left_free, right_free)


def free_ends(ends: Ends, log_odds: Floats, cardinality: Cardinality) -> Floats:
    """For both ends of each pair, the chance that no other pair takes it."""
    pairs, source, places = ends.directed
    odds, found = _odds(log_odds).take(source), np.empty(places.shape)
    for out, free in zip(found, _free(pairs, odds, cardinality), strict=True):
        free.take(places[0], out=out, mode="clip")
    return found.clip(1e-100, out=found)


def _odds(log_odds: Floats) -> NDArray[np.float64]:
    return itemwise(lambda part: np.exp(np.minimum(part, LARGEST_LOG_ODDS, dtype=np.float64)), log_odds)


def _free(pairs: Pairs, odds: NDArray[np.float64], cardinality: Cardinality) -> tuple[Floats, Floats]:
    if cardinality is Cardinality.ONE_TO_ONE:
        return kernels.free_at_both_ends(pairs.starts, pairs.right, odds, pairs.shape[1], PASSES)
    ends = zip(
        (pairs.left, pairs.right), pairs.shape, (cardinality.right_repeats, cardinality.left_repeats), strict=True
    )
    left, right = (
        np.ones(len(pairs)) if several else kernels.free_shares(groups, odds, count) for groups, count, several in ends
    )
    return left, right


def _share(odds: Floats, left_free: Floats, right_free: Floats) -> Floats:
    odds = odds * (left_free * right_free)
    return odds / (1 + odds)


def marginals(pairs: Pairs, log_odds: Floats, cardinality: Cardinality) -> Floats:
    """The probability of each pair."""
    return assign(pairs, log_odds, cardinality).share
