# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Finding ranges of versions in texts, and holding a report's against its candidates', without the GIL."""

import numpy as np

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcmp, memcpy, strchr, strlen

from samewise.vulns.ranking.letters cimport (
    Text, digit, dotted, fold, letter, past_digits, past_word, small, starts_with, upper
)

cdef enum:
    MAX_RANGES = 256  # of one document; the last ones are kept
    VERSION_PARTS = 4
    VERSION_BASE = 10000  # a version's parts are the digits of a number; half less means "below it"

ctypedef struct Ranges:
    double* bounds
    int64_t count


cdef inline int64_t length_of_first(Text at, const char* choices) noexcept nogil:
    """The length of the first of some choices, each ended by |, that the text starts with; or 0."""
    cdef int64_t size
    while choices[0]:
        size = 0
        while choices[size] != c'|' and choices[size] == at[size]:
            size += 1
        if choices[size] == c'|':
            return size
        choices = strchr(choices, c'|') + 1
    return 0


cdef double as_number(Text at) noexcept nogil:
    """A number that sorts as versions do."""
    cdef double number = 0
    cdef int step, part
    for step in range(VERSION_PARTS):
        part = 0
        while digit(at[0]):
            part, at = min(10 * part + at[0] - 48, VERSION_BASE - 1), at + 1
        number, at = number * VERSION_BASE + part, at + (at[0] == c'.')
    return number


cdef void add_range(Ranges* ranges, double low, double high, bint below, bint excluded) noexcept nogil:
    low, high = 0 if below else low, high - 0.5 * excluded
    ranges.bounds[2 * ranges.count], ranges.bounds[2 * ranges.count + 1] = min(low, high), max(low, high)
    ranges.count += 1


cdef void stated_range(Ranges* ranges, Text text) noexcept nogil:
    """From the first to the last version in a text that holds little else. Bare numbers count if none has a dot."""
    cdef Text at = text, first = NULL, last = NULL
    cdef bint any_dotted = False, worded = False, below = False, excluded = False
    while at[0]:
        if not digit(at[0]):
            below |= at[0] == c'<'
            excluded |= at[0] == c'<' and at[1] != c'=' and at[1] != 0
            worded, at = worded or (letter(at[0]) and letter(at[1])), at + 1
        elif dotted(at):
            first, last, any_dotted, at = first if any_dotted else at, at, True, past_word(at)
        else:
            if not any_dotted:
                first, last = first if first else at, at
            at = past_digits(at)
    at = text
    while worded and at[0]:
        below |= length_of_first(at, "before|prior|earlier|through|up to|older|below|") > 0
        excluded |= length_of_first(at, "before|prior to|earlier than|older than|") > 0
        at += 1
    if first:
        add_range(ranges, as_number(first), as_number(last), below and first == last, excluded)


cdef void prose_ranges(Ranges* ranges, Text text) noexcept nogil:
    """Each dotted version, with the words around it that make it an upper end."""
    cdef Text at = text, start, cue
    cdef bint below, excluded
    while at[0]:
        if not dotted(at):
            at = past_digits(at) if digit(at[0]) else at + 1
            continue
        cue = start = at
        at = past_word(at)
        cue -= cue > text and cue[-1] == c'v'
        cue -= cue > text and cue[-1] == c' '
        excluded = follows(text, cue, "<") or follows(text, cue, "before") or follows(text, cue, "prior to")
        below = excluded or follows(text, cue, "<=") or follows(text, cue, "through") or follows(text, cue, "up to")
        if length_of_first(at, " and | or |"):
            below |= length_of_first(at + length_of_first(at, " and | or |"), "earlier|prior|below|") > 0
        add_range(ranges, as_number(start), as_number(start), below, excluded)


cdef inline bint follows(Text text, Text at, const char* words) noexcept nogil:
    cdef int64_t size = strlen(words)
    return at - text >= size and memcmp(at - size, words, size) == 0


cdef void fold_without_scores(Text at, Text end, uint8_t* out) noexcept nogil:
    """What follows "CVSS" looks like a version, and is none."""
    cdef Text stop
    while at < end:
        if at[0] == c'C' and end - at >= 4 and starts_with(at, "CVSS"):
            at, stop = at + 4, min(at + 44, end)
            while at < stop and not upper(at[0]):
                at += 1
        else:
            out[0], out, at = small(at[0]), out + 1, at + 1
    out[0] = 0


def version_ranges(stated, titles, descriptions):
    """For each document the ranges that it states, with those in its title, or else those in its description:
    where each document's start, and their (lowest, highest)."""
    cdef const int64_t[::1] starts = stated.starts, title_starts = titles.starts, text_starts = descriptions.starts
    cdef const uint8_t[::1] values = stated.values, title = titles.values, text = descriptions.values
    sizes = np.diff(starts) + np.diff(title_starts) + np.diff(text_starts) + 2
    cdef int64_t[::1] firsts = np.zeros(len(sizes) + 1, np.int64)
    cdef uint8_t[::1] copy = np.empty(sizes.max(initial=2), np.uint8)
    cdef double[:, ::1] own = np.empty((len(copy), 2)), bounds = np.empty((np.minimum(sizes, MAX_RANGES).sum() + 1, 2))
    cdef Ranges ranges = Ranges(&own[0, 0], 0)
    cdef int64_t row, at, size, kept
    with nogil:
        for row in range(firsts.shape[0] - 1):
            ranges.count, at, size = 0, 0, fold(&values[starts[row]], &values[starts[row + 1]], &copy[0])
            while at < size:
                stated_range(&ranges, &copy[at])
                at += strlen(<char*>&copy[at]) + 1
            fold(&title[title_starts[row]], &title[title_starts[row + 1]], &copy[0])
            prose_ranges(&ranges, &copy[0])
            if not size and not ranges.count:
                fold_without_scores(&text[text_starts[row]], &text[text_starts[row + 1]], &copy[0])
                prose_ranges(&ranges, &copy[0])
            kept = min(ranges.count, MAX_RANGES)
            memcpy(&bounds[firsts[row], 0], &own[ranges.count - kept, 0], 16 * kept)
            firsts[row + 1] = firsts[row] + kept
    return np.asarray(firsts), np.array(bounds[: firsts[len(sizes)]])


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
