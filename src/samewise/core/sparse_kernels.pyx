# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The inner loops over sparse matrices. Each takes a range of rows or pairs, and runs without the GIL.

A matrix comes as its starts, columns and weights. The columns of a row are distinct and need not be sorted.
"""

import numpy as np

from libc.math cimport NAN, sqrt
from libc.stdint cimport int8_t, int32_t, int64_t, uint32_t
from libc.string cimport memcpy

from samewise.core.memory cimport prefetch

cdef enum:
    SIZE_CLASSES = 33
    AHEAD = 8  # how many steps before its use a row is fetched from memory
    LINE = 16  # entries in a line of the processor's cache
    MOST_LINES = 8
    SIEVE = 8192
    WIDE = 200  # rows for each posting of the budget, from which a hash table beats an array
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


cdef inline void fetch_all(Rows matrix, int64_t first, int64_t length) noexcept nogil:
    """Start loading a run of entries; of a long one only the beginning, as the processor then follows by itself."""
    cdef int64_t line
    for line in range(min((length + 2 * LINE - 2) // LINE, MOST_LINES)):
        prefetch(matrix.columns + first + line * LINE)
        prefetch(matrix.weights + first + line * LINE)


cdef struct Reading:
    int32_t first
    int32_t length
    float weight


cdef int64_t plan(Rows queries, Rows postings, int64_t query, int64_t end, int64_t budget, Reading* chosen) noexcept nogil:
    """List the runs of postings that a query can afford, the rarest features taking precedence."""
    cdef int64_t cost[SIZE_CLASSES]
    cdef int64_t entry, first, length, spare = budget, count = 0
    cdef int size, limit = 0
    for size in range(SIZE_CLASSES):
        cost[size] = 0
    for entry in range(queries.starts[query], queries.starts[query + 1]):
        if entry + 2 * AHEAD < end:
            prefetch(postings.starts + queries.columns[entry + 2 * AHEAD])
        length = length_of(postings, queries.columns[entry])
        cost[size_class(length)] += length
    # Size classes below the limit are read whole, and the class at the limit while the budget lasts.
    while limit < SIZE_CLASSES and cost[limit] <= spare:
        spare -= cost[limit]
        limit += 1
    for entry in range(queries.starts[query], queries.starts[query + 1]):
        first, length = postings.starts[queries.columns[entry]], length_of(postings, queries.columns[entry])
        size = size_class(length)
        if size > limit or not length:
            continue
        if size == limit:
            if length > spare:
                if spare < budget:
                    continue
                # Even the rarest feature is too common: read a window that moves with the query.
                first += query * 7919 % (length - spare + 1)
                length = spare
            spare -= length
        chosen[count] = Reading(<int32_t>first, <int32_t>length, queries.weights[entry])
        count += 1
        fetch_all(postings, first, length)
    return count


cdef inline uint32_t ranked(int32_t row, uint32_t total, int32_t* rows, uint32_t* best, int k) noexcept nogil:
    """Put a row among the best, by the bits of its total and behind its equals. Returns the total now to beat."""
    cdef int place = k - 1
    while place and best[place - 1] < total:
        rows[place], best[place] = rows[place - 1], best[place - 1]
        place -= 1
    rows[place], best[place] = row, total
    return best[k - 1]


cdef void best_by_array(
    Rows postings, const Reading* runs, int64_t count, float* totals, int32_t* rows, uint32_t* best, int k,
) noexcept nogil:
    """Add up in one total for each row, and leave those cleared."""
    cdef int64_t run, posting
    cdef uint32_t total, least = 0
    cdef int32_t row
    cdef float weight
    for run in range(count):
        weight = runs[run].weight
        for posting in range(runs[run].first, runs[run].first + runs[run].length):
            totals[postings.columns[posting]] += weight * postings.weights[posting] + <float>1e-30
    for run in range(count):
        for posting in range(runs[run].first, runs[run].first + runs[run].length):
            row = postings.columns[posting]
            total, totals[row] = (<uint32_t*>totals)[row], 0
            if total > least:
                least = ranked(row, total, rows, best, k)


cdef struct Slot:
    int32_t row  # plus 1
    float total


cdef void best_by_table(
    Rows postings, const Reading* runs, int64_t count, Slot* slots, int bits, int32_t* used,
    int32_t* rows, uint32_t* best, int k,
) noexcept nogil:
    """The same in a hash table, which stays in the processor's cache however many rows there are."""
    cdef int64_t run, posting, slot, steps = 0
    cdef uint32_t total, least = 0
    cdef int32_t row
    cdef float weight
    for run in range(count):
        weight = runs[run].weight
        for posting in range(runs[run].first, runs[run].first + runs[run].length):
            row = postings.columns[posting] + 1
            slot = <uint32_t>(row * 2654435769U) >> (32 - bits)
            while <int64_t>slots[slot].row * (slots[slot].row ^ row):  # neither empty nor its own, in one branch
                slot = (slot + 1) & ((1 << bits) - 1)
            slots[slot] = Slot(row, slots[slot].total + (weight * postings.weights[posting] + <float>1e-30))
            used[steps] = <int32_t>slot
            steps += 1
    for posting in range(steps):
        slot = used[posting]
        row, total = slots[slot].row - 1, (<uint32_t*>&slots[slot].total)[0]
        slots[slot] = Slot(0, 0)
        if total > least:
            least = ranked(row, total, rows, best, k)


