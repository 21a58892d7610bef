"""The words of a report that say which flaw it is, and whether two reports differ in them."""

from __future__ import annotations

import re
from dataclasses import dataclass

from samewise.vulns.knowledge.words import is_ordinary, squeezed

TERM = re.compile(r"\d+(?:\.\d+)+|[^\W_]+")
_VERSION = re.compile(r"v?\d+(?:\.\d+)+|v?\d[a-z]?")
# MS09-002, ZDI-CAN-1234, and models such as DIR-615.
_NUMBERED = re.compile(r"\b(?!cwe)([a-z]{2,10})\d{0,4}(?:-[a-z]{2,10})?(?:-\d{1,10}){1,3}\b")
# What one writer adds and another leaves out. Both lists are in the singular.
_FILLER = """a an and the of in on to for via with by or from is has vulnerability vuln vulnerable exploit poc remote
local multiple unspecified arbitrary parameter variable function weakness issue security based blind x s
this that these which when if it its as at be been are was have can could may might will would allow let"""
_KINDS = """buffer overflow overrun bof stack heap seh memory corruption sql injection xss cross site scripting html
csrf request forgery denial service dos crash code command execution rce file include inclusion rfi lfi directory
traversal information disclosure privilege escalation authentication auth bypass format string integer"""
_FILLER_WORDS, _KIND_WORDS = frozenset(_FILLER.split()), frozenset(_KINDS.split())
_FILLING = 4  # words, as in Access-Control-Allow-Origin
_REACH = frozenset({"local", "remote"})
_SPELLED_OUT = {
    "xss": "cross site scripting",
    "csrf": "cross site request forgery",
    "dos": "denial of service",
    "bof": "buffer overflow",
    "overrun": "overflow",
    "rce": "code execution",
    "rfi": "file inclusion",
    "lfi": "file inclusion",
    "include": "inclusion",
    "auth": "authentication",
    "sqli": "sql injection",
}


@dataclass(frozen=True)
class Gist:
    subjects: frozenset[str]  # the product, and the place in it
    kinds: frozenset[str]  # the words for the kind of flaw
    versions: frozenset[str]
    numbered: frozenset[tuple[str, str]]  # ids, each behind its scheme
    reach: frozenset[str]  # local, remote, both or neither
    letters: str  # in which WebAccess and Web Access are one
    wording: tuple[str, ...]  # the terms in their order, without filler

    @classmethod
    def of(cls, text: str) -> Gist:
        """The text is in lower case."""
        wording = [_singular(word) for term in TERM.findall(text) for word in _SPELLED_OUT.get(term, term).split()]
        terms = set(wording)
        versions = {term for term in terms if _VERSION.fullmatch(term)}
        return cls(
            frozenset(terms - versions - _FILLER_WORDS - _KIND_WORDS),
            _KIND_WORDS & terms,
            frozenset(version.removeprefix("v") for version in versions),
            frozenset((found[1], found[0]) for found in _NUMBERED.finditer(text)),
            _REACH & terms,
            squeezed(text),
            tuple(word for word in wording if word not in _FILLER_WORDS),
        )

    def beyond(self, other: Gist) -> list[str]:
        """The subjects that the other lacks."""
        return [word for word in self.subjects - other.subjects if len(word) < 4 or word not in other.letters]

    def has(self, words: set[str]) -> bool:
        return all(word in self.wording or (len(word) > 3 and word in self.letters) for word in words)

    def excludes(self, other: Gist) -> bool:
        """One is local and the other remote, or they bear different ids of one scheme."""
        if self.reach - other.reach and other.reach - self.reach:
            return True
        ours, theirs = self.numbered - other.numbered, other.numbered - self.numbered
        return not {scheme for scheme, _ in ours}.isdisjoint(scheme for scheme, _ in theirs)

    def fillings(self, other: Gist) -> tuple[set[str], set[str]]:
        """If both are one wording but for a few words in one place: those words of each. Else nothing."""
        ours, theirs = self.wording, other.wording
        before = _alike_at_start(ours, theirs)
        after = _alike_at_start(ours[before:][::-1], theirs[before:][::-1])
        own, others = (set(words[before : len(words) - after]) for words in (ours, theirs))
        is_form = before + after > 0 and max(len(own), len(others)) <= _FILLING
        return (own - others - _KIND_WORDS, others - own - _KIND_WORDS) if is_form else (set(), set())

    def swaps_a_name_with(self, other: Gist) -> bool:
        """One wording with another name in it, such as PNG for GIF."""
        own = self.beyond(other), other.beyond(self)
        is_template = max(map(len, own)) <= max(1, len(self.subjects & other.subjects) // 4)
        return is_template and all(any(not is_ordinary(word) for word in words) for words in own)


def _alike_at_start(ours: tuple[str, ...], theirs: tuple[str, ...]) -> int:
    pairs = enumerate(zip(ours, theirs, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(ours), len(theirs)))


def _singular(word: str) -> str:
    if len(word) < 4 or word.endswith("ss"):
        return word
    return f"{word[:-3]}y" if word.endswith("ies") else word.removesuffix("s")
