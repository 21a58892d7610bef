# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Splitting texts into terms, without the GIL. tests/vulns/plain_terms.py says the same in regular expressions.

A term is known by its key, the FNV-1a hash of its bytes. Only ASCII letters and digits make words.
"""

import numpy as np

cimport cython
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memset, strlen

from samewise.vulns.letters cimport (
    Text, alnum, digit, dotted, fold, letter, lower, past_alnum, past_digits, past_word, space, starts_with, upper
)

cpdef enum Reading:  # the ways to read a text
    WORDS, FIRST_WORDS, NUMBERED_WORDS, PATH_WORDS, NAME, LAST_NAME, RUNS, KINDS, ADDRESS, PUBLIC_IDS, WHOLE

cdef enum:  # as in terms.Field
    TITLE = 1, TEXT = 2, PRODUCT = 4, VENDOR = 8, VERSION = 16, IDENTIFIER = 256, RESPELLED = 512, NAMED = 1024
    LINK = 128, KIND = 2048

cdef enum:
    REMEMBERED = 64  # words of a compound that its parts are held against

cdef uint64_t FNV_START = 0xCBF29CE484222325ULL, FNV_PRIME = 0x100000001B3ULL, MIX = 0x9E3779B97F4A7C15ULL
cdef uint64_t LINK_START = hashed(<Text>"link:", 5, FNV_START)
cdef uint64_t STOP_KEYS[2048]
for _word in (b"a an and are as at be by can could for from has have in is it its may of on or that the this to via "
              b"which with").split():
    _key = hashed(_word, len(_word), FNV_START)
    assert not STOP_KEYS[stop_slot(_key)]
    STOP_KEYS[stop_slot(_key)] = _key


cdef inline uint64_t stop_slot(uint64_t key) noexcept nogil: return key % 2048
cdef inline bint is_stop(uint64_t key) noexcept nogil: return STOP_KEYS[stop_slot(key)] == key


cdef inline uint64_t hashed(Text text, int64_t size, uint64_t key) noexcept nogil:
    cdef int64_t at
    for at in range(size):
        key = (key ^ text[at]) * FNV_PRIME
    return key


cdef inline Text past_chunk(Text at) noexcept nogil:
    """Letters and digits, and the marks that join them."""
    cdef Text joint
    while True:
        joint = at = past_alnum(at)
        while joint[0] == c'.' or joint[0] == c'_' or joint[0] == c'/' or joint[0] == c'-':
            joint += 1
        if joint == at and starts_with(at, "::"):
            joint += 2
        if not alnum(joint[0]):
            return at
        at = joint


cdef inline Text past_part(Text at) noexcept nogil:
    """One part of a compound such as HTTPServer2."""
    if digit(at[0]):
        return past_digits(at)
    at += 1
    if upper(at[-1]) and not lower(at[0]):
        while upper(at[0]) and not (lower(at[1]) and lower(at[2])):
            at += 1
    else:
        while lower(at[0]):
            at += 1
    return at


cdef inline Text past_cve_id(Text at) noexcept nogil:
    if at[0] | 32 != c'c' or at[1] | 32 != c'v' or at[2] | 32 != c'e':
        return at
    cdef Text year = at + 3 + (at[3] == c'-' or at[3] == c'_' or at[3] == c' ')
    if past_digits(year) == year + 4 and (year[4] == c'-' or year[4] == c'_') and digit(year[5]):
        return past_digits(year + 5)
    return at


cdef inline Text past_url(Text at) noexcept nogil:
    if at[0] != c'h' or not (starts_with(at, "http://") or starts_with(at, "https://")):
        return at
    cdef Text host = at + 7 + (at[4] == c's'), end = host
    while 32 < end[0] < 127:
        end += 1
    return end if end > host else at


cdef inline Text past_public_id(Text at) noexcept nogil:
    """ghsa-xxxx-xxxx-xxxx, rhsa-2014:0376, dsa-2896, s2-045 and the like, or a commit."""
    cdef Text end = at, number
    cdef int group = 0
    if starts_with(at, "ghsa"):
        while group < 15 and (at[4 + group] == c'-' if group % 5 == 0 else alnum(at[4 + group])):
            group += 1
        if group == 15:
            return at + 19
    if lower(at[0]) and digit(at[1]) and at[2] == c'-' and past_digits(at + 3) == at + 6:
        return at + 6
    while lower(end[0]) and end - at <= 8:
        end += 1
    if 2 <= end - at <= 8:
        number, group = end + (end[0] == c'-'), 0
        end = past_digits(number)
        while group < 2 and 2 <= end - number <= 6 and (end[0] == c'-' or end[0] == c':') and digit(end[1]) and digit(end[2]):
            number, group = end + 1, group + 1
            end = past_digits(number)
        if group:
            return min(end, number + 6)
        if number[-1] == c'-' and end - number >= 4:
            return end
    end = at
    while end - at < 40 and (digit(end[0]) or c'a' <= end[0] <= c'f'):
        end += 1
    return end if end - at == 40 else at


cdef bint like_identifier(Text at, Text end) noexcept nogil:
    cdef Text after
    while at + 1 < end:
        if alnum(at[0]):
            if (lower(at[0]) and upper(at[1])) or (alnum(at[1]) and digit(at[0]) != digit(at[1])):
                return True
            after = at + 1
            while after[0] == c'_':
                after += 1
            if after == at + 1:
                after += 1 if after[0] == c'.' else 2 if after[0] == c':' else 0
            if after > at + 1 and letter(after[0]):
                return True
        at += 1
    return False


cdef inline bint ends_with(Text word, int64_t size, const char* ending, int64_t length) noexcept nogil:
    return size - length >= 4 and memcmp(word + size - length, ending, length) == 0


cdef inline int64_t stem(Text word, int64_t size) noexcept nogil:
    """How much is left of a word in small letters without its plural and its ending."""
    cdef int64_t at, ending
    if size >= 4 and word[size - 1] == c's' and word[size - 2] != c's':
        size -= lower(word[size - 2]) and lower(word[size - 3]) and lower(word[size - 4])
    if size < 5:
        return size
    if word[size - 1] == c'g':
        ending = 5 if ends_with(word, size, "ating", 5) else 3 * ends_with(word, size, "ing", 3)
    elif word[size - 1] == c'n':
        ending = 5 if ends_with(word, size, "ation", 5) else 3 * ends_with(word, size, "ion", 3)
    elif word[size - 1] == c'd':
        ending = 4 if ends_with(word, size, "ated", 4) else 3 if ends_with(word, size, "ied", 3) else 2 * ends_with(word, size, "ed", 2)
    elif word[size - 1] == c'e':
        ending = 3 if ends_with(word, size, "ate", 3) else 2 if ends_with(word, size, "ie", 2) else 1
    else:
        ending = word[size - 1] == c'y'
    for at in range(size if ending else 0):
        if not lower(word[at]):
            return size
    return size - ending


cdef inline int64_t without_zeros(Text version, int64_t size) noexcept nogil:
    """1.2.0.00 is 1.2, and 1.0.0 is 1.0."""
    cdef int64_t first_dot = past_digits(version) - version, at
    for at in range(size - 1, first_dot, -1):
        if version[at] == c'.':
            size = at
        elif version[at] != c'0':
            break
    return size


cdef inline int64_t squeeze(Text at, Text end, uint8_t* out) noexcept nogil:
    cdef int64_t size = 0
    while at < end:
        out[size] = at[0] | 32
        size, at = size + alnum(at[0]), at + 1
    out[size] = 0
    return size


cdef void blank(uint8_t* at, bint urls) noexcept nogil:
    """Overwrite CVE ids, and perhaps URLs, with spaces."""
    cdef int64_t size
    while at[0]:
        if not ((at[0] | 32 == c'c') & (at[1] | 32 == c'v') | (at[0] == c'h') & (at[1] == c't')):  # in one branch
            at += 1
            continue
        size = max(past_cve_id(at), past_url(at) if urls else <Text>at) - at
        if size:
            memset(at, 32, size)
        at += max(size, 1)


ctypedef packed struct Term:
    uint64_t key
    uint16_t fields
    uint8_t count

ctypedef struct Spelling:
    int64_t start
    int32_t size
    uint32_t order

TERM = np.dtype([("key", np.uint64), ("fields", np.uint16), ("count", np.uint8)])
SPELLING = np.dtype([("start", np.int64), ("size", np.int32), ("order", np.uint32)])


@cython.final
cdef class Splitter:
    """Gathers the distinct terms of one document after the other."""

    cdef Term[::1] terms
    cdef Spelling[::1] spellings  # beside the terms, if `spelling`
    cdef uint8_t[::1] spelled, scratch, other_scratch
    cdef int32_t[::1] slots  # the current document's terms by their keys
    cdef const int16_t[:, ::1] phrase_steps
    cdef const uint64_t[::1] phrase_kinds
    cdef int64_t count, spelled_size, slot_mask
    cdef uint64_t kinds
    cdef bint spelling

    cdef inline void add(self, uint64_t key, int fields, Text word, int64_t size) noexcept nogil:
        cdef int64_t slot = (key * MIX >> 32) & self.slot_mask
        while self.slots[slot] >= 0 and self.terms[self.slots[slot]].key != key:
            slot = (slot + 1) & self.slot_mask
        if self.slots[slot] < 0:
            self.slots[slot], self.terms[self.count] = self.count, Term(key, 0, 0)
            self.count += 1
        cdef Term* term = &self.terms[self.slots[slot]]
        if self.spelling:
            self.spell(&self.spellings[self.slots[slot]], not term.count, fields, word, size)
        term.fields |= fields
        term.count = 1 if fields == LINK else term.count + (term.count < 255)

    cdef void spell(self, Spelling* kept, bint first, int fields, Text word, int64_t size) noexcept nogil:
        """Of a term's spellings, one that keeps the text's capitals wins, wherever it stands."""
        cdef uint32_t preference = 0 if fields & RESPELLED else 1 if fields == NAMED else 2
        cdef uint32_t order = preference << 22 | hashed(word, size, FNV_START) % (1 << 22)
        if first or order < kept.order:
            kept[0] = Spelling(self.spelled_size, size, order)
            memcpy(&self.spelled[self.spelled_size], word, size)
            self.spelled_size += size

    cdef inline uint64_t add_word(self, Text term, int64_t size, int fields, Text word, int64_t length) noexcept nogil:
        cdef int64_t kept = stem(term, size)
        cdef uint64_t key = hashed(term, kept, FNV_START), whole = hashed(term + kept, size - kept, key)
        if not is_stop(whole):
            self.add(key, fields, word, length)
        return whole

    cdef void words(self, Text at, Text end, int field) noexcept nogil:
        cdef Text chunk
        while at < end:
            if alnum(at[0]):
                chunk, at = at, past_chunk(at)
                self.chunk(chunk, at, field)
            else:
                at += 1

    cdef void chunk(self, Text start, Text end, int field) noexcept nogil:
        """Its words; and if it is a compound in prose or a name, its steps without their marks, and its parts."""
        cdef uint8_t* term = &self.scratch[0]
        cdef uint64_t known[REMEMBERED]
        cdef uint64_t key
        cdef Text at = start, word
        cdef int64_t size, words = 0, place
        cdef bint prose = field & (TITLE | TEXT) != 0, lettered = False, joined = False, identifier, hyphened, numbered
        while at < end:
            if not alnum(at[0]):
                joined |= at[0] == c'/' or at[0] == c'-'
                at += 1
                continue
            word, at = at, past_word(at)
            size = fold(word, at, term)
            if dotted(term):
                self.add(key := hashed(term, without_zeros(term, size), FNV_START), field | VERSION * prose, term, size)
            else:
                key = self.add_word(term, size, field, term, size)
                lettered |= past_digits(term) < term + size
            if words < REMEMBERED:
                known[words], words = key, words + 1
        if not (field & (TITLE | TEXT | PRODUCT | VENDOR) and lettered and (joined or like_identifier(start, end))):
            return
        at = start
        while at < end:
            word, hyphened, numbered = at, False, False
            while at < end and at[0] != c'/':
                hyphened |= letter(at[0]) and at[1] == c'-' and alnum(at[2])
                numbered |= digit(at[0]) and at[1] == c'.' and (digit(at[2]) or at[2] == c'x')
                at += 1
            identifier = not numbered and like_identifier(word, at)
            if identifier or hyphened:
                self.add_word(term, squeeze(word, at, term), RESPELLED | IDENTIFIER * (identifier and prose), word, at - word)
            at += 1
        at = start
        while at < end:
            if not alnum(at[0]):
                at += 1
                continue
            word, at = at, past_part(at)
            size, place = fold(word, at, term), 0
            key = hashed(term, size, FNV_START)
            while place < words and known[place] != key:
                place += 1
            if place == words and size >= 2 + digit(word[0]):
                self.add_word(term, size, RESPELLED, word, size)

    cdef void first_words(self, Text text, int field) noexcept nogil:
        cdef Text end = text
        cdef int word
        for word in range(2):
            while space(end[0]):
                end += 1
            while end[0] and not space(end[0]):
                end += 1
        self.words(text, end, field)

    cdef void numbered_words(self, Text at, int field) noexcept nogil:
        cdef Text start
        cdef bint numbered
        while at[0]:
            start, numbered = at, False
            while at[0] and not space(at[0]):
                numbered, at = numbered or digit(at[0]), at + 1
            if numbered:
                self.words(start, at, field)
            at += at[0] != 0

    cdef void path_words(self, uint8_t* url, Text end, int field) noexcept nogil:
        """The words after the host, but for those that are mostly a number."""
        cdef Text at = <Text>memchr(url, c'/', end - url), word
        cdef uint8_t* term = &self.scratch[0]
        cdef bint numbered
        if at and at[1] == c'/':
            at += 2
            while at[0] and at[0] != c'/':
                at += 1
        else:
            at = url
        blank(<uint8_t*>at, False)
        while at[0]:
            if not letter(at[0]):
                at += 1
                continue
            word, numbered = at, False
            while alnum(at[0]):
                numbered, at = numbered or (digit(at[0]) and digit(at[1]) and digit(at[2])), at + 1
            if at - word > 1 and not numbered:
                self.add_word(term, fold(word, at, term), field, term, at - word)

    cdef void name(self, Text at, Text end) noexcept nogil:
        cdef uint8_t* term = &self.scratch[0]
        cdef int64_t size = stem(term, squeeze(at, end, term))
        cdef uint64_t key = hashed(term, size, FNV_START)
        if size and not is_stop(key):
            self.add(key, NAMED, at, end - at)

    cdef void last_name(self, Text start, Text end) noexcept nogil:
        """The last step of a package's path, but for its major version."""
        cdef Text at = end
        while at > start and digit(at[-1]):
            at -= 1
        if at < end and at - start > 2 and starts_with(at - 2, "/v") and at[-3] != c'/':
            end = at - 2
        at = end
        while at > start and at[-1] != c'/':
            at -= 1
        self.name(at, end)

    cdef void runs(self, Text at) noexcept nogil:
        """Any one to four words in a row may be a name."""
        cdef uint8_t* line = &self.other_scratch[0]
        cdef Text end
        cdef int words
        spaced(at, line)
        while line[0]:
            end, words = line, 0
            while end[0] and words < 4:
                end, words = past_alnum(end) + 1, words + 1
                self.name(line, end - 1)
            line = <uint8_t*>past_alnum(line) + 1

    cdef void find_kinds(self, Text text) noexcept nogil:
        """Walk down the tree of phrases from the start of every word."""
        cdef uint8_t* line = &self.other_scratch[0]
        cdef Text at
        cdef int16_t node
        spaced(text, line)
        while line[0]:
            at, node = line, 1
            while at[0] and (node := self.phrase_steps[node, at[0] | 32]):
                self.kinds, at = self.kinds | self.phrase_kinds[node], at + 1
            line = <uint8_t*>past_alnum(line) + 1

    cdef void address(self, Text url, Text end) noexcept nogil:
        """A reference without its scheme, www, last slashes and fragment, and the ids in that."""
        cdef uint8_t* start = &self.other_scratch[0]
        cdef uint8_t* at = start
        cdef int64_t size
        fold(url, end, start)
        while lower(at[0]):
            at += 1
        if at > start and starts_with(at, "://"):
            start = at + 3 + 4 * starts_with(at + 3, "www.")
        at = start
        while at[0] and at[0] != c'#':
            at += 1
        while at > start and at[-1] == c'/':
            at -= 1
        self.add(hashed(start, at - start, LINK_START), LINK, url, end - url)
        self.public_ids(start, at)
        self.hosted_id(start, at)

    cdef void hosted_id(self, Text address, Text end) noexcept nogil:
        """usn.ubuntu.com/3587-1 is usn-3587."""
        cdef uint64_t key
        cdef Text label = address, number = <Text>memchr(address, c'/', end - address)
        while lower(label[0]):
            label += 1
        if 2 <= label - address <= 4 and label[0] == c'.' and number:
            number += 1
            if past_digits(number) - number >= 4 and past_digits(number) + 2 == end and end[-2] == c'-':
                key = (hashed(address, label - address, LINK_START) ^ c'-') * FNV_PRIME
                self.add(hashed(number, end - 2 - number, key), LINK, address, end - address)

    cdef void public_ids(self, Text text, Text end) noexcept nogil:
        """Sources differ in whether they write rhsa-2014:0376 or rhsa-2014-0376."""
        cdef Text at = &self.scratch[0], mark
        cdef uint64_t key
        fold(text, end, &self.scratch[0])
        blank(&self.scratch[0], False)
        while at[0]:
            if alnum(at[0]) and (end := past_public_id(at)) > at:
                key, mark = LINK_START, at
                while mark < end:
                    key, mark = (key ^ (c'-' if mark[0] == c':' else mark[0])) * FNV_PRIME, mark + 1
                self.add(key, LINK, at, end - at)
                at = end
            else:
                at += 1

    cdef void read(self, uint8_t* text, Text end, Reading reading, int field) noexcept nogil:
        if reading == WORDS:
            self.words(text, end, field)
        elif reading == FIRST_WORDS:
            self.first_words(text, field)
        elif reading == NUMBERED_WORDS:
            self.numbered_words(text, field)
        elif reading == PATH_WORDS:
            self.path_words(text, end, field)
        elif reading == NAME:
            self.name(text, end)
        elif reading == LAST_NAME:
            self.last_name(text, end)
        elif reading == RUNS:
            self.runs(text)
        elif reading == KINDS:
            self.find_kinds(text)
        elif reading == ADDRESS:
            self.address(text, end)
        elif reading == PUBLIC_IDS:
            self.public_ids(text, end)
        else:
            self.add(hashed(text, end - text, FNV_START), field, text, end - text)


