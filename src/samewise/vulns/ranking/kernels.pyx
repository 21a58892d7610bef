# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The loops over (report, candidate). `candidates` has a row for each report, padded with -1. None holds the GIL."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

cdef enum:
    SIEVE = 16384  # slots of the filter that spares most searches for a term
    GRAM_BITS = 16
    WINDOW = 8  # words that count as one place in a text
    TILE = 64  # rows that walk down a tree together, so that their loads overlap

cdef uint64_t FNV_PRIME = 0x100000001B3ULL, MIX = 0x9E3779B97F4A7C15ULL


cdef inline int64_t find(const int32_t* terms, int64_t low, int64_t high, int32_t term) noexcept nogil:
    """The term's place in a sorted stretch that is not empty, or -1."""
    cdef int64_t size = high - low, half
    while size > 1:
        half = size >> 1
        low += half if terms[low + half] <= term else 0
        size -= half
    return low if terms[low] == term else -1


def shared_terms(left, right, const uint16_t[::1] right_fields, const int32_t[:, ::1] candidates):
    """Every term that a report and a candidate share: the pair's number, the term's place in `left`, and the
    fields in which the candidate has it. Each row of `left` is sorted."""
    cdef const int64_t[::1] left_starts = left.starts, right_starts = right.starts
    cdef const int32_t[::1] mine = left.values, theirs = right.values
    cdef int64_t row, column, at, place, count = 0, width = candidates.shape[1]
    cdef int32_t cve
    cdef uint8_t sieve[SIEVE]
    for row in range(candidates.shape[0]):
        for column in range(width):
            if (cve := candidates[row, column]) >= 0:
                count += min(left_starts[row + 1] - left_starts[row], right_starts[cve + 1] - right_starts[cve])
    result = np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count, np.uint16)
    cdef int32_t[::1] pairs = result[0], places = result[1]
    cdef uint16_t[::1] fields = result[2]
    with nogil:
        count = 0
        for row in range(candidates.shape[0]):
            memset(sieve, 0, SIEVE)
            for at in range(left_starts[row], left_starts[row + 1]):
                sieve[mine[at] & (SIEVE - 1)] = 1
            for column in range(width):
                cve = candidates[row, column]
                if cve < 0:
                    continue
                for at in range(right_starts[cve], right_starts[cve + 1]):
                    if sieve[theirs[at] & (SIEVE - 1)]:
                        place = find(&mine[0], left_starts[row], left_starts[row + 1], theirs[at])
                        if place >= 0:
                            pairs[count], places[count], fields[count] = row * width + column, place, right_fields[at]
                            count += 1
    return tuple(values[:count] for values in result)


def sum_by_comparison(const int32_t[::1] pairs, const uint32_t[::1] comparisons, const float[::1] weights,
                      int size, int64_t pair_count):
    """Add each weight to its pair's total in every comparison whose bit is set."""
    totals = np.zeros((size, pair_count), np.float32)
    cdef float[:, ::1] out = totals
    cdef int64_t at
    cdef uint32_t bits
    with nogil:
        for at in range(pairs.shape[0]):
            bits = comparisons[at]
            while bits:
                out[lowest_bit(bits), pairs[at]] += weights[at]
                bits &= bits - 1
    return totals


cdef inline int64_t grams(const uint8_t* text, int64_t length, int size, bint by_word, uint16_t* out) noexcept nogil:
    """Hashes of every `size` words, or letters, in a row. Only ASCII letters and digits count, in either case."""
    cdef uint64_t window = 0, word = 0
    cdef int64_t at, units = 0, count = 0
    cdef uint8_t letter
    for at in range(length + 1):
        letter = text[at] if at < length else 0
        if <uint8_t>((letter | 32) - 97) < 26 or <uint8_t>(letter - 48) < 10:
            word = (word ^ (letter | 32)) * FNV_PRIME
            if by_word:
                continue
        if word:
            window = (window << 12) | ((word * MIX) >> 52)
            word = 0
            units += 1
            if units >= size:
                out[count] = ((window << (64 - 12 * size) >> (64 - 12 * size)) * MIX) >> (64 - GRAM_BITS)
                count += 1
    return count


