# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Folding, cutting and comparing strings, without the GIL. Strings come as bytes, starts and ends."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

cdef enum:
    CODE_POINTS = 0x110000
    LETTERS = 37  # a blank, a to z, and the digits
    GRAMS = LETTERS * LETTERS * (1 + LETTERS)
    SHORTEST_CODE = 4

GRAM_COUNT = GRAMS
NUMBER, DATE = 1, 2  # the bits of what a text stands for


cdef struct Text:
    const uint8_t* at
    int64_t length

cdef struct Column:
    const uint8_t* data
    const int64_t* starts
    const int64_t* ends
    int64_t count

cdef struct Output:
    uint8_t* at
    uint8_t* start  # of the string being written
    int32_t* length


cdef Column column_of(tuple spans) except *:
    cdef const uint8_t[::1] data = spans[0]
    cdef const int64_t[::1] starts = spans[1], ends = spans[2]
    return Column(&data[0], &starts[0], &ends[0], starts.shape[0])


cdef inline Text cell(Column column, int64_t row) noexcept nogil:
    return Text(column.data + column.starts[row], column.ends[row] - column.starts[row])


cdef class Strings:
    """Room for new strings, of which only the part that is written takes memory."""

    cdef uint8_t[::1] data
    cdef int32_t[::1] lengths
    cdef Output out

    def __init__(self, int64_t most_bytes, int64_t most_strings):
        self.data, self.lengths = np.empty(most_bytes + 1, np.uint8), np.empty(most_strings + 1, np.int32)
        self.out = Output(&self.data[0], &self.data[0], &self.lengths[0])

    cdef tuple until(self, Output out):
        return self.data.base[: out.at - &self.data[0]], self.lengths.base[: out.length - &self.lengths[0]]


cdef inline void put(Output* out, uint8_t byte) noexcept nogil:
    out.at[0] = byte
    out.at += 1


cdef inline void finish(Output* out, bint wanted) noexcept nogil:
    """End the string being written, or take it back."""
    if wanted:
        out.length[0] = <int32_t>(out.at - out.start)
        out.length, out.start = out.length + 1, out.at
    else:
        out.at = out.start


cdef inline void copy(Output* out, const uint8_t* at, int64_t length) noexcept nogil:
    memcpy(out.at, at, length)
    out.at += length
    finish(out, length > 0)


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c"0") < 10


cdef inline bint is_letter(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - c"a") < 26


cdef inline bint is_alnum(uint8_t byte) noexcept nogil:
    return is_letter(byte) | is_digit(byte)


cdef int64_t size_of(tuple spans):
    return (spans[2] - spans[1]).sum()


cdef inline uint32_t next_character(const uint8_t** at) noexcept nogil:
    """Of valid UTF-8, where a character beyond ASCII begins."""
    cdef int following = 1 + (at[0][0] >= 0xE0) + (at[0][0] >= 0xF0), byte
    cdef uint32_t code = at[0][0] & (0x3F >> following)
    for byte in range(1, following + 1):
        code = code << 6 | at[0][byte] & 0x3F
    at[0] += following + 1
    return code


def foreign_characters(tuple spans):
    """The code points beyond ASCII, and how many such characters there are in all."""
    cdef Column texts = column_of(spans)
    seen = np.zeros(CODE_POINTS, bool)
    cdef uint8_t[::1] marks = seen.view(np.uint8)
    cdef const uint8_t* at
    cdef int64_t row, count = 0
    with nogil:
        for row in range(texts.count):
            at = texts.data + texts.starts[row]
            while at < texts.data + texts.ends[row]:
                if at[0] < 0x80:
                    at += 1
                else:
                    marks[next_character(&at)] = True
                    count += 1
    return np.flatnonzero(seen[: CODE_POINTS if count else 0]), count


cdef inline void put_folded(Output* out, uint8_t byte) noexcept nogil:
    if byte != c" " and <uint8_t>(byte - c"\t") > 4:
        put(out, byte + 32 * (<uint8_t>(byte - c"A") < 26))
    elif out.at > out.start and out.at[-1] != c" ":
        put(out, c" ")


cdef inline void finish_trimmed(Output* out) noexcept nogil:
    out.at -= out.at > out.start and out.at[-1] == c" "
    finish(out, True)


