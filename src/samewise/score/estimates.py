"""What is learned from the input itself, under the beliefs of the first pass, and what that says of any pair."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import or_

import numpy as np

from samewise.compare.features import Compared, Features, in_halves
from samewise.compare.fellegi_sunter import MatchWeights, summary
from samewise.core.blocks import both, each
from samewise.core.ends import Ends
from samewise.core.halves import halved, singles, tabled
from samewise.core.logistic import expit
from samewise.core.pairs import Floats
from samewise.score.context import WIDEST, belief_context
from samewise.score.decoys import Tails
from samewise.score.lookalikes import Lookalikes
from samewise.score.setting import Setting

TYPICAL = (
    *("similarity", "letters: cosine", "words: cosine", "fields: similarity"),
    *("names: other word", "names: other numeral", "names: other given name", "names: negated"),
)
PARTNERS = "with a partner", "with a second", "with a third", "matched", "mutual", "clustering"
BEATEN = 1.5  # the lead of a rival, in log odds
POOLED = 5  # how many pairs it takes before matches and rivals seem to differ


@dataclass(frozen=True, eq=False)
class Estimates:
    weights: MatchWeights
    against_rivals: Floats  # fields by levels: the log ratio of matches to the false pairs that come nearest
    lookalikes: Lookalikes
    typical: Floats  # the mean and the spread among the matches of TYPICAL, and last of the log odds
    partners: Floats  # PARTNERS by sides
    tails: Tails

    @classmethod
    def learned(cls, compared: Compared, setting: Setting, log_odds: Floats) -> Estimates:
        if setting.one_by_one:  # other records must not sway the answer
            compared, log_odds = compared.without_pairs(), log_odds[:0]
        fields, ends, chance = compared.fields, Ends(compared.pairs, setting.within), expit(log_odds)
        belief = chance / ends.totals(chance).take(ends.record).min(0).clip(1)  # a large cluster counts by its records

        def of_fields() -> tuple[MatchWeights, Floats, Tails]:
            weights = MatchWeights.learned(fields, belief)
            nearest_false = ends.among_best(np.where(chance < 0.5, log_odds, -np.inf), (1, 1)) * (1 - chance)
            counts = np.array([fields.counts(belief), fields.counts(nearest_false)], np.float64)
            counts += POOLED * _shares(counts.sum(0) + 0.1)
            tails = Tails.of(ends, _scores(compared, setting, log_odds, weights.of(fields).sum(0)))
            return weights, np.log(_shares(counts[0]) / _shares(counts[1])), tails

        def of_matches() -> tuple[Lookalikes, Floats, Floats]:
            seen = [*(compared.features[name] for name in TYPICAL), log_odds.clip(-WIDEST, WIDEST) / WIDEST]
            typical = np.array([_mean_and_spread(singles(values), belief * chance) for values in seen]).T
            rival = ends.best_rival(log_odds, 0)
            is_alike = singles(compared.features["similarity"]) > typical[0, 0] - 2.5 * typical[1, 0]
            beaten = ((rival > 0) & (rival - log_odds > BEATEN)).any(0) & is_alike
            believed = np.maximum(belief, singles(compared.features["trust: confidence under 1:1"]))
            return Lookalikes.among(fields, believed, beaten), typical, _partners(compared, ends, setting, log_odds)

        (weights, against_rivals, tails), (lookalikes, typical, partners) = both(of_fields, of_matches)
        return cls(weights, against_rivals, lookalikes, typical, partners, tails)

    def features(self, compared: Compared, setting: Setting, log_odds: Floats) -> Features:
        fields, ends = compared.fields, Ends(compared.pairs, setting.within)
        total, scale = self.weights.of(fields).sum(0), np.log(max(setting.sizes) + 1)
        parts: tuple[Callable[[], Features], ...] = (
            lambda: belief_context(ends, setting, log_odds, total - scale),
            lambda: self.tails.features(ends, _scores(compared, setting, log_odds, total)),
            lambda: summary("weights", self.weights.of(fields), scale),
            lambda: summary("surprise", self.weights.surprise(fields), 0),
            lambda: summary("against rivals", fields.looked_up(self.against_rivals), 0),
            lambda: self.lookalikes.features(fields),
            lambda: self._beyond_the_typical(compared, setting, log_odds),
        )
        partners = {f"side: {name}": shares[:, None] for name, shares in zip(PARTNERS, self.partners, strict=True)}
        return reduce(or_, each(lambda part: in_halves(part()), parts)) | in_halves(partners)

    def _beyond_the_typical(self, compared: Compared, setting: Setting, log_odds: Floats) -> Features:
        def beyond(mean: float, spread: float, values: Floats) -> Floats:
            return halved(np.arcsinh((values - mean) / (spread + 0.1)) * (not setting.one_by_one))

        features: Features = {}
        seen = {name: compared.features[name] for name in TYPICAL} | {"belief": log_odds.clip(-WIDEST, WIDEST) / WIDEST}
        for (name, values), mean, spread in zip(seen.items(), *self.typical.tolist(), strict=True):
            features[f"typical: {name}"] = np.array([mean])
            features[f"beyond the typical: {name}"] = tabled(partial(beyond, mean, spread), values)
        return features


def _partners(compared: Compared, ends: Ends, setting: Setting, log_odds: Floats) -> Floats:
    places, best = ends.best(log_odds, 3)
    chances = np.where(places < 0, 0, expit(best))
    mutual = np.count_nonzero((log_odds >= ends.best_rival(log_odds, -np.inf)).all(0))
    shared = compared.features["similarity: shared neighbours"]
    clustering = shared[:, places[places[:, 0] >= 0, 0]].mean(dtype=np.float64) if shared.shape[1] > 1 else 0
    rows = []
    for side, size in zip(ends.sides, np.maximum(setting.sizes, 1), strict=True):
        first, *later = chances[side].sum(0)
        shares = np.sqrt([first / size, *(np.array(later) / (first + 1))])
        rows.append([*shares, np.log1p(first) / 5, mutual / size, clustering])
    return np.array(rows).T


def _scores(compared: Compared, setting: Setting, log_odds: Floats, match_weight: Floats) -> dict[str, Floats]:
    """Three opinions from 0 to 1."""
    by_fields = 0.5 + np.arcsinh((match_weight - np.log(max(setting.sizes) + 1)) / 5) / 6
    scores = {
        "similarity": compared.features["similarity"],
        "weights": by_fields,
        "belief": 0.5 + log_odds / (2 * WIDEST),
    }
    return {name: singles(score).clip(0, 1) for name, score in scores.items()}


def _mean_and_spread(values: Floats, weight: Floats) -> tuple[float, float]:
    total = weight.sum(dtype=np.float64) + 1e-9
    mean = (values * weight).sum(dtype=np.float64) / total
    return mean, np.sqrt(((values - mean) ** 2 * weight).sum(dtype=np.float64) / total)


def _shares(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum(-1, keepdims=True))