def shared_grams(left, right, const int32_t[:, ::1] candidates, int size, bint by_word):
    """The shares of the report's and of the candidate's distinct n-grams that both have. `size` is at most 5."""
    cdef const int64_t[::1] left_starts = left.starts, right_starts = right.starts
    cdef const uint8_t[::1] mine = left.values, theirs = right.values
    shares = np.zeros((2, candidates.shape[0], candidates.shape[1]), np.float32)
    cdef float[:, :, ::1] out = shares
    cdef int64_t longest = 1 << 14  # bytes of a text that are compared
    cdef uint16_t[::1] buffer = np.empty(longest + 1, np.uint16)
    cdef int32_t[:, ::1] seen = np.zeros((1 << GRAM_BITS, 2), np.int32)
    cdef int64_t row, column, at, length, own, other, both
    cdef int32_t cve, stamp = 0, fresh
    with nogil:
        for row in range(candidates.shape[0]):
            own, length = 0, min(left_starts[row + 1] - left_starts[row], longest)
            for at in range(grams(&mine[left_starts[row]], length, size, by_word, &buffer[0])):
                own += seen[buffer[at], 0] != row + 1
                seen[buffer[at], 0] = row + 1
            for column in range(candidates.shape[1]):
                cve = candidates[row, column]
                if cve < 0 or not own:
                    continue
                stamp += 1
                other, both, length = 0, 0, min(right_starts[cve + 1] - right_starts[cve], longest)
                for at in range(grams(&theirs[right_starts[cve]], length, size, by_word, &buffer[0])):
                    fresh = seen[buffer[at], 1] != stamp
                    other += fresh
                    both += fresh & (seen[buffer[at], 0] == row + 1)
                    seen[buffer[at], 1] = stamp
                out[0, row, column], out[1, row, column] = <float>both / own, <float>both / max(other, 1)
    return shares


cdef inline int lowest_bit(uint64_t bits) noexcept nogil:
    """Its place, which stands in the exponent of the power of two as a double."""
    cdef double power = <double><int64_t>(bits & (~bits + 1))
    memcpy(&bits, &power, 8)
    return (bits >> 52 & 2047) - 1023


cdef inline float weigh(uint64_t places, const float* weights) noexcept nogil:
    cdef float total = 0
    while places:
        total, places = total + weights[lowest_bit(places)], places & (places - 1)
    return total


cdef inline int gram_slot(uint64_t letters) noexcept nogil:
    return <uint32_t>letters * MIX >> 54


cdef inline int spells_out(uint64_t brief, const uint64_t* words, int64_t count) noexcept nogil:
    """How many of these words have the letters of `brief` as their initials; 0 unless it is all, and three or more."""
    cdef int size = 0
    while brief and size < count and brief & 255 == words[size] & 255:
        brief, size = brief >> 8, size + 1
    return size if size >= 3 and not brief else 0


cdef inline bint akin(uint64_t one, uint64_t other) noexcept nogil:
    """Whether the first four letters of one word stand in the other, or one's only three begin it."""
    cdef int shift
    if not (one >> 24 and other >> 24):
        return one >> 16 and other >> 16 and not (one ^ other) & 0xFFFFFF
    for shift in range(0, 40, 8):
        if <uint32_t>one == <uint32_t>(other >> shift) or <uint32_t>other == <uint32_t>(one >> shift):
            return True
    return False


