# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The inner loops over pairs and their scores. They run without the GIL."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy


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


cdef inline int32_t ordered(int32_t bits) noexcept nogil:
    """The bits of a float as a number that sorts as the float does, and back again."""
    return bits ^ <int32_t>(<uint32_t>(bits >> 31) >> 1)


cdef inline int64_t rank_key(float value, int32_t item) noexcept nogil:
    """Higher for a higher value and, among equal ones, for an earlier item."""
    cdef int32_t bits
    value += 0  # -0 becomes 0
    memcpy(&bits, &value, 4)
    return ordered(bits) * (<int64_t>1 << 32) + <uint32_t>(-2 - item)


def best_in_groups(const int32_t[::1] groups, const float[::1] values, int64_t count, int k):
    cdef int64_t[::1] keys = np.full(count * k, rank_key(-np.inf, -1))
    best, scores = np.empty(count * k, np.int32), np.empty(count * k, np.int32)
    cdef int32_t[::1] items = best, bits = scores
    cdef int64_t item, key, held
    cdef int64_t* kept
    cdef int place
    with nogil:
        for item in range(groups.shape[0]):
            key, kept = rank_key(values[item], <int32_t>item), &keys[<int64_t>groups[item] * k]
            if values[item] != values[item]:
                continue
            for place in range(k):  # an insertion without a branch, which the processor would often guess wrong
                held = kept[place]
                kept[place], key = max(held, key), min(held, key)
        for item in range(count * k):
            items[item], bits[item] = -2 - <int32_t>keys[item], ordered(<int32_t>(keys[item] >> 32))
    return best.reshape(count, k), scores.view(np.float32).reshape(count, k)


def dense_dots(
    const float[:, ::1] left_rows, const float[:, ::1] right_rows,
    const int32_t[::1] left, const int32_t[::1] right, float[::1] dots, int64_t start, int64_t stop,
):
    """The width must be a multiple of 8: eight running sums let the compiler use vector registers."""
    cdef int64_t pair, step, lane
    cdef float sums[8]
    cdef const float* a
    cdef const float* b
    with nogil:
        for pair in range(start, stop):
            a, b = &left_rows[left[pair], 0], &right_rows[right[pair], 0]
            for lane in range(8):
                sums[lane] = 0
            for step in range(left_rows.shape[1] // 8):
                for lane in range(8):
                    sums[lane] += a[8 * step + lane] * b[8 * step + lane]
            dots[pair] = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7]


def free_shares(
    const int32_t[::1] groups, const double[::1] odds, const double[::1] other_end, int64_t count, double[::1] free,
):
    """For each pair, the chance that its entity in `groups` is not taken by one of its other pairs."""
    # A group's largest claim is kept out of its sum: subtracting it again would wipe out the small ones.
    cdef double[:, ::1] claims = np.zeros((count, 2))
    cdef int64_t item
    cdef double claim, largest, rest
    with nogil:
        for item in range(groups.shape[0]):
            claim, largest = odds[item] * other_end[item], claims[groups[item], 0]
            claims[groups[item], 0] = max(claim, largest)
            claims[groups[item], 1] += min(claim, largest)
        for item in range(groups.shape[0]):
            claim, largest, rest = odds[item] * other_end[item], claims[groups[item], 0], claims[groups[item], 1]
            free[item] = 1 / (1 + rest + (largest - claim))
