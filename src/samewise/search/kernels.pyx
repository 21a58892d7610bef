# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The inner loops. Each fills its part of an output array without the GIL, so blocks can run on threads."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

ctypedef fused offset_t:
    int32_t
    int64_t

cdef enum:
    SIZE_CLASSES = 64


cdef inline int size_class(int64_t length) noexcept nogil:
    cdef int bits = 0
    while length:
        length >>= 1
        bits += 1
    return bits


cdef inline void offer(int32_t* kept, float* scores, int k, int32_t item, float score) noexcept nogil:
    """Insert into a list sorted from best to worst; an earlier item wins a tie."""
    cdef int place = k - 1
    if not score > scores[place]:
        return
    while place > 0 and score > scores[place - 1]:
        kept[place], scores[place] = kept[place - 1], scores[place - 1]
        place -= 1
    kept[place], scores[place] = item, score


def best_products(
    const offset_t[::1] query_starts, const offset_t[::1] query_features, const float[::1] query_weights,
    const offset_t[::1] posting_starts, const offset_t[::1] posting_rows, const float[::1] posting_weights,
    int64_t row_count, int64_t budget, int32_t[:, ::1] best, float[:, ::1] scores, int64_t start, int64_t stop,
):
    cdef float[::1] totals = np.zeros(row_count + 1, np.float32)
    cdef int32_t[::1] touched = np.empty(row_count + 1, np.int32)
    cdef int64_t cost[SIZE_CLASSES]
    cdef int64_t query, entry, posting, first, last, length, spare, count, row
    cdef int limit, size
    cdef float weight
    with nogil:
        for query in range(start, stop):
            for size in range(SIZE_CLASSES):
                cost[size] = 0
            for entry in range(query_starts[query], query_starts[query + 1]):
                length = posting_starts[query_features[entry] + 1] - posting_starts[query_features[entry]]
                cost[size_class(length)] += length
            # Size classes below the limit are read whole, and the class at the limit while the budget lasts.
            limit, spare = 0, budget
            while limit < SIZE_CLASSES and cost[limit] <= spare:
                spare -= cost[limit]
                limit += 1
            count = 0
            for entry in range(query_starts[query], query_starts[query + 1]):
                first, last = posting_starts[query_features[entry]], posting_starts[query_features[entry] + 1]
                size = size_class(last - first)
                if size > limit:
                    continue
                if size == limit:
                    if last - first > spare:
                        if spare < budget:
                            continue
                        # Even the rarest feature is too common: read a window that moves with the query.
                        first += query * 7919 % (last - first - spare + 1)
                        last = first + spare
                    spare -= last - first
                weight = query_weights[entry]
                for posting in range(first, last):
                    row = posting_rows[posting]
                    touched[count] = <int32_t>row
                    count += totals[row] == 0
                    totals[row] += weight * posting_weights[posting] + <float>1e-30
            for entry in range(count):
                row = touched[entry]
                offer(&best[query, 0], &scores[query, 0], best.shape[1], <int32_t>row, totals[row])
                totals[row] = 0


def sparse_dots(
    const offset_t[::1] left_starts, const offset_t[::1] left_features, const float[::1] left_weights,
    const offset_t[::1] right_starts, const offset_t[::1] right_features, const float[::1] right_weights,
    int64_t width, const int32_t[::1] left, const int32_t[::1] right, float[::1] dots, int64_t start, int64_t stop,
):
    cdef float[::1] spread = np.zeros(width + 1, np.float32)
    cdef int64_t pair, entry, first = 0, last = 0, low, high, middle, end, held = -1
    cdef float total
    with nogil:
        for pair in range(start, stop):
            if left[pair] != held:
                for entry in range(first, last):
                    spread[left_features[entry]] = 0
                held = left[pair]
                first, last = left_starts[held], left_starts[held + 1]
                for entry in range(first, last):
                    spread[left_features[entry]] = left_weights[entry]
            total, low, end = 0, right_starts[right[pair]], right_starts[right[pair] + 1]
            if end - low <= 32 * (last - first):
                for entry in range(low, end):
                    total += spread[right_features[entry]] * right_weights[entry]
            else:  # a hub's row is searched, not read
                for entry in range(first, last):
                    high = end
                    while low < high:
                        middle = (low + high) // 2
                        if right_features[middle] < left_features[entry]:
                            low = middle + 1
                        else:
                            high = middle
                    if low < end and right_features[low] == left_features[entry]:
                        total += left_weights[entry] * right_weights[low]
            dots[pair] = total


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


def best_in_groups(const int32_t[::1] groups, const float[::1] values, int32_t[:, ::1] best, float[:, ::1] scores):
    cdef int64_t item
    with nogil:
        for item in range(groups.shape[0]):
            offer(&best[groups[item], 0], &scores[groups[item], 0], best.shape[1], <int32_t>item, values[item])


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
