"""Words as names are compared, and how ordinary each is in writing about security."""

from __future__ import annotations

import math
import re
from collections import Counter
from functools import cache

from samewise.vulns.weaknesses import prose

WORD = re.compile(r"[^\W_]+")
# What advisories say all the time and CWE hardly does.
_JARGON = (
    "vulnerability vulnerabilities vulnerable exploit remote local multiple affected version versions issue advisory "
    "update security series family firmware software inc ltd llc gmbh corp corporation co com org www github all "
    "attacker denial cvss base score vector assigned calculated cve cwe product products unmaintained "
    "crate poc vuln vulns"
)


def words(text: str) -> tuple[str, ...]:
    return tuple(WORD.findall(text.lower()))


def squeezed(name: str) -> str:
    """One spelling for WebAccess, Web Access and web_access."""
    return "".join(words(name))


@cache
def _uses() -> Counter[str]:
    """In how many of CWE's entries each word stands."""
    uses = Counter(word for text in prose() for word in set(words(text)))
    uses.update(dict.fromkeys(_JARGON.split(), len(prose()) // 2))
    return uses


@cache
def _common_nouns() -> frozenset[str]:
    lower_case = Counter(word for text in prose() for word in set(WORD.findall(text)) if word.islower())
    return frozenset([*(word for word, uses in lower_case.items() if uses > 1), *_JARGON.split()])


def is_ordinary(word: str) -> bool:
    """Whether this is a word of the language, and not only a name."""
    return word in _common_nouns()


def rarity(word: str) -> float:
    """From near 0 for `the` to 1 for a name. It rests on CWE's text alone, so other reports never change it."""
    return max(0.02, 1 - math.log1p(_uses()[word]) / math.log1p(len(prose())))
