# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Picking the fields out of ordinary NVD records, without the GIL and without making an object of any value.

`catalog.parsing` says what a record means. Whatever is unusual or broken is passed over here, and left to it.
"""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, strlen

cpdef enum:  # the bytes that divide the output, from the largest piece to the smallest
    ROW = 1, COLUMN = 2, ITEM = 3, PART = 4, VERSION = 5

cdef enum:
    MAX_DEPTH = 64
    MAX_LINE = 1 << 22  # bytes; NVD's longest records have a million
    SLOTS = 1 << 16
    MAX_ENTRIES = SLOTS // 4  # versions, or references, of one record

ctypedef const uint8_t* Text

ctypedef struct Value:  # one for each key and value of a line, in their order
    int32_t start  # of a string: after the quotation mark
    int32_t size
    int32_t after  # the first value that is not within this one
    uint8_t kind  # its first byte
    uint8_t escaped

ctypedef struct Entry:  # a product, or one of its versions
    int32_t start
    int32_t size
    int32_t next_version
    int32_t last_version  # -1 for a version

ctypedef struct Slot:
    uint64_t key
    int32_t round
    int32_t entry

ctypedef struct Line:
    Text text
    Value* values  # the first is the whole record; so 0 can stand for one that is missing
    int32_t count
    bint unusual
    uint8_t* out
    uint8_t* scratch
    int32_t* waiting
    Entry* entries
    Slot* slots
    int32_t round  # slots of other rounds are free

cdef uint64_t ONES = 0x0101010101010101ULL, MIX = 0x9E3779B97F4A7C15ULL


# From JSON to Values. A line ends in a line feed, which nothing reads past. NULL means that it is not valid.

cdef inline Text past_space(Text at) noexcept nogil:
    while at[0] == 32 or at[0] == 9 or at[0] == 13:
        at += 1
    return at


cdef inline Text past_digits(Text at) noexcept nogil:
    cdef Text start = at
    while <uint8_t>(at[0] - 48) < 10:
        at += 1
    return at if at > start else NULL


cdef inline Text past_number(Text at) noexcept nogil:
    at += at[0] == c'-'
    at = at + 1 if at[0] == c'0' else past_digits(at)
    return past_digits(at + 1) if at and at[0] == c'.' else at


cdef inline int32_t code_point(Text at) noexcept nogil:
    cdef int32_t code = 0, place, letter
    for place in range(4):
        letter = at[place] | 32
        if not (c'0' <= at[place] <= c'9' or c'a' <= letter <= c'f'):
            return -1
        code = 16 * code + (letter - 48 if letter < 97 else letter - 87)
    return code


cdef inline Text closing_mark(Text at, Value* value) noexcept nogil:
    cdef uint64_t eight, marks
    while True:
        memcpy(&eight, at, 8)
        # The high bit of the first byte that is a quotation mark, a backslash or a control character.
        marks = ((eight ^ 34 * ONES) - ONES | (eight ^ 92 * ONES) - ONES | eight - 32 * ONES) & ~eight & 128 * ONES
        if not marks:
            at += 8
            continue
        at += (((marks & (~marks + 1)) - 1 & ONES) * ONES >> 56) - 1
        if at[0] != c'\\':
            return at if at[0] == c'"' else NULL
        if not memchr(b'"\\/bfnrtu', at[1], 9) or (at[1] == c'u' and code_point(at + 2) < 0):
            return NULL
        value.escaped, at = True, at + 2


cdef inline Text read_string(Line* line, Text at) noexcept nogil:
    cdef Value* value = &line.values[line.count]
    line.count += 1
    value[0] = Value(at + 1 - line.text, 0, line.count, c'"', False)
    at = closing_mark(at + 1, value)
    if not at:
        return NULL
    value.size = at - line.text - value.start
    return past_space(at + 1)


cdef Text read_value(Line* line, Text at, int depth) noexcept nogil:
    cdef Value* value = &line.values[line.count]
    cdef uint8_t kind = at[0]
    value[0] = Value(at - line.text, 0, 0, kind, False)
    line.count += 1
    if kind == c'{' or kind == c'[':
        at = past_space(at + 1)
        while at[0] != kind + 2:  # the closing bracket
            if kind == c'{':
                at = read_string(line, at) if at[0] == c'"' else NULL
                if not at or at[0] != c':' or line.values[line.count - 1].escaped:
                    return NULL
                at = past_space(at + 1)
            at = read_string(line, at) if at[0] == c'"' else read_value(line, at, depth + 1) if depth < MAX_DEPTH else NULL
            if not at or (at[0] != c',' and at[0] != kind + 2):
                return NULL
            if at[0] == c',' and (at := past_space(at + 1))[0] == kind + 2:
                return NULL
        at += 1
    elif memcmp(at, b"true", 4) == 0 or memcmp(at, b"null", 4) == 0:
        at += 4
    else:
        at = at + 5 if memcmp(at, b"false", 5) == 0 else past_number(at)
    if not at:
        return NULL
    value.size, value.after = at - line.text - value.start, line.count
    return past_space(at)


# Looking at Values. One of the wrong kind makes the line unusual.

cdef inline bint is_text(Line* line, int32_t at, const char* text) noexcept nogil:
    return line.values[at].size == <int32_t>strlen(text) and not memcmp(line.text + line.values[at].start, text, strlen(text))


cdef inline int32_t member(Line* line, int32_t parent, const char* key, uint8_t kind) noexcept nogil:
    """The parent is 0 for a missing one, and -1 for the record. Any kind will do for 0."""
    cdef int32_t at = max(parent, 0) + 1, end = line.values[max(parent, 0)].after if parent else 0, found = 0
    if parent > 0 and line.values[parent].kind != c'{':
        line.unusual, end = True, 0
    while at < end:
        found, at = at + 1 if is_text(line, at, key) else found, line.values[at + 1].after
    if found and kind and line.values[found].kind != kind:
        line.unusual, found = True, 0
    return found


cdef inline int32_t first(Line* line, int32_t items) noexcept nogil:
    return items + 1 if items and items + 1 < line.values[items].after else 0


cdef inline int32_t following(Line* line, int32_t items, int32_t item) noexcept nogil:
    return line.values[item].after if line.values[item].after < line.values[items].after else 0


cdef uint8_t* copy(Line* line, int32_t value, uint8_t* out) noexcept nogil:
    """Write a value's text without its escapes, and return the end."""
    cdef Text at = line.text + line.values[value].start, end = at + (line.values[value].size if value else 0)
    cdef int32_t code
    if not line.values[value].escaped:
        memcpy(out, at, end - at)
        return out + (end - at)
    while at < end:
        if at[0] != c'\\':
            out[0], out, at = at[0], out + 1, at + 1
        elif at[1] != c'u':
            line.unusual |= at[1] == c'b' or at[1] == c'f'
            out[0], out, at = 10 if at[1] == c'n' else 13 if at[1] == c'r' else 9 if at[1] == c't' else at[1], out + 1, at + 2
        else:
            code, at = code_point(at + 2), at + 6
            line.unusual |= code < 32 or 0xD800 <= code < 0xE000
            if code < 0x80:
                out[0], out = code, out + 1
            elif code < 0x800:
                out[0], out[1], out = 0xC0 | code >> 6, 0x80 | code & 63, out + 2
            else:
                out[0], out[1], out[2], out = 0xE0 | code >> 12, 0x80 | code >> 6 & 63, 0x80 | code & 63, out + 3
    return out


