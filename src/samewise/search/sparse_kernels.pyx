# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The inner loops over sparse matrices. Each takes a range of rows or pairs, and runs without the GIL.

A matrix comes as its starts, columns and weights. The columns of a row are distinct and need not be sorted.
"""

import numpy as np

from libc.math cimport NAN, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy

cdef extern from *:
    """
    #ifndef __GNUC__
    #define __builtin_prefetch(address)
    #endif
    """
    void prefetch "__builtin_prefetch"(const void* address) noexcept nogil

cdef enum:
    SIZE_CLASSES = 33
    AHEAD = 8  # how many steps before its use a row is fetched from memory
    BATCH = 32
    HUB = 32  # times as long as the row that it meets


cdef struct Rows:
    const int32_t* starts
    const int32_t* columns
    const float* weights


cdef Rows rows_of(tuple matrix) except *:
    cdef const int32_t[::1] starts = matrix[0], columns = matrix[1]
    cdef const float[::1] weights = matrix[2]
    return Rows(&starts[0], &columns[0], &weights[0])


cdef inline int64_t length_of(Rows matrix, int64_t row) noexcept nogil:
    return matrix.starts[row + 1] - matrix.starts[row]


cdef inline void fetch(Rows matrix, const int32_t* rows, int64_t at, int64_t end) noexcept nogil:
    """Start loading the rows that come soon: large inputs wait for memory more than they compute."""
    if at + 2 * AHEAD < end:
        prefetch(matrix.starts + rows[at + 2 * AHEAD])
        prefetch(matrix.columns + matrix.starts[rows[at + AHEAD]])
        prefetch(matrix.weights + matrix.starts[rows[at + AHEAD]])


cdef inline int size_class(int64_t length) noexcept nogil:
    """The number of bits in a length, read off its exponent as a float."""
    cdef float value = 2 * length + 1
    cdef int32_t bits
    memcpy(&bits, &value, 4)
    return (bits >> 23) - 127


cdef int64_t add_up(
    Rows queries, Rows postings, int64_t query, int64_t end, int64_t budget, float* totals, int32_t* touched,
) noexcept nogil:
    """Add a query's products to `totals`, rarest features first, and list the rows that they touch."""
    cdef int64_t cost[SIZE_CLASSES]
    cdef int64_t entry, posting, first, length, row, spare = budget, count = 0
    cdef int size, limit = 0
    cdef float weight
    for size in range(SIZE_CLASSES):
        cost[size] = 0
    for entry in range(queries.starts[query], queries.starts[query + 1]):
        fetch(postings, queries.columns, entry, end)
        length = length_of(postings, queries.columns[entry])
        cost[size_class(length)] += length
    # Size classes below the limit are read whole, and the class at the limit while the budget lasts.
    while limit < SIZE_CLASSES and cost[limit] <= spare:
        spare -= cost[limit]
        limit += 1
    for entry in range(queries.starts[query], queries.starts[query + 1]):
        first, length = postings.starts[queries.columns[entry]], length_of(postings, queries.columns[entry])
        size = size_class(length)
        if size > limit:
            continue
        if size == limit:
            if length > spare:
                if spare < budget:
                    continue
                # Even the rarest feature is too common: read a window that moves with the query.
                first += query * 7919 % (length - spare + 1)
                length = spare
            spare -= length
        weight = queries.weights[entry]
        for posting in range(first, first + length):
            row = postings.columns[posting]
            touched[count] = <int32_t>row
            count += (<uint32_t*>totals)[row] == 0
            totals[row] += weight * postings.weights[posting] + <float>1e-30
    return count


cdef void keep_best(uint32_t* totals, const int32_t* touched, int64_t count, int64_t* kept, int k) noexcept nogil:
    """Rank the touched rows by keys of their total and their place, and clear the totals."""
    cdef int64_t hopefuls[BATCH]
    cdef int64_t item, key, held, first = 0, last = min(count, k + 4)
    cdef int place, found
    for place in range(k):
        kept[place] = 0
    while first < count:  # sifting a batch and then inserting needs no branch that depends on a total
        found = 0
        for item in range(first, min(last, first + BATCH)):
            hopefuls[found] = key = <int64_t>totals[touched[item]] << 32 | <uint32_t>~item
            found += key > kept[k - 1]
            totals[touched[item]] = 0
        for item in range(found):
            key = hopefuls[item]
            for place in range(k):
                held = kept[place]
                kept[place], key = max(held, key), min(held, key)
        first, last = min(last, first + BATCH), min(count, 2 * last)


def best_products(tuple asked, tuple posted, int64_t width, int k, int64_t budget, int64_t start, int64_t stop):
    cdef Rows queries = rows_of(asked), postings = rows_of(posted)
    best, scores = np.empty((stop - start, k), np.int32), np.empty((stop - start, k), np.uint32)
    cdef int32_t[:, ::1] rows = best
    cdef uint32_t[:, ::1] bits = scores
    cdef float[::1] totals = np.zeros(width + 1, np.float32)
    cdef int32_t[::1] touched = np.empty(width + 1, np.int32)
    cdef int64_t[::1] kept = np.empty(k, np.int64)
    cdef int64_t query, count
    cdef int place
    with nogil:
        for query in range(start, stop):
            count = add_up(queries, postings, query, queries.starts[stop], budget, &totals[0], &touched[0])
            keep_best(<uint32_t*>&totals[0], &touched[0], count, &kept[0], k)
            for place in range(k):
                rows[query - start, place] = touched[<uint32_t>~kept[place]] if kept[place] else -1
                bits[query - start, place] = kept[place] >> 32
    return best, scores.view(np.float32)


