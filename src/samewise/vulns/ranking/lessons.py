"""Lessons: reports whose CVEs are known, set against catalogues that lack some of the answers."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from samewise.vulns.ranking.index import Index
from samewise.vulns.ranking.queries import Queries, Trust, advisory_of, blocks
from samewise.vulns.ranking.ragged import Array
from samewise.vulns.ranking.ranker import Pool
from samewise.vulns.report import Report

FOLDS = 3
WITHHELD = 5  # one report in so many loses its answers, so that the ranker learns to say "none"
MAX_ANSWERS = 32
_HEAVIEST = 2  # times the weight of a report of the largest source
_THINNED = 4  # one report in so many is also set against a small catalogue
_THIN_REPORTS = 100  # share one small catalogue
_THIN_SIZES = 30, 300, 3000


@dataclass(frozen=True, eq=False)
class Lesson:
    """A block of reports and the CVEs that it is matched against."""

    queries: Queries
    answers: Array  # the index rows of each report's CVEs, padded with -1
    allowed: Array
    folds: Array
    weights: Array  # of the reports, as a column
    unlisted: Array  # the reports that have no CVE in any catalogue
    thin: bool  # few CVEs are allowed, so the best of them can lead by far and still be wrong

    @property
    def answered(self) -> Array:
        return np.asarray((self.answers >= 0).any(axis=1))

    def trusting(self, trust: Trust) -> Lesson:
        terms = self.queries.terms
        return replace(self, queries=replace(self.queries, trust=trust.of(terms.keys)[terms.places.values]))

    def pool(self, index: Index) -> Pool:
        nothing = np.empty((len(self.queries), 0), np.int32)
        return Pool.search(self.queries, index, self.allowed, nothing, nothing)


def lessons(reports: Sequence[Report], index: Index) -> list[Lesson]:
    """From reports whose `cve` holds the truth, and is empty where they have none. Thin lessons come last."""
    answers, folds = np.full((len(reports), MAX_ANSWERS), -1, np.int32), _folds(reports)
    for row, report in zip(answers, reports, strict=True):
        row[: len(report.cve)] = index.rows_of(report.cve[:MAX_ANSWERS])
    unlisted, weights = np.array([not report.cve for report in reports]), _weights(reports)
    lots = np.array([zlib.crc32("".join(report.cve[:1]).encode()) for report in reports])

    def lesson(part: list[int], allowed: Array, thin: bool) -> Lesson:
        queries = Queries.of([reports[at] for at in part], index, Trust.even())
        present = np.append(allowed, False)[answers[part]]
        return Lesson(
            queries,
            np.where(present, answers[part], np.int32(-1)),
            allowed,
            folds[part],
            weights[part],
            unlisted[part],
            thin,
        )

    rows, parts = np.arange(len(index)), list(blocks(reports))
    kept = ~np.isin(rows, answers[lots % WITHHELD == 0])
    found = [lesson(part, kept, False) for part in parts]
    order, chance = [at for part in parts for at in part], np.random.default_rng(0)
    for number, start in enumerate(range(0, len(order) - _THIN_REPORTS, _THINNED * _THIN_REPORTS)):
        part, size = order[start : start + _THIN_REPORTS], _THIN_SIZES[number % len(_THIN_SIZES)]
        if 10 * size < len(index):
            some = np.isin(rows, answers[part][lots[part] % 2 == 0]) | (chance.random(len(rows)) < size / len(rows))
            found.append(lesson(part, some, True))
    return found


def _weights(reports: Sequence[Report]) -> Array:
    """The reports of a small source count more, so that the large ones do not drown it."""
    _, sources, sizes = np.unique([report.source for report in reports], return_inverse=True, return_counts=True)
    weights = np.minimum(np.sqrt(sizes.max() / sizes), _HEAVIEST)[sources, None]
    return np.asarray(weights / weights.mean())


def _folds(reports: Sequence[Report]) -> Array:
    """Reports that share a CVE or an advisory stay together, or a held-out report would not be new."""
    numbers: dict[object, int] = {}
    ties = [(at, tie) for at, report in enumerate(reports) for tie in (advisory_of(report), *report.cve)]
    ends = np.array([(at, len(reports) + numbers.setdefault(tie, len(numbers))) for at, tie in ties]).T
    size = len(reports) + len(numbers)
    groups = connected_components(coo_array((np.ones(len(ties)), tuple(ends)), (size, size)), directed=False)[1]
    folds: Array = groups[: len(reports)] % FOLDS
    return folds