cdef void spaced(Text at, uint8_t* out) noexcept nogil:
    """The words of a text, each with one space after it."""
    cdef bint in_word, was_in_word = False
    while at[0]:  # without a branch at each word's end, which the processor would guess wrong
        in_word = alnum(at[0])
        out[0] = 32 + (at[0] - 32) * in_word
        out, at, was_in_word = out + (in_word | was_in_word), at + 1, in_word
    out[0] = 32
    out[was_in_word] = 0


ctypedef struct Source:
    const int64_t* starts
    Text values
    Reading reading
    int field
    bint prose


def split(sources, phrases, kinds, bint spelling):
    """Where each document's terms start, the terms as TERM, and with `spelling` a word for each.

    A source is a Ragged with a text for each document, a Reading, the field of its terms, and whether it is prose,
    whose URLs and CVE ids are skipped. Zero bytes divide a text into values. `kinds` holds each kind's term.
    """
    cdef Source all_sources[32]
    cdef Source source
    cdef const int64_t[::1] starts
    cdef const uint8_t[::1] values
    cdef int64_t count = len(sources), at, row, size
    for at, (texts, reading, field, prose) in enumerate(sources):
        starts, values = texts.starts, texts.values
        all_sources[at] = Source(&starts[0], &values[0], reading, field, prose)
    sizes = sum(np.diff(texts.starts) for texts, *_ in sources)
    # A byte gives at most two terms, and stands in at most ten words. What stays unused takes no memory.
    room = 2 * sizes + len(kinds) + count
    cdef int64_t[::1] slot_counts = 2 ** np.ceil(np.log2(room)).astype(np.int64), firsts = np.zeros(len(room) + 1, np.int64)
    cdef Splitter splitter = Splitter()
    splitter.spelling, (splitter.phrase_steps, splitter.phrase_kinds) = spelling, phrases
    splitter.terms = terms = np.empty(room.sum(), TERM)
    splitter.spellings = spellings = np.empty(room.sum() * spelling, SPELLING)
    splitter.spelled = spelled = np.empty((12 * sizes + len(kinds.values)).sum() * spelling, np.uint8)
    splitter.slots = np.empty(np.max(slot_counts, initial=0), np.int32)
    cdef uint8_t[::1] copy
    splitter.scratch, splitter.other_scratch, copy = np.zeros((3, sizes.max(initial=0) + 8), np.uint8)
    cdef uint8_t* text
    cdef uint8_t* end
    starts, values = kinds.starts, kinds.values
    with nogil:
        for row in range(slot_counts.shape[0]):
            splitter.slot_mask, splitter.kinds = slot_counts[row] - 1, 0
            memset(&splitter.slots[0], 255, 4 * slot_counts[row])
            for source in all_sources[:count]:
                text, size = &copy[0], source.starts[row + 1] - source.starts[row]
                memcpy(text, source.values + source.starts[row], size)
                text[size] = 0
                while text < &copy[size]:
                    end = text + strlen(<char*>text)
                    if source.prose:
                        blank(text, True)
                    if end > text:
                        splitter.read(text, end, source.reading, source.field)
                    text = end + 1
            for at in range(starts.shape[0] - 1):
                if splitter.kinds >> at & 1:
                    text, size = <uint8_t*>&values[starts[at]], starts[at + 1] - starts[at]
                    splitter.add(hashed(text, size, FNV_START), KIND, text + 5, size - 5)
            firsts[row + 1] = splitter.count
    data = spelled[: splitter.spelled_size].tobytes()
    words = [data[first : first + length].decode() for first, length, _ in spellings[: splitter.count].tolist()]
    return np.asarray(firsts), terms[: splitter.count], words


