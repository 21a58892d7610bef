# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Building the catalogue's index and searching it, without the GIL."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    STRETCH = 4096  # CVEs whose scores are summed at once, so that the sums stay in the cache

cdef uint64_t FNV_START = 0xCBF29CE484222325ULL, FNV_PRIME = 0x100000001B3ULL, MIX = 0x9E3779B97F4A7C15ULL

ctypedef struct Scored:
    float score
    int32_t cve
    float first
    float second


def hash_texts(const int64_t[::1] starts, const uint8_t[::1] text):
    """FNV-1a of each text. These keys are stored, so the function must never change."""
    keys = np.empty(starts.shape[0] - 1, np.uint64)
    cdef uint64_t[::1] out = keys
    cdef uint64_t key
    cdef int64_t row, at
    with nogil:
        for row in range(out.shape[0]):
            key = FNV_START
            for at in range(starts[row], starts[row + 1]):
                key = (key ^ text[at]) * FNV_PRIME
            out[row] = key
    return keys


def joined_rows(const uint8_t[::1] data, const int64_t[::1] starts, const int64_t[::1] sizes):
    """Some stretches of bytes, end to end."""
    cdef uint8_t[::1] out = np.empty(np.sum(sizes), np.uint8)
    cdef int64_t row, filled = 0
    with nogil:
        for row in range(starts.shape[0]):
            memcpy(&out[filled], &data[starts[row]], sizes[row])
            filled += sizes[row]
    return np.asarray(out)


def distinct(const uint64_t[:] keys):
    """The distinct keys in the order in which they first come, and each key's place among them."""
    cdef int64_t mask = (2 << int(keys.shape[0]).bit_length()) - 1, at, slot, count = 0
    cdef int32_t[::1] slots = np.full(mask + 1, -1, np.int32), places = np.empty(keys.shape[0], np.int32)
    cdef uint64_t[::1] found = np.empty(keys.shape[0], np.uint64)
    with nogil:
        for at in range(keys.shape[0]):
            slot = (keys[at] * MIX >> 24) & mask
            while slots[slot] >= 0 and found[slots[slot]] != keys[at]:
                slot = (slot + 1) & mask
            if slots[slot] < 0:
                slots[slot], found[count], count = count, keys[at], count + 1
            places[at] = slots[slot]
    return np.asarray(found[:count]), np.asarray(places)


def add_postings(terms, const uint8_t[::1] own_strengths, int32_t first_row, int64_t[::1] free, int32_t[::1] postings,
                 uint8_t[::1] strengths):
    """Enter some CVEs under each of their terms, at that term's next `free` place."""
    cdef const int64_t[::1] starts = terms.starts
    cdef const int32_t[::1] numbers = terms.values
    cdef int64_t row, at
    with nogil:
        for row in range(starts.shape[0] - 1):
            for at in range(starts[row], starts[row + 1]):
                postings[free[numbers[at]]], strengths[free[numbers[at]]] = first_row + row, own_strengths[at]
                free[numbers[at]] += 1


def add_roles(const int32_t[::1] numbers, const uint16_t[::1] fields, uint16_t[::1] roles):
    """As `np.bitwise_or.at(roles, numbers, fields)`, which is ten times as slow."""
    cdef int64_t at
    with nogil:
        for at in range(numbers.shape[0]):
            roles[numbers[at]] |= fields[at]


cdef inline bint worse(Scored a, Scored b) noexcept nogil:
    return a.score < b.score or (a.score == b.score and a.cve > b.cve)


cdef inline void sink(Scored* heap, int size, Scored entry) noexcept nogil:
    """Put the entry in place of the heap's worst."""
    cdef int at = 0, child = 1
    while child < size:
        child += child + 1 < size and worse(heap[child + 1], heap[child])
        if not worse(heap[child], entry):
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = entry


cdef inline void offer(Scored* heap, int size, Scored entry) noexcept nogil:
    if worse(heap[0], entry):
        sink(heap, size, entry)


cdef inline void sort_heap(Scored* heap, int size) noexcept nogil:
    cdef Scored worst
    cdef int last
    for last in range(size - 1, 0, -1):
        worst = heap[0]
        sink(heap, last, heap[last])
        heap[last] = worst


