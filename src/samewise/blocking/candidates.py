"""The pairs to compare: each record's nearest, from both sides."""

from __future__ import annotations

import numpy as np

from samewise.blocking.index import WEIGHTS, nearest_across, nearest_within
from samewise.compare.overlap import Overlap
from samewise.compare.records import Records
from samewise.core.blocks import each
from samewise.core.ends import Ends
from samewise.core.pairs import Floats, Mask, Pairs

NEAREST = 12  # of each record in each search
KEPT = 10
BEHIND = 0.6  # of a record's best similarity
SPARE_PAIRS = 50_000  # which are compared however far behind, since `--top` shows them and they cost little
FEWEST = 2  # for a record of a much larger side, most of which have no partner


def nearest_pairs(records: Records, breadth: int = 1) -> Pairs:
    """Within one source, the lower number is on the left. `breadth` searches further."""
    if records.values.is_one_source:
        return nearest_within(records, breadth * NEAREST)
    left, right = (breadth * _share(NEAREST, records.values.shape, side) for side in (0, 1))
    return nearest_across(records, (left, right))


def similarity(records: Records, pairs: Pairs) -> Floats:
    """The weighted mean of the cosines of two records' bags of tokens."""
    cosines = each(lambda kind: WEIGHTS[kind] * Overlap(records, kind).cosine(pairs), WEIGHTS)
    return np.asarray((np.sum(cosines, axis=0) / 3).round(4), np.float32)


def among_nearest(ends: Ends, score: Floats) -> Mask:
    """Whether each pair is one of the best of either of its records."""
    counts = [_share(KEPT, ends.pairs.shape, side) for side in (0, 1)]
    return ends.among_best(score, counts)


def promising(ends: Ends, score: Floats) -> Mask:
    """Between two sources, a pair that lies far behind at both its ends is not worth comparing."""
    if ends.within:  # there it may be part of a large cluster
        return np.ones(len(score), bool)
    best = ends.best(score, 1)[1][:, 0].take(ends.record).min(0)
    always = max(FEWEST, min(SPARE_PAIRS // ends.count, 2 * KEPT))
    return np.asarray(ends.among_best(score, (always, always)) | (score > BEHIND * best))


def _share(count: int, shape: tuple[int, int], side: int) -> int:
    """A short list against a long one looks further, and the long one less far."""
    return int(np.clip(count * np.sqrt(shape[1 - side] / max(shape[side], 1)), FEWEST, 2 * count))
