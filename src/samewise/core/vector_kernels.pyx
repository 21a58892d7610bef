# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The inner loops over short dense vectors. They run without the GIL. A sparse matrix comes as in sparse_kernels."""

import numpy as np

from libc.math cimport copysignf, sqrtf
from libc.stdint cimport INT16_MAX, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from samewise.core.halves cimport from_half, to_half
from samewise.core.memory cimport prefetch

ctypedef fused Number:
    int8_t
    float

cdef enum:
    AHEAD = 6  # how many steps before its use a vector is fetched from memory
    LINE = 64  # bytes in a line of the processor's cache
    LANES = 8  # running sums, which let the compiler use vector registers


cdef inline void fetch(const void* vector, int64_t size) noexcept nogil:
    cdef int64_t line
    for line in range((size + LINE - 1) // LINE):
        prefetch(<const char*>vector + line * LINE)
    prefetch(<const char*>vector + size - 1)


def add_product(tuple matrix, const Number[:, ::1] vectors, float[:, ::1] sums, int64_t start):
    """Add `matrix @ vectors` to `sums`, whose first row is row `start` of the product."""
    cdef const int32_t[::1] starts = matrix[0], columns = matrix[1]
    cdef const float[::1] weights = matrix[2]
    cdef int64_t row, entry, place, width = vectors.shape[1]
    cdef const Number* vector
    cdef float* total
    cdef float weight
    with nogil:
        for row in range(sums.shape[0]):
            total = &sums[row, 0]
            for entry in range(starts[start + row], starts[start + row + 1]):
                fetch(&vectors[columns[min(entry + AHEAD, columns.shape[0] - 1)], 0], width * sizeof(Number))
                vector, weight = &vectors[columns[entry], 0], weights[entry]
                for place in range(width):
                    total[place] += weight * vector[place]


def shrink(const float[:, ::1] vectors, float slack, int16_t[:, ::1] fractions):
    """Divide each row by the root of `slack` plus its squared length, and count it in parts of INT16_MAX."""
    cdef int64_t row, place, lane, width = vectors.shape[1]
    cdef float squares[LANES]
    cdef float scale
    cdef const float* vector
    cdef int16_t* fraction
    assert width % LANES == 0
    with nogil:
        for row in range(vectors.shape[0]):
            vector, fraction, scale = &vectors[row, 0], &fractions[row, 0], slack
            for lane in range(LANES):
                squares[lane] = 0
            for place in range(width // LANES):
                for lane in range(LANES):
                    squares[lane] += vector[LANES * place + lane] * vector[LANES * place + lane]
            for lane in range(LANES):
                scale += squares[lane]
            scale = INT16_MAX / sqrtf(scale)
            for place in range(width):
                fraction[place] = <int16_t><int32_t>(vector[place] * scale + copysignf(0.5, vector[place]))


def dots(
    const int16_t[:, ::1] left_rows, const int16_t[:, ::1] right_rows,
    const int32_t[::1] left, const int32_t[::1] right, int64_t start, int64_t stop,
):
    """Of rows that `shrink` has made."""
    result = np.empty(stop - start, np.float32)
    cdef float[::1] products = result
    cdef int64_t pair, place, width = left_rows.shape[1]
    cdef int32_t total
    cdef const int16_t* a
    cdef const int16_t* b
    with nogil:
        for pair in range(start, stop):
            fetch(&right_rows[right[min(pair + 2 * AHEAD, stop - 1)], 0], 2 * width)
            a, b, total = &left_rows[left[pair], 0], &right_rows[right[pair], 0], 0
            for place in range(width):
                total += a[place] * b[place]
            products[pair - start] = total * <float>(1.0 / INT16_MAX / INT16_MAX)
    return result


def cross_product(tuple left, tuple right, int64_t left_width, int64_t right_width):
    """`left.T @ right` of two sparse matrices with few columns."""
    cdef const int32_t[::1] starts = left[0], columns = left[1], their_starts = right[0], their_columns = right[1]
    cdef const float[::1] weights = left[2], their_weights = right[2]
    result = np.zeros((left_width, right_width))
    cdef double[:, ::1] sums = result
    cdef int64_t row, entry, theirs
    cdef double weight
    cdef double* total
    with nogil:
        for row in range(starts.shape[0] - 1):
            for entry in range(starts[row], starts[row + 1]):
                total, weight = &sums[columns[entry], 0], weights[entry]
                for theirs in range(their_starts[row], their_starts[row + 1]):
                    total[their_columns[theirs]] += weight * their_weights[theirs]
    return result


def halve_singles(const float[::1] values, uint16_t[::1] halves):
    cdef int64_t at
    with nogil:
        for at in range(values.shape[0]):
            halves[at] = to_half(values[at])


def halve_doubles(const uint64_t[::1] values, uint16_t[::1] halves):
    """Given their bits. What float32 has no room for sticks to its last bit, or they would be rounded twice."""
    cdef int64_t at
    cdef uint64_t bits, spare = (1 << 29) - 1
    cdef double value
    with nogil:
        for at in range(values.shape[0]):
            bits = (values[at] | (values[at] & spare) + spare) & ~spare
            memcpy(&value, &bits, 8)
            halves[at] = to_half(<float>value)


def widen_halves(const uint16_t[::1] halves, float[::1] values):
    cdef int64_t at
    with nogil:
        for at in range(halves.shape[0]):
            values[at] = from_half(halves[at])


cdef struct Halves:
    const uint16_t* at
    int64_t count


cdef class HalfRows:
    """Rows with the bits of float16. Each holds the `kept` columns, or all columns, or one value for all."""

    cdef list rows
    cdef const int64_t[::1] kept
    cdef int64_t[:, ::1] room

    def __init__(self, list rows, kept):
        self.rows, self.kept, self.room = rows, kept, np.empty((len(rows) + 1, 2), np.int64)
        cdef const uint16_t[::1] row
        cdef int64_t number, widest = kept.max(initial=-1)
        for number, row in enumerate(rows):
            assert row.shape[0] in (1, self.kept.shape[0]) or row.shape[0] > widest
            (<Halves*>&self.room[0, 0])[number] = Halves(&row[0], row.shape[0])

    def columns(self, int64_t start, int64_t stop):
        """These of the kept, as float32."""
        result = np.empty((len(self.rows), stop - start), np.float32)
        cdef float[:, ::1] found = result
        cdef const int64_t* kept = &self.kept[start]
        cdef int64_t row, at, count = stop - start
        cdef Halves own
        cdef float* out
        with nogil:
            for row in range(found.shape[0]):
                own, out = (<Halves*>&self.room[0, 0])[min(row + 1, found.shape[0] - 1)], &found[row, 0]
                if own.count > 1 and count:
                    fetch(own.at + (start if own.count == self.kept.shape[0] else kept[0]), 2 * count)
                own = (<Halves*>&self.room[0, 0])[row]
                if own.count == self.kept.shape[0]:
                    for at in range(count):
                        out[at] = from_half(own.at[start + at])
                elif own.count == 1:
                    for at in range(count):
                        out[at] = from_half(own.at[0])
                else:
                    for at in range(count):
                        out[at] = from_half(own.at[kept[at]])
        return result


def swap_with_next(uint32_t[:, ::1] bits, const int64_t[::1] rows, const uint8_t[::1] swapped):
    """In the `swapped` columns, each of these rows changes places with the row below it."""
    cdef int64_t row, at
    cdef uint32_t* upper
    cdef uint32_t* lower
    cdef const uint8_t* swaps = &swapped[0]
    cdef uint32_t change
    with nogil:
        for row in range(rows.shape[0]):
            upper, lower = &bits[rows[row], 0], &bits[rows[row] + 1, 0]
            for at in range(bits.shape[1]):
                change = (upper[at] ^ lower[at]) & -<uint32_t>swaps[at]
                upper[at], lower[at] = upper[at] ^ change, lower[at] ^ change


def whole_numbers(const float[:, ::1] values, const int64_t[::1] rows, const float[:, ::1] lines, float least, float most):
    """`rint(clip((values[rows] - centre) * slope + bias))` in one pass. The `lines` are the centres, slopes and biases."""
    result = np.empty((len(rows), values.shape[1]), np.float32)
    cdef float[:, ::1] found = result
    cdef int64_t row, at
    cdef const float* own
    cdef float* out
    cdef float value, centre, slope, bias, rounding = 3 << 22  # a sum this large has no fraction
    with nogil:
        for row in range(found.shape[0]):
            own, out = &values[rows[row], 0], &found[row, 0]
            centre, slope, bias = lines[0, row], lines[1, row], lines[2, row]
            for at in range(found.shape[1]):
                value = ((own[at] - centre) * slope + bias + rounding) - rounding
                value = least if value < least else value
                out[at] = most if value > most else value
    return result