def folded(tuple spans, const int64_t[::1] characters, tuple replacements, int64_t growth):
    """In lower case with single blanks, and with each of the sorted foreign `characters` replaced."""
    cdef Column texts = column_of(spans), table = column_of(replacements)
    cdef Strings result = Strings(size_of(spans) + growth, texts.count)
    cdef Output out = result.out
    cdef int32_t[::1] places = np.empty(characters[len(characters) - 1] + 1 if len(characters) else 1, np.int32)
    cdef const uint8_t* at
    cdef int64_t row, byte
    cdef Text replacement
    with nogil:
        for row in range(characters.shape[0]):
            places[characters[row]] = <int32_t>row
        for row in range(texts.count):
            at = texts.data + texts.starts[row]
            while at < texts.data + texts.ends[row]:
                if at[0] < 0x80:
                    put_folded(&out, at[0])
                    at += 1
                else:
                    replacement = cell(table, places[next_character(&at)])
                    for byte in range(replacement.length):
                        put_folded(&out, replacement.at[byte])
            finish_trimmed(&out)
    return result.until(out)


def digits(tuple spans):
    """How many digits each string has, and how many zeros begin it before its last byte."""
    cdef Column texts = column_of(spans)
    result = np.zeros((2, texts.count), np.int32)
    cdef int32_t[:, ::1] counts = result
    cdef int64_t row, at, found
    cdef Text text
    with nogil:
        for row in range(texts.count):
            text, found = cell(texts, row), 0
            for at in range(text.length):
                found += is_digit(text.at[at])
            at = 0
            while at < text.length - 1 and text.at[at] == c"0":
                at += 1
            counts[0, row], counts[1, row] = <int32_t>found, <int32_t>at
    return result


cdef inline int ending_signs(Text text, int64_t at) noexcept nogil:
    """How many signs stand here if they are the +, ++ or # that ends a word."""
    cdef int count = 1 + (at + 1 < text.length and text.at[at] == text.at[at + 1] == c"+")
    if not at or not (is_alnum(text.at[at - 1]) or text.at[at - 1] == c"_"):
        return 0
    return count * (at + count == text.length or text.at[at + count] == c" ")


cdef inline bint is_minus(Text text, int64_t at) noexcept nogil:
    """Whether this ends a text after a word of one or two letters, as in AB-."""
    if text.at[at] != c"-" or not 0 < at == text.length - 1 or not is_letter(text.at[at - 1]):
        return False
    return at < 3 or text.at[at - 2] == c" " or text.at[at - 3] == c" "


cdef inline bint is_decimal_point(Text text, int64_t at) noexcept nogil:
    return text.at[at] == c"." and 0 < at < text.length - 1 and is_digit(text.at[at - 1]) and is_digit(text.at[at + 1])


def hashes(tuple spans):
    """FNV-1a, which is the same on every machine."""
    cdef Column texts = column_of(spans)
    result = np.empty(texts.count, np.uint32)
    cdef uint32_t[::1] found = result
    cdef int64_t row, at
    cdef uint32_t mixed
    with nogil:
        for row in range(texts.count):
            mixed = 2166136261U
            for at in range(texts.starts[row], texts.ends[row]):
                mixed = (mixed ^ texts.data[at]) * 16777619U
            found[row] = mixed
    return result


def plain(tuple spans):
    cdef Column texts = column_of(spans)
    cdef Strings result = Strings(size_of(spans), texts.count)
    cdef Output out = result.out
    cdef int64_t row, at
    cdef int sign
    cdef Text text
    with nogil:
        for row in range(texts.count):
            text = cell(texts, row)
            for at in range(text.length):
                if is_alnum(text.at[at]):
                    put(&out, text.at[at])
                elif text.at[at] in b"+#" and ending_signs(text, at):
                    for sign in range(ending_signs(text, at)):
                        put(&out, text.at[at])
                elif is_minus(text, at) or is_decimal_point(text, at):
                    put(&out, text.at[at])
                elif out.at > out.start and out.at[-1] != c" ":
                    put(&out, c" ")
            finish_trimmed(&out)
    return result.until(out)


cdef inline void put_without_blanks(Output* out, Text text) noexcept nogil:
    cdef int64_t at
    for at in range(text.length):
        out.at[0] = text.at[at]
        out.at += text.at[at] != c" "


def without_blanks(tuple spans):
    cdef Column texts = column_of(spans)
    cdef Strings result = Strings(size_of(spans), texts.count)
    cdef Output out = result.out
    cdef int64_t row
    with nogil:
        for row in range(texts.count):
            put_without_blanks(&out, cell(texts, row))
            finish(&out, True)
    return result.until(out)