def word_rows(texts, const int32_t[::1] rows, int most):
    """The first words of some texts, but for stop words: where each text's start, their keys, and their first eight
    letters, with the first in the lowest byte."""
    cdef const int64_t[::1] starts = texts.starts
    cdef const uint8_t[::1] values = texts.values
    cdef int64_t[::1] firsts = np.zeros(rows.shape[0] + 1, np.int64)
    cdef uint64_t[::1] keys = np.empty(rows.shape[0] * most, np.uint64), letters = np.empty_like(keys)
    cdef uint8_t[::1] copy = np.empty(16 * most + 1, np.uint8), term = np.empty_like(copy)
    cdef int64_t row, size, kept, place, count = 0
    cdef Text at, word
    with nogil:
        for row in range(rows.shape[0]):
            size = min(starts[rows[row] + 1] - starts[rows[row]], 16 * most) if rows[row] >= 0 else 0
            memcpy(&copy[0], &values[starts[max(rows[row], 0)]], size)
            copy[size], at = 0, &copy[0]
            blank(&copy[0], True)
            while at[0] and count - firsts[row] < most:
                if not alnum(at[0]):
                    at += 1
                    continue
                word, at = at, past_word(at)
                size = fold(word, at, &term[0])
                kept = without_zeros(&term[0], size) if dotted(&term[0]) else stem(&term[0], size)
                keys[count], letters[count] = hashed(&term[0], kept, FNV_START), 0
                for place in range(min(kept, 8)):
                    letters[count] |= <uint64_t>term[place] << 8 * place
                count += not is_stop(hashed(&term[kept], size - kept, keys[count]))
            firsts[row + 1] = count
    return np.asarray(firsts), np.asarray(keys[:count]), np.asarray(letters[:count])