cdef inline int take(Scored* chosen, int count, int size, Scored entry) noexcept nogil:
    cdef int at
    if entry.cve < 0 or count == size:
        return count
    for at in range(count):
        if chosen[at].cve == entry.cve:
            return count
    chosen[count] = entry
    return count + 1


SCORED = np.dtype([("score", np.float32), ("cve", np.int32), ("first", np.float32), ("second", np.float32)])


def search(queries, const float[:, ::1] weights, postings, const uint8_t[::1] strengths,
           const int32_t[::1] query_days, const int32_t[::1] cve_days, const float[::1] decay,
           const uint8_t[::1] allowed, const int32_t[:, ::1] forced, int size):
    """Candidates and their two scores, one for each column of `weights`.

    After the `forced` ones they are taken in turn from three lists: the first score, and both scores times
    `decay[days apart]`. A day of 0 is unknown, and is not penalised.
    """
    cdef const int64_t[::1] query_starts = queries.starts, posting_starts = postings.starts
    cdef const int32_t[::1] terms = queries.values, cves = postings.values
    cdef int64_t[::1] cursors = postings.starts[queries.values]
    found = np.zeros((len(queries), size), SCORED)
    found["cve"] = -1
    cdef Scored[:, ::1] chosen = found, heaps = np.empty((3, size), SCORED)
    cdef Scored[::1] given = np.empty(forced.shape[1], SCORED)
    cdef float[:, ::1] sums = np.zeros((STRETCH, 2), np.float32)
    cdef int32_t[::1] touched = np.empty(STRETCH + 1, np.int32)
    cdef int64_t row, at, posting, end, count, apart, stretch, low
    cdef int32_t cve
    cdef int place, kind, taken
    cdef float first, second, nearness
    with nogil:
        for row in range(chosen.shape[0]):
            for kind in range(3):
                for place in range(size):
                    heaps[kind, place] = Scored(0, -1, 0, 0)
            for place in range(forced.shape[1]):
                given[place] = Scored(0, -1, 0, 0)
            for stretch in range((allowed.shape[0] + STRETCH - 1) // STRETCH):
                low, count = stretch * STRETCH, 0
                for at in range(query_starts[row], query_starts[row + 1]):
                    first, second = weights[at, 0], weights[at, 1]
                    posting, end = cursors[at], posting_starts[terms[at] + 1] if first > 0 else 0
                    while posting < end and (cve := cves[posting] - low) < STRETCH:
                        touched[count] = cve
                        count += sums[cve, 0] == 0
                        sums[cve, 0] += first * strengths[posting]
                        sums[cve, 1] += second * strengths[posting]
                        posting += 1
                    cursors[at] = posting
                for place in range(forced.shape[1]):
                    if 0 <= (cve := forced[row, place] - low) < STRETCH:
                        given[place] = Scored(0, cve + low, sums[cve, 0], sums[cve, 1])
                for at in range(count):
                    cve, first, second = touched[at] + low, sums[touched[at], 0], sums[touched[at], 1]
                    sums[touched[at], 0] = sums[touched[at], 1] = 0
                    if (first >= heaps[2, 0].score or second >= heaps[1, 0].score) and allowed[cve]:
                        apart = query_days[row] - cve_days[cve] if query_days[row] and cve_days[cve] else 0
                        nearness = decay[min(max(apart, -apart), decay.shape[0] - 1)]
                        offer(&heaps[0, 0], size, Scored(first, cve, first, second))
                        offer(&heaps[1, 0], size, Scored(second * nearness, cve, first, second))
                        offer(&heaps[2, 0], size, Scored(first * nearness, cve, first, second))
            taken = 0
            for place in range(forced.shape[1]):
                taken = take(&chosen[row, 0], taken, size, given[place])
            for kind in range(3):
                sort_heap(&heaps[kind, 0], size)
            for place in range(size):
                for kind in range(3):
                    taken = take(&chosen[row, 0], taken, size, heaps[kind, place])
    return found["cve"].copy(), np.stack([found["first"], found["second"]])
