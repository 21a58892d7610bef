"""From a query's features to the probability that each candidate is the entity meant, or that none is.

The score is the default method's. `align` learns what a score is worth from thousands of pairs, but one query has no
such company, so that is fixed here: `benchmarks/lookup.py --fit` finds it on three public tasks, and others check it.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.rivals import best_in_groups
from samewise.decide.assignment import marginals
from samewise.decide.cardinality import Cardinality
from samewise.score.rounds import WEIGHTS as CHANNEL_WEIGHTS

WEIGHTS = {"score": 6.3, "crowd": -4.6, "agreeing": 0.5, "differing": -0.25}
NO_PARTNER = 4.8
AMONG_NAMESAKES = 0.5  # what is added to the weight of properties
MATCH = 0.8  # higher than for `align`, because OpenRefine takes a match without asking

CROWD = 4  # the name this far down the list shows how alike strangers' names get
LEAST_CROWD = 0.6  # a small source shows no crowd, but the world has one

DOUBTED = 0.5  # what is left of a doubted pair's confidence
RELATIVE = 0.1  # and of one with another name and another identifier, whatever else agrees
CONTRADICTED = 2.5  # the log ratio by which properties may speak against a pair
CONFIRMED = 7  # the log ratio that excuses an identifier that differs
ALIKE = 0.5  # by edits


def standing(pairs: Pairs, likeness: Mapping[str, Floats]) -> dict[str, Floats]:
    """Each pair's score, and that of the crowd behind it, which says less against the very same name."""
    score = np.sum([weight * likeness[name] for name, weight in CHANNEL_WEIGHTS.items() if name in likeness], axis=0)
    crowd = best_in_groups(pairs.left, score, pairs.shape[0], CROWD)[1][pairs.left, -1]
    return {"score": score, "crowd": crowd.clip(LEAST_CROWD) * (1 - likeness["edits"] / 2)}


def log_odds(features: Mapping[str, Floats], named: Mask, entities: int) -> Floats:
    """Of each pair against no partner. Without a name, the properties alone must make up for the source's size."""
    weighed = sum(weight * features[name] for name, weight in WEIGHTS.items()) - NO_PARTNER
    return np.where(named, weighed, features["agreeing"] - features["differing"] - np.log(entities))


def confidences(pairs: Pairs, odds: Floats, features: Mapping[str, Floats]) -> Floats:
    """Any number of queries may mean one entity, while the candidates of one query share its probability."""
    balance = features["agreeing"] - features["differing"]
    # With another date of birth, a namesake has little else in common, and a relative has another name.
    other_identity = features["identifiers_differing"] > 0
    doubted = (
        (balance < -CONTRADICTED) | (features["series"] > 0) | (other_identity & (features["agreeing"] < CONFIRMED))
    )
    kept = np.select([other_identity & (features["edits"] < ALIKE), doubted], [RELATIVE, DOUBTED], 1)
    shares = marginals(pairs, odds, Cardinality.MANY_TO_ONE)
    # The weights discount properties for what the name has said already, which among namesakes is nothing.
    claims = shares * np.exp((AMONG_NAMESAKES * features["edits"] * balance).clip(-50, 50))
    claims *= (np.bincount(pairs.left, shares) / (np.bincount(pairs.left, claims) + 1e-300))[pairs.left]
    alone = 1 / (1 + np.exp(-odds.clip(-50)))
    return np.asarray(np.minimum(claims, alone) * kept)
