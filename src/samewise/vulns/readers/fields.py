"""Turning a source's values into a Report's: one place for trimming, ids, dates and citations."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from samewise.vulns.citations import CVE_ID, claimed_cves, cve_ids, cwe_ids
from samewise.vulns.report import (
    ACCEPTED,
    FIXED,
    INVESTIGATING,
    NOT_AFFECTED,
    OPEN,
    Asset,
    Cvss,
    Finding,
    Product,
    Report,
)

_MISSING = frozenset({"", "n/a", "na", "null", "none", "-", "*", "unknown", "unspecified", "nocve", "not applicable"})
_LISTS = frozenset({"vendor", "product", "version", "credit", "references", "aliases", "hosts"})
_AS_GIVEN = frozenset({"findings", "fixes", "severity", "solution", "publisher"})
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1b\x7f\ud800-\udfff]")  # with colour codes and half characters
# In a field for CVEs, any marks may part an id, and its first letters may be left out unless other letters stand there.
_LOOSE_CVE = re.compile(
    r"(?:CVE[\W_]*|(?<![^\s,;|/(\[]))(199\d|20\d\d)[\W_]{1,3}(\d{4,19})(?![\w.-]?\d)", re.IGNORECASE
)
_DATE_FORMS = ("%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%d %b %y", "%Y %m %d", "%Y%m%d")
_STATES = {
    OPEN: "|open|new|active|reopened|resurfaced|confirmed|affected|exploitable|vulnerable|unresolved|todo|inprogress",
    INVESTIGATING: "underinvestigation|investigating|(in)?triage",
    ACCEPTED: "(risk)?accepted(risk)?|(closed)?ignored|wontfix|willnotfix|suppressed|dismissed|exception",
    FIXED: "(closed)?fixed|resolved|remediated|patched|closed|done",
    NOT_AFFECTED: "notaffected|unaffected|falsepositive|notvulnerable",
}


class BrokenRecord(ValueError):
    """One record cannot be read. The message gives the cause and the remedy."""


def make_report(id: str, title: str = "", description: str = "", *, read_claims: bool = True, **fields: Any) -> Report:
    """A tidy Report. Without a `cve`, the text is asked which CVEs are its own; all others in it are mentions."""
    title, description = " ".join(_printable(title).split()), _printable(description).strip()
    if products := grouped(fields.pop("affected", ())):
        fields["affected"] = products
        fields["vendor"], fields["product"] = [p.vendor for p in products], [p.name for p in products]
        fields["version"] = [version for product in products for version in product.versions]
    for name in fields.keys() & _LISTS:
        fields[name] = distinct(fields[name] or ())
    texts = normalize("NFKC", title), normalize("NFKC", description)
    named = cve_ids("\n".join((*texts, *fields.get("references", ()), *fields.get("mentions", ()))))
    claimed = listed_ids(fields.get("cve", ())) or (claimed_cves(*texts) if named and read_claims else [])
    fields["cve"] = tuple(sorted(set(claimed))) if claimed else ()
    fields["mentions"] = tuple(sorted(set(named) - set(claimed))) if named else ()
    if "cwe" in fields:
        fields["cwe"] = tuple({cwe: None for value in fields["cwe"] for cwe in _weaknesses(value)})
    fields["cvss"] = _ratings(ratings) if (ratings := fields.get("cvss")) else ()
    for name in fields.keys() & _AS_GIVEN:
        value = fields[name]
        fields[name] = tuple(dict.fromkeys(map(_as_text, value))) if name in ("findings", "fixes") else _as_text(value)
    return Report(id, title, description, **fields)


def _as_text(value: Any) -> Any:
    """JSON may hold null or a number where its format has text. What else it holds makes the record a broken one."""
    if isinstance(value, tuple):
        if all(type(part) is str for part in value):
            return value
        parts: list[Any] = [part if type(part) is str else _as_text(part) for part in value]
        return type(value)(*parts) if isinstance(value, Finding | Asset) else tuple(parts)
    if isinstance(value, dict | list):
        raise TypeError(value)
    return "" if value is None else str(value)


def listed_ids(values: Iterable[str]) -> list[str]:
    """The CVEs in a field that is meant for them, however they are typed."""
    if not (text := normalize("NFKC", " | ".join(values))):
        return []
    return [*cve_ids(text), *(f"CVE-{year}-{number}" for year, number in _LOOSE_CVE.findall(CVE_ID.sub(" ", text)))]


@lru_cache(maxsize=4096)
def whole_number(text: str) -> str:
    """443 for 443.0, as spreadsheets and pandas write a column of whole numbers that has gaps."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", normalize("NFKC", text).strip())


