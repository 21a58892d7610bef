# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""What the tokens of two records have in common, without the GIL. Each loop takes a range of pairs.

Rows of tokens come as starts and columns, and strings as bytes, starts and ends.
"""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memset

cdef enum:
    MOST_TOKENS = 600  # of one row, so that a huge cell costs no more than a long one
    MOST_LEFTOVERS = 14  # of one row, that are held against the other's
    MOST_SPELLED = 24  # of one row, that an acronym may stand for
    LONGEST_EDITED = 64
    NUMERAL = 1
    NEGATION = 2
    GIVEN_NAME = 4
    FILLER = 8

SORTS = {"numeral": NUMERAL, "negation": NEGATION, "given name": GIVEN_NAME, "filler": FILLER}

cdef float LEAST_EDIT_SIMILARITY = 0.6
cdef float AS_INITIAL = 0.6, AS_ABBREVIATION = 0.7, AS_PREFIX = 0.75, AS_ACRONYM = 0.85, AS_NICKNAME = 0.85, AS_PART = 0.95


cdef struct Rows:
    const int32_t* starts
    const int32_t* columns

cdef struct Row:
    const int32_t* at
    int64_t length

cdef struct Column:
    const uint8_t* data
    const int64_t* starts
    const int64_t* ends

cdef struct Text:
    const uint8_t* at
    int64_t length


cdef Rows rows_of(tuple matrix) except *:
    cdef const int32_t[::1] starts = matrix[0], columns = matrix[1]
    return Rows(&starts[0], &columns[0])


cdef inline Row row_of(Rows rows, int64_t row) noexcept nogil:
    return Row(rows.columns + rows.starts[row], min(rows.starts[row + 1] - rows.starts[row], MOST_TOKENS))


cdef Column column_of(tuple spans) except *:
    cdef const uint8_t[::1] data = spans[0]
    cdef const int64_t[::1] starts = spans[1], ends = spans[2]
    return Column(&data[0], &starts[0], &ends[0])


cdef inline Text cell(Column column, int64_t row) noexcept nogil:
    return Text(column.data + column.starts[row], column.ends[row] - column.starts[row])


cdef inline void mark(uint8_t* marks, Row row, uint8_t value) noexcept nogil:
    cdef int64_t at
    for at in range(row.length):
        marks[row.at[at]] = value


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c"0") < 10


def overlaps(
    tuple own, tuple theirs, const float[::1] weights, const int32_t[::1] left, const int32_t[::1] right,
    int64_t start, int64_t stop,
):
    """Of the weights of the shared tokens: the sum of their squares, their sum, and the greatest."""
    cdef Rows lefts = rows_of(own), rights = rows_of(theirs)
    result = np.zeros((3, stop - start), np.float32)
    cdef float[:, ::1] found = result
    cdef uint8_t[::1] marks = np.zeros(len(weights) + 1, np.uint8)
    cdef int64_t pair, at
    cdef float weight, squares, total, greatest
    cdef Row b
    with nogil:
        for pair in range(start, stop):
            if pair == start or left[pair] != left[pair - 1]:
                if pair > start:
                    mark(&marks[0], row_of(lefts, left[pair - 1]), 0)
                mark(&marks[0], row_of(lefts, left[pair]), 1)
            b, squares, total, greatest = row_of(rights, right[pair]), 0, 0, 0
            for at in range(b.length):
                weight = weights[b.at[at]] * marks[b.at[at]]
                squares, total, greatest = squares + weight * weight, total + weight, max(greatest, weight)
            found[0, pair - start], found[1, pair - start], found[2, pair - start] = squares, total, greatest
    return result


def mentions(
    tuple held, tuple value_words, tuple record_words, const float[::1] weights, const int32_t[::1] holder,
    const int32_t[::1] other, int64_t start, int64_t stop,
):
    """Which of the values of `holder` the `other` record has among its words, under whatever attributes.

    Gives the weight of the weightiest one that it has in full, and how many it has in full, in part and not at all.
    """
    cdef Rows values = rows_of(held), words = rows_of(value_words), records = rows_of(record_words)
    result = np.zeros((4, stop - start), np.float32)
    cdef float[:, ::1] found = result
    cdef uint8_t[::1] marks = np.zeros(len(weights) + 1, np.uint8)
    cdef int64_t pair, place, at
    cdef float total, shared
    cdef Row own, value
    with nogil:
        for pair in range(start, stop):
            mark(&marks[0], row_of(records, other[pair]), 1)
            own = row_of(values, holder[pair])
            for place in range(own.length):
                value, total, shared = row_of(words, own.at[place]), 0, 0
                for at in range(value.length):
                    total += weights[value.at[at]]
                    shared += weights[value.at[at]] * marks[value.at[at]]
                if shared == total:
                    found[0, pair - start] = max(found[0, pair - start], total)
                found[1 + (shared < total) + (shared == 0 < total), pair - start] += 1
            mark(&marks[0], row_of(records, other[pair]), 0)
    return result


cdef inline int64_t edit_distance(Text a, Text b, uint64_t* places) noexcept nogil:
    """Insertions, deletions, changes and swaps of neighbours. `a` has 1 to 64 bytes, and `places` is left all 0.

    This is Hyyrö's algorithm (2003): one column of the table of distances is kept as bits of its steps up and down.
    """
    cdef uint64_t up = ~<uint64_t>0, down = 0, level = 0, equal = 0, equal_before, rising, falling
    cdef int64_t at, distance = a.length
    for at in range(a.length):
        places[a.at[at]] |= <uint64_t>1 << at
    for at in range(b.length):
        equal_before, equal = equal, places[b.at[at]]
        level = ((~level & equal) << 1 & equal_before) | (((equal & up) + up) ^ up) | equal | down
        rising, falling = down | ~(level | up), level & up
        distance += <int64_t>(rising >> (a.length - 1) & 1) - <int64_t>(falling >> (a.length - 1) & 1)
        rising = rising << 1 | 1
        up, down = falling << 1 | ~(level | rising), level & rising
    for at in range(a.length):
        places[a.at[at]] = 0
    return distance


def edit_similarities(tuple own, tuple theirs, const int32_t[::1] left, const int32_t[::1] right, int64_t start, int64_t stop):
    """1 less the edits over the longer length; 0 for an empty string, and for two that are both too long."""
    cdef Column lefts = column_of(own), rights = column_of(theirs)
    result = np.zeros(stop - start, np.float32)
    cdef float[::1] found = result
    cdef uint64_t places[256]
    cdef int64_t pair
    cdef Text a, b
    with nogil:
        memset(places, 0, sizeof(places))
        for pair in range(start, stop):
            a, b = cell(lefts, left[pair]), cell(rights, right[pair])
            if a.length > b.length:
                a, b = b, a
            if 0 < a.length <= LONGEST_EDITED and b.length <= 2 * LONGEST_EDITED:
                found[pair - start] = 1 - <float>edit_distance(a, b, places) / b.length
    return result


cdef inline bint abbreviates(Text short, Text long) noexcept nogil:
    """As `intl` and `rd` do: the first and the last letter, and some of those between."""
    cdef int64_t at, found = 0
    for at in range(long.length - 1):
        found += found < short.length - 1 and long.at[at] == short.at[found]
    return found == short.length - 1 and short.at[found] == long.at[long.length - 1]


def letter_sets(tuple spellings):
    """For each word, a bit for each character that it has. Some characters share a bit."""
    cdef Column words = column_of(spellings)
    result = np.zeros(len(spellings[1]), np.uint32)
    cdef uint32_t[::1] found = result
    cdef int64_t word, at
    with nogil:
        for word in range(found.shape[0]):
            for at in range(words.starts[word], words.ends[word]):
                found[word] |= <uint32_t>1 << (words.data[at] & 31)
    return result


cdef inline int64_t bit_count(uint32_t bits) noexcept nogil:
    bits = bits - (bits >> 1 & 0x55555555U)
    bits = (bits & 0x33333333U) + (bits >> 2 & 0x33333333U)
    return <uint32_t>(((bits + (bits >> 4)) & 0x0F0F0F0FU) * 0x01010101U) >> 24


cdef struct Word:
    Text text
    uint32_t letters
    uint8_t initial
    uint8_t sort


cdef inline float word_similarity(Word* short, Word* long, uint64_t* places) noexcept nogil:
    """Of two different words. Another number is no slip."""
    cdef float similarity = 0
    if short.text.length > long.text.length:
        short, long = long, short
    cdef Text a = short.text, b = long.text
    cdef bint starts_alike = short.initial == long.initial and not short.letters & ~long.letters
    cdef bint is_prefix = starts_alike and not memcmp(a.at, b.at, a.length)
    if (short.sort | long.sort) & NUMERAL:
        return AS_PREFIX * (is_prefix and a.length > 3 and not is_digit(b.at[a.length]))
    if is_prefix:
        similarity = AS_PREFIX if a.length > 1 else AS_INITIAL
    elif starts_alike and abbreviates(a, b):
        similarity = AS_ABBREVIATION
    # Each letter that only one word has takes an edit, which rules out most pairs.
    cdef int64_t least_edits = max(
        bit_count(long.letters & ~short.letters), bit_count(short.letters & ~long.letters) + b.length - a.length
    )
    if LEAST_EDIT_SIMILARITY * b.length <= b.length - least_edits and b.length > 3 and a.length <= LONGEST_EDITED:
        similarity = max(similarity, 1 - <float>edit_distance(a, b, places) / b.length)
    return similarity * (similarity >= LEAST_EDIT_SIMILARITY)


cdef inline bint is_part(Text word, Text whole) noexcept nogil:
    """Whether a word stands in a text without blanks, other than within a longer number."""
    cdef int64_t at = 0, end, stop = min(whole.length, 4 * LONGEST_EDITED) - word.length + 1
    cdef const uint8_t* place
    while at < stop and word.length > 2:
        place = <const uint8_t*>memchr(whole.at + at, word.at[0], stop - at)
        if not place:
            break
        at, end = place - whole.at, place - whole.at + word.length
        if place[1] == word.at[1] and not memcmp(place, word.at, word.length):
            if not (at and is_digit(word.at[0]) and is_digit(whole.at[at - 1])):
                if not (end < whole.length and is_digit(whole.at[end - 1]) and is_digit(whole.at[end])):
                    return True
        at += 1
    return False


cdef inline bint has_token(Row row, int32_t token) noexcept nogil:
    cdef int64_t at
    for at in range(row.length):
        if row.at[at] == token:
            return True
    return False


cdef struct Leftovers:
    int32_t number[MOST_TOKENS]
    float similarity[MOST_TOKENS]  # to the likest word of the other row
    Word word[MOST_SPELLED]
    uint32_t initials  # of those, as in `letter_sets`
    int64_t count


cdef inline void spell_acronyms(Leftovers* short, Leftovers* long) noexcept nogil:
    """Match a word with a run of words whose initials it is; words such as `of` may be left out."""
    cdef int64_t own, first, at, found
    cdef Text acronym
    for own in range(min(short.count, MOST_LEFTOVERS)):
        acronym = short.word[own].text
        if not 2 < acronym.length < 8 or short.word[own].letters & ~long.initials:
            continue
        for first in range(min(long.count, MOST_LEFTOVERS)):
            at, found = first, 0
            while at < min(long.count, MOST_SPELLED) and found < acronym.length:
                if long.word[at].initial != acronym.at[found] and (long.word[at].text.length > 3 or not found):
                    break
                found += long.word[at].initial == acronym.at[found]
                at += 1
            if found == acronym.length:
                short.similarity[own] = max(short.similarity[own], AS_ACRONYM)
                for found in range(first, at):
                    long.similarity[found] = max(long.similarity[found], AS_ACRONYM)


def align_words(
    tuple own, tuple theirs, tuple own_texts, tuple their_texts, tuple spellings, const uint8_t[::1] sorts,
    const uint32_t[::1] letters, const int32_t[::1] sounds, tuple nicknames, const float[::1] weights,
    const float[::1] information, int64_t sides,
    const int32_t[::1] left, const int32_t[::1] right, int64_t start, int64_t stop,
):
    """Pair the words of two rows: equal ones, then slips, abbreviations, acronyms and parts of the other's text.

    Gives the rows of `words.Aligned`, for the first of the `sides` or both. The texts are without blanks.
    """
    cdef Rows rows[2]
    cdef Column texts[2]
    rows[0], rows[1], texts[0], texts[1] = rows_of(own), rows_of(theirs), column_of(own_texts), column_of(their_texts)
    cdef Column words = column_of(spellings)
    cdef Rows related = rows_of(nicknames)
    result = np.zeros((17, stop - start), np.float32)
    cdef float[:, ::1] found = result
    cdef uint8_t[::1] marks = np.zeros(len(weights) + 1, np.uint8)
    cdef uint64_t places[256]
    cdef Leftovers rest[2]
    cdef Row row[2]
    cdef int32_t ends[2]
    cdef int32_t word, other
    cdef int64_t pair, at, place, side, out
    cdef float shared, bits, matched, total, similarity, weakest, rarest
    cdef int both, either
    cdef int kinds[2]
    cdef Text text
    with nogil:
        memset(places, 0, sizeof(places))
        for pair in range(start, stop):
            out, ends[0], ends[1], weakest, rarest = pair - start, left[pair], right[pair], 1, 99
            row[0], row[1] = row_of(rows[0], ends[0]), row_of(rows[1], ends[1])
            for side in range(2):
                mark(&marks[0], row[1 - side], 1)
                rest[side].count, rest[side].initials, kinds[side], shared, bits = 0, 0, 0, 0, 0
                for at in range(row[side].length):
                    word = row[side].at[at]
                    if marks[word]:
                        shared, bits = shared + weights[word], bits + information[word]
                        continue
                    place = rest[side].count
                    rest[side].number[place], rest[side].similarity[place], rest[side].count = word, 0, place + 1
                    kinds[side] |= sorts[word]
                    if place < MOST_SPELLED and (not side or rest[0].count):
                        text = cell(words, word)
                        rest[side].word[place] = Word(text, letters[word], text.at[0], sorts[word])
                        rest[side].initials |= <uint32_t>1 << (text.at[0] & 31)
                mark(&marks[0], row[1 - side], 0)
            for at in range(min(rest[0].count, MOST_LEFTOVERS)):
                word = rest[0].number[at]
                for place in range(min(rest[1].count, MOST_LEFTOVERS)):
                    other = rest[1].number[place]
                    both, either = sorts[word] & sorts[other], sorts[word] | sorts[other]
                    if either & GIVEN_NAME and has_token(row_of(related, word), other):
                        similarity = AS_NICKNAME
                    elif either & NEGATION or (both & GIVEN_NAME and sounds[word] != sounds[other]):
                        similarity = 0
                    else:
                        similarity = word_similarity(&rest[0].word[at], &rest[1].word[place], places)
                        if not similarity:
                            continue
                        rarest = min(rarest, max(information[word], information[other]))
                    rest[0].similarity[at] = max(rest[0].similarity[at], similarity)
                    rest[1].similarity[place] = max(rest[1].similarity[place], similarity)
            for side in range(2 if rest[0].count else 0):
                spell_acronyms(&rest[side], &rest[1 - side])
            for side in range(sides):
                matched, total, text = shared, shared, cell(texts[1 - side], ends[1 - side])
                for at in range(rest[side].count):
                    word, similarity = rest[side].number[at], rest[side].similarity[at]
                    if not similarity and at < MOST_LEFTOVERS and not sorts[word] & (NEGATION | kinds[1 - side] & GIVEN_NAME):
                        similarity = AS_PART * is_part(cell(words, word), text)
                    matched, total = matched + similarity * weights[word], total + weights[word]
                    if sorts[word] & FILLER:
                        continue
                    if similarity:
                        weakest = min(weakest, similarity)
                    else:
                        found[5 + side, out] = max(found[5 + side, out], weights[word])
                        found[7 + side, out] += 1
                        found[9 + side, out] += sorts[word] & NUMERAL
                        found[11 + side, out] += (sorts[word] & NEGATION) > 0
                        found[13 + side, out] += (sorts[word] & GIVEN_NAME) > 0
                found[3 + side, out] = matched / total if total else 0
                found[15 + side, out] = not found[7 + side, out] and is_part(cell(texts[side], ends[side]), text)
            found[0, out], found[1, out], found[2, out] = bits, weakest, rarest
    return result
