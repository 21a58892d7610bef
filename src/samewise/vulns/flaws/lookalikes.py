"""Reports that share no id and yet describe the same flaw. A false merge hides a flaw, so doubt keeps them apart."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

import numpy as np

from samewise.core.sparse import best_products, matrix_of
from samewise.vulns.flaws.likeness import ALIKE, Likeness, one_source

_NEIGHBOURS, _POSTINGS = 10, 4000
_SUBJECTS_OF_ONE_FLAW = 10  # so many shared words are no longer just a product's name


def alike_pairs(likenesses: Sequence[Likeness]) -> list[tuple[float, int, int]]:
    """The similarity and the places of those that are alike, the most alike first."""
    columns: dict[str, int] = {}
    cells = [
        (row, columns.setdefault(term, len(columns)), weight)
        for row, likeness in enumerate(likenesses)
        if likeness.is_telling
        for term, weight in likeness.terms.items()
    ]
    if not cells:
        return []
    rows, places, weights = (np.array(values) for values in zip(*cells, strict=True))
    matrix = matrix_of(rows, places, (len(likenesses), len(columns)), weights)
    best, partial = best_products(matrix, matrix.T.tocsr(), _NEIGHBOURS, _POSTINGS)
    near = np.nonzero((best >= 0) & (partial >= ALIKE / 2))
    pairs = {(min(pair), max(pair)) for pair in zip(near[0].tolist(), best[near].tolist(), strict=True)}
    scored = ((likenesses[one].similarity(likenesses[two]), one, two) for one, two in pairs if one != two)
    crowd = _Crowd(likenesses)
    alike = (pair for pair in scored if pair[0] and crowd.singles_out(likenesses[pair[1]], likenesses[pair[2]]))
    return sorted(alike, key=lambda pair: (-pair[0], *pair[1:]))


class _Crowd:
    """What two reports share says that they are one flaw only if it does not fit other flaws too."""

    def __init__(self, likenesses: Sequence[Likeness]) -> None:
        self._holders: dict[str, list[Likeness]] = {}
        for likeness in likenesses:
            for word in likeness.gist.subjects:
                self._holders.setdefault(word, []).append(likeness)

    def singles_out(self, one: Likeness, other: Likeness) -> bool:
        shared = one.gist.subjects & other.gist.subjects
        if not shared:
            return False
        rarest = min(shared, key=lambda word: (len(self._holders[word]), word))
        holders = islice(self._holders[rarest], _POSTINGS)
        thirds = (third for third in holders if shared <= third.gist.subjects and third not in (one, other))
        return not any(_is_rival(third, one, other) for third in islice(thirds, _NEIGHBOURS))


def _is_rival(third: Likeness, one: Likeness, other: Likeness) -> bool:
    """The third has all that the two share. It is harmless as plainly another flaw, or as one more account."""
    against = [third.contradicts(one), third.contradicts(other)]
    if any(against):
        return not all(against)
    # A source that uses one text again and again has a form, which it fills in for each flaw.
    is_form = any(one_source(third.report, x.report) and third.gist.subjects == x.gist.subjects for x in (one, other))
    return is_form or not _are_specific(one, other)


def _are_specific(one: Likeness, other: Likeness) -> bool:
    if one.gist.versions & other.gist.versions:
        return True
    if one.is_terse or other.is_terse:
        return False
    shared = one.gist.subjects & other.gist.subjects
    return bool(one.identifiers & other.identifiers) or len(shared) >= _SUBJECTS_OF_ONE_FLAW


def may_join(ours: Sequence[Likeness], theirs: Sequence[Likeness]) -> bool:
    """Whether two groups may become one. Else a vague report would chain two flaws that contradict each other."""
    return not any(one.contradicts(other) for one in ours for other in theirs)
