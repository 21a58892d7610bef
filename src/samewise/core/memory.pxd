"""Asking for memory before it is needed."""

cdef extern from *:
    """
    #ifdef __GNUC__  /* Without the empty instruction, GCC drops every call of a function that only prefetches. */
    #define samewise_prefetch(address) do { __builtin_prefetch(address); __asm__ volatile(""); } while (0)
    #else
    #define samewise_prefetch(address)
    #endif
    """
    void prefetch "samewise_prefetch"(const void* address) noexcept nogil