cdef inline void add_word(Output* out, const uint8_t* at, const uint8_t* end) noexcept nogil:
    """The word and, if it is letters and then a long number, that number."""
    cdef const uint8_t* number = end
    cdef const uint8_t* letters = at
    copy(out, at, end - at)
    while number > at and is_digit(number[-1]):
        number -= 1
    if end - number >= SHORTEST_CODE and number > at:
        while is_letter(letters[0]):
            letters += 1
        if letters == number:
            while number < end - 1 and number[0] == c"0":
                number += 1
            copy(out, number, end - number)


cdef inline void add_words(Output* out, Text text, Text plain) noexcept nogil:
    cdef int64_t at, first = 0
    cdef bint compound = False
    for at in range(plain.length + 1):
        if at == plain.length or plain.at[at] == c" ":
            add_word(out, plain.at + first, plain.at + at)
            first = at + 1
    for at in range(text.length):
        if is_alnum(text.at[at]) or is_decimal_point(text, at):
            put(out, text.at[at])
        elif text.at[at] in b"-./'_" and out.at > out.start and at + 1 < text.length and is_alnum(text.at[at + 1]):
            compound = True
        else:
            finish(out, compound)
            compound = False
    finish(out, compound)


cdef inline void add_codes(Output* out, Text text) noexcept nogil:
    cdef int64_t at, letters = 0
    for at in range(text.length + 1):
        if at < text.length and is_alnum(text.at[at]):
            put(out, text.at[at])
            letters += is_letter(text.at[at])
        elif at == text.length or text.at[at] not in b"-./":
            finish(out, 0 < letters < out.at - out.start >= SHORTEST_CODE)
            letters = 0


def cut(str kind, tuple spans, tuple plain_spans, tuple rough_spans, const uint8_t[::1] sorts, int64_t start, int64_t stop):
    """How many tokens each text has, and their bytes and lengths."""
    cdef Column texts = column_of(spans), plains = column_of(plain_spans), rough = column_of(rough_spans)
    cdef int64_t row, size = (spans[2][start:stop] - spans[1][start:stop]).sum() + 8 * (stop - start)
    cdef Strings result = Strings(4 * size, size)
    cdef Output out = result.out
    counted = np.empty(stop - start, np.int32)
    cdef int32_t[::1] counts = counted
    cdef int32_t* first
    cdef bint words = kind == "words", wholes = kind == "wholes"
    cdef uint8_t number = NUMBER, date = DATE
    cdef Text text
    with nogil:
        for row in range(start, stop):
            text, first = cell(texts, row), out.length
            if not (words or wholes):
                if not sorts[row]:
                    add_codes(&out, text)
            elif sorts[row] & number:
                copy(&out, text.at, text.length)
            elif words:
                add_words(&out, text, cell(plains, row))
            else:
                put_without_blanks(&out, cell(plains, row))
                finish(&out, out.at > out.start)
            if sorts[row] & date and (words or wholes):
                copy(&out, text.at, max(text.length - 4, 0))  # the year
            elif wholes:
                copy(&out, cell(rough, row).at, cell(rough, row).length)
            counts[row - start] = <int32_t>(out.length - first)
    return counted, *result.until(out)


cdef inline int letter_number(uint8_t byte) noexcept nogil:
    return (byte - c"a" + 1) * is_letter(byte) + (byte - c"0" + 27) * is_digit(byte)


def grams(tuple spans, int64_t start, int64_t stop):
    """Rows of the counts of the 2- and 3-grams of plain texts with a blank at either end."""
    cdef Column texts = column_of(spans)
    cdef int64_t room = 2 * (spans[2][start:stop] - spans[1][start:stop]).sum() + stop - start + 1
    found = np.empty(stop - start, np.int32), np.empty(room, np.int32), np.empty(room, np.float32)
    cdef int32_t[::1] lengths = found[0], columns = found[1]
    cdef float[::1] weights = found[2]
    cdef uint32_t[::1] after = np.zeros(GRAMS, np.uint32)  # the place after each gram's latest entry
    cdef int64_t row, at, first, count = 0
    cdef int two, before, gram, size
    cdef Text text
    with nogil:
        for row in range(start, stop):
            text, first, two = cell(texts, row), count, 0
            for at in range(text.length + (text.length > 0)):
                before = two
                two = before % LETTERS * LETTERS + (letter_number(text.at[at]) if at < text.length else 0)
                for size in range(two == 0, 1 + (at > 0)):
                    gram = LETTERS * (LETTERS + before) + two % LETTERS if size else two
                    if after[gram] > first:
                        weights[after[gram] - 1] += 1
                    else:
                        columns[count], weights[count] = gram, 1
                        count += 1
                        after[gram] = <uint32_t>count
            lengths[row - start] = <int32_t>(count - first)
    return found[0], found[1][:count], found[2][:count]
