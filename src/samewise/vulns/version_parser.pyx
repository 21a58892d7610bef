# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Finding ranges of versions in texts, without the GIL. `versions` gives them as text, and the ranker as numbers."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr, memcmp, strchr, strlen

from samewise.vulns.letters cimport Text, alnum, digit, dotted, fold, letter, past_digits, space, starts_with

cdef enum Bound:
    EXACTLY, BELOW, UP_TO, FROM, ABOVE

cdef enum:
    REACH = 50  # bytes before a version that may bear on it
    LONGEST_NUMBER = 12
    VERSION_PARTS = 4
    VERSION_BASE = 10000  # a version's first parts are the digits of its number

ctypedef struct End:  # of a range; an open one has the size 0
    int64_t start
    int64_t size
    double number
    uint8_t included

ctypedef struct Span:
    End low
    End high

_END = np.dtype([("start", np.int64), ("size", np.int64), ("number", np.float64), ("included", np.uint8)], align=True)
SPAN = np.dtype([("low", _END), ("high", _END)])

ctypedef struct Found:
    Span* spans
    int64_t count


# Lists of words have a | after each. The text is in small letters.

cdef inline Text past_any(Text at, const char* choices) noexcept nogil:
    """Past the first choice that the text starts with."""
    cdef int64_t size
    while choices[0]:
        size = 0
        while choices[size] != c'|' and <uint8_t>choices[size] == at[size]:
            size += 1
        if choices[size] == c'|':
            return at + size
        choices = strchr(choices + size, c'|') + 1
    return at


cdef inline Text before_any(Text limit, Text at, const char* choices) noexcept nogil:
    """The start of the first choice that ends here, but not within a word."""
    cdef const char* end
    cdef Text start
    while choices[0] and at > limit:
        end = strchr(choices, c'|')
        start = at - (end - choices)
        if start >= limit and at[-1] == <uint8_t>end[-1] and not memcmp(start, choices, end - choices):
            if start == limit or not (alnum(start[0]) and alnum(start[-1])):
                return start
        choices = end + 1
    return at


cdef inline Text before_spaces(Text limit, Text at) noexcept nogil:
    while at > limit and at[-1] == c' ':
        at -= 1
    return at


cdef inline Text past_spaces(Text at) noexcept nogil:
    while at[0] == c' ':
        at += 1
    return at


cdef inline bint wordlike(uint8_t c) noexcept nogil:
    return alnum(c) or c == c'_'


cdef Bound bound_before(Text limit, Text* cue) noexcept nogil:
    """What the words that end at `cue` make of a version. `cue` moves to their start."""
    cdef Text at = cue[0], start, filler
    while True:
        at = before_spaces(limit, at)
        if (start := before_any(limit, at, "<=|=<|\xe2\x89\xa4|up to|up to,|through|thru|prior to and including|"
                                           "before and including|less than or equal to|")) < at:
            cue[0] = start
            return UP_TO
        if (start := before_any(limit, at, ">=|\xe2\x89\xa5|from|since|between|starting with|starting in|starting at|"
                                           "introduced in|")) < at:
            cue[0] = start
            return FROM
        if (start := before_any(limit, at, "<|before|prior to|prior|below|until|earlier than|older than|less than|"
                                           "lower than|fixed in|patched in|upgrade to|upgrading to|update to|updating to|")) < at:
            cue[0] = start
            return BELOW
        if (start := before_any(limit, at, " but not including| but excluding| not including| excluding|")) < at:
            if (filler := before_any(limit, start, "up to|up to,|")) < start:
                cue[0] = filler
                return BELOW
        if (start := before_any(limit, at, ">|after|later than|newer than|greater than|")) < at:
            cue[0] = start
            return ABOVE
        filler = before_any(limit, at, " the| firmware| software| release| and including| version| versions|")
        if filler == at:
            return EXACTLY
        at = filler


