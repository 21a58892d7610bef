# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Numbering and sorting strings, without the GIL. Strings come as bytes, starts and ends."""

import os

import numpy as np

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcmp, memcpy, memset

from samewise.core.memory cimport prefetch

cdef enum:
    BATCH = 32  # strings whose memory is fetched at once
    FEW = 24  # strings that are sorted by insertion


cdef inline uint64_t mixed(uint64_t bits) noexcept nogil:
    bits *= 0x9E3779B97F4A7C15ULL
    bits = (bits ^ bits >> 29) * 0xD6E8FEB86659FD93ULL
    return bits ^ bits >> 32


cdef inline uint32_t hash_of(const uint8_t* text, int64_t length, uint64_t seed) noexcept nogil:
    cdef uint64_t word = 0, bits = seed * (2 * length + 1)
    cdef int64_t at
    if length < 8:
        for at in range(length):
            word = word << 8 | text[at]
    else:
        for at in range((length - 1) // 8):
            memcpy(&word, text + 8 * at, 8)
            bits = mixed(bits ^ word)
        memcpy(&word, text + length - 8, 8)
    return <uint32_t>mixed(bits ^ word)


cdef int reserve(void** memory, int64_t* room, int64_t needed) except -1 nogil:
    cdef void* larger
    if needed > room[0]:
        larger = realloc(memory[0], 2 * needed)
        if not larger:
            raise MemoryError
        memory[0], room[0] = larger, 2 * needed
    return 0


cdef class Table:
    """A hash table of strings. A slot holds a hash above a number plus 1. Only one thread may add at a time."""

    cdef readonly int64_t count
    cdef uint64_t seed  # random, so that no file can make the table slow; the numbers do not depend on it
    cdef uint64_t* slots
    cdef uint8_t* data
    cdef int64_t* starts
    cdef int64_t mask, data_room, starts_room

    def __cinit__(self):
        self.seed, self.mask = int.from_bytes(os.urandom(8)) | 1, -1
        reserve(<void**>&self.data, &self.data_room, 8)
        reserve(<void**>&self.starts, &self.starts_room, 8)
        self.starts[0] = 0
        self.widen(4 * BATCH)

    def __dealloc__(self):
        free(self.slots)
        free(self.data)
        free(self.starts)

    cdef int widen(self, int64_t size) except -1 nogil:
        cdef uint64_t* slots = <uint64_t*>calloc(size, 8)
        cdef int64_t old, slot
        if not slots or self.count > INT32_MAX // 2:
            free(slots)
            raise MemoryError
        for old in range(self.mask + 1):
            if self.slots[old]:
                slot = self.slots[old] >> 32 & (size - 1)
                while slots[slot]:
                    slot = (slot + 1) & (size - 1)
                slots[slot] = self.slots[old]
        free(self.slots)
        self.slots, self.mask = slots, size - 1
        return 0

    cdef inline int32_t number(self, const uint8_t* text, int64_t length, uint64_t hashed, bint add) except -2 nogil:
        cdef int64_t found, end, slot = hashed & self.mask
        while self.slots[slot]:
            if self.slots[slot] >> 32 == hashed:
                found = <uint32_t>self.slots[slot] - 1
                if self.starts[found + 1] - self.starts[found] == length:
                    if not memcmp(self.data + self.starts[found], text, length):
                        return <int32_t>found
            slot = (slot + 1) & self.mask
        if not add:
            return -1
        end = self.starts[self.count] + length
        reserve(<void**>&self.data, &self.data_room, end)
        reserve(<void**>&self.starts, &self.starts_room, 8 * (self.count + 2))
        memcpy(self.data + end - length, text, length)
        self.count += 1
        self.starts[self.count], self.slots[slot] = end, hashed << 32 | self.count
        return <int32_t>self.count - 1

    def numbers(self, tuple spans, bint add):
        cdef const uint8_t[::1] data = spans[0]
        cdef const int64_t[::1] starts = spans[1], ends = spans[2]
        result = np.full(len(starts), -1, np.int32)
        cdef int32_t[::1] found = result
        cdef uint32_t hashes[BATCH]
        cdef int64_t batch, item, first, last
        cdef uint32_t guess
        with nogil:
            for batch in range((starts.shape[0] + BATCH - 1) // BATCH):
                first, last = batch * BATCH, min(batch * BATCH + BATCH, starts.shape[0])
                if add and 2 * (self.count + BATCH) > self.mask:
                    self.widen(2 * (self.mask + 1))
                for item in range(first, last):
                    hashes[item - first] = hash_of(&data[starts[item]], ends[item] - starts[item], self.seed)
                    prefetch(self.slots + (hashes[item - first] & self.mask))
                for item in range(first, last):
                    guess = <uint32_t>self.slots[hashes[item - first] & self.mask]
                    prefetch(self.data + self.starts[guess - (guess > 0)])
                for item in range(first, last):
                    if starts[item] >= 0:
                        found[item] = self.number(&data[starts[item]], ends[item] - starts[item], hashes[item - first], add)
        return result

    def contents(self):
        """Copies of the bytes and of the starts."""
        data, starts = self.data[: self.starts[self.count]], (<char*>self.starts)[: 8 * (self.count + 1)]
        return np.frombuffer(data, np.uint8), np.frombuffer(starts, np.int64)


def packed(tuple spans):
    """The strings end to end."""
    cdef const uint8_t[::1] data = spans[0]
    cdef const int64_t[::1] starts = spans[1], ends = spans[2]
    cdef bytes result = PyBytes_FromStringAndSize(NULL, (spans[2] - spans[1]).sum())
    cdef char* out = result
    cdef int64_t item
    with nogil:
        for item in range(starts.shape[0]):
            memcpy(out, &data[starts[item]], ends[item] - starts[item])
            out += ends[item] - starts[item]
    return result


cdef struct Entry:
    uint64_t key  # seven bytes of the string, and then how many it has from the first of those on, 8 at most
    int64_t item


cdef inline uint64_t key_of(const uint8_t* text, int64_t length) noexcept nogil:
    cdef uint64_t key = min(length, 8)
    cdef int64_t at
    for at in range(min(length, 7)):
        key |= <uint64_t>text[at] << (56 - 8 * at)
    return key


cdef void split(Entry* entries, Entry* spare, int64_t count) noexcept nogil:
    """Sort by key: by the first byte in which the keys differ, and then each part in the same way."""
    cdef int64_t ends[257]
    cdef int64_t item, place
    cdef uint64_t differing = 0
    cdef int shift = 56, byte
    cdef Entry held
    if count <= FEW:
        for item in range(1, count):
            held, place = entries[item], item
            while place and entries[place - 1].key > held.key:
                entries[place] = entries[place - 1]
                place -= 1
            entries[place] = held
        return
    for item in range(count):
        differing |= entries[item].key ^ entries[0].key
    if not differing:
        return
    while not differing >> shift:
        shift -= 8
    memset(ends, 0, sizeof(ends))
    for item in range(count):
        ends[(entries[item].key >> shift & 255) + 1] += 1
    for byte in range(256):
        ends[byte + 1] += ends[byte]
    for item in range(count):
        byte = entries[item].key >> shift & 255
        spare[ends[byte]] = entries[item]
        ends[byte] += 1
    memcpy(entries, spare, count * sizeof(Entry))
    place = 0
    for byte in range(256):
        if ends[byte] - place > 1:
            split(entries + place, spare, ends[byte] - place)
        place = ends[byte]


def sorted_order(tuple spans):
    """The positions of the strings in the order of their bytes: a radix sort, seven bytes at a time."""
    cdef const uint8_t[::1] data = spans[0]
    cdef const int64_t[::1] starts = spans[1], ends = spans[2]
    cdef int64_t count = starts.shape[0], waiting = 1, first, last, depth, item, run
    rows = np.empty((2, count + 1, 2), np.int64)
    rows[0, :, 1] = np.arange(count + 1)
    cdef int64_t[:, :, ::1] room = rows
    cdef int64_t[:, ::1] groups = np.empty((count // 2 + 1, 3), np.int64)  # ranges that are equal up to a depth
    cdef Entry* entries = <Entry*>&room[0, 0, 0]
    groups[0, 0], groups[0, 1], groups[0, 2] = 0, count, 0
    with nogil:
        while waiting:
            waiting -= 1
            first, last, depth = groups[waiting, 0], groups[waiting, 1], groups[waiting, 2]
            for run in range(first, last):
                item = entries[run].item
                entries[run].key = key_of(&data[starts[item] + depth], ends[item] - starts[item] - depth)
            split(entries + first, <Entry*>&room[1, 0, 0], last - first)
            for run in range(first + 1, last + 1):
                if run == last or entries[run].key != entries[first].key:
                    if run - first > 1 and entries[first].key & 8:
                        groups[waiting, 0], groups[waiting, 1], groups[waiting, 2] = first, run, depth + 7
                        waiting += 1
                    first = run
    return rows[0, :count, 1].copy()
