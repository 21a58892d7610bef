# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Holding a report's ranges of versions against its candidates', without the GIL."""

import numpy as np

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t

cdef enum:
    VERSION_BASE = 10000  # as in version_parser


cdef inline bint comes_just_before(double version, double end) noexcept nogil:
    """Whether "below `end`" says the same as "up to `version`", as with 1.3.2 and 1.3.1, or 1.4 and 1.3.9."""
    cdef int64_t fixed = <int64_t>(end + 0.5), step = 1
    if fixed == end or fixed == 0:
        return False
    while fixed % (step * VERSION_BASE) == 0:
        step *= VERSION_BASE
    return fixed - step <= version <= end


def version_gaps(left, right, const int32_t[:, ::1] candidates):
    """Of two lists of (lowest, highest) version: the share of the report's upper ends that lie in a range of the
    candidate, their least distance from one of its upper ends, the report's highest less the candidate's,
    whether any two ranges meet, the share of the report's upper ends that the candidate has too, and the share of
    all pairs of ranges in which the candidate's upper end lies in the report's range."""
    cdef const int64_t[::1] left_starts = left.starts, right_starts = right.starts
    cdef const double[:, ::1] mine = left.values, theirs = right.values
    gaps = np.full((7, candidates.shape[0], candidates.shape[1]), np.nan)
    cdef double[:, :, ::1] out = gaps
    cdef int64_t row, column, at, other, covered, equal, agreeing, held
    cdef int32_t cve
    cdef double version, nearest, my_highest, their_highest
    cdef bint inside, meet, same, next_to
    with nogil:
        for row in range(candidates.shape[0]):
            for column in range(candidates.shape[1]):
                cve = candidates[row, column]
                if cve < 0 or left_starts[row] == left_starts[row + 1] or right_starts[cve] == right_starts[cve + 1]:
                    continue
                covered, nearest, my_highest, their_highest, meet = 0, INFINITY, 0, 0, False
                equal = agreeing = held = 0
                for at in range(left_starts[row], left_starts[row + 1]):
                    version, inside, same, next_to = mine[at, 1], False, False, False
                    my_highest = max(my_highest, version)
                    for other in range(right_starts[cve], right_starts[cve + 1]):
                        inside |= theirs[other, 0] <= version <= theirs[other, 1]
                        meet |= theirs[other, 0] <= version and mine[at, 0] <= theirs[other, 1]
                        nearest = min(nearest, fabs(version - theirs[other, 1]))
                        their_highest = max(their_highest, theirs[other, 1])
                        same |= version == theirs[other, 1]
                        next_to |= comes_just_before(version, theirs[other, 1]) or comes_just_before(theirs[other, 1], version)
                        held += mine[at, 0] <= theirs[other, 1] <= version
                    covered, equal, agreeing = covered + inside, equal + same, agreeing + (same or next_to)
                out[0, row, column] = <double>covered / (left_starts[row + 1] - left_starts[row])
                out[1, row, column], out[2, row, column] = nearest, my_highest - their_highest
                out[3, row, column] = meet
                out[4, row, column] = <double>equal / (left_starts[row + 1] - left_starts[row])
                out[5, row, column] = <double>held / (left_starts[row + 1] - left_starts[row]) / (right_starts[cve + 1] - right_starts[cve])
                out[6, row, column] = <double>agreeing / (left_starts[row + 1] - left_starts[row])
    return gaps
