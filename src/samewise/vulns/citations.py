"""CVE and CWE ids in text, and whether a text claims a CVE as its own or only names it."""

from __future__ import annotations

import re
from collections.abc import Iterator

# Word processors turn hyphens into dashes, and mailers break lines after them.
_DASH = r"[-\u2010-\u2015\u2212_]\s{0,3}"
CVE_ID = re.compile(rf"(?<![A-Z0-9])CVE{_DASH}([0-9]{{4}}){_DASH}([0-9]{{4,19}})(?![0-9])", re.IGNORECASE)
_CWE_ID = re.compile(r"\bCWE[-\u2010-\u2015 :#=\[]{0,3}([0-9]{1,5})\b", re.IGNORECASE)
_URL = re.compile(r"https?://[^\s<>\"'`]+", re.IGNORECASE)

_LIST = re.compile(rf"{CVE_ID.pattern}(?:[\s,;/&]{{1,8}}(?:(?:and|or)\s)?{CVE_ID.pattern})*", re.IGNORECASE)
_REACH = 90  # characters on either side of an id that say what it is doing there
_DENIED_BEFORE = re.compile(
    r"(?:\b(?:different|distinct|differs?|separate|unrelated|similar|related|comparable|analogous|variant|variation"
    r"|regression|bypass(?:es|ed)? (?:of|for|the)|incomplete|insufficient (?:fix|patch)|unlike|overlaps?|confused?"
    r"|combined|chained|together|conjunction|introduced|caused by|follow-?up|see also)\b[^.;:()\n]{0,45}"
    r"|\b(?:not|n't|like|than|after|since|by|besides)(?: the same as| affected by| vulnerable to)?\s*)$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"(?:'s)?\s+(?:(?:fix|patch|mitigation)\s+)?(?:(?:is|was|are|were)\s+)?(?:an?\s+)?"
    r"(?:incomplete|insufficient|bypass|regression|variant|unrelated|different|separate|not\b|does not)",
    re.IGNORECASE,
)
_CLAIMED_BEFORE = re.compile(
    r"(?:\b(?:assigned|allocated|reserved|(?:tracked|known|identified|registered|published|filed) (?:as|under)|use|aka"
    r"|this is|received|got|(?:this|update|release) (?:fixes|addresses))"
    r"(?: (?:the|an?|it|this|id|identifier|number|name|CVE|as))*:?\s*"
    r"|\b(?:CVEs?|CVE[ -]?(?:IDs?|numbers?|names?|references?|identifiers?)|identifier)(?:\(s\))?\s*(?::|=| is)\s*"
    r"|(?:\A|\n\s*\n)[\s#*>-]*)$",
    re.IGNORECASE,
)
_CLAIMED_AFTER = re.compile(r"\s+(?:has|have|was|were|is|are)(?: now)?(?: been)? (?:assigned|allocated|reserved)")


def cve_ids(text: str) -> list[str]:
    """Every CVE id in the text, in its standard spelling."""
    return [f"CVE-{year}-{number}" for year, number in CVE_ID.findall(text)] if "cve" in text.lower() else []


def cwe_ids(text: str) -> list[str]:
    return [f"CWE-{int(number)}" for number in _CWE_ID.findall(text)]


def urls(text: str) -> list[str]:
    found = (url.rstrip(".,;:]*") for url in _URL.findall(text))
    return [url.partition(")")[0] if url.count(")") > url.count("(") else url for url in found]


def claimed_cves(title: str, body: str) -> list[str]:
    """The CVEs that free text gives as its own: those in the title, or else those that the body says were assigned."""
    in_title = [cve for cve, role in _roles(title) if role != "denied"]
    return in_title or [cve for cve, role in _roles(body) if role == "claimed"]


def disowned_cves(text: str) -> list[str]:
    """The CVEs that the text sets itself apart from ("different from", "incomplete fix for") and nowhere claims."""
    roles = set(_roles(text))
    return sorted(cve for cve, role in roles if role == "denied" and (cve, "claimed") not in roles)


def _roles(text: str) -> Iterator[tuple[str, str]]:
    """Each id outside a link, as denied, claimed or named."""
    text = _URL.sub(" link ", text)
    for ids in _LIST.finditer(text):
        start = max(0, ids.start() - _REACH)
        before, after = ("…" if start else "") + text[start : ids.start()], text[ids.end() : ids.end() + _REACH]
        unwrapped = re.sub(r"(?<!\n)\n(?!\n)", " ", before).rstrip("(")
        if _DENIED_BEFORE.search(unwrapped) or _DENIED_AFTER.match(after):
            role = "denied"
        else:
            role = "claimed" if _CLAIMED_BEFORE.search(before) or _CLAIMED_AFTER.match(after) else "named"
        yield from ((cve, role) for cve in cve_ids(ids[0]))