def best_products(tuple asked, tuple posted, int64_t width, int k, int64_t budget, int64_t start, int64_t stop):
    cdef Rows queries = rows_of(asked), postings = rows_of(posted)
    found = np.full((stop - start, k), -1, np.int32), np.zeros((stop - start, k), np.uint32)
    cdef int32_t[:, ::1] rows = found[0]
    cdef uint32_t[:, ::1] best = found[1]
    cdef bint by_table = width // WIDE > budget
    cdef int bits = size_class(16 * budget) if by_table else 0
    cdef float[::1] totals = np.zeros(2 << bits if by_table else width + 1, np.float32)
    cdef int32_t[::1] used = np.empty(budget + 1 if by_table else 1, np.int32)
    cdef int64_t row, count = 0, coming, most = np.diff(asked[0][start : stop + 1]).max(initial=1)
    cdef int32_t[:, ::1] plans = np.empty((2, 3 * most), np.int32)
    cdef Reading* now = <Reading*>&plans[0, 0]
    cdef Reading* then = <Reading*>&plans[1, 0]
    with nogil:
        for row in range(-1, stop - start):  # planning a query ahead gives its postings time to arrive
            coming = 0
            if start + row + 1 < stop:
                coming = plan(queries, postings, start + row + 1, queries.starts[stop], budget, then)
            if count and by_table:
                best_by_table(postings, now, count, <Slot*>&totals[0], bits, &used[0], &rows[row, 0], &best[row, 0], k)
            elif count:
                best_by_array(postings, now, count, &totals[0], &rows[row, 0], &best[row, 0], k)
            now, then, count = then, now, coming
    return found[0], found[1].view(np.float32)


def dots(
    tuple left_matrix, tuple right_matrix, int64_t width, const int32_t[::1] left, const int32_t[::1] right,
    int64_t start, int64_t stop,
):
    """NaN where the right row is a hub, which would cost too much to read for each of its pairs."""
    cdef Rows own = rows_of(left_matrix), theirs = rows_of(right_matrix)
    result = np.empty(stop - start, np.float32)
    cdef float[::1] products = result, spread = np.zeros(width + 1, np.float32)
    # Most columns that the left row lacks are sent to place 0 by a small table, and so cost no trip to memory.
    cdef int8_t[::1] sieve = np.zeros(SIEVE, np.int8)
    cdef int64_t pair, entry, column, first = 0, last = 0, held = -1
    cdef float total
    with nogil:
        for pair in range(start, stop):
            if pair + 2 * AHEAD < stop:
                prefetch(theirs.starts + right[pair + 2 * AHEAD])
                fetch_all(theirs, theirs.starts[right[pair + AHEAD]], length_of(theirs, right[pair + AHEAD]))
            if left[pair] != held:
                for entry in range(first, last):
                    spread[own.columns[entry] + 1], sieve[own.columns[entry] & (SIEVE - 1)] = 0, 0
                held = left[pair]
                first, last = own.starts[held], own.starts[held + 1]
                for entry in range(first, last):
                    spread[own.columns[entry] + 1], sieve[own.columns[entry] & (SIEVE - 1)] = own.weights[entry], -1
            total = 0
            if first == last:
                pass
            elif length_of(theirs, right[pair]) > HUB * (last - first + HUB):
                total = NAN
            else:
                for entry in range(theirs.starts[right[pair]], theirs.starts[right[pair] + 1]):
                    column = theirs.columns[entry]
                    total += spread[(column + 1) & sieve[column & (SIEVE - 1)]] * theirs.weights[entry]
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
