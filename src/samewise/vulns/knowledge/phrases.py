"""Weaknesses, impacts and discoverers, as prose words them."""

from __future__ import annotations

import re
from functools import cache

from samewise.vulns.knowledge.words import words
from samewise.vulns.weaknesses import ancestors, other_names

# Everyday names that CWE lacks, or gives to several weaknesses.
_EVERYDAY = {
    "CWE-20": "input validation|validate input|validate user input",
    "CWE-22": "directory traversal|path traversal",
    "CWE-77": "command injection",
    "CWE-79": "cross site scripting|xss",
    "CWE-89": "sql injection|sqli",
    "CWE-98": "file inclusion|file include",
    "CWE-119": "buffer overflow|memory corruption",
    "CWE-121": "stack based buffer|stack based overflow|stack buffer overflow",
    "CWE-122": "heap based buffer|heap based overflow|heap buffer overflow|heap overflow",
    "CWE-125": "out of bound read|over read|oob read|read past the end",
    "CWE-134": "format string",
    "CWE-190": "integer overflow",
    "CWE-287": "authentication bypass|bypass authentication",
    "CWE-295": "certificate validation",
    "CWE-306": "missing authentication|lack of authentication|does not require authentication",
    "CWE-352": "csrf",
    "CWE-367": "toctou",
    "CWE-369": "division by zero",
    "CWE-416": "use after free",
    "CWE-427": "dll hijacking|uncontrolled search path",
    "CWE-434": "arbitrary file upload|upload arbitrary files",
    "CWE-502": "deserialization|deserializes",
    "CWE-611": "xml external entity|xml external entities",
    "CWE-787": "out of bound write|oob write|write past the end",
    "CWE-798": "hard coded credentials|hardcoded credentials|hard coded password|hardcoded password",
    "CWE-843": "type confusion",
    "CWE-918": "ssrf",
}
# Names in CWE that prose uses for an effect, an attacker or something else altogether.
_MISLEADING = frozenset(
    {"css", "authorization", "referrer", "man in the middle", "mitm", "white space", "symlink", "injection"}
)
_EFFECTS = frozenset({"CWE-119", "CWE-200", "CWE-287", "CWE-400", "CWE-799"})

_IMPACTS = {
    "code execution": r"(?:code|command) execution|\brce\b|execution of (?:\w+ ){0,2}(?:code|commands)"
    r"|(?:execut|run|inject)\w* (?:(?!script|sql|html)[\w-]+ ){0,4}(?:code|commands?)\b",
    "denial of service": r"denial.of.service|\bdos\b|\bcrash|\bpanic|unresponsive|\b(?:reboot|hang)s?\b",
    "privilege escalation": r"privileges? (?:escalation|elevation)|(?:escalat|elevat)\w+ (?:\w+ ){0,2}privilege"
    r"|(?:gain|obtain)\w* (?:[\w-]+ ){0,3}privileges|gain\w* (?:root|admin\w*) access",
    "information disclosure": r"(?:information|data|file|memory) (?:disclosure|exposure)|information leak"
    r"|(?:disclos|obtain|leak|expos|access|retriev|read)\w* (?:\w+ ){0,2}(?:sensitive|confidential|arbitrary files)",
    "security bypass": r"\bbypass|circumvent|unauthorized access",
    "data tampering": r"\btamper|(?:modify|overwrite|delete|alter|write|change) (?:\w+ ){0,2}"
    r"(?:files|data|settings|configurations?)\b",
    "script execution": r"(?:execut|inject|run)\w* (?:[\w-]+ ){0,3}(?:web script|javascript|scripts?|html)\b",
    "spoofing": r"\bspoof|impersonat",
    "session hijacking": r"hijack\w* (?:[\w']+ ){0,3}(?:session|authentication)|session hijack",
}
_IMPACT_PATTERNS = {impact: re.compile(pattern) for impact, pattern in _IMPACTS.items()}

_NAME_WORD = r"(?:[A-ZÀ-Þ]\.|[A-ZÀ-Þ0-9][\w'’-]{0,30})"
_NAME = rf"{_NAME_WORD}(?: (?:(?:de|van|von|der|dos|da|del) )?{_NAME_WORD}){{0,5}}"
_NAMES = rf"{_NAME}(?:,? (?:(?:and|of|from|at|with|working with) (?:the )?)?{_NAME}){{0,9}}"
_CREDITED = re.compile(
    r"(?:\b(?i:(?:discovered|reported|found|identified|disclosed)(?: to \w+)? by|thanks?(?: you)?(?: to)?"
    rf"|credits?(?: goes)? to|acknowledges):? (?:the |researchers? )?({_NAMES}))"
    rf"|(?:^|[.!] )({_NAMES}),? (?:has |have )?(?:discovered|reported|found|identified) "
    r"(?:this|these|the|an?|\w+) (?:[\w-]+ ){0,3}(?:vulnerabilit|issue|flaw|bug)"
)
_BETWEEN_NAMES = re.compile(r",? (?:and|of|from|at|working with|with) (?:the )?|, ")
_NOBODY = frozenset({"I", "We", "It", "They", "The", "A", "An", "This", "Someone", "Researchers", "Users"})


def weaknesses_in(text: str) -> list[str]:
    """The ids of the weaknesses that the text names; of a general and a particular one, the particular."""
    tokens, found, start = words(text), [], 0
    while start < len(tokens):
        choices = _weakness_names().get(tokens[start], ())
        name, cwe = next(((name, cwe) for name, cwe in choices if tokens[start : start + len(name)] == name), ((), ""))
        found += [cwe] if cwe else []
        start += len(name) or 1
    general = {kin for cwe in found for kin in ancestors(cwe)}
    particular = [cwe for cwe in dict.fromkeys(found) if cwe not in general]
    return [cwe for cwe in particular if cwe not in _EFFECTS] or particular


def impacts_in(text: str) -> list[str]:
    plain = " ".join(text.lower().split())
    return [impact for impact, pattern in _IMPACT_PATTERNS.items() if pattern.search(plain)]


def discoverers_in(text: str) -> list[str]:
    """The people and organizations that the text credits."""
    paragraphs = (" ".join(part.split()) for part in re.split(r"\n\s*\n", text))
    credited = (after or before for part in paragraphs for after, before in _CREDITED.findall(part))
    names = (name for names in credited for name in _BETWEEN_NAMES.split(names))
    return list(dict.fromkeys(name for name in names if name not in _NOBODY and not name.startswith("CVE-")))


@cache
def _weakness_names() -> dict[str, list[tuple[tuple[str, ...], str]]]:
    """By its first word, each name with its weakness, the longest first."""
    meanings: dict[tuple[str, ...], set[str]] = {}
    for cwe, name in other_names():
        meanings.setdefault(words(name), set()).add(cwe)
    names = {
        name: cwes.pop() for name, cwes in meanings.items() if len(cwes) == 1 and " ".join(name) not in _MISLEADING
    }
    names |= {words(name): cwe for cwe, everyday in _EVERYDAY.items() for name in everyday.split("|")}
    by_first: dict[str, list[tuple[tuple[str, ...], str]]] = {}
    for phrase in sorted(filter(None, names), key=len, reverse=True):
        by_first.setdefault(phrase[0], []).append((phrase, names[phrase]))
    return by_first