cdef Text before_mark(Text limit, Text number) noexcept nogil:
    """The start of the v, r, "version" or "firmware" that says that a number is a version."""
    cdef Text at = number - (number > limit and (number[-1] == c'v' or number[-1] == c'r'))
    cdef Text word = before_spaces(limit, at), start = before_any(limit, word, "version|versions|version:|versions:|firmware|")
    return start if start < word < at and at[0] != c'r' and not is_attached(limit, start) else at


cdef inline bint is_attached(Text text, Text at) noexcept nogil:
    return at > text and (wordlike(at[-1]) or memchr(b"./:#@-", at[-1], 6) != NULL)


cdef bint is_no_version(Text limit, Text at) noexcept nogil:
    at = before_spaces(limit, at)
    at -= at > limit and at[-1] == c':'
    return before_any(limit, at, "cvss|cvssv2|cvssv3|cvssv4|score|score of|score is|section|figure|tls|ssl|http|ieee|usb|snmp|") < at


cdef Text past_number(Text at) noexcept nogil:
    """2, 2.4.7 or 2.x."""
    at = past_digits(at)
    while at[0] == c'.' and (digit(at[1]) or ((at[1] == c'x' or at[1] == c'*') and not letter(at[2]))):
        at = past_digits(at + 1) if digit(at[1]) else at + 2
    return at


cdef inline bint ends_version(Text at) noexcept nogil:
    return not (wordlike(at[0]) or at[0] == c'%' or ((at[0] == c'.' or at[0] == c':') and digit(at[1])))


cdef Text past_suffix(Text at) noexcept nogil:
    """rc1, -4ubuntu2, f and the like. NULL if the number goes on as no version does."""
    cdef Text word = at + (at[0] != 0 and memchr(b"-_+~.", at[0], 5) != NULL)
    cdef Text end = past_any(word, "alpha|beta|rc|pre|dev|sp|p|u|r|b|"), number = end + (end[0] == c'-' or end[0] == c'.')
    if end > word and digit(number[0]) and ends_version(past_digits(number)):
        return past_digits(number)
    if at[0] == c'-' and digit(at[1]):
        end = at + 2
        while end - at < 43 and (wordlike(end[0]) or end[0] == c'.' or end[0] == c'+' or end[0] == c'-'):
            end += 1
        while not wordlike(end[-1]):
            end -= 1
    else:
        end = past_digits(at + 1) if letter(at[0]) else past_any(at, "-alpha|-beta|-rc|")
    return end if ends_version(end) else at if ends_version(at) else NULL


cdef Text past_relation(Text at, const char* relations) noexcept nogil:
    """Past ", and all earlier" and the like, if it stands here."""
    cdef Text start = at + (at[0] == c','), word = past_any(start, " and all | or all | and | or |")
    cdef Text end = past_any(word, relations)
    return end if start < word < end else at


cdef bint is_join(Text at, Text end, bint open_ended) noexcept nogil:
    cdef Text word = past_spaces(at)
    at = past_any(word, "to|-|\xe2\x80\x93|\xe2\x80\x94|and|" if open_ended else "to|-|\xe2\x80\x93|\xe2\x80\x94|")
    return at > word and past_spaces(past_any(past_spaces(at), "version|")) >= end


cdef bint is_gap(Text at, Text end) noexcept nogil:
    cdef Text word
    while at < end and (space(at[0]) or at[0] == c',' or at[0] == c'|' or at[0] == c'&'):
        at += 1
    while at < end and (word := past_any(at, "and |but |all |version |versions |")) > at:
        at = past_spaces(word)
    return at >= end


cdef double as_number(Text at, bint upper) noexcept nogil:
    """A number that sorts as versions do. As an upper end, 2.x is after every 2.n."""
    cdef double number = 0
    cdef int step, part
    for step in range(VERSION_PARTS):
        part = (VERSION_BASE - 1) * (upper and step > 0 and at[-1] == c'.' and (at[0] == c'x' or at[0] == c'*'))
        while digit(at[0]):
            part, at = min(10 * part + at[0] - 48, VERSION_BASE - 1), at + 1
        number, at = number * VERSION_BASE + part, at + (at[0] == c'.')
    return number


