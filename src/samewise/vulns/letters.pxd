"""Classes of ASCII characters, and steps over runs of them."""

from libc.stdint cimport int64_t, uint8_t

ctypedef const uint8_t* Text

cdef inline bint digit(uint8_t c) noexcept nogil: return <uint8_t>(c - 48) < 10
cdef inline bint upper(uint8_t c) noexcept nogil: return <uint8_t>(c - 65) < 26
cdef inline bint lower(uint8_t c) noexcept nogil: return <uint8_t>(c - 97) < 26
cdef inline bint letter(uint8_t c) noexcept nogil: return lower(c | 32)
cdef inline bint alnum(uint8_t c) noexcept nogil: return letter(c) | digit(c)
cdef inline bint space(uint8_t c) noexcept nogil: return c == 32 or 9 <= c <= 13
cdef inline uint8_t small(uint8_t c) noexcept nogil: return c | upper(c) << 5


# Every text ends in a zero byte, so looking ahead needs no check of its length.

cdef inline Text past_digits(Text at) noexcept nogil:
    while digit(at[0]):
        at += 1
    return at


cdef inline Text past_alnum(Text at) noexcept nogil:
    while alnum(at[0]):
        at += 1
    return at


cdef inline bint starts_with(Text at, const char* prefix) noexcept nogil:
    while prefix[0] and at[0] == prefix[0]:
        at, prefix = at + 1, prefix + 1
    return not prefix[0]


cdef inline bint dotted(Text at) noexcept nogil:
    cdef Text end = past_digits(at)
    return end > at and end[0] == c'.' and digit(end[1])


cdef inline Text past_word(Text at) noexcept nogil:
    """A dotted version, or else letters and digits up to one."""
    if dotted(at):
        at = past_digits(at)
        while at[0] == c'.' and digit(at[1]):
            at = past_digits(at + 1)
        return at
    at += 1
    while letter(at[0]) or (digit(at[0]) and not (letter(at[-1]) and dotted(at))):
        at += 1
    return at


cdef inline int64_t fold(Text at, Text end, uint8_t* out) noexcept nogil:
    cdef int64_t size = end - at, place
    for place in range(size):
        out[place] = small(at[place])
    out[size] = 0
    return size
