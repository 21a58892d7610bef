"""Between float32 and the bits of float16. Without a branch, so that the compiler takes several at once."""

from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.string cimport memcpy


cdef inline float from_half(uint32_t half) noexcept nogil:
    """Of a finite one."""
    cdef uint32_t bits = (half & 0x8000) << 16 | (half & 0x7FFF) << 13
    cdef float value, rebiased = 2.0**112
    memcpy(&value, &bits, 4)
    return value * rebiased


cdef inline uint16_t to_half(float value) noexcept nogil:
    """The nearest, and of two the even one."""
    cdef int32_t bits, size, usual, tiny, huge
    cdef float shifted
    memcpy(&bits, &value, 4)
    size = bits & 0x7FFFFFFF
    usual = (size - (112 << 23) + 0xFFF + (size >> 13 & 1)) >> 13
    memcpy(&shifted, &size, 4)
    shifted += <float>0.5  # this sum's last bit is the least float16, so the processor does the rounding
    memcpy(&tiny, &shifted, 4)
    huge = 0x7C00 | (size > 0x7F800000) << 9
    usual ^= (usual ^ tiny) & -(size < 113 << 23)
    usual ^= (usual ^ huge) & -(size >= 143 << 23)
    return <uint16_t>(usual & 0x7FFF | bits >> 16 & 0x8000)
