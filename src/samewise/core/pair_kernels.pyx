# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The inner loops over pairs and their scores. They run without the GIL."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from samewise.core.memory cimport prefetch

cdef enum:
    AHEAD = 16  # how many items before its use a group is fetched from memory


def distinct_pairs(const int64_t[::1] keys):
    """The upper and the lower halves of sorted keys, each key once."""
    lefts, rights = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    cdef int32_t[::1] left = lefts, right = rights
    cdef int64_t item, count = 0, last = -1
    with nogil:
        for item in range(keys.shape[0]):
            left[count], right[count] = <int32_t>(keys[item] >> 32), <int32_t>keys[item]
            count += keys[item] != last
            last = keys[item]
    return lefts[:count], rights[:count]


def find_in_rows(
    const int64_t[::1] starts, const int32_t[::1] columns, const int32_t[::1] rows, const int32_t[::1] wanted,
):
    """Where each wanted column stands among the sorted columns of its row, or -1."""
    result = np.empty(len(rows), np.int64)
    cdef int64_t[::1] found = result
    cdef int64_t item, low, length
    with nogil:
        for item in range(rows.shape[0]):
            low = length = 0
            if 0 <= rows[item] < starts.shape[0] - 1:
                low = starts[rows[item]]
                length = starts[rows[item] + 1] - low
            while length > 1:
                low += (length >> 1) * (columns[low + (length >> 1)] <= wanted[item])
                length -= length >> 1
            found[item] = low if length and columns[low] == wanted[item] else -1
    return result


cdef inline int32_t root_of(int32_t* parents, int32_t item) noexcept nogil:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


def components(const int32_t[::1] left, const int32_t[::1] right, int64_t count):
    """For each item, the first that the pairs connect it with, by union-find."""
    result = np.arange(count, dtype=np.int32)
    cdef int32_t[::1] parents = result
    cdef int64_t item
    cdef int32_t one, other
    with nogil:
        for item in range(left.shape[0]):
            one, other = root_of(&parents[0], left[item]), root_of(&parents[0], right[item])
            parents[max(one, other)] = min(one, other)
        for item in range(count):
            parents[item] = parents[parents[item]]
    return result


cdef inline int32_t ordered(int32_t bits) noexcept nogil:
    """The bits of a float as a number that sorts as the float does, and back again."""
    return bits ^ <int32_t>(<uint32_t>(bits >> 31) >> 1)


cdef inline int64_t rank_key(float value, int32_t item) noexcept nogil:
    """Higher for a higher value and, among equal ones, for an earlier item."""
    cdef int32_t bits
    value += 0  # -0 becomes 0
    memcpy(&bits, &value, 4)
    return ordered(bits) * (<int64_t>1 << 32) + <uint32_t>(-2 - item)


cdef inline void insert(int64_t* kept, int64_t count, int64_t key) noexcept nogil:
    """Without a branch, which the processor would often guess wrong."""
    cdef int64_t place, held
    for place in range(count):
        held = kept[place]
        kept[place], key = max(held, key), min(held, key)


def best_in_groups(const int32_t[::1] groups, const float[::1] values, int64_t count, int64_t k):
    cdef int64_t[::1] keys = np.full(count * k, rank_key(-INFINITY, -1))
    best, scores = np.empty(count * k, np.int32), np.empty(count * k, np.int32)
    cdef int32_t[::1] items = best, bits = scores
    cdef int64_t item, coming
    with nogil:
        for item in range(groups.shape[0]):
            coming = groups[min(item + AHEAD, groups.shape[0] - 1)] * k
            prefetch(&keys[coming])
            prefetch(&keys[coming + k - 1])
            if values[item] > -INFINITY:
                insert(&keys[groups[item] * k], k, rank_key(values[item], <int32_t>item))
        for item in range(count * k):
            items[item], bits[item] = -2 - <int32_t>keys[item], ordered(<int32_t>(keys[item] >> 32))
    return best.reshape(count, k), scores.view(np.float32).reshape(count, k)


