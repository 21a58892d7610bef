"""CVSS vectors, however a source spells them."""

from __future__ import annotations

import re
from functools import lru_cache

from samewise.vulns.report import Cvss

_BASE_METRICS = {
    "4": ("AV", "AC", "AT", "PR", "UI", "VC", "VI", "VA", "SC", "SI", "SA"),
    "3": ("AV", "AC", "PR", "UI", "S", "C", "I", "A"),
    "2": ("AV", "AC", "AU", "C", "I", "A"),
}
VECTOR = re.compile(r"(?:CVSS: ?(\d\.\d) ?/ ?)?\b(AV: ?[A-Z](?: ?/ ?[A-Z]{1,3}: ?[A-Z]{1,3}\b){5,40})", re.IGNORECASE)
_SCORE = re.compile(r"\s*(10(?:[.,]0+)?|\d(?:[.,]\d+)?)(?![\d.,/-])")


def metrics(vector: str) -> dict[str, str]:
    """A vector's metrics by name, in capitals."""
    pairs = (part.partition(":") for part in vector.upper().replace(" ", "").split("/"))
    return {name: value for name, _, value in pairs if name != "CVSS"}


@lru_cache(maxsize=4096)
def rating(vector: str = "", score: str | float | None = None, version: str = "") -> Cvss | None:
    """Read a vector, a score or both, as in `8.1 (AV:N/...)` and `CVSS2#AV:N/...`. None if there is neither."""
    number = _SCORE.match(vector if score in (None, "") else str(score))
    value = float(number[1].replace(",", ".")) if number else None
    if found := VECTOR.search(vector):
        given = metrics(found[2])
        for major, names in _BASE_METRICS.items():
            if all(name in given for name in names):
                body = "/".join(f"{name}:{given[name]}" for name in names).replace("AU:", "Au:")
                release = found[1] if found[1] and found[1][0] == major else f"{major}.0"
                return Cvss(major, body if major == "2" else f"CVSS:{release}/{body}", value)
    return None if value is None else Cvss(version, "", value)