cdef inline void put(Line* line, int32_t value, uint8_t divider) noexcept nogil:
    line.out = copy(line, value, line.out) + 1
    line.out[-1] = divider


cdef inline void end_list(Line* line, uint8_t divider) noexcept nogil:
    line.out -= line.out[-1] == ITEM
    put(line, 0, divider)


cdef inline Slot* slot_of(Line* line, Text text, int64_t size, uint64_t key) noexcept nogil:
    """This round's slot for a text within a group. Its entry is -1 if the text is new."""
    cdef uint64_t eight
    cdef int64_t at
    for at in range(0, size, 8):
        eight = 0
        memcpy(&eight, text + at, 8) if size - at >= 8 else memcpy(&eight, text + at, size - at)
        key = ((key ^ key >> 29) * MIX ^ eight) * MIX
    at = key >> 48
    while line.slots[at].round == line.round and line.slots[at].key != key:
        at = (at + 1) % SLOTS
    if line.slots[at].round != line.round:
        line.slots[at] = Slot(key, line.round, -1)
    return &line.slots[at]


# The fields.

cdef void put_description(Line* line, int32_t texts) noexcept nogil:
    cdef int32_t text = first(line, texts), language, english = 0, count = 0
    while text:
        language = member(line, text, "lang", c'"')
        if language and is_text(line, language, "en"):
            english, count = member(line, text, "value", c'"'), count + 1
        else:
            line.unusual |= not (language and is_text(line, language, "es"))
        text = following(line, texts, text)
    line.unusual |= count != 1
    put(line, english, COLUMN)


