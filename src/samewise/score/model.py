"""Model: all that is fitted on one input. With it, pairs that it has not seen are scored as those that it has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from samewise.compare.comparing import Comparison, FieldProfile
from samewise.compare.features import Compared, Comparer
from samewise.compare.records import Records
from samewise.core.blocks import each
from samewise.core.ends import Ends
from samewise.core.pairs import Floats, Pairs
from samewise.profile.bags import Rarities
from samewise.profile.values import Schema
from samewise.score.context import WIDEST, similarity_context
from samewise.score.decoys import Trust, trust_features
from samewise.score.estimates import Estimates
from samewise.score.scorer import contenders, current_scorer
from samewise.score.setting import Setting
from samewise.score.teaching.lesson import Lesson, Signs
from samewise.score.teaching.signs import signs_of


@dataclass(frozen=True, eq=False)
class Scored:
    log_odds: Floats
    field_weights: Floats  # fields by pairs: the match weight of each
    signs: Signs


@dataclass(frozen=True, eq=False)
class Model:
    setting: Setting
    schemas: tuple[Schema, Schema]
    rarities: Rarities
    fields: tuple[FieldProfile, ...]
    trust: Trust | None = None  # these two are None until the model has seen pairs
    estimates: Estimates | None = None
    lesson: Lesson | None = None  # of the verdicts

    def comparisons(self, records: Records) -> list[Comparison]:
        return each(lambda profile: Comparison(records, profile.field, like=profile), self.fields)

    def compare(
        self, records: Records, comparisons: Sequence[Comparison], pairs: Pairs, similarity: Floats
    ) -> Compared:
        """The pairs with all the features that the first pass needs."""
        compared = Comparer(records, comparisons).compare(pairs)
        context = similarity_context(Ends(pairs, self.setting.within), self.setting, similarity)
        return replace(
            compared, features=compared.features | {name: values.astype(np.float16) for name, values in context.items()}
        )

    def score(self, compared: Compared, seeds: Pairs | None = None) -> tuple[Scored, Model]:
        """What this model has not learned yet, it learns from these pairs; the model that comes back has it all."""
        scorer, setting = current_scorer(), self.setting
        log_odds = scorer.first_pass(compared, setting)
        if seeds:
            log_odds[compared.pairs.within(seeds)] = WIDEST
        trusted, trust = trust_features(compared, setting, self.trust)
        kept = contenders(compared, setting, log_odds)
        contest = replace(compared, features=compared.features | trusted)[kept]
        estimates = self.estimates or Estimates.learned(contest, setting, log_odds[kept])
        features = contest.features | setting.features() | estimates.features(contest, setting, log_odds[kept])
        log_odds[kept] = scorer.second_pass(features, setting, len(kept))
        signs = signs_of(compared)
        if self.lesson:
            log_odds = self.lesson.corrected(log_odds, signs).astype(np.float32)
        scored = Scored(log_odds, estimates.weights.of(compared.fields), signs)
        return scored, replace(self, trust=trust, estimates=estimates)
