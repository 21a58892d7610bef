"""What tells apart candidates that say nearly the same."""

from __future__ import annotations

import re
from collections.abc import Mapping

ALIKE = 0.4  # the share of their words that siblings have in common
NAMED = 8
_WORD = re.compile(r"\w+(?:[./-]\w+)*")

Telling = list[tuple[str, bool]]
"""Words, each with whether the record under review has it too."""


def telling_words(texts: Mapping[str, str], record: str) -> dict[str, Telling]:
    """For each candidate that has siblings: its words that they lack, first those of the record and then the rarest."""
    words, wanted = {name: _words(text) for name, text in texts.items()}, _words(record)
    found = {}
    for name, own in words.items():
        siblings = [
            other
            for other in words.values()
            if other is not own and len(own.keys() & other) >= ALIKE * len(own.keys() | other) > 0
        ]
        holders = {word: sum(word in other for other in siblings) for word in own}
        telling = sorted((word for word in own if holders[word] < len(siblings)), key=holders.__getitem__)
        if siblings:
            found[name] = sorted(((own[word], word in wanted) for word in telling), key=lambda one: not one[1])[:NAMED]
    return found


def _words(text: str) -> dict[str, str]:
    """Each in lower case and as written. Short words are left out, unless they are abbreviations or numbers."""
    return {
        word.casefold(): word
        for word in _WORD.findall(text)
        if len(word) > 3 or not (word.isalpha() and not word[1:].isupper())
    }
