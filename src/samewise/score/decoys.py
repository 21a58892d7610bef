"""Decoys: a record's second-best pair is mostly false, and so shows how strong false pairs get in this input."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from samewise.compare.features import Compared, Features, in_halves
from samewise.core.ends import Ends
from samewise.core.halves import singles
from samewise.core.pairs import Floats
from samewise.decide.cardinality import Cardinality
from samewise.decide.confidence import believe
from samewise.decide.trust import GRID
from samewise.score.setting import Setting

STEPS = 40  # into which scores from 0 to 1 are cut
CARDINALITIES = Cardinality.ONE_TO_ONE, Cardinality.MANY_TO_ONE, Cardinality.ONE_TO_MANY


@dataclass(frozen=True, eq=False)
class Tails:
    """How many of each side's records have a best pair, and how many a decoy, that reaches each step of a score."""

    scores: Floats  # by the kind of score, the side, best or decoy, and step
    leads: Floats  # the same for the lead over the next pair

    @classmethod
    def of(cls, ends: Ends, scores: Mapping[str, Floats]) -> Tails:
        best = np.array([ends.best(score, 3)[1].clip(0) for score in scores.values()])
        # Among strangers, the first leads the second by twice as much as the second leads the third.
        leads = -np.diff(best) * [1, 2]
        return cls(
            *(
                np.array([[[_tail(place) for place in kind[side].T] for side in ends.sides] for kind in found])
                for found in (best[..., :2], leads)
            )
        )

    def features(self, ends: Ends, scores: Mapping[str, Floats]) -> Features:
        features, sides = {}, (STEPS + 1) * np.arange(2)[:, None]
        for (name, score), *tails in zip(scores.items(), self.scores, self.leads, strict=True):
            for what, tail, value in zip(
                (name, f"{name}'s lead"), tails, (score, score - ends.best_rival(score, 0)), strict=True
            ):
                best, decoys, step = tail[:, 0], tail[:, 1], sides + _steps(value)
                odds, shares = np.log((decoys + 1) / (best + 1)) / 3, np.sqrt(best / (best[:, :1] + 1))
                features[f"decoys by {what}: for each best pair"] = odds.astype(np.float16).take(step)
                features[f"decoys by {what}: best pairs as good"] = shares.astype(np.float16).take(step)
                for kind, counts in (("best", best), ("decoy", decoys)):
                    features[f"side: mean {kind} by {what}"] = counts[:, 1:].mean(1, keepdims=True) / (
                        counts[:, :1] + 1
                    )
        return features


@dataclass(frozen=True, eq=False)
class Trust:
    """The local false discovery rate of `decide.trust` under each of CARDINALITIES, which needs no fitted scorer."""

    curves: Floats
    matched: Floats  # the share of each side that is matched, if it may repeat and if nothing does

    @classmethod
    def none(cls) -> Trust:
        return cls(np.zeros((len(CARDINALITIES), len(GRID))), np.zeros((2, 2)))


def trust_features(compared: Compared, setting: Setting, trust: Trust | None) -> tuple[Features, Trust]:
    """With the `trust` of a fitted model, or else with that of these pairs."""
    features, ends = compared.features, Ends(compared.pairs, setting.within)
    score = 3 * singles(features["similarity"]) + 0.3 * singles(features["name: mentioned"]).mean(0)
    score -= 0.15 * features["names: other numeral"]
    trust = Trust.none() if setting.one_by_one else trust
    pairs, source, places = ends.directed

    def under(number: int) -> tuple[Floats, Floats, Floats]:
        known, curve = np.zeros(len(pairs), bool), None if trust is None else trust.curves[number]
        belief = believe(pairs, score[source], known, CARDINALITIES[number], setting.sizes, curve=curve)
        return belief.confidence, belief.trust, belief.curve

    beliefs = list(map(under, range(2 if setting.within else 3)))  # in turn, since each takes much memory
    beliefs += beliefs[1:] * setting.within  # within one source, 1:n is n:1 read backwards
    if trust is None:
        sums = np.array([confidence.sum() for confidence, _, _ in beliefs])
        trust = Trust(
            np.array([curve for _, _, curve in beliefs]),
            np.array([sums[1:], sums[[0, 0]]]) / np.maximum(setting.sizes, 1),
        )
    found = {}
    for part, name in enumerate(("confidence", "trust")):
        found[f"trust: {name} under 1:1"] = beliefs[0][part][places].mean(0)
        found[f"trust: {name} if this side repeats"] = np.stack(
            [beliefs[1 + side][part][places[side]] for side in (0, 1)]
        )
    found |= {
        "trust: matched if this side repeats": trust.matched[0][:, None],
        "trust: matched under 1:1": trust.matched[1][:, None],
    }
    return in_halves(found), trust


def _steps(scores: Floats) -> np.ndarray:
    return np.asarray(np.rint(np.sqrt(scores.clip(0, 1)) * STEPS), np.int8)


def _tail(scores: Floats) -> Floats:
    return np.cumsum(np.bincount(_steps(scores), minlength=STEPS + 1)[::-1])[::-1].astype(np.float32)
