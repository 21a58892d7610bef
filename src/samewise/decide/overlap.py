"""Where two sources share next to nothing, a few look-alikes stand out just as real matches would."""

from __future__ import annotations

import numpy as np

from samewise.core.pairs import Floats, Mask

CHANCE_SHARE = 0.12  # of the smaller source; look-alikes alone can make up this many seeming matches
ALIKE, AGREEING, IDENTICAL = 0.5, 0.8, 0.97
DOUBTED = 0.4  # what is left of a doubted pair's confidence


def few_enough_for_chance(matches: Mask, smaller_side: int) -> bool:
    return bool(np.count_nonzero(matches) < CHANCE_SHARE * smaller_side + 1)


def not_plainly_the_same(found: Mask, likeness: Floats, agreeing: Floats) -> Mask:
    """Those of the found pairs that need the support of other matches to be believed."""
    plain = found & (likeness >= ALIKE) & (agreeing >= AGREEING)
    if 2 * np.count_nonzero(plain) < np.count_nonzero(found):  # they are the lucky few among the look-alikes
        plain = plain & (likeness >= IDENTICAL)
    doubted: Mask = found & ~plain
    return doubted