def word_order(left, right, int width):
    """How the first words of each report, 64 at most, stand in its `width` candidates: the measures of wording.ORDER."""
    cdef const int64_t[::1] left_starts = left.starts, right_starts = right.starts
    cdef const uint64_t[::1] mine = left.keys, theirs = right.keys, my_letters = left.letters, their_letters = right.letters
    cdef const float[::1] my_weights = left.weights, their_weights = right.weights
    measures = np.zeros((right_starts.shape[0] - 1, 14), np.float32)
    cdef float[:, ::1] out = measures
    cdef uint64_t[::1] places = np.empty(np.diff(right.starts).max(initial=0) + WINDOW, np.uint64)
    # Which of the report's words may have a key, an initial, four letters at their start, and four anywhere.
    cdef uint64_t[:, ::1] having = np.empty((4, 1024), np.uint64)
    cdef uint64_t maybe, letters, found, pairs, triples, near, window, early, alike, one = 1
    cdef const float* weights
    cdef float run, best_run, best_window, unexplained, rarest_unexplained, rarest_missing, rarest_found
    cdef int64_t pair, first, start, size, length, at, other, step, opening, rarest_at
    with nogil:
        for pair in range(out.shape[0]):
            first, start = left_starts[pair // width], right_starts[pair]
            size, length = left_starts[pair // width + 1] - first, right_starts[pair + 1] - start
            weights = &my_weights[first]
            if pair % width == 0:
                memset(&having[0, 0], 0, 8 * 4 * 1024)
                for at in range(size):
                    letters = my_letters[first + at]
                    having[0, mine[first + at] & 1023] |= one << at
                    having[1, letters & 255] |= one << at
                    having[2, gram_slot(letters)] |= one << at
                    for step in range(8, 40, 8):
                        having[3, gram_slot(letters >> step)] |= one << at
            memset(&places[0], 0, 8 * (length + WINDOW))
            for other in range(length):
                maybe = having[0, theirs[start + other] & 1023]
                while maybe:
                    at, maybe = lowest_bit(maybe), maybe & (maybe - 1)
                    places[other] |= <uint64_t>(mine[first + at] == theirs[start + other]) << at
            found = pairs = triples = near = early = alike = 0
            best_run = best_window = unexplained = rarest_unexplained = rarest_missing = rarest_found = 0
            opening = rarest_at = 99
            for other in range(length):
                if not places[other]:
                    unexplained += their_weights[start + other]
                    rarest_unexplained = max(rarest_unexplained, their_weights[start + other])
                    continue
                window = 0
                for step in range(WINDOW):
                    window |= places[other + step]
                best_window = max(best_window, weigh(window, weights))
                found, early = found | places[other], early | (places[other] if other < WINDOW else 0)
                opening = min(opening, other) if places[other] & 3 else opening
                pairs |= places[other] & places[other + 1] >> 1
                triples |= places[other] & places[other + 1] >> 1 & places[other + 2] >> 2
                window = places[other + 1] | places[other + 2] | places[other + 3]
                near |= (places[other] & window >> 1) | (places[other] >> 1 & window)
                maybe = places[other]
                while maybe:
                    at, maybe, run, step = lowest_bit(maybe), maybe & (maybe - 1), 0, 0
                    while at + step < size and places[other + step] >> (at + step) & 1:
                        run, step = run + weights[at + step], step + 1
                    best_run = max(best_run, run if step > 1 else 0)
                    if weights[at] > rarest_found:
                        rarest_found, rarest_at = weights[at], other
            for other in range(length):
                letters = their_letters[start + other]
                maybe = having[1, letters & 255] | having[3, gram_slot(letters)]
                for step in range(8, 40, 8):
                    maybe |= having[2, gram_slot(letters >> step)]
                maybe &= ~found
                while maybe:
                    at, maybe = lowest_bit(maybe), maybe & (maybe - 1)
                    if akin(my_letters[first + at], letters) and not places[other]:
                        alike |= one << at
                    elif spells_out(my_letters[first + at], &their_letters[start + other], length - other):
                        alike |= one << at
                    elif step := spells_out(letters, &my_letters[first + at], size - at):
                        alike |= ((one << step) - 1) << at
            for at in range(size):
                if not (found | alike) >> at & 1:
                    rarest_missing = max(rarest_missing, weights[at])
            out[pair, 0], out[pair, 1] = weigh(found, weights), weigh(found | alike, weights)
            out[pair, 2] = weigh(pairs, weights) + weigh(pairs << 1, weights)
            out[pair, 3] = weigh(near, weights) + weigh(near << 1, weights)
            out[pair, 4] = weigh(triples | triples << 1 | triples << 2, weights)
            out[pair, 5], out[pair, 6], out[pair, 7] = best_run, best_window, weigh(early, weights)
            out[pair, 8], out[pair, 9], out[pair, 10] = weigh(alike & ~found, weights), rarest_missing, opening
            out[pair, 11], out[pair, 12], out[pair, 13] = rarest_at, unexplained, rarest_unexplained
    return measures


def predict(const float[:, ::1] features, const int32_t[:, ::1] splits, const float[:, ::1] thresholds,
            const float[:, ::1] leaves):
    """The sum of complete binary trees, each stored level by level, for every column of `features`."""
    cdef int64_t rows = features.shape[1], start = 0, tree, inner = splits.shape[1], level
    scores = np.zeros(rows, np.float32)
    cdef float[::1] out = scores
    cdef float[:, ::1] tile = np.zeros((features.shape[0] + 1, TILE), np.float32)
    cdef const float* values = &tile[0, 0]
    cdef const float* limits
    cdef const int32_t* asked
    cdef int32_t nodes[TILE]
    cdef int32_t node
    cdef int at, count, feature
    with nogil:
        while start < rows:
            count = min(TILE, rows - start)
            for feature in range(features.shape[0]):
                for at in range(count):
                    tile[feature, at] = features[feature, start + at]
            for tree in range(splits.shape[0]):
                asked, limits = &splits[tree, 0], &thresholds[tree, 0]
                for at in range(TILE):
                    nodes[at] = 1 + (values[asked[0] * TILE + at] > limits[0])
                level = 1
                while level < inner:
                    for at in range(TILE):
                        node = nodes[at]
                        nodes[at] = 2 * node + 1 + (values[asked[node] * TILE + at] > limits[node])
                    level = 2 * level + 1
                for at in range(count):
                    out[start + at] += leaves[tree, nodes[at] - inner]
            start += TILE
    return scores
