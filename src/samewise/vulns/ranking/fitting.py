"""Fitting a ranker's parts, each on what the one before it gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samewise.core.logistic import expit
from samewise.core.progress import Progress, silent
from samewise.vulns.ranking.associating import fit_associations, fit_prior
from samewise.vulns.ranking.associations import Associations, Vocabulary
from samewise.vulns.ranking.beliefs import ABSENT
from samewise.vulns.ranking.boosting import Examples, Recipe, choosing_loss, grow, judging_loss
from samewise.vulns.ranking.features import Features, confidence_features, learned_features
from samewise.vulns.ranking.forest import Forest
from samewise.vulns.ranking.index import Index
from samewise.vulns.ranking.lessons import Lesson
from samewise.vulns.ranking.overlap import Overlap
from samewise.vulns.ranking.prior import unlisted_odds
from samewise.vulns.ranking.queries import Trust
from samewise.vulns.ranking.ragged import Array
from samewise.vulns.ranking.ranker import SHORTLIST, Ranker, best_first
from samewise.vulns.ranking.terms import Field

_SCREENING_LESSONS = 32
_TRUST_REPORTS = 15  # must use a term before it gets a factor of its own
_ALL_TAUGHT = 50_000  # pairs; of more, only the likeliest are taught, since the rest is never in doubt
_LIKELY_SHARE = 0.25
_TREES = {"min_data_in_leaf": 20, "min_sum_hessian_in_leaf": 2, "lambda_l2": 10, "max_delta_step": 3}
_SAMPLED = {"data_sample_strategy": "goss", "top_rate": 0.2, "other_rate": 0.1}
SCREENING = Recipe(choosing_loss, 80, 5, {"learning_rate": 0.25, "feature_fraction": 0.5, **_TREES, **_SAMPLED})
RANKING = Recipe(
    choosing_loss, 800, 6, {"learning_rate": 0.12, "feature_fraction": 0.12, "extra_trees": True, **_TREES}
)
CONFIDENCE = Recipe(judging_loss, 140, 4, {"learning_rate": 0.08, **_TREES, "min_sum_hessian_in_leaf": 10})


@dataclass(frozen=True, eq=False)
class Shortlists:
    """The shortlists of all lessons, end to end."""

    features: Features
    candidates: Array
    right: Array
    advisory: Array
    folds: Array
    weights: Array

    @classmethod
    def of(cls, lessons: Sequence[Lesson], index: Index, screening: Forest, progress: Progress = silent) -> Shortlists:
        features, columns = [], []
        for at, lesson in enumerate(lessons):
            progress("Comparing candidates", at, len(lessons))
            pool = lesson.pool(index)
            scores = pool.scores(screening)
            pool = pool.shortlist(index, scores, best_first(scores)[:, :SHORTLIST])
            features.append({name: values.astype(np.float32) for name, values in pool.features.items()})
            advisory = lesson.queries.advisory + (at << 16)
            columns.append((pool.candidates, pool.among(lesson.answers), advisory, lesson.folds, lesson.weights))
        return cls(_joined(features), *map(np.concatenate, zip(*columns, strict=True)))

    def extend(self, base: Forest | None, recipe: Recipe, features: Features, start: Array) -> tuple[Forest, Array]:
        """A forest that goes on from `base`, and the held-out scores."""
        known = base.predict(features, self.right.shape) if base else 0
        start = np.where(self.candidates < 0, 2 * ABSENT, start + known)
        belief = self.features["screening_belief"]
        taught = belief >= np.quantile(belief, max(0, 1 - max(_LIKELY_SHARE, _ALL_TAUGHT / belief.size)))
        forest, scores = grow(Examples(features, start, self.right, taught, self.weights), recipe, self.folds)
        return base.plus(forest) if base else forest, np.maximum(scores, ABSENT)


def fit(
    lessons: Sequence[Lesson], index: Index, base: Ranker | None, progress: Progress = silent
) -> tuple[Ranker, Array, Array]:
    """A new ranker, or `base` with more trees; each candidate's held-out confidence; and whether it is right."""
    trust = base.trust if base else fit_trust(lessons, index)
    lessons = [lesson.trusting(trust) for lesson in lessons]
    progress("Growing trees", 0, 3)
    screening = base.screening if base else fit_screening(lessons, index)
    lists = Shortlists.of(lessons, index, screening, progress)
    progress("Growing trees", 1, 3)
    associations, association = _associate(lessons, index, lists, base)
    prior, unlisted = _prior(lessons, base)
    features = lists.features | learned_features(lists.features, association, unlisted)
    ranking, scores = lists.extend(base.ranking if base else None, RANKING, features, np.zeros(1))
    progress("Growing trees", 2, 3)
    features = confidence_features(features, scores, lists.candidates, lists.advisory)
    confidence, log_odds = lists.extend(base.confidence if base else None, CONFIDENCE, features, features["belief"])
    ranker = Ranker(trust, associations, prior, screening, ranking, confidence)
    return ranker, expit(log_odds), lists.right


def _associate(
    lessons: Sequence[Lesson], index: Index, lists: Shortlists, base: Ranker | None
) -> tuple[Associations, Array]:
    if not base:
        return fit_associations(lessons, index, lists.candidates, lists.features["screening"], lists.right)
    parts = np.split(lists.candidates, np.cumsum([len(lesson.queries) for lesson in lessons[:-1]], dtype=int))
    scores = [base.associations.scores(one.queries, index, part) for one, part in zip(lessons, parts, strict=True)]
    return base.associations, np.concatenate(scores)


def _prior(lessons: Sequence[Lesson], base: Ranker | None) -> tuple[Vocabulary, Array]:
    if not base:
        return fit_prior(lessons)
    return base.prior, np.concatenate([unlisted_odds(base.prior, lesson.queries) for lesson in lessons])


def fit_trust(lessons: Sequence[Lesson], index: Index) -> Trust:
    """Words such as "exploit" or "calculated" are rare in CVEs, yet say nothing about which one a report means."""
    keys, kept = [], []
    for lesson in (lesson for lesson in lessons if not lesson.thin):
        terms = lesson.queries.terms
        counted = lesson.answered[terms.places.rows] & (terms.fields & int(~(Field.NAME | Field.LINK)) != 0)
        found = np.bincount(Overlap.of(lesson.queries, index, lesson.answers).places, minlength=len(counted))
        keys.append(terms.keys[terms.places.values[counted]])
        kept.append(found[counted] > 0)
    distinct, places, uses = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    hits, common = np.bincount(places, np.concatenate(kept), len(distinct)), uses >= _TRUST_REPORTS
    usual = (hits[~common].sum() + 1) / (uses[~common].sum() + 2)
    rates = (hits[common] + 5 * usual) / (uses[common] + 5)
    return Trust(distinct[common], np.round(np.clip(rates / usual, 0.02, 1.0), 3))


def fit_screening(lessons: Sequence[Lesson], index: Index) -> Forest:
    chosen = [lessons[at] for at in np.unique(np.linspace(0, len(lessons) - 1, _SCREENING_LESSONS).astype(int))]
    pools = [lesson.pool(index) for lesson in chosen]
    right = np.concatenate([pool.among(lesson.answers) for lesson, pool in zip(chosen, pools, strict=True)])
    start = np.where(np.concatenate([pool.candidates for pool in pools]) < 0, 2 * ABSENT, 0)
    return grow(Examples(_joined([pool.features for pool in pools]), start, right), SCREENING)[0]


def _joined(parts: Sequence[Features]) -> Features:
    return {name: np.concatenate([part[name] for part in parts], dtype=np.float32) for name in parts[0]}
