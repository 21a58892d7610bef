"""Fitting a ranker's parts, each on what the one before it gives."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from samewise.progress import Progress, silent
from samewise.vulns.ranking.beliefs import ABSENT
from samewise.vulns.ranking.boosting import Examples, Recipe, choosing_loss, grow, judging_loss
from samewise.vulns.ranking.features import Features, confidence_features
from samewise.vulns.ranking.forest import Forest
from samewise.vulns.ranking.index import Index
from samewise.vulns.ranking.overlap import Overlap
from samewise.vulns.ranking.queries import Queries, Trust, advisory_of, blocks
from samewise.vulns.ranking.ragged import Array
from samewise.vulns.ranking.ranker import SHORTLIST, Pool, Ranker, best_first
from samewise.vulns.ranking.terms import Field
from samewise.vulns.report import Report

FOLDS = 3
WITHHELD = 5  # one report in so many loses its answers, so that the ranker learns to say "none"
MAX_ANSWERS = 32
_SCREENING_BLOCKS = 16
_TRUST_REPORTS = 15  # must use a term before it gets a factor of its own
_TREES = {"min_data_in_leaf": 20, "min_sum_hessian_in_leaf": 2, "lambda_l2": 10, "max_delta_step": 3}
_SAMPLED = {"data_sample_strategy": "goss", "top_rate": 0.2, "other_rate": 0.1}
SCREENING = Recipe(choosing_loss, 80, 5, {"learning_rate": 0.25, "feature_fraction": 0.5, **_TREES, **_SAMPLED})
RANKING = Recipe(choosing_loss, 500, 6, {"learning_rate": 0.05, "feature_fraction": 0.2, **_TREES, **_SAMPLED})
CONFIDENCE = Recipe(judging_loss, 100, 4, {"learning_rate": 0.08, **_TREES, "min_sum_hessian_in_leaf": 10})


@dataclass(frozen=True, eq=False)
class Lessons:
    """Reports whose CVEs are known, in blocks."""

    queries: list[Queries]
    answers: list[Array]  # for each block: the index rows of each report's CVEs, padded with -1
    allowed: Array  # the CVEs that are not withheld
    order: Array  # each report's place among those given
    folds: Array
    weight: Array

    @classmethod
    def of(cls, reports: Sequence[Report], index: Index) -> Lessons:
        """From reports whose `cve` holds the truth, and is empty where they have none."""
        answers = np.full((len(reports), MAX_ANSWERS), -1, np.int32)
        for row, report in zip(answers, reports, strict=True):
            row[: len(report.cve)] = index.rows_of(report.cve[:MAX_ANSWERS])
        withheld = answers[[_lot("withhold", *report.cve[:1]) % WITHHELD == 0 for report in reports]]
        allowed = ~np.isin(np.arange(len(index)), withheld)
        answers[~np.append(allowed, False)[answers]] = -1
        parts = list(blocks(reports))
        queries = [Queries.of([reports[at] for at in part], index, Trust.even()) for part in parts]
        order = np.concatenate(parts)
        return cls(
            queries, [answers[part] for part in parts], allowed, order, _folds(reports)[order], np.ones(len(order))
        )

    @property
    def answered(self) -> Array:
        return np.concatenate([(answers >= 0).any(axis=1) for answers in self.answers])

    def trusting(self, trust: Trust) -> Lessons:
        factors = (trust.of(block.terms.keys)[block.terms.places.values] for block in self.queries)
        return replace(self, queries=[replace(block, trust=next(factors)) for block in self.queries])

    def pool(self, block: int, index: Index) -> Pool:
        nothing = np.empty((len(self.queries[block]), 0), np.int32)
        return Pool.search(self.queries[block], index, self.allowed, nothing, nothing)


@dataclass(frozen=True, eq=False)
class Shortlists:
    """The shortlists of all lessons, end to end."""

    features: Features
    candidates: Array
    right: Array
    advisory: Array

    @classmethod
    def of(cls, lessons: Lessons, index: Index, screening: Forest, progress: Progress = silent) -> Shortlists:
        features, candidates, right = [], [], []
        for block in range(len(lessons.queries)):
            progress("Comparing candidates", block, len(lessons.queries))
            pool = lessons.pool(block, index)
            scores = pool.scores(screening)
            pool = pool.shortlist(index, scores, best_first(scores)[:, :SHORTLIST])
            features.append({name: values.astype(np.float32) for name, values in pool.features.items()})
            candidates.append(pool.candidates)
            right.append(pool.among(lessons.answers[block]))
        advisory = [block.advisory + (at << 16) for at, block in enumerate(lessons.queries)]
        return cls(_joined(features), *map(np.concatenate, (candidates, right, advisory)))


def fit(
    lessons: Lessons, index: Index, base: Ranker | None, progress: Progress = silent
) -> tuple[Ranker, Array, Array]:
    """A new ranker, or `base` with more trees; and for each shortlisted candidate, its held-out confidence and
    whether it is right."""
    trust = base.trust if base else fit_trust(lessons, index)
    lessons = lessons.trusting(trust)
    progress("Growing trees", 0, 3)
    screening = base.screening if base else fit_screening(lessons, index)
    lists = Shortlists.of(lessons, index, screening, progress)
    progress("Growing trees", 1, 3)
    ranking, scores = _extend(base and base.ranking, RANKING, lists.features, np.zeros(1), lists, lessons)
    progress("Growing trees", 2, 3)
    features = confidence_features(lists.features, scores, lists.candidates, lists.advisory)
    confidence, log_odds = _extend(base and base.confidence, CONFIDENCE, features, features["belief"], lists, lessons)
    return Ranker(trust, screening, ranking, confidence), 1 / (1 + np.exp(-log_odds)), lists.right


def fit_trust(lessons: Lessons, index: Index) -> Trust:
    """Words such as "exploit" or "calculated" are rare in CVEs, yet say nothing about which one a report means."""
    keys, kept = [], []
    for queries, answers in zip(lessons.queries, lessons.answers, strict=True):
        terms = queries.terms
        counted = (answers >= 0).any(axis=1)[terms.places.rows] & (terms.fields & int(~(Field.NAME | Field.LINK)) > 0)
        found = np.bincount(Overlap.of(queries, index, answers).places, minlength=len(counted)) > 0
        keys.append(terms.keys[terms.places.values[counted]])
        kept.append(found[counted])
    distinct, places, uses = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    hits, common = np.bincount(places, np.concatenate(kept), len(distinct)), uses >= _TRUST_REPORTS
    usual = (hits[~common].sum() + 1) / (uses[~common].sum() + 2)
    rates = (hits[common] + 5 * usual) / (uses[common] + 5)
    return Trust(distinct[common], np.round(np.clip(rates / usual, 0.02, 1.0), 3))


def fit_screening(lessons: Lessons, index: Index) -> Forest:
    count = len(lessons.queries)
    chosen = np.unique(np.linspace(0, count - 1, _SCREENING_BLOCKS).astype(int)).tolist()
    pools = [lessons.pool(block, index) for block in chosen]
    right = np.concatenate([pool.among(lessons.answers[block]) for block, pool in zip(chosen, pools, strict=True)])
    start = np.where(np.concatenate([pool.candidates for pool in pools]) < 0, ABSENT, 0)
    return grow(Examples(_joined([pool.features for pool in pools]), start, right, np.ones(len(right))), SCREENING)[0]


def _extend(
    base: Forest | None, recipe: Recipe, features: Features, start: Array, lists: Shortlists, lessons: Lessons
) -> tuple[Forest, Array]:
    known = base.predict(features, lists.right.shape) if base else 0
    start = np.where(lists.candidates < 0, 2 * ABSENT, start + known)
    forest, scores = grow(Examples(features, start, lists.right, lessons.weight), recipe, lessons.folds)
    return base.plus(forest) if base else forest, np.maximum(scores, ABSENT)


def _folds(reports: Sequence[Report]) -> Array:
    """Reports that share a CVE or an advisory stay together, or a held-out report would not be new."""
    numbers: dict[object, int] = {}
    ties = [(at, tie) for at, report in enumerate(reports) for tie in (advisory_of(report), *report.cve)]
    ends = np.array([(at, len(reports) + numbers.setdefault(tie, len(numbers))) for at, tie in ties]).T
    size = len(reports) + len(numbers)
    groups = connected_components(coo_array((np.ones(len(ties)), tuple(ends)), (size, size)), directed=False)[1]
    folds: Array = groups[: len(reports)] % FOLDS
    return folds


def _lot(*names: str) -> int:
    return zlib.crc32(" ".join(names).encode())


def _joined(parts: Sequence[Features]) -> Features:
    names: Iterable[str] = parts[0]
    return {name: np.concatenate([part[name] for part in parts], dtype=np.float32) for name in names}
