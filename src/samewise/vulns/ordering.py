"""Versions in the order of their own ecosystem. The library takes long to load, so that waits until it is needed."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cmp_to_key, lru_cache
from typing import Any

from samewise.vulns.versions import Range, field_ranges, order_of

_RANGE = re.compile(
    r"[<>≤≥*]|^vers:|\d\.x\b|\s-\s|\b(?:all|to|through|prior|before|earlier|later|below|above)\b", re.IGNORECASE
)
_NUMBERS = re.compile(r"\d+(?:\.\d+)*")
_REFUSED = (ValueError, TypeError, LookupError, AttributeError)


def bare(version: str) -> str:
    """Without what some tools leave out: a `v`, or the epoch 0."""
    return re.sub(r"^(?:v|0:)(?=\d)", "", version.strip().lower())


@lru_cache(maxsize=1 << 16)
def compare(one: str, other: str, scheme: str = "") -> int:
    """Negative if `one` is earlier. `scheme` is a package URL's type. Versions that it refuses get the usual order."""
    first: Any = order_of(one)
    second: Any = order_of(other)
    if scheme and not (_NUMBERS.fullmatch(one) and _NUMBERS.fullmatch(other)):
        from univers.version_range import RANGE_CLASS_BY_SCHEMES

        with suppress(*_REFUSED):
            read: Any = RANGE_CLASS_BY_SCHEMES[scheme if scheme != "generic" else ""].version_class
            return _sign(read(one), read(other))
    return _sign(first, second)


def in_order(scheme: str) -> Callable[[str], Any]:
    """A key to sort versions by."""
    return cmp_to_key(lambda one, other: compare(one, other, scheme))


def is_range(version: str) -> bool:
    return bool(_RANGE.search(version))


def holds(stated: str, version: str, scheme: str = "") -> bool:
    """Whether a version is the stated one, or lies in the stated range. In doubt it does not."""
    if not version or is_range(version):
        return stated == version
    if not is_range(stated):
        one, other = bare(stated), bare(version)
        return one == other or bool(_NUMBERS.fullmatch(one) and _NUMBERS.fullmatch(other) and not compare(one, other))
    if stated.startswith("vers:") and not stated.startswith("vers:generic"):
        from univers.version_range import VersionRange

        with suppress(*_REFUSED):
            spans = VersionRange.from_string(stated.replace("vers:semver/", "vers:npm/"))  # type: ignore[no-untyped-call]
            return spans.version_class(version) in spans
    if "!=" in stated or not re.search(r"\d", version):
        return False
    return any(within(span, version, scheme) for span in field_ranges(stated))


def within(span: Range, version: str, scheme: str = "") -> bool:
    if not scheme or "x" in span.high.lower():
        return span.holds(version)
    above = not span.low or compare(version, span.low, scheme) >= (not span.with_low)
    return above and (not span.high or compare(span.high, version, scheme) >= (not span.with_high))


def _sign(one: Any, other: Any) -> int:
    return -1 if one < other else int(other < one)
