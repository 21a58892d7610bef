"""From a query's features to the probability that each candidate is the entity meant, or that none is.

`align` learns how alike real matches are from thousands of them. One query has no such company, so the weights here
are fixed: `benchmarks/lookup.py --fit` finds them on three public pairs of tables, and other tables check them.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from samewise.decide.assignment import marginals
from samewise.decide.cardinality import Cardinality
from samewise.search.pairs import Floats, Mask, Pairs
from samewise.search.rivals import best_in_groups

WEIGHTS = {"letters": 6.7, "words": 3.6, "code": 5.6, "crowd": -6.0, "agreeing": 0.35, "differing": -0.6}
NO_PARTNER = 5.9
AMONG_NAMESAKES = 0.5  # what is added to the weight of properties
MATCH = 0.8  # higher than for `align`, because OpenRefine takes a match without asking

CROWD = 4  # the name this far down the list shows how alike strangers' names get
LEAST_CROWD = 0.4  # a small source shows no crowd, but the world has one

DOUBTED = 0.5  # what is left of a doubted pair's confidence
CONTRADICTED = 2.5  # the log ratio by which properties may speak against a pair
CONFIRMED = 7  # the log ratio that excuses an identifier that differs
ALIKE = 0.5  # by edits


def crowd(pairs: Pairs, features: Mapping[str, Floats]) -> Floats:
    """How alike strangers' names get, as far as this pair's names are not the same."""
    likeness = best_in_groups(pairs.left, features["letters"], pairs.shape[0], CROWD)[1][pairs.left, -1]
    return np.asarray(likeness.clip(LEAST_CROWD) * (1 - features["edits"]))


def log_odds(features: Mapping[str, Floats], named: Mask, entities: int) -> Floats:
    """Of each pair against no partner. Without a name, the properties alone must make up for the source's size."""
    weighed = sum(weight * features[name] for name, weight in WEIGHTS.items()) - NO_PARTNER
    return np.where(named, weighed, features["agreeing"] - features["differing"] - np.log(entities))


def confidences(pairs: Pairs, odds: Floats, features: Mapping[str, Floats]) -> Floats:
    """Any number of queries may mean one entity, while the candidates of one query share its probability."""
    balance = features["agreeing"] - features["differing"]
    # With another date of birth, a namesake has little else in common, and a relative has another name.
    excused = (features["agreeing"] >= CONFIRMED) & (features["edits"] >= ALIKE)
    doubted = (
        (balance < -CONTRADICTED) | (features["series"] > 0) | ((features["identifiers_differing"] > 0) & ~excused)
    )
    shares = marginals(pairs, odds, Cardinality.MANY_TO_ONE)
    # The weights discount properties for what the name has said already, which among namesakes is nothing.
    claims = shares * np.exp((AMONG_NAMESAKES * features["edits"] * balance).clip(-50, 50))
    claims *= (np.bincount(pairs.left, shares) / (np.bincount(pairs.left, claims) + 1e-300))[pairs.left]
    alone = 1 / (1 + np.exp(-odds.clip(-50)))
    return np.asarray(np.minimum(claims, alone) * np.where(doubted, DOUBTED, 1))
