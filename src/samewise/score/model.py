"""Model: all that is fitted on one input. With it, pairs that it has not seen are scored as those that it has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from samewise.compare.comparing import MISSING, Comparison, FieldProfile
from samewise.compare.features import Compared, Comparer, Features, chosen, in_halves
from samewise.compare.records import Records
from samewise.core.blocks import both, each
from samewise.core.ends import Ends
from samewise.core.halves import tabled
from samewise.core.logistic import expit, logit
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.profile.bags import Rarities
from samewise.profile.values import Schema
from samewise.score.context import WIDEST, similarity_context
from samewise.score.decoys import Trust, trust_features
from samewise.score.estimates import TYPICAL, Estimates
from samewise.score.minimal_pairs import MinimalPairs
from samewise.score.scorer import contenders, current_scorer, matched_share
from samewise.score.setting import Setting
from samewise.score.teaching.recalibration import Recalibration, Signs
from samewise.score.teaching.signs import contest_signs, signs_of

AS_NAMED = 2.0  # log odds; a query means what it names, and seldom a namesake that the source lacks
# The features that anything but the networks reads. Only these are copied.
CONSULTED = (
    *TYPICAL,
    "names: unmatched",
    "name: length",
    "fields: information",
    "address: against",
    "names: matched",
    "similarity: shared neighbours",
    "trust: confidence under 1:1",
)
LEAST_GENUINE = 0.2  # within one source, where only the confidence can send look-alikes to review


@dataclass(frozen=True, eq=False)
class Scored:
    log_odds: Floats
    field_weights: Floats  # fields by pairs: the match weight of each
    signs: Signs
    lookalikes: Pairs  # which would be matches, were they not so many


@dataclass(frozen=True, eq=False)
class Model:
    setting: Setting
    schemas: tuple[Schema, Schema]
    rarities: Rarities
    fields: tuple[FieldProfile, ...]
    trust: Trust | None = None  # these four are None until the model has seen pairs
    estimates: Estimates | None = None
    overlap: float | None = None
    minimal_pairs: MinimalPairs | None = None
    recalibration: Recalibration | None = None  # of the verdicts

    def comparisons(self, records: Records) -> list[Comparison]:
        return each(lambda profile: Comparison(records, profile.field, like=profile), self.fields)

    def compare(
        self,
        records: Records,
        comparisons: Sequence[Comparison],
        pairs: Pairs,
        similarity: Floats,
        wanted: Mask | None = None,
    ) -> Compared:
        """The `wanted` pairs with all the features that the first pass needs. The others count as their rivals."""
        kept = None if wanted is None or wanted.all() else np.flatnonzero(wanted)

        def among_rivals() -> Features:
            context = in_halves(similarity_context(Ends(pairs, self.setting.within), self.setting, similarity))
            return context if kept is None else chosen(context, kept)

        compared, context = both(
            lambda: Comparer(records, comparisons).compare(pairs if kept is None else pairs[kept]), among_rivals
        )
        return replace(compared, features=compared.features | context)

    def score(self, compared: Compared, seeds: Pairs | None = None) -> tuple[Scored, Model]:
        """What this model has not learned yet, it learns from these pairs; the model that comes back has it all."""
        scorer, setting = current_scorer(), self.setting
        by_decoys, log_odds = both(
            lambda: trust_features(compared, setting, self.trust), lambda: scorer.first_pass(compared, setting)
        )
        trusted, trust = by_decoys
        if seeds:
            log_odds[compared.pairs.within(seeds)] = WIDEST
        kept = contenders(compared, setting, log_odds)
        whole = compared.features | trusted
        contest = replace(compared, features={name: whole[name] for name in CONSULTED})[kept]
        estimates = self.estimates or Estimates.learned(contest, setting, log_odds[kept])
        learned = estimates.features(contest, setting, log_odds[kept])
        believed, signs = both(partial(scorer.second_pass, whole, kept, learned, setting), lambda: signs_of(compared))
        del learned
        overlap = matched_share(contest.pairs, setting, believed) if self.overlap is None else self.overlap
        believed += scorer.shift(setting, overlap)
        if setting.one_by_one:
            believed += AS_NAMED * _as_named(whole)[kept]
        genuine = estimates.lookalikes.genuine(contest) * _among_holders(contest, setting)
        minimal = self.minimal_pairs or MinimalPairs.among(contest.features, expit(believed) * genuine, setting)
        genuine = np.minimum(genuine, minimal.genuine(contest.features)).clip(LEAST_GENUINE * setting.within)
        log_odds[kept] = np.where(genuine < 1, logit(expit(believed) * genuine), believed)
        lookalikes = contest.pairs[(believed > 0) & (log_odds[kept] < 0) & (genuine < 0.5)]
        if self.recalibration:
            rivalry = contest_signs(Ends(compared.pairs, setting.within), log_odds)
            log_odds = self.recalibration.corrected(log_odds, {**signs, **rivalry}).astype(np.float32)
        scored = Scored(log_odds, estimates.weights.of(compared.fields), signs, lookalikes)
        return scored, replace(self, trust=trust, estimates=estimates, overlap=overlap, minimal_pairs=minimal)


def _as_named(features: Features) -> Floats:
    """1 where a query gives a record's very name and nothing that speaks against it, and -1 for another name."""
    fits = (features["fields: differing"] == 0) & (features["values: not mentioned"][0] == 0)
    is_other = (features["names: matched"][0] == 0) & (features["name: length"][0] > 0)
    return np.asarray((features["likest names: equal"] > 0) * fits - 1.0 * is_other)


def _among_holders(compared: Compared, setting: Setting) -> Floats:
    """A nameless record with one value of several could be any holder of that value, so each gets its share.

    So could a namesake at another address, in a list too short to teach whether its things move.
    """
    features, levels = compared.features, compared.fields.levels
    is_stub = (features["name: length"] == 0).any(0) & ((levels != MISSING).sum(0) == 1) & (len(levels) > 2)
    rarity = tabled(np.expm1, features["fields: information"])
    share = (2 * max(setting.sizes) ** (rarity - 1)).clip(max=1)
    return np.where(is_stub, share, np.where(features["address: against"] < 0, share ** (1 - setting.plenty), 1))
