# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Splitting the plain lines of N-Triples and N-Quads, without the GIL.

A line is plain if it has no escape, no comment, and one blank between its terms. Each function reads one term and
returns where it ends, or NULL if it is not plain. Every line ends in a line feed, at which they all stop.
"""

import numpy as np

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr

ctypedef const uint8_t* Cursor

cdef enum:
    SUBJECT, PREDICATE, OBJECT, VALUE, DATATYPE, LANGUAGE, GRAPH, TERMS

cdef enum:
    IN_IRI = 1
    IN_LITERAL = 2
    IN_LABEL = 4
    IN_SUBTAG = 8
    LETTER = 16

cdef struct Span:
    Cursor start
    Cursor end

cdef uint8_t[256] CLASSES = [
    IN_IRI * (byte not in b"<>\\ \t\n")
    + IN_LITERAL * (byte not in b'"\\\n')
    + IN_LABEL * (bytes([byte]).isalnum() or byte in b"_")
    + IN_SUBTAG * bytes([byte]).isalnum()
    + LETTER * bytes([byte]).isalpha()
    for byte in range(256)
]


cdef inline Cursor past(Cursor at, uint8_t kind) noexcept nogil:
    while CLASSES[at[0]] & kind:
        at += 1
    return at


cdef inline Cursor iri(Cursor at, Span* term) noexcept nogil:
    if at[0] != c"<":
        return NULL
    term[0] = Span(at + 1, past(at + 1, IN_IRI))
    return term.end + 1 if term.end[0] == c">" else NULL


cdef inline Cursor node(Cursor at, Span* term) noexcept nogil:
    if at[0] != c"_" or at[1] != c":":
        return iri(at, term)
    term[0] = Span(at, past(at + 2, IN_LABEL))
    return term.end if term.end > at + 2 else NULL


cdef inline Cursor literal(Cursor at, Span* terms) noexcept nogil:
    cdef Cursor end = past(at + 1, IN_LITERAL)
    if end[0] != c'"':
        return NULL
    terms[VALUE] = Span(at + 1, end)
    at = end + 1
    if at[0] == c"^" and at[1] == c"^":
        return iri(at + 2, terms + DATATYPE)
    if at[0] != c"@" or not CLASSES[at[1]] & LETTER:
        return at
    end = past(at + 1, LETTER)
    while end[0] == c"-" and CLASSES[end[1]] & IN_SUBTAG:
        end = past(end + 1, IN_SUBTAG)
    terms[LANGUAGE] = Span(at + 1, end)
    return end


cdef inline Cursor statement(Cursor at, Span* terms) noexcept nogil:
    at = node(at, terms + SUBJECT)
    if not at or at[0] != c" ":
        return NULL
    at = iri(at + 1, terms + PREDICATE)
    if not at or at[0] != c" ":
        return NULL
    at = literal(at + 1, terms) if at[1] == c'"' else node(at + 1, terms + OBJECT)
    if at and at[0] == c" " and at[1] != c".":
        at = node(at + 1, terms + GRAPH)
    if not at or at[0] != c" " or at[1] != c".":
        return NULL
    at += 2 + (at[2] == c"\r")
    return at if at[0] == c"\n" else NULL


def split_lines(bytes text):
    """The starts and ends of the plain lines' six terms, or -1; and the number, start and end of each other line."""
    cdef Cursor first = text, last = first + len(text), at = first, end
    cdef int64_t line, count = 0, plain = 0, other = 0
    cdef Span terms[TERMS]
    cdef int term
    assert text.endswith(b"\n")
    with nogil:
        while at < last:
            at, count = <Cursor>memchr(at, c"\n", last - at) + 1, count + 1
    found, left = np.empty((GRAPH, 2, count), np.int64), np.empty((3, count), np.int64)
    cdef int64_t[:, :, ::1] spans = found
    cdef int64_t[:, ::1] others = left
    with nogil:
        at = first
        for line in range(count):
            for term in range(GRAPH):
                terms[term].start = NULL
            end = statement(at, terms)
            if end:
                for term in range(GRAPH):
                    spans[term, 0, plain] = terms[term].start - first if terms[term].start else -1
                    spans[term, 1, plain] = terms[term].end - first if terms[term].start else -1
                plain += 1
            else:
                end = <Cursor>memchr(at, c"\n", last - at)
                others[0, other], others[1, other], others[2, other] = line, at - first, end + 1 - first
                other += end > at
            at = end + 1
    return found[:, :, :plain], left[:, :other]
