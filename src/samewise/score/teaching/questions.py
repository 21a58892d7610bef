"""Which pairs to ask about: those whose verdicts would take most doubt out of the other doubtful ones."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from samewise.core.logistic import expit
from samewise.core.pairs import Floats, Mask
from samewise.score.teaching.lesson import Lesson, Signs

POOL = 600  # pairs, drawn with a chance that falls with their log odds
FALL = 1.2


def questions(
    lesson: Lesson, before: Floats, log_odds: Floats, signs: Signs, things: NDArray[np.int32], is_open: Mask, count: int
) -> NDArray[np.intp]:
    """Positions among the pairs, the most useful first, by greedy reduction of the lesson's variance.

    `before` and `log_odds` are without and with the lesson. `things` has a row for each end with the cluster that it is
    in so far; two clusters are asked about once, and one in a few questions only.
    """
    draw = np.random.default_rng(0).gumbel(size=len(log_odds)) - FALL * np.abs(log_odds)
    pool = np.flatnonzero(is_open)
    pool = pool[np.argsort(-draw[pool], kind="stable")[: max(POOL, 3 * count)]]
    cases, covariance = lesson.cases(before, signs, pool), lesson.covariance
    doubt = expit(log_odds[pool]) * expit(-log_odds[pool]) + 1e-9
    spread = (cases.T * doubt) @ cases / doubt.sum()
    ends, heed, chosen = np.sort(things[:, pool], axis=0), np.ones(len(pool)), []
    for _ in range(min(count, len(pool))):
        moved = cases @ covariance
        reach = 1 + doubt * (moved * cases).sum(1)
        best = int(
            np.argmax((heed * doubt * ((moved @ spread) * moved).sum(1) / reach).astype(np.float32) - (heed == 0))
        )
        if not heed[best]:
            break
        chosen.append(best)
        covariance = covariance - np.outer(moved[best], moved[best]) * doubt[best] / reach[best]
        heed[np.isin(ends, ends[:, best]).any(0)] /= 2
        heed[(ends == ends[:, [best]]).all(0) & (ends[0, best] != ends[1, best])] = heed[best] = 0
    return pool[chosen]