cdef bint has_dotted(Text at) noexcept nogil:
    while at[0] and not dotted(at):
        at = past_digits(at) if digit(at[0]) else at + 1
    return at[0] != 0


cdef void find(Found* found, Text text, int64_t offset, bint any_number, bint loose) noexcept nogil:
    cdef Text at = text, last_end = NULL, number, mark, limit, cue, end, earlier, later
    cdef End version, nothing = End(0, 0, 0, True)
    cdef Span* last
    cdef Bound bound
    cdef bint has_dots, attached, closes
    while at[0]:
        if not digit(at[0]):
            at += 1
            continue
        number, at = at, past_number(at)
        has_dots, mark = at > past_digits(number), before_mark(last_end if last_end else text, number)
        attached, end = is_attached(text, mark), past_suffix(at)
        if loose and (has_dots or any_number):
            mark, end = number if attached else mark, at if not end or has_dotted_within(at, end) else end
        elif attached or not end or past_digits(number) - number > LONGEST_NUMBER:
            continue
        at, cue = end, mark
        limit = max(mark - min(REACH, mark - text), last_end)
        bound = bound_before(limit, &cue)
        earlier = past_relation(at, "earlier|prior|before|below|older|previous|lower|")
        earlier = at if starts_with(earlier, " to") else earlier
        later = past_relation(at, "later|newer|above|higher|")
        if not (any_number or has_dots or mark < number or earlier > at or before_spaces(limit, mark) - 1 == cue and cue[0] == c'<'):
            continue
        if is_no_version(limit, mark):
            continue
        version = End(offset + (number - text), at - number, as_number(number, False), bound != BELOW and bound != ABOVE)
        last = &found.spans[found.count - 1] if last_end and limit == last_end else NULL
        closes = last != NULL and last.low.size > 0 and (last.high.size == 0 or last.high.start == last.low.start)
        closes = closes and last.low.number <= as_number(number, True)
        if closes and (is_join(limit, mark, not last.high.size) or ((bound == BELOW or bound == UP_TO) and is_gap(limit, cue))):
            last.high = version
        else:
            if bound == BELOW or bound == UP_TO or (earlier > at and bound == EXACTLY):
                found.spans[found.count] = Span(nothing, version)
            else:
                found.spans[found.count] = Span(version, nothing if bound != EXACTLY or later > at else version)
            found.count += 1
        last_end = max(earlier, later)


cdef inline bint has_dotted_within(Text at, Text end) noexcept nogil:
    while at < end and not dotted(at):
        at += 1
    return at < end


def find_ranges(const int64_t[::1] starts, const uint8_t[::1] texts, bint fields, bint loose):
    """Where each text's ranges start, and the ranges as SPAN, whose places are those in `texts`.

    Zero bytes divide a text into values. In prose a number counts if it has a dot, or a word or a sign says so; in
    `fields`, which hold nothing but versions, any does. A `loose` reading is for weighing evidence: it also takes the
    versions in php-5.2 and 2.4.0test1, and in a field no bare number that stands beside a dotted one.
    """
    cdef int64_t[::1] firsts = np.zeros(starts.shape[0], np.int64)
    cdef uint8_t[::1] copy = np.zeros(np.diff(starts).max(initial=0) + 8, np.uint8)
    cdef int64_t row, at, size, room = 1
    with nogil:
        for at in range(texts.shape[0]):
            room += digit(texts[at]) and (at == 0 or not digit(texts[at - 1]))
    spans = np.empty(room + starts.shape[0], SPAN)
    cdef uint8_t[::1] memory = spans.view(np.uint8)
    cdef Found found = Found(<Span*>&memory[0], 0)
    with nogil:
        for row in range(starts.shape[0] - 1):
            at, size = 0, fold(&texts[starts[row]], &texts[starts[row + 1]], &copy[0])
            while at < size:
                find(&found, &copy[at], starts[row] + at, fields and not (loose and has_dotted(&copy[at])), loose)
                at += strlen(<char*>&copy[at]) + 1
            firsts[row + 1] = found.count
    return np.asarray(firsts), spans[: found.count]