def share(value: str | float | None) -> float | None:
    """A probability, or None if this is none."""
    try:
        number = float("" if value is None else value)
    except ValueError:
        return None
    return number if 0 <= number <= 1 else None


@lru_cache(maxsize=1024)
def state_of(word: str) -> str | None:
    """The state for what scanners and trackers call it. None if the word is not known."""
    key = re.sub(r"[^a-z]", "", normalize("NFKC", word).lower())
    return next((state for state, words in _STATES.items() if re.fullmatch(words, key)), None)


def distinct(values: Iterable[str]) -> tuple[str, ...]:
    """The values that say something, trimmed, each once, in their order."""
    return tuple({text: None for value in values if (text := " ".join(value.split())).lower() not in _MISSING})


def grouped(products: Iterable[Product]) -> tuple[Product, ...]:
    """Each product once, with all its versions."""
    versions: dict[tuple[str, str, str], list[str]] = {}
    for product in products:
        if name := _stated(product.name):
            versions.setdefault((_stated(product.vendor), name, product.ecosystem), []).extend(product.versions)
    return tuple(Product(vendor, name, distinct(found), kind) for (vendor, name, kind), found in versions.items())


@lru_cache(maxsize=4096)
def _stated(name: str) -> str:
    return "".join(distinct([name]))


def is_missing(value: str) -> bool:
    return value.strip().lower() in _MISSING


def content_id(*parts: str) -> str:
    """An id for a record that has none, the same wherever the record stands and however its lines end."""
    return hashlib.sha256("\x1f".join(" ".join(part.split()) for part in parts).encode()).hexdigest()[:12]


@lru_cache(maxsize=8192)
def day(text: str | None) -> date | None:
    """The day in a date or a time, or None if it is missing, ambiguous (01/02/2024) or a placeholder (year 1)."""
    text = normalize("NFKC", text or "").strip()
    if re.fullmatch(r"[2-6][0-9]{4}([.,][0-9]+)?", text):  # a spreadsheet's count of days, where a cell lost its format
        text = str(date(1899, 12, 30) + timedelta(int(text[:5])))
    try:
        found: date | None = date.fromisoformat(text[:10])
    except ValueError:
        text = re.sub(r"^(\d\d?)\.(\d\d?)\.(\d{4})", r"\3-\2-\1", text)  # with dots, the day comes first
        found = _spelled_day(
            re.split(r"[\s,./-]+", re.sub(r"^[A-Za-z]+day,? |^[A-Za-z]{3}, |(?<=\d)T", " ", text).strip())
        )
    return found if found and found.year >= 1970 else None


def moment(text: str | None) -> str:
    """A time in UTC, spelled so that later times sort later. Empty if it cannot be read."""
    try:
        time = datetime.fromisoformat(text or "")
        time = time.astimezone(UTC) if time.tzinfo else time
    except (ValueError, OverflowError):
        return ""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ") if time.year >= 1970 else ""


def _printable(text: str) -> str:
    text = normalize("NFC", text)
    return text if text.isprintable() else _CONTROLS.sub("", re.sub(r"\r\n?", "\n", text))


def _spelled_day(parts: list[str]) -> date | None:
    text = " ".join(parts[:3])
    readings = {reading for form in (*_DATE_FORMS, "%d %m %Y", "%m %d %Y") if (reading := _parsed(text, form))}
    return readings.pop() if len(readings) == 1 else None


def _parsed(text: str, form: str) -> date | None:
    try:
        return datetime.strptime(text, form).date()
    except ValueError:
        return None


@lru_cache(maxsize=1024)
def _weaknesses(value: str) -> list[str]:
    return cwe_ids(value) or [f"CWE-{int(n)}" for n in re.findall(r"\d+", value) if re.fullmatch(r"[\d\s,;]+", value)]


def _ratings(ratings: Iterable[Cvss | None]) -> tuple[Cvss, ...]:
    """Each rating once, the newest version first."""
    return tuple(sorted(dict.fromkeys(filter(None, ratings)), key=lambda rating: rating.version, reverse=True))
