"""Finding out from the scores whether either side holds the same thing more than once."""

from __future__ import annotations

import numpy as np

from samewise.core.blocks import each
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.rivals import best_in_groups
from samewise.decide.cardinality import Cardinality

AS_GOOD = 0.8  # of the score of the pair that it competes with
STRONG = 0.7  # of a typical good match's score
RIVALS = 6
# The wider the lead of the claims, the smaller the share of twice-claimed entities that chance cannot explain.
SOME_LEAD = 0.6
LEAD, MANY = 1.0, 0.25
WIDE_LEAD, FEW = 1.8, 0.03
MOST_CLAIMED = 0.3  # of the smaller side; below it, the overlap is little
LEAST_COUNT, LEAST_COUNT_IN_LITTLE_OVERLAP = 2, 10


def find_cardinality(pairs: Pairs, score: Floats) -> Cardinality:
    """A side repeats if many strong pairs have a second claimant from it, about as good and with no other place."""
    if not len(pairs):
        return Cardinality.ONE_TO_ONE
    score = score.astype(np.float32)
    ends = (pairs.left, pairs.right, score, pairs.shape), (pairs.right, pairs.left, score, pairs.shape[::-1])
    left, right = each(lambda end: _repeats(*end), ends)
    return Cardinality({(0, 0): "1:1", (1, 0): "n:1", (0, 1): "1:n", (1, 1): "n:m"}[left, right])


def _repeats(own: Index, other: Index, score: Floats, shape: tuple[int, int]) -> bool:
    choices, scores = best_in_groups(own, score, shape[0], RIVALS)
    firsts = choices[choices[:, 0] >= 0, 0]
    best_claim = best_in_groups(other, score, shape[1], 1)[1][other[firsts], 0]
    typical = np.quantile(score[firsts][score[firsts] >= best_claim], 0.75)
    best, rivals = score[firsts], scores[own[firsts], 1:].clip(0)
    strong = (best >= STRONG * typical) & (best >= AS_GOOD * best_claim)
    # If the other side repeats too, the lead lies beyond the rivals that are about as good.
    unrelated = np.maximum(np.where(rivals < AS_GOOD * best[:, None], rivals, 0).max(1), rivals[:, -1])
    claimed = np.count_nonzero(np.bincount(other[firsts[strong & (best - unrelated >= SOME_LEAD)]]))

    def twice_claimed(clear: Mask, least_share: float) -> bool:
        claims = np.bincount(other[firsts[strong & clear]])
        least = LEAST_COUNT if claimed >= MOST_CLAIMED * min(shape) else LEAST_COUNT_IN_LITTLE_OVERLAP
        return bool(np.count_nonzero(claims > 1) >= max(least, least_share * claimed))

    return twice_claimed(best - unrelated >= WIDE_LEAD, 2 * MANY) or any(
        twice_claimed(best - rivals[:, 0] >= lead, share) for lead, share in ((LEAD, MANY), (WIDE_LEAD, FEW))
    )