def dots(
    tuple left_matrix, tuple right_matrix, int64_t width, const int32_t[::1] left, const int32_t[::1] right,
    int64_t start, int64_t stop,
):
    """NaN where the right row is a hub, which would cost too much to read for each of its pairs."""
    cdef Rows own = rows_of(left_matrix), theirs = rows_of(right_matrix)
    result = np.empty(stop - start, np.float32)
    cdef float[::1] products = result, spread = np.zeros(width + 1, np.float32)
    cdef int64_t pair, entry, first = 0, last = 0, held = -1
    cdef float total
    with nogil:
        for pair in range(start, stop):
            fetch(theirs, &right[0], pair, stop)
            if left[pair] != held:
                for entry in range(first, last):
                    spread[own.columns[entry]] = 0
                held = left[pair]
                first, last = own.starts[held], own.starts[held + 1]
                for entry in range(first, last):
                    spread[own.columns[entry]] = own.weights[entry]
            total = 0
            if first == last:
                pass
            elif length_of(theirs, right[pair]) > HUB * (last - first + HUB):
                total = NAN
            else:
                for entry in range(theirs.starts[right[pair]], theirs.starts[right[pair] + 1]):
                    total += spread[theirs.columns[entry]] * theirs.weights[entry]
            products[pair - start] = total
    return result


def product(tuple left_matrix, tuple right_matrix, int64_t width, int64_t start, int64_t stop):
    """The rows' lengths, columns and weights."""
    cdef Rows left = rows_of(left_matrix), right = rows_of(right_matrix)
    cdef int64_t row, entry, inner, column, first, most, count = 0, room = 1
    with nogil:
        for row in range(start, stop):
            most = 0
            for entry in range(left.starts[row], left.starts[row + 1]):
                most += length_of(right, left.columns[entry])
            room += min(most, width)
    found = np.empty(stop - start, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    cdef int32_t[::1] lengths = found[0], columns = found[1]
    cdef float[::1] weights = found[2]
    cdef uint32_t[::1] after = np.zeros(width + 1, np.uint32)  # the place after each column's latest entry
    with nogil:
        for row in range(start, stop):
            first = count
            for entry in range(left.starts[row], left.starts[row + 1]):
                fetch(right, left.columns, entry, left.starts[stop])
                for inner in range(right.starts[left.columns[entry]], right.starts[left.columns[entry] + 1]):
                    column = right.columns[inner]
                    if after[column] > first:
                        weights[after[column] - 1] += left.weights[entry] * right.weights[inner]
                    else:
                        columns[count], weights[count] = <int32_t>column, left.weights[entry] * right.weights[inner]
                        count += 1
                        after[column] = <uint32_t>count
            lengths[row - start] = <int32_t>(count - first)
    return found[0], found[1][:count], found[2][:count]


def distinct_columns(const int64_t[::1] starts, const int32_t[::1] given, int64_t width):
    """The rows' lengths and columns, less repeats and -1."""
    found = np.empty(len(starts) - 1, np.int32), np.empty(len(given) + 1, np.int32)
    cdef int32_t[::1] lengths = found[0], columns = found[1], last_row = np.full(width + 1, -1, np.int32)
    cdef int64_t row, entry, first, count = 0
    with nogil:
        for row in range(lengths.shape[0]):
            first, last_row[0] = count, <int32_t>row
            for entry in range(starts[row], starts[row + 1]):
                columns[count] = given[entry]
                count += last_row[given[entry] + 1] != row
                last_row[given[entry] + 1] = <int32_t>row
            lengths[row] = <int32_t>(count - first)
    return found[0], found[1][:count]


def holders(const int32_t[::1] columns, int64_t width):
    """How often each column occurs."""
    result = np.zeros(width, np.int32)
    cdef int32_t[::1] counts = result
    cdef int64_t entry
    with nogil:
        for entry in range(columns.shape[0]):
            counts[columns[entry]] += 1
    return result


def unit_rows(tuple matrix, const float[::1] factors, const int32_t[::1] numbers, int64_t start, int64_t stop):
    """The lengths, columns and weights of rows scaled by column and then to length 1. A column numbered -1 goes."""
    cdef Rows rows = rows_of(matrix)
    cdef int64_t row, entry, first, count = 0, room = rows.starts[stop] - rows.starts[start] + 1
    found = np.empty(stop - start, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    cdef int32_t[::1] lengths = found[0], columns = found[1]
    cdef float[::1] weights = found[2]
    cdef double squares
    cdef float scale
    with nogil:
        for row in range(start, stop):
            first, squares = count, 1e-20
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                columns[count] = numbers[rows.columns[entry]]
                weights[count] = rows.weights[entry] * factors[rows.columns[entry]]
                squares += <double>weights[count] * weights[count]
                count += columns[count] >= 0
            scale = <float>(1 / sqrt(squares))
            for entry in range(first, count):
                weights[entry] *= scale
            lengths[row - start] = <int32_t>(count - first)
    return found[0], found[1][:count], found[2][:count]