cdef void put_weaknesses(Line* line, int32_t groups) noexcept nogil:
    cdef int32_t group = first(line, groups), texts, text, value
    while group:
        text = first(line, texts := member(line, group, "description", c'['))
        while text:
            put(line, value := member(line, text, "value", c'"'), c' ')
            line.unusual |= not value
            text = following(line, texts, text)
        group = following(line, groups, group)
    put(line, 0, COLUMN)


cdef void put_rating(Line* line, int32_t data) noexcept nogil:
    cdef int32_t score = member(line, data, "baseScore", 0)
    line.unusual |= score != 0 and not c'0' <= line.values[score].kind <= c'9'
    put(line, member(line, data, "vectorString", c'"'), PART)
    put(line, score, ITEM)


cdef void put_metrics(Line* line, int32_t metrics) noexcept nogil:
    """NVD's own ratings, and then the others."""
    cdef int32_t key, entry, kind
    cdef int secondary
    for secondary in range(2):
        key = first(line, metrics)
        while key:
            if not memcmp(line.text + line.values[key].start, b"cvss", 4):
                line.unusual |= line.values[key + 1].kind != c'['
                entry = 0 if line.unusual else first(line, key + 1)
                while entry:
                    kind = member(line, entry, "type", c'"')
                    line.unusual |= line.values[kind].escaped
                    if (kind != 0 and is_text(line, kind, "Primary")) != secondary:
                        put_rating(line, member(line, entry, "cvssData", c'{'))
                    entry = following(line, key + 1, entry)
            key = following(line, metrics, key + 1)


cdef void put_references(Line* line, int32_t references) noexcept nogil:
    cdef int32_t reference = first(line, references), count = 0
    cdef uint8_t* start
    cdef Slot* slot
    line.round += 1
    while reference and not line.unusual:
        start, count = line.out, count + 1
        put(line, member(line, reference, "url", c'"'), ITEM)
        line.unusual |= not (32 < start[0] < 127 and 32 < line.out[-2] < 127) or count == MAX_ENTRIES
        slot = slot_of(line, start, line.out - start, 0)
        line.out, slot.entry = line.out if slot.entry < 0 else start, 0
        reference = following(line, references, reference)
    end_list(line, ROW)


cdef uint8_t* copy_cpe(Line* line, int32_t match, uint8_t* out, uint8_t** version) noexcept nogil:
    """Write vendor, product and version, or else the range of versions. Return the end."""
    cdef int32_t name = member(line, match, "cpe23Uri", c'"') or member(line, match, "criteria", c'"'), bound
    cdef uint8_t* end = copy(line, name, out)
    cdef uint8_t* at = out + 10
    cdef uint8_t* start
    cdef int part
    line.unusual |= end < at or memcmp(out, b"cpe:2.3:", 8) != 0 or at[-2] == c':' or at[-2] == c'\\' or at[-1] != c':'
    for part in range(3):
        version[0] = start = out
        while at < end and at[0] != c':':
            line.unusual |= at[0] == c'\\' and (at[1] == c'\\' or at[1] == c':')
            out[0] = 32 if at[0] == c'_' and part < 2 else at[0]
            out, at = out + (at[0] != c'\\'), at + 1
        out, at = start if out == start + 1 and (start[0] == c'*' or start[0] == c'-') else out, at + 1
        if part < 2:
            out[0], out = PART, out + 1
    if out == start:
        out = copy_bound(line, member(line, match, "versionStartIncluding", c'"'), ">=", out)
        out = copy_bound(line, member(line, match, "versionStartExcluding", c'"'), ">", out)
        out = copy_bound(line, member(line, match, "versionEndIncluding", c'"'), "<=", out)
        out = copy_bound(line, member(line, match, "versionEndExcluding", c'"'), "<", out)
        out -= out > start
    return out


