"""CVSS vectors, however a source spells them."""

from __future__ import annotations

import re
from bisect import bisect
from functools import lru_cache
from unicodedata import normalize

from samewise.vulns.report import Cvss

_BASE_METRICS = {
    "4": {"AV": "NALP", "AC": "LH", "AT": "NP", "PR": "NLH", "UI": "NPA"}
    | dict.fromkeys(("VC", "VI", "VA", "SC", "SI", "SA"), "HLN"),
    "3": {"AV": "NALP", "AC": "LH", "PR": "NLH", "UI": "NR", "S": "UC"} | dict.fromkeys("CIA", "HLN"),
    "2": {"AV": "NAL", "AC": "LMH", "AU": "MSN"} | dict.fromkeys("CIA", "NPC"),
}
METRIC_NAMES = {
    "AV": "attack vector",
    "AC": "attack complexity",
    "AT": "attack requirements",
    "PR": "privileges required",
    "AU": "authentication",
    "UI": "user interaction",
    "S": "scope",
} | {
    system + impact[0].upper(): where + impact
    for system, where in (("", ""), ("V", ""), ("S", "subsequent "))
    for impact in ("confidentiality", "integrity", "availability")
}
VECTOR = re.compile(r"(?:CVSS: ?(\d\.\d) ?/ ?)?\b(AV: ?[A-Z](?: ?/ ?[A-Z]{1,3}: ?[A-Z]{1,3}\b){5,40})", re.IGNORECASE)
_SCORE = re.compile(r"\s*(10(?:[.,]0+)?|\d(?:[.,]\d+)?)(?![\d.,/-])")
_STATED_SCORE = re.compile(
    r"\bCVSS[ :]{0,2}v?(?:ersion )?(?P<major>[234](?=(?:\.\d)?\)? ?(?:base|score|:)))?(?:\.\d)?\)? ?(?:base )?"
    r"(?:score|(?=:))(?: of| is)?[:= ]+(?P<score>10\.0|\d\.\d|10)(?![\d/]|\.\d)",
    re.IGNORECASE,
)
_REACH = 200  # characters between a score and its vector


def metrics(vector: str) -> dict[str, str]:
    """A vector's metrics by name, in capitals."""
    pairs = (part.partition(":") for part in vector.upper().replace(" ", "").split("/"))
    return {name: value for name, _, value in pairs if name != "CVSS"}


@lru_cache(maxsize=4096)
def rating(vector: str = "", score: str | float | None = None, version: str = "") -> Cvss | None:
    """Read a vector, a score or both, as in `8.1 (AV:N/...)` and `CVSS2#AV:N/...`. None if there is neither."""
    number = _SCORE.match(normalize("NFKC", vector if score in (None, "") else str(score)))
    value = float(number[1].replace(",", ".")) if number else None
    if found := VECTOR.search(vector):
        given = metrics(found[2])
        for major, names in _BASE_METRICS.items():
            if all(given.get(name, "?") in set(values) for name, values in names.items()):
                body = "/".join(f"{name}:{given[name]}" for name in names).replace("AU:", "Au:")
                release = "3.1" if (found[1], major) == ("3.1", "3") else f"{major}.0"
                return Cvss(major, body if major == "2" else f"CVSS:{release}/{body}", value)
    return None if value is None else Cvss(version, "", value)


@lru_cache(maxsize=4096)
def base_score(cvss: Cvss) -> float | None:
    """The stated score, or else the vector's."""
    if cvss.score is not None or not cvss.vector:
        return cvss.score
    import cvss as calculators

    return float(getattr(calculators, f"CVSS{cvss.version}")(cvss.vector).base_score)


def ratings_in(text: str) -> list[Cvss]:
    """The vectors and scores in prose. A score goes with the next vector of its version, or else the one before."""
    vectors = {found.start(): cvss for found in VECTOR.finditer(text) if (cvss := rating(found[0])) and cvss.vector}
    starts, bare = list(vectors), []
    for found in _STATED_SCORE.finditer(text):
        major, score, after = found["major"] or "", float(found["score"]), bisect(starts, found.start())
        for start in starts[after : after + 1] + starts[max(0, after - 1) : after]:
            cvss = vectors[start]
            if abs(start - found.end()) < _REACH and major in ("", cvss.version) and cvss.score is None:
                vectors[start] = cvss._replace(score=score)
                break
        else:
            bare.append(Cvss(major, "", score))
    return list(dict.fromkeys([*vectors.values(), *bare]))
