"""Learning what words say: the associations, from what the screening leaves undecided, and the prior."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from samewise.core.logistic import expit
from samewise.vulns.ranking.associations import Associations, Vocabulary, cve_words, report_words, weighed
from samewise.vulns.ranking.boosting import choosing_loss
from samewise.vulns.ranking.index import Index, places_in
from samewise.vulns.ranking.lessons import Lesson
from samewise.vulns.ranking.prior import title_words
from samewise.vulns.ranking.ragged import Array, Ragged
from samewise.vulns.ranking.terms import Field

_WIDTH = 8
_STEPS, _RATE, _SHRINKAGE = 25, 0.06, 2.2
_FEWEST_REPORTS, _FEWEST_CVES = 12, 100  # must use a word before it gets a vector
_FEWEST_TITLES, _PRIOR_PENALTY = 2, 0.1
_NAMING = 0.25  # a word that names the product or vendor in this share of its CVEs gets none


def fit_associations(
    lessons: Sequence[Lesson], index: Index, candidates: Array, start: Array, right: Array
) -> tuple[Associations, Array]:
    """The associations that best add to the scores in `start`, and each candidate's score from the other folds."""
    (folds, taught), mine = _folds(lessons), _joined([report_words(lesson.queries) for lesson in lessons])
    cves, places = np.unique(np.maximum(candidates.ravel(), 0), return_inverse=True)
    places, theirs, names = places.reshape(candidates.shape), cve_words(index, cves), _names(index)
    report_keys = _common(mine.values[taught[mine.rows]], _FEWEST_REPORTS, names)
    cve_keys = _common(theirs.values, _FEWEST_CVES, names)
    left, right_words, scores = _matrix(report_keys, mine), _matrix(cve_keys, theirs), np.zeros(start.shape)

    weights = np.concatenate([lesson.weights for lesson in lessons])

    def vectors(rows: Array) -> list[Array]:
        return _descend(left[rows], right_words, places[rows], start[rows], right[rows], weights[rows])

    for fold in np.unique(folds):
        (own, other), held = vectors(np.flatnonzero(taught & (folds != fold))), folds == fold
        scores[held] = np.einsum("rw,rcw->rc", (left @ own)[held], (right_words @ other)[places[held]])
    own, other = (np.round(side, 3) for side in vectors(np.flatnonzero(taught)))
    return Associations(_WIDTH, Vocabulary(report_keys, own), Vocabulary(cve_keys, other)), scores


def fit_prior(lessons: Sequence[Lesson]) -> tuple[Vocabulary, Array]:
    """The prior, and what it says of each report when it is fitted to the other folds."""
    folds, taught = _folds(lessons)
    words, unlisted = (
        _joined([title_words(one.queries) for one in lessons]),
        np.concatenate([one.unlisted for one in lessons]),
    )
    keys = _common(words.values[taught[words.rows]], _FEWEST_TITLES, np.empty(0, np.uint64))
    matrix, scores = _matrix(keys, words), np.zeros((len(folds), 1))
    for fold in np.unique(folds):
        rows = np.flatnonzero(taught & (folds != fold))
        scores[folds == fold, 0] = (matrix @ _regress(matrix[rows], unlisted[rows]))[folds == fold]
    weights = np.round(_regress(matrix[np.flatnonzero(taught)], unlisted[taught]), 2)
    return Vocabulary(keys[weights != 0], weights[weights != 0, None]), scores


def _regress(matrix: csr_array, wanted: Array) -> Array:
    """A logistic regression's weights, without its intercept."""

    def loss(weights: Array) -> tuple[float, Array]:
        scores, penalty = matrix @ weights[1:] + weights[0], _PRIOR_PENALTY * weights[1:]
        errors = expit(scores) - wanted
        total = (np.logaddexp(0, scores) - wanted * scores).sum() + penalty @ weights[1:] / 2
        return total, np.append(errors.sum(), matrix.T @ errors + penalty)

    weights: Array = minimize(loss, np.zeros(matrix.shape[1] + 1), jac=True, method="L-BFGS-B").x[1:]
    return weights * wanted.any()


def _folds(lessons: Sequence[Lesson]) -> tuple[Array, Array]:
    """Each report's fold, and whether it is learned from: those of thin lessons are repeats."""
    taught = [np.full(len(lesson.folds), not lesson.thin) for lesson in lessons]
    return np.concatenate([lesson.folds for lesson in lessons]), np.concatenate(taught)


def _joined(parts: Sequence[Ragged]) -> Ragged:
    return Ragged.of_lengths(*map(np.concatenate, zip(*((np.diff(p.starts), p.values) for p in parts), strict=True)))


def _names(index: Index) -> Array:
    naming = index.terms.values[index.fields & int(Field.PRODUCT | Field.VENDOR) > 0]
    keys: Array = index.keys[np.bincount(naming, minlength=len(index.keys)) >= _NAMING * np.diff(index.postings.starts)]
    return keys


def _common(words: Array, fewest: int, names: Array) -> Array:
    keys, counts = np.unique(words, return_counts=True)
    common: Array = keys[(counts >= fewest) & (places_in(names, keys) < 0)]
    return common


def _matrix(keys: Array, words: Ragged) -> csr_array:
    rows, places, weights = weighed(keys, words)
    return csr_array((weights.astype(np.float32), (rows, places)), (len(words), len(keys)))


def _descend(
    reports: csr_array, cves: csr_array, places: Array, start: Array, right: Array, weights: Array
) -> list[Array]:
    """Both sides' vectors, by gradient descent with momentum and a step size for each word."""
    chance, rows = np.random.default_rng(0), np.arange(0, places.size + 1, places.shape[1])
    vectors = [chance.normal(0, 0.02, (side.shape[1], _WIDTH)).astype(np.float32) for side in (reports, cves)]
    momenta, squares = [np.zeros_like(side) for side in vectors], [np.zeros((len(side), 1)) for side in vectors]
    for step in range(1, _STEPS + 1):
        mine, theirs = reports @ vectors[0], cves @ vectors[1]
        slopes = weights * choosing_loss(start + np.einsum("rw,rcw->rc", mine, theirs.take(places, axis=0)), right)[1]
        pulls = csr_array((slopes.astype(np.float32).ravel(), places.ravel(), rows), (len(mine), len(theirs)))
        for at, gradient in enumerate((reports.T @ (pulls @ theirs), cves.T @ (pulls.T @ mine))):
            gradient += _SHRINKAGE * vectors[at]
            momenta[at] += 0.2 * (gradient - momenta[at])
            squares[at] += 0.05 * (np.mean(gradient**2, axis=1, keepdims=True) - squares[at])
            vectors[at] -= _RATE * momenta[at] / (np.sqrt(squares[at] / (1 - 0.95**step)) + 1e-6)
    return vectors