def among_best(const int32_t[::1] groups, const float[::1] values, const int64_t[::1] starts):
    """Whether each item is among the best of its group, which has the places from its start to the next."""
    cdef int64_t[::1] keys = np.full(starts[len(starts) - 1] + 1, rank_key(-INFINITY, -1))
    result = np.zeros(len(groups) + 1, bool)  # the first takes the empty places
    cdef uint8_t[::1] chosen = result.view(np.uint8)
    cdef int64_t item, first
    with nogil:
        for item in range(groups.shape[0]):
            if item + 2 * AHEAD < groups.shape[0]:
                prefetch(&starts[groups[item + 2 * AHEAD]])
                prefetch(&keys[starts[groups[item + AHEAD]]])
                prefetch(&keys[starts[groups[item + AHEAD] + 1] - 1])
            if values[item] > -INFINITY:
                first = starts[groups[item]]
                insert(&keys[first], starts[groups[item] + 1] - first, rank_key(values[item], <int32_t>item))
        for item in range(keys.shape[0]):
            chosen[-1 - <int32_t>keys[item]] = True
    return result[1:]


def totals(const int32_t[:, ::1] groups, const double[::1] values, int64_t count):
    """For each group, the sum of its items. An item has a group in each row."""
    result = np.zeros(count)
    cdef double[::1] sums = result
    cdef int64_t row, item
    with nogil:
        for row in range(groups.shape[0]):
            for item in range(groups.shape[1]):
                sums[groups[row, item]] += values[item]
    return result


def best_rival(const int32_t[::1] groups, const float[::1] values, int64_t count, float floor):
    cdef float[:, ::1] two_best = np.full((count, 2), floor, np.float32)
    result = np.empty(len(groups), np.float32)
    cdef float[::1] rivals = result
    cdef int64_t item
    cdef float value, first
    cdef float* best
    with nogil:
        for item in range(groups.shape[0]):
            best, value = &two_best[groups[item], 0], values[item] if values[item] > floor else floor
            first = best[0]
            best[0], best[1] = max(first, value), max(best[1], min(first, value))
        for item in range(groups.shape[0]):
            best = &two_best[groups[item], 0]
            rivals[item] = best[<int>(values[item] == best[0])]
    return result


cdef struct Claims:
    # An entity's largest claim is kept out of the sum: subtracting it again would wipe out the small ones.
    double largest
    double rest


cdef inline void add_claim(Claims* claims, double claim) noexcept nogil:
    claims.largest, claims.rest = max(claim, claims.largest), claims.rest + min(claim, claims.largest)


cdef inline double free_of(const Claims* claims, double own) noexcept nogil:
    """The chance that none of the other claims takes the entity."""
    return 1 / (1 + claims.rest + (claims.largest - own))


def free_shares(const int32_t[::1] groups, const double[::1] odds, int64_t count):
    """For each pair, the chance that its entity in `groups` is not taken by one of its other pairs."""
    cdef double[:, ::1] room = np.zeros((count + 1, 2))
    cdef Claims* claims = <Claims*>&room[0, 0]
    result = np.empty(len(groups))
    cdef double[::1] free = result
    cdef int64_t item
    with nogil:
        for item in range(groups.shape[0]):
            add_claim(claims + groups[item], odds[item])
        for item in range(groups.shape[0]):
            free[item] = free_of(claims + groups[item], odds[item])
    return result


def free_at_both_ends(
    const int64_t[::1] starts, const int32_t[::1] right, const double[::1] odds, int64_t count, int passes,
):
    """The same where each claim shrinks by the chance that its other end is free. One sweep serves both ends."""
    cdef double[:, ::1] room = np.zeros((2 * count + 2, 2))  # a right entity's claims in this pass and in the last
    cdef Claims* claims = <Claims*>&room[0, 0]
    results = np.zeros(len(right)), np.empty(len(right))
    cdef double[::1] left_free = results[0], right_free = results[1]
    cdef int64_t row, item, entity, now = 0, last = right.shape[0] - 1
    cdef Claims own
    with nogil:
        for _ in range(passes):
            now = 1 - now
            for entity in range(count):
                claims[2 * entity + now] = Claims(0, 0)
            for row in range(starts.shape[0] - 1):
                own = Claims(0, 0)
                for item in range(starts[row], starts[row + 1]):
                    prefetch(claims + 2 * <int64_t>right[min(item + 2 * AHEAD, last)])
                    right_free[item] = free_of(claims + 2 * <int64_t>right[item] + 1 - now, odds[item] * left_free[item])
                    add_claim(&own, odds[item] * right_free[item])
                for item in range(starts[row], starts[row + 1]):
                    left_free[item] = free_of(&own, odds[item] * right_free[item])
                    add_claim(claims + 2 * <int64_t>right[item] + now, odds[item] * left_free[item])
        for item in range(right.shape[0]):
            right_free[item] = free_of(claims + 2 * <int64_t>right[item] + now, odds[item] * left_free[item])
    return results
