# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""What the tokens of two records have in common, without the GIL. Each loop takes a range of pairs.

Rows of tokens come as starts and columns, and strings as bytes, starts and ends.
"""

import numpy as np

cimport cython
from libc.math cimport fabs, floor, isnan, sqrtf
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memset

from samewise.core.halves cimport from_half
from samewise.core.memory cimport prefetch

cdef enum:
    AHEAD = 4  # how many pairs before its use a row is fetched from memory
    LINE = 16  # tokens in a line of the processor's cache
    MOST_LINES = 8
    MOST_TOKENS = 600  # of one row, so that a huge cell costs no more than a long one
    MOST_LEFTOVERS = 14  # of one row, that are held against the other's
    MOST_SPELLED = 24  # of one row, that an acronym may stand for
    LONGEST_EDITED = 64
    NUMERAL = 1
    NEGATION = 2
    GIVEN_NAME = 4
    FILLER = 8
    NICKNAMED = 16
    MISSING = -1  # the levels of comparing.py
    EQUAL = 0
    NEAR = 2
    DIFFERENT = 6
    REMEMBERED = 12  # bits of the places for levels that were worked out before

SORTS = {"numeral": NUMERAL, "negation": NEGATION, "given name": GIVEN_NAME, "filler": FILLER, "nicknamed": NICKNAMED}

cdef float LEAST_EDIT_SIMILARITY = 0.6
cdef float AS_INITIAL = 0.6, AS_ABBREVIATION = 0.7, AS_PREFIX = 0.75, AS_ACRONYM = 0.85, AS_NICKNAME = 0.85, AS_PART = 0.95
cdef float BY_CHANCE = 0.55  # the edit similarity that unrelated texts reach
cdef float CONTRARY = 0.54  # at most, of two texts that each have a number, or a given name, that the other lacks
cdef double[5] TEXT_STEPS = [0.85, 0.7, 0.55, 0.35, 0.15]  # similarities at which levels 1 to 5 end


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


cdef inline void fetch(Rows rows, const int32_t* wanted, int64_t at, int64_t end) noexcept nogil:
    """Start loading the rows that come soon: large inputs wait for memory more than they compute."""
    cdef Row row
    cdef int64_t line
    if at + 2 * AHEAD < end:
        prefetch(rows.starts + wanted[at + 2 * AHEAD])
        row = row_of(rows, wanted[at + AHEAD])
        for line in range(min(row.length // LINE + 2, MOST_LINES)):
            prefetch(row.at + line * LINE)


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
    cdef float[::1] held = np.zeros(len(weights) + 1, np.float32)  # the weights of the left row's tokens
    cdef int64_t pair, at
    cdef float weight, squares, total, greatest
    cdef Row a = Row(NULL, 0), b
    with nogil:
        for pair in range(start, stop):
            fetch(rights, &right[0], pair, stop)
            if pair == start or left[pair] != left[pair - 1]:
                for at in range(a.length):
                    held[a.at[at]] = 0
                a = row_of(lefts, left[pair])
                for at in range(a.length):
                    held[a.at[at]] = weights[a.at[at]]
            b, squares, total, greatest = row_of(rights, right[pair]), 0, 0, 0
            for at in range(b.length):
                weight = held[b.at[at]]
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
            fetch(values, &holder[0], pair, stop)
            fetch(records, &other[0], pair, stop)
            if pair + 2 < stop and holder[pair + 2] != holder[pair + 1]:
                own = row_of(values, holder[pair + 2])
                for place in range(own.length):
                    prefetch(words.starts + own.at[place])
            if pair + 1 < stop and holder[pair + 1] != holder[pair]:
                own = row_of(values, holder[pair + 1])
                for place in range(own.length):
                    prefetch(words.columns + words.starts[own.at[place]])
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


cdef inline float edit_similarity(Text a, Text b, uint64_t* places) noexcept nogil:
    if a.length > b.length:
        a, b = b, a
    if not (0 < a.length <= LONGEST_EDITED and b.length <= 2 * LONGEST_EDITED):
        return 0
    cdef int64_t longer = b.length
    while a.length > 8 and not memcmp(a.at, b.at, 4):  # an equal start or end changes no distance
        a, b = Text(a.at + 4, a.length - 4), Text(b.at + 4, b.length - 4)
    while a.length > 8 and not memcmp(a.at + a.length - 4, b.at + b.length - 4, 4):
        a.length, b.length = a.length - 4, b.length - 4
    return 1 - <float>edit_distance(a, b, places) / longer


def edit_similarities(tuple own, tuple theirs, const int32_t[::1] left, const int32_t[::1] right, int64_t start, int64_t stop):
    """1 less the edits over the longer length; 0 for an empty string, and for two that are both too long."""
    cdef Column lefts = column_of(own), rights = column_of(theirs)
    result = np.zeros(stop - start, np.float32)
    cdef float[::1] found = result
    cdef uint64_t places[256]
    cdef int64_t pair
    with nogil:
        memset(places, 0, sizeof(places))
        for pair in range(start, stop):
            found[pair - start] = edit_similarity(cell(lefts, left[pair]), cell(rights, right[pair]), places)
    return result


cdef inline bint abbreviates(Text short, Text long) noexcept nogil:
    """As `intl` and `rd` do: the first and the last letter, and some of those between."""
    cdef int64_t at, found = 0
    for at in range(long.length - 1):
        found += found < short.length - 1 and long.at[at] == short.at[found]
    return found == short.length - 1 and short.at[found] == long.at[long.length - 1]


cdef struct Word:  # all in one place, so that a word costs one trip to memory
    int64_t start
    int32_t length
    uint32_t letters  # a bit for each character that it has; some characters share a bit
    int32_t sound
    float weight
    float information
    uint8_t initial
    uint8_t sort


def word_table(
    tuple spellings, const uint8_t[::1] sorts, const int32_t[::1] sounds, const float[::1] weights,
    const float[::1] information,
):
    """The bytes of a Word for each word."""
    cdef Column texts = column_of(spellings)
    result = np.zeros((len(sorts) + 1) * sizeof(Word), np.uint8)
    cdef uint8_t[::1] room = result
    cdef Word* words = <Word*>&room[0]
    cdef int64_t word, at
    cdef Text text
    with nogil:
        for word in range(sorts.shape[0]):
            text = cell(texts, word)
            words[word] = Word(
                texts.starts[word], <int32_t>text.length, 0, sounds[word], weights[word], information[word], text.at[0], sorts[word]
            )
            for at in range(text.length):
                words[word].letters |= <uint32_t>1 << (text.at[at] & 31)
    return result


cdef inline int64_t least_edits(const Word* a, const Word* b) noexcept nogil:
    """Each letter that only one word has takes an edit. The bits of both words are counted at once."""
    cdef uint64_t bits = <uint64_t>(a.letters & ~b.letters) << 32 | (b.letters & ~a.letters)
    bits = bits - (bits >> 1 & 0x5555555555555555ULL)
    bits = (bits & 0x3333333333333333ULL) + (bits >> 2 & 0x3333333333333333ULL)
    bits = ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x01010101U
    return max(a.length, b.length) + max(<int64_t>(bits >> 56) - a.length, <int64_t>(bits >> 24 & 255) - b.length)


cdef inline float word_similarity(const Word* short, const Word* long, const uint8_t* data, uint64_t* places) noexcept nogil:
    """Of two different words. Another number is no slip."""
    cdef float similarity = 0
    if short.length > long.length:
        short, long = long, short
    cdef Text a = Text(data + short.start, short.length), b = Text(data + long.start, long.length)
    cdef bint starts_alike = short.initial == long.initial and not short.letters & ~long.letters
    cdef bint is_prefix = starts_alike and not memcmp(a.at, b.at, a.length)
    if (short.sort | long.sort) & NUMERAL:
        return AS_PREFIX * (is_prefix and a.length > 3 and not is_digit(b.at[a.length]))
    if is_prefix:
        similarity = AS_PREFIX if a.length > 1 else AS_INITIAL
    elif starts_alike and abbreviates(a, b):
        similarity = AS_ABBREVIATION
    if LEAST_EDIT_SIMILARITY * b.length <= b.length - least_edits(short, long) and b.length > 3 and a.length <= LONGEST_EDITED:
        similarity = max(similarity, 1 - <float>edit_distance(a, b, places) / b.length)
    return similarity * (similarity >= LEAST_EDIT_SIMILARITY)


cdef inline bint may_be_alike(const Word* a, const Word* b) noexcept nogil:
    """Rules out most pairs of words, and without a branch, which the processor would often guess wrong."""
    return (a.initial == b.initial) | (a.sort & b.sort & NICKNAMED) | (5 * least_edits(a, b) <= 2 * max(a.length, b.length))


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
    const Word* word[MOST_TOKENS + 1]
    float similarity[MOST_TOKENS + 1]  # to the likest word of the other row
    int64_t count
    uint32_t initials  # of the first MOST_SPELLED, as a word's `letters`
    int sorts


cdef inline void spell_acronyms(Leftovers* short, Leftovers* long, const uint8_t* data) noexcept nogil:
    """Match a word with a run of words whose initials it is; words such as `of` may be left out."""
    cdef int64_t own, first, at, found
    cdef Text acronym
    for own in range(min(short.count, MOST_LEFTOVERS)):
        acronym = Text(data + short.word[own].start, short.word[own].length)
        if short.word[own].letters & ~long.initials or not 2 < acronym.length < 8:
            continue
        for first in range(min(long.count, MOST_LEFTOVERS)):
            at, found = first, 0
            while at < min(long.count, MOST_SPELLED) and found < acronym.length:
                if long.word[at].initial != acronym.at[found] and (long.word[at].length > 3 or not found):
                    break
                found += long.word[at].initial == acronym.at[found]
                at += 1
            if found == acronym.length:
                short.similarity[own] = max(short.similarity[own], AS_ACRONYM)
                for found in range(first, at):
                    long.similarity[found] = max(long.similarity[found], AS_ACRONYM)


cdef struct Phrases:
    Rows words
    Column texts  # without blanks
    int64_t count


cdef Phrases phrases_of(tuple given) except *:
    return Phrases(rows_of(given[0]), column_of(given[1]), len(given[1][1]))


cdef inline void fetch_phrases(
    Phrases phrases, const int32_t* firsts, const int32_t* records, int64_t at, int64_t end,
) noexcept nogil:
    """As `fetch`, for the first phrase of each record. Without `firsts`, a record has one phrase."""
    cdef int64_t later, sooner
    if at + 3 * AHEAD < end:
        later, sooner = records[at + 2 * AHEAD], records[at + AHEAD]
        if firsts:
            prefetch(firsts + records[at + 3 * AHEAD])
            later, sooner = firsts[later], firsts[sooner]
        prefetch(phrases.words.starts + later)
        prefetch(phrases.texts.starts + later)
        if sooner < phrases.count:
            prefetch(phrases.words.columns + phrases.words.starts[sooner])
            prefetch(phrases.texts.data + phrases.texts.starts[sooner])


cdef struct Alignment:  # as words.Aligned
    float information
    float weakest
    float commonest_slip
    float matched[2]
    float rarest_unmatched[2]
    float unmatched[2]
    float numerals[2]
    float negations[2]
    float given_names[2]
    float quoted[2]


@cython.final
cdef class Aligner:
    """Pairs the words of two phrases: equal ones, then slips, abbreviations, acronyms and parts of the other's text."""

    cdef const Word* words
    cdef const uint8_t* data
    cdef Rows nicknames
    cdef Phrases own, theirs
    cdef uint8_t[::1] marks
    cdef uint64_t places[256]
    cdef Leftovers rest[2]
    cdef Alignment found

    def __init__(self, tuple vocabulary, tuple own, tuple theirs):
        cdef const uint8_t[::1] table = vocabulary[0], data = vocabulary[1]
        self.words, self.data, self.nicknames = <const Word*>&table[0], &data[0], rows_of(vocabulary[2])
        self.own, self.theirs = phrases_of(own), phrases_of(theirs)
        self.marks = np.zeros(len(table) // sizeof(Word), np.uint8)

    cdef inline float marked_information(self, Row row) noexcept nogil:
        cdef float bits = 0
        cdef int64_t at
        for at in range(row.length):
            bits += self.words[row.at[at]].information * self.marks[row.at[at]]
        return bits

    cdef inline float leave_over(self, Row a, Row b) noexcept nogil:
        """Find the words of each row that the other lacks. Returns the weight of the shared ones."""
        cdef uint8_t* marks = &self.marks[0]
        cdef const Word* word
        cdef int64_t at, count = 0
        cdef float shared = 0, bits = 0
        cdef uint8_t is_shared
        mark(marks, a, 1)
        for at in range(b.length):
            word, is_shared = self.words + b.at[at], marks[b.at[at]]
            shared, bits = shared + word.weight * is_shared, bits + word.information * is_shared
            self.rest[1].word[count], marks[b.at[at]] = word, 0
            count += 1 - is_shared
        self.rest[1].count, count = count, 0
        for at in range(a.length):
            self.rest[0].word[count] = self.words + a.at[at]
            count += marks[a.at[at]]
            marks[a.at[at]] = 0
        self.rest[0].count, self.found.information = count, bits
        return shared

    cdef inline void pair_leftovers(self) noexcept nogil:
        cdef Leftovers* rest = self.rest
        cdef const Word* word
        cdef const Word* other
        cdef int64_t at, place
        cdef float similarity
        for at in range(min(rest[0].count, MOST_LEFTOVERS)):
            word = rest[0].word[at]
            for place in range(min(rest[1].count, MOST_LEFTOVERS)):
                other = rest[1].word[place]
                if not may_be_alike(word, other):
                    continue
                if word.sort & other.sort & NICKNAMED and (word.sort | other.sort) & GIVEN_NAME and has_token(
                    row_of(self.nicknames, word - self.words), <int32_t>(other - self.words)
                ):
                    similarity = AS_NICKNAME
                elif (word.sort | other.sort) & NEGATION or (word.sort & other.sort & GIVEN_NAME and word.sound != other.sound):
                    continue
                else:
                    similarity = word_similarity(word, other, self.data, self.places)
                    if not similarity:
                        continue
                    self.found.commonest_slip = min(self.found.commonest_slip, max(word.information, other.information))
                rest[0].similarity[at] = max(rest[0].similarity[at], similarity)
                rest[1].similarity[place] = max(rest[1].similarity[place], similarity)
        spell_acronyms(&rest[0], &rest[1], self.data)
        spell_acronyms(&rest[1], &rest[0], self.data)

    cdef void align(self, int64_t left, int64_t right, int sides) noexcept nogil:
        """Fill `found`, for the first of the `sides` or both."""
        cdef Alignment* found = &self.found
        cdef Leftovers* rest
        cdef const Word* word
        cdef Text texts[2]
        cdef int64_t side, at
        cdef float shared, matched, total, similarity
        cdef int barred
        memset(found, 0, sizeof(Alignment))
        found.weakest, found.commonest_slip = 1, 99
        texts[0], texts[1] = cell(self.own.texts, left), cell(self.theirs.texts, right)
        shared = self.leave_over(row_of(self.own.words, left), row_of(self.theirs.words, right))
        for side in range(2 if self.rest[0].count else sides):
            rest = &self.rest[side]
            rest.initials, rest.sorts = 0, 0
            for at in range(rest.count):
                rest.similarity[at] = 0
                rest.sorts |= rest.word[at].sort
                rest.initials |= <uint32_t>(at < MOST_SPELLED) << (rest.word[at].initial & 31)
        if self.rest[0].count and self.rest[1].count:
            self.pair_leftovers()
        for side in range(sides):
            rest, matched, total = &self.rest[side], shared, shared
            barred = NEGATION | self.rest[1 - side].sorts & GIVEN_NAME
            for at in range(rest.count):
                word, similarity = rest.word[at], rest.similarity[at]
                if not similarity and at < MOST_LEFTOVERS and not word.sort & barred:
                    similarity = AS_PART * is_part(Text(self.data + word.start, word.length), texts[1 - side])
                matched, total = matched + similarity * word.weight, total + word.weight
                if word.sort & FILLER:
                    continue
                if similarity:
                    found.weakest = min(found.weakest, similarity)
                else:
                    found.rarest_unmatched[side] = max(found.rarest_unmatched[side], word.weight)
                    found.unmatched[side] += 1
                    found.numerals[side] += word.sort & NUMERAL
                    found.negations[side] += (word.sort & NEGATION) > 0
                    found.given_names[side] += (word.sort & GIVEN_NAME) > 0
            found.matched[side] = matched / total if total else 0
            found.quoted[side] = not found.unmatched[side] and is_part(texts[side], texts[1 - side])


def align_words(
    tuple vocabulary, tuple own, tuple theirs, const int32_t[::1] left, const int32_t[::1] right, int64_t start, int64_t stop,
):
    """The rows of `words.Aligned`."""
    cdef Aligner aligner = Aligner(vocabulary, own, theirs)
    result = np.empty((stop - start, sizeof(Alignment) // sizeof(float)), np.float32)
    cdef float[:, ::1] found = result
    cdef int64_t pair
    with nogil:
        for pair in range(start, stop):
            fetch_phrases(aligner.theirs, NULL, &right[0], pair, stop)
            aligner.align(left[pair], right[pair], 2)
            (<Alignment*>&found[pair - start, 0])[0] = aligner.found
    return np.ascontiguousarray(result.T)


def best_mentioned(
    tuple vocabulary, tuple names, tuple wholes, const int32_t[::1] starts, const float[::1] weights,
    const int32_t[::1] holder, const int32_t[::1] other, int64_t start, int64_t stop,
):
    """The rows of `Words.best_mentioned`, but the weight without its logarithm."""
    cdef Aligner aligner = Aligner(vocabulary, names, wholes)
    cdef Alignment* aligned = &aligner.found
    result = np.zeros((5, stop - start), np.float32)
    cdef float[:, ::1] found = result
    cdef int64_t pair, out, first, last, step, name, heaviest, chosen
    cdef float best, weight, score, one = 1, hundred = 100
    with nogil:
        for pair in range(start, stop):
            out, first, last, best = pair - start, starts[holder[pair]], starts[holder[pair] + 1], -1
            fetch_phrases(aligner.own, &starts[0], &holder[0], pair, stop)
            fetch_phrases(aligner.theirs, NULL, &other[0], pair, stop)
            prefetch(&weights[starts[holder[min(pair + AHEAD, stop - 1)]]])
            heaviest = chosen = first
            for name in range(first, last):
                heaviest = name if weights[name] > weights[heaviest] else heaviest
            for step in range(first, last):  # the heaviest first: if that is mentioned, no other can beat it
                name = heaviest if step == first else step - (step <= heaviest)
                if one + weights[name] / hundred < best:
                    continue
                aligner.align(name, other[pair], 1)
                weight = weights[name] * (aligned.matched[0] * aligned.matched[0])
                score = aligned.matched[0] + weight / hundred
                if score > best or (score == best and name < chosen):
                    best, chosen = score, name
                    found[0, out], found[1, out] = aligned.matched[0], aligned.rarest_unmatched[0]
                    found[2, out], found[3, out], found[4, out] = aligned.numerals[0] > 0, aligned.quoted[0], weight
    return result


cdef struct Cells:
    const int32_t* starts  # of each record's
    const int32_t* value
    int64_t count
    Rows held  # each record's values under any attribute


cdef Cells cells_of(tuple given) except *:
    cdef const int32_t[::1] starts = given[0], value = given[1]
    return Cells(&starts[0], &value[0], len(value), rows_of(given[2]))


cdef inline bint holds(Cells cells, int64_t record, int32_t value) noexcept nogil:
    cdef int64_t low = cells.held.starts[record], length = cells.held.starts[record + 1] - low
    while length > 1:
        low += (length >> 1) * (cells.held.columns[low + (length >> 1)] <= value)
        length -= length >> 1
    return cells.held.columns[low] == value


@cython.final
cdef class Grader:
    """Gives two cells of a field their level."""

    cdef Aligner aligner
    cdef const double[::1] magnitudes, numbers, dates, gap_steps
    cdef const uint8_t[::1] has_unit
    cdef bint joined, is_code, is_email

    def __init__(self, Aligner aligner, tuple quantities, tuple ways):
        self.aligner = aligner
        self.magnitudes, self.numbers, self.dates, self.has_unit, self.gap_steps = quantities
        self.joined, self.is_code, self.is_email = ways

    cdef inline bint are_quantities(self, int32_t first, int32_t second) noexcept nogil:
        return not self.joined and not isnan(self.magnitudes[first] + self.magnitudes[second])

    cdef inline bint are_equal(self, int64_t a, int64_t b, int32_t first, int32_t second) noexcept nogil:
        """Punctuation says nothing, but in an email address."""
        if first == second and not self.joined:
            return True
        cdef Text own = cell(self.aligner.own.texts, a), theirs = cell(self.aligner.theirs.texts, b)
        if own.length != theirs.length or not 0 < own.length <= LONGEST_EDITED or self.is_email:
            return False
        return not memcmp(own.at, theirs.at, own.length) and not self.are_quantities(first, second)

    cdef inline int text_level(self, int64_t a, int64_t b, float edits) noexcept nogil:
        cdef Alignment* words = &self.aligner.found
        cdef int step, level = 1
        self.aligner.align(a, b, 2)
        cdef float similarity = max(sqrtf(words.matched[0] * words.matched[1]), edits * (edits >= BY_CHANCE))
        if not self.is_code and (words.numerals[0] * words.numerals[1] or words.given_names[0] * words.given_names[1]):
            similarity = min(similarity, CONTRARY)
        for step in range(5):
            level += similarity < TEXT_STEPS[step]
        return level

    cdef inline int quantity_level(self, int32_t first, int32_t second, float edits, int64_t length) noexcept nogil:
        """Of different numbers or dates."""
        cdef double x = self.magnitudes[first], y = self.magnitudes[second]
        cdef double gap = fabs(x - y) / (fabs(x) + fabs(y) + 1e-300)
        cdef int step, level = 1
        x, y = self.numbers[first], self.numbers[second]
        if x == floor(self.dates[second] / 10000) or y == floor(self.dates[first] / 10000):  # a date and its year
            return EQUAL + 1
        if self.has_unit[first] and self.has_unit[second] and x == y:  # as $5 and €5
            return DIFFERENT
        for step in range(self.gap_steps.shape[0]):
            level += not gap < self.gap_steps[step]
        # One digit changed is a slip in a date or a code of some length, but another amount in a price or a measure.
        if (1 - <double>edits) * length < 1.5 and length > 3 and not (x > floor(x) or y > floor(y) or x * y < 0):
            return min(level, NEAR if length > 4 else NEAR + 1)
        return level

    cdef int level(self, int64_t a, int64_t b, int32_t first, int32_t second) noexcept nogil:
        """Of cells that are not equal."""
        cdef Text own = cell(self.aligner.own.texts, a), theirs = cell(self.aligner.theirs.texts, b)
        cdef int64_t longer = max(own.length, theirs.length)
        if self.are_quantities(first, second):
            return self.quantity_level(first, second, edit_similarity(own, theirs, self.aligner.places), longer)
        if 2 * min(own.length, theirs.length) <= longer:  # too unequal to reach BY_CHANCE
            return self.text_level(a, b, 0)
        return self.text_level(a, b, edit_similarity(own, theirs, self.aligner.places))


cdef int64_t settle(
    Cells own, Cells theirs, const float* value_information, bint joined, const int32_t* left, const int32_t* right,
    int64_t count, float[:, ::1] found, int32_t[:, ::1] rest,
) noexcept nogil:
    """Most pairs lack a value or have one and the same, and need no look at any text.

    The others go into `rest`, as their places and both ends. Returns how many they are.
    """
    cdef int64_t pair, a, b, own_count, their_count, left_over = 0
    cdef int32_t value
    cdef int is_missing, is_same
    for pair in range(count):
        prefetch(theirs.starts + right[min(pair + 8 * AHEAD, count - 1)])
        prefetch(theirs.value + theirs.starts[right[min(pair + 4 * AHEAD, count - 1)]])
        a, b = own.starts[left[pair]], theirs.starts[right[pair]]
        own_count, their_count = own.starts[left[pair] + 1] - a, theirs.starts[right[pair] + 1] - b
        value, is_missing = own.value[min(a, own.count - 1)], own_count * their_count == 0
        is_same = (own_count * their_count == 1) & (value == theirs.value[min(b, theirs.count - 1)]) & (not joined)
        found[0, pair] = MISSING * is_missing
        if value_information:
            found[1, pair] = max(value_information[value], 0) * is_same
        rest[0, left_over], rest[1, left_over], rest[2, left_over] = <int32_t>pair, left[pair], right[pair]
        left_over += 1 - (is_missing | is_same)
    return left_over


def agreements(
    tuple vocabulary, tuple own_phrases, tuple their_phrases, tuple own_cells, tuple their_cells, tuple quantities,
    tuple ways, const float[::1] value_information, const int32_t[::1] left, const int32_t[::1] right, int64_t start,
    int64_t stop,
):
    """The rows of `comparing.Agreement`. Equal cells have the information of their value, if any is given."""
    cdef Aligner aligner = Aligner(vocabulary, own_phrases, their_phrases)
    cdef Grader grader = Grader(aligner, quantities, ways)
    cdef Cells own = cells_of(own_cells), theirs = cells_of(their_cells)
    result = np.zeros((2, stop - start), np.float32)
    cdef float[:, ::1] found = result
    cdef int64_t[::1] keys = np.full(1 << REMEMBERED, -1)
    cdef uint8_t[::1] levels = np.empty(1 << REMEMBERED, np.uint8)
    cdef int32_t[:, ::1] rest = np.empty((3, stop - start + 1), np.int32)
    cdef int64_t pair, count, a, b, key, slot
    cdef int32_t first, second, one, other
    cdef int best, level
    cdef float bits
    cdef bint is_equal
    if not (own.count and theirs.count):
        result[0] = MISSING
        return result
    cdef const float* informed = NULL if value_information is None else &value_information[0]
    with nogil:
        count = settle(own, theirs, informed, grader.joined, &left[start], &right[start], stop - start, found, rest)
        for pair in range(count):
            fetch_phrases(aligner.theirs, theirs.starts, &rest[2, 0], pair, count)
            one, other, best, bits = rest[1, pair], rest[2, pair], DIFFERENT, 0
            for a in range(own.starts[one], own.starts[one + 1]):
                mark(&aligner.marks[0], row_of(aligner.own.words, a), 1)
                for b in range(theirs.starts[other], theirs.starts[other + 1]):
                    first, second = own.value[a], theirs.value[b]
                    is_equal = grader.are_equal(a, b, first, second)
                    best = EQUAL if is_equal else best
                    if is_equal and informed:
                        bits = max(bits, informed[first])
                    elif first != second or grader.joined:
                        bits = max(bits, aligner.marked_information(row_of(aligner.theirs.words, b)))
                mark(&aligner.marks[0], row_of(aligner.own.words, a), 0)
            for a in range(own.starts[one], own.starts[one + 1]):
                for b in range(theirs.starts[other], theirs.starts[other + 1]):
                    if best <= EQUAL + 1:
                        break
                    first, second = own.value[a], theirs.value[b]
                    key = <int64_t>first << 32 | second
                    slot = <uint64_t>key * 0x9E3779B97F4A7C15ULL >> (64 - REMEMBERED)
                    if keys[slot] != key or grader.joined:
                        keys[slot], levels[slot] = key, grader.level(a, b, first, second)
                    level = levels[slot]
                    # Each record may have the other's value elsewhere, as when given name and surname were swapped.
                    if min(level, best) > NEAR and holds(own, one, second) and holds(theirs, other, first):
                        level = NEAR
                    best = min(best, level)
            found[0, rest[0, pair]], found[1, rest[0, pair]] = best, bits
    return result


def looked_up(const int8_t[:, ::1] levels, const float[:, ::1] tables):
    """Each level's entry in its field's table, which starts at MISSING."""
    result = np.empty((levels.shape[0], levels.shape[1]), np.float32)
    cdef float[:, ::1] found = result
    cdef int64_t field, pair
    with nogil:
        for field in range(levels.shape[0]):
            for pair in range(levels.shape[1]):
                found[field, pair] = tables[field, levels[field, pair] - MISSING]
    return result


def adjust_for_frequency(float[::1] weights, const int8_t[::1] levels, const uint16_t[::1] information, double log_m):
    """Where two values are equal, move the weight halfway to that of this very value. `information` is float16."""
    cdef float[2] choices  # a branch would often be guessed wrong
    cdef double own
    cdef int64_t pair
    with nogil:
        for pair in range(weights.shape[0]):
            own = min(from_half(information[pair]), 14) + log_m
            choices[0], choices[1] = weights[pair], <float>(((own + fabs(own)) / 2 + weights[pair]) / 2)
            weights[pair] = choices[<int>(levels[pair] == EQUAL)]
