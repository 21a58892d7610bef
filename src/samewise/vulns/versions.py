"""Version ranges, read from the many ways in which advisories word them."""

from __future__ import annotations

import math
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from samewise.vulns.version_parser import find_ranges

Release = tuple[float, ...]

_EVERY = re.compile(r"\s*(?:all(?: versions?)?|(?:vers:\w+/)?\*)\s*", re.IGNORECASE)
_PRERELEASE = re.compile(r"~|[-_. ]?(?:alpha|beta|rc|pre|dev|snapshot|[abm]\d)")
ALL_VERSIONS = "all versions"


class Range(NamedTuple):
    """Versions from `low` to `high`. An empty end is open; one version is both ends."""

    low: str = ""
    high: str = ""
    with_low: bool = True
    with_high: bool = True

    def __str__(self) -> str:
        if self.low == self.high:
            return self.low or ALL_VERSIONS
        low = f"{'>=' if self.with_low else '>'} {self.low}" if self.low else ""
        high = f"{'<=' if self.with_high else '<'} {self.high}" if self.high else ""
        return ", ".join(filter(None, (low, high)))

    def overlaps(self, other: Range) -> bool:
        return not (self._ends_before(other) or other._ends_before(self))

    def holds(self, version: str) -> bool:
        place, low, high = order_of(version), order_of(self.low), order_of(self.high, upper=True)
        above = not self.low or low < place or (low == place and self.with_low)
        return above and (not self.high or place < high or (place == high and self.with_high))

    def _ends_before(self, other: Range) -> bool:
        if not self.high or not other.low:
            return False
        end, start = release(self.high, upper=True), release(other.low)
        # 2.0rc1 and 2.0 SP1 cannot be ordered against 2.0 without the product's own rules.
        plain = all(re.fullmatch(r"[\d.]+", version) for version in (self.high, other.low))
        return end < start or (end == start and plain and not (self.with_high and other.with_low))


def release(version: str, *, upper: bool = False) -> Release:
    """The leading numbers, to compare by: 2.9 < 2.10 = 2.10.0. As an upper end, 2.x is after every 2.n."""
    found = re.match(r"\D*(\d{1,18}(?:\.\d{1,18})*)(\.[xX*])?", version)
    numbers: list[float] = [int(part) for part in found[1].split(".")] if found else []
    if found and found[2] and upper:
        numbers.append(math.inf)
    while numbers and numbers[-1] == 0:
        numbers.pop()
    return tuple(numbers)


def order_of(version: str, *, upper: bool = False) -> tuple[Release, int, tuple[tuple[int, str], ...]]:
    """To sort whole versions by, as most products mean them: 2.0rc1 < 2.0 < 2.0a < 2.0b, and 2.0p2 < 2.0p10."""
    rest = re.sub(r"^\D*\d+(?:\.\d+)*(?:\.[x*])?", "", version.lower())
    stage = -1 if _PRERELEASE.match(rest) else 1
    steps = tuple((int(step[:18]), "") if step.isdecimal() else (-1, step) for step in re.findall(r"[a-z]+|\d+", rest))
    return release(version, upper=upper), stage if steps else 0, steps


def exact_range(spelled: str) -> Range:
    """The inverse of `str(Range)`, which keeps a version of any shape whole."""
    bounds = dict(re.findall(r"([<>]=?) ([^\s,]+)", spelled))
    if not bounds:
        return Range() if spelled == ALL_VERSIONS else Range(spelled, spelled)
    low, high = (bounds.get(f"{sign}=") or bounds.get(sign, "") for sign in "><")
    return Range(low, high, ">" not in bounds, "<" not in bounds)


@lru_cache(maxsize=65536)
def field_ranges(value: str) -> tuple[Range, ...]:
    """The ranges in a field that holds nothing but versions. Empty if it cannot be read."""
    if _EVERY.fullmatch(value):
        return (Range(),)
    return tuple(text_ranges(re.sub(r"^vers:[\w.-]+/", "", value), any_number=True))


def text_ranges(text: str, *, any_number: bool = False) -> list[Range]:
    """The ranges in prose. A number counts if it has a dot, or a word such as `version` or `before` says so."""
    data = text.encode(errors="replace")
    spans = find_ranges(np.array([0, len(data)], np.int64), data, any_number, False)[1].tolist()

    def spelled(start: int, size: int, *_: float) -> str:
        return data[start : start + size].decode()

    return list(dict.fromkeys(Range(spelled(*low), spelled(*high), bool(low[3]), bool(high[3])) for low, high in spans))