cdef inline uint8_t* copy_bound(Line* line, int32_t bound, const char* sign, uint8_t* out) noexcept nogil:
    if bound:
        memcpy(out, sign, 2)
        out = copy(line, bound, out + strlen(sign)) + 1
        out[-1] = 32
    return out


cdef inline int32_t queue(Line* line, int32_t nodes, int32_t count) noexcept nogil:
    cdef int32_t node = first(line, nodes)
    while node:
        line.waiting[count], count, node = node, count + 1, following(line, nodes, node)
    return count


cdef int32_t gather(Line* line, int32_t nodes, int32_t count) noexcept nogil:
    """Add the vulnerable products and versions under these nodes to the `count` entries, level by level."""
    cdef int32_t done = 0, waiting = queue(line, nodes, 0), node, matches, match, vulnerable, used
    cdef uint8_t* start
    cdef uint8_t* version
    cdef uint8_t* end
    cdef Slot* slot
    cdef Entry* product
    while done < waiting:
        node, done = line.waiting[done], done + 1
        waiting = queue(line, member(line, node, "children", c'['), waiting)
        matches = member(line, node, "cpeMatch", c'[')
        match = first(line, matches := matches if first(line, matches) else member(line, node, "cpe_match", c'['))
        while match and not line.unusual:
            vulnerable = member(line, match, "vulnerable", 0)
            if line.values[vulnerable].kind == c't':
                start = line.scratch + (line.entries[count - 1].start + line.entries[count - 1].size if count else 0)
                end = copy_cpe(line, match, start, &version)
                line.unusual |= version - start == 2 or count >= MAX_ENTRIES
                slot = slot_of(line, start, version - start, 0)
                if slot.entry < 0:
                    line.entries[count] = Entry(start - line.scratch, version - start, 0, count)
                    slot.entry, count = count, count + 1
                product = &line.entries[slot.entry]
                if end > version and (slot := slot_of(line, version, end - version, slot.key)).entry < 0:
                    line.entries[count] = Entry(version - line.scratch, end - version, 0, -1)
                    line.entries[product.last_version].next_version = count
                    product.last_version, slot.entry, count = count, count, count + 1
            else:
                line.unusual |= line.values[vulnerable].kind != c'f'
            match = following(line, matches, match)
    return count


cdef void put_affected(Line* line, int32_t count) noexcept nogil:
    cdef int32_t product, at
    cdef Entry* entry
    for product in range(count):
        at = product
        while line.entries[product].last_version >= 0:
            entry = &line.entries[at]
            memcpy(line.out, line.scratch + entry.start, entry.size)
            line.out += entry.size
            if not entry.next_version:
                put(line, 0, ITEM)
                break
            if at != product:
                put(line, 0, VERSION)
            at = entry.next_version
    end_list(line, COLUMN)


cdef void put_api(Line* line, int32_t cve) noexcept nogil:
    cdef int32_t groups = member(line, cve, "configurations", c'['), group = first(line, groups), count = 0
    put(line, member(line, cve, "id", c'"'), COLUMN)
    put_description(line, member(line, cve, "descriptions", c'['))
    put(line, member(line, cve, "vulnStatus", c'"'), COLUMN)
    put(line, member(line, cve, "published", c'"'), COLUMN)
    put(line, member(line, cve, "lastModified", c'"'), COLUMN)
    while group:
        count, group = gather(line, member(line, group, "nodes", c'['), count), following(line, groups, group)
    line.unusual |= not count and member(line, cve, "affected", 0) != 0  # the authors' own list stands in
    put_affected(line, count)
    put_weaknesses(line, member(line, cve, "weaknesses", c'['))
    put_metrics(line, member(line, cve, "metrics", c'{'))
    end_list(line, COLUMN)
    put_references(line, member(line, cve, "references", c'['))


cdef void put_feed(Line* line, int32_t cve) noexcept nogil:
    cdef int32_t impact = member(line, -1, "impact", c'{')
    put(line, member(line, member(line, cve, "CVE_data_meta", c'{'), "ID", c'"'), COLUMN)
    put_description(line, member(line, member(line, cve, "description", c'{'), "description_data", c'['))
    put(line, 0, COLUMN)
    put(line, member(line, -1, "publishedDate", c'"'), COLUMN)
    put(line, member(line, -1, "lastModifiedDate", c'"'), COLUMN)
    put_affected(line, gather(line, member(line, member(line, -1, "configurations", c'{'), "nodes", c'['), 0))
    put_weaknesses(line, member(line, member(line, cve, "problemtype", c'{'), "problemtype_data", c'['))
    put_rating(line, member(line, member(line, impact, "baseMetricV3", c'{'), "cvssV3", c'{'))
    put_rating(line, member(line, member(line, impact, "baseMetricV2", c'{'), "cvssV2", c'{'))
    end_list(line, COLUMN)
    put_references(line, member(line, member(line, cve, "references", c'{'), "reference_data", c'['))


cdef bint put_record(Line* line) noexcept nogil:
    cdef Text end = past_space(line.text)
    line.count, line.unusual, line.round = 0, False, line.round + 1
    end = read_value(line, end, 0) if end[0] == c'{' else NULL
    if not end or end[0] != 10 or member(line, -1, "cveMetadata", 0):
        return False
    cdef int32_t cve = member(line, -1, "cve", c'{') or -1
    if member(line, cve, "CVE_data_meta", 0):
        line.unusual |= cve < 0
        put_feed(line, cve)
    else:
        put_api(line, cve)
    return not line.unusual


def scan(bytes lines):
    """A ROW for each ordinary record in some JSON Lines; where each line starts; and whether it got a row.

    The COLUMNs are id, description, status, published, modified, affected, cwes, cvss and references.
    """
    cdef const uint8_t[::1] text = lines
    cdef int64_t size = len(lines), longest = min(size, MAX_LINE) + 64, count = 0, at = 0, length
    # No row is kept that is longer than its line, and none can be twice as long.
    cdef uint8_t[::1] out = np.empty(size + 2 * longest, np.uint8), scratch = np.empty(longest, np.uint8)
    cdef uint8_t[::1] padded = np.zeros(longest, np.uint8)  # with room to read eight bytes at a time
    cdef uint8_t[::1] values = np.empty(longest * sizeof(Value), np.uint8), taken = np.empty(size + 1, np.uint8)
    cdef uint8_t[::1] entries = np.empty((MAX_ENTRIES + 2) * sizeof(Entry), np.uint8)
    cdef uint8_t[::1] slots = np.zeros(SLOTS * sizeof(Slot), np.uint8)
    cdef int32_t[::1] waiting = np.empty(longest, np.int32)
    cdef int64_t[::1] starts = np.zeros(size + 2, np.int64)
    cdef Line line = Line(&padded[0], <Value*>&values[0], 0, False, &out[0], &scratch[0], &waiting[0], <Entry*>&entries[0], <Slot*>&slots[0], 0)
    cdef uint8_t* row
    cdef Text end
    with nogil:
        while at < size:
            end, row = <Text>memchr(&text[at], 10, size - at), line.out
            length = end - &text[at] if end else size - at
            taken[count] = False
            if length < MAX_LINE:
                memcpy(&padded[0], &text[at], length)
                padded[length] = 10
                taken[count] = put_record(&line) and line.out - row <= length
            line.out, count = line.out if taken[count] else row, count + 1
            starts[count] = at = at + length + 1
    return bytes(out[: line.out - &out[0]]), np.array(starts[: count + 1]), np.array(taken[:count], bool)


def items_as_lines(bytes text):
    """The whole items at the start of a text that lies within a JSON array, one a line; and the rest of the text,
    which starts with the closing bracket if the array ends."""
    cdef const uint8_t[::1] source = text
    cdef uint8_t[::1] out = np.empty(len(text) + 1, np.uint8)
    cdef int64_t at = 0, size = 0, whole = 0, used = 0, depth = 0, length = len(text)
    cdef bint quoted = False, escaped = False
    cdef uint8_t byte
    with nogil:
        for at in range(length):
            byte = source[at]
            if quoted:
                quoted, escaped = escaped or byte != c'"', not escaped and byte == c'\\'
                byte = 1 if byte == 10 else byte  # as wrong in a string, but no end of a line
            elif byte == 10:
                byte = 32
            elif not depth and (byte == c',' or byte == c']'):
                out[size] = 10
                size = whole = size + 1
                used = at + (byte == c',')
                if byte == c']':
                    break
                continue
            else:
                quoted = byte == c'"'
                depth += (byte | 32 == c'{') - (byte | 32 == c'}')
            out[size], size = byte, size + 1
    return bytes(out[:whole]), text[used:]
