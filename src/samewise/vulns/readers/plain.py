"""Plain reports: a JSON object or a table row with an id and any of a few named fields."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from samewise.vulns.citations import CVE_ID
from samewise.vulns.cvss import VECTOR, rating
from samewise.vulns.hosts import service
from samewise.vulns.readers.fields import (
    BrokenRecord,
    content_id,
    day,
    distinct,
    is_missing,
    listed_ids,
    make_report,
    state_of,
)
from samewise.vulns.readers.scanners import column_key
from samewise.vulns.readers.tickets import endpoints_in, plain_findings
from samewise.vulns.report import FIXED, OPEN, Asset, Cvss, Finding, Report

CONTENT = ("title", "description", "vendor", "product", "version", "cwe", "cvss", "published", "credit", "references")
FIELDS = ("id", *CONTENT, "cve", "source", "aliases", "advisory", "hosts")
_WORK = frozenset({"state", "justification", "severity", "solution", "fixed", "port", "protocol"})  # not in the id
SUBSTANCE = frozenset({"title", "description", "product", "cve"})
_SEPARATORS = re.compile(r"[,;|]?\s+|[,;|](?=http)")
# Other names of the fields, as `column_key` spells them. The id has none, since another column as the id would cut
# a report off from the verdicts on it.
_NAMES = {
    "title": "title|summary|subject|(vuln|vulnerability|finding|issue)(name|title)?",
    "description": "details?|desc|(short|long|vulnerability|finding|issue)?description",
    "vendor": "(software)?vendors?|manufacturer|vendor(name|project)",
    "product": "(affected)?(products?|software|package)(name)?",
    "version": "(affected|installed|product|software)?versions?",
    "cwe": "cwe(s|ids?|numbers?)?",
    "cvss": r"cvss(v?\d{1,2})?(base)?(score|vector)?",
    "published": "(date)?published|(published|publication|publish|disclosure)(date|on|at)",
    "credit": "credits?",
    "references": "references?|links?|urls?",
    "cve": "cve(s|ids?|numbers?|no|nr|identifiers?|references?|refs?|names?|list)?[2-9]?",
    "aliases": "alias(es)?",
    "hosts": "(affected)?(hosts?|hostnames?|assets?)|(device|computer|dns)name|ip(address(es)?)?|fqdn",
    "state": "(vuln|vulnerability|finding)?(state|status)",
    "severity": "(vulnerability)?severity(level)?|risk",
    "solution": "solution|remediation",
    "fixed": "fix(ed)?(in|versions?|inversions?)",
    **{name: name for name in ("id", "source", "advisory", "port", "protocol", "justification")},
}


@dataclass
class Doubts:
    """What one file's plain reports hold that was not read."""

    columns: dict[str, None] = field(default_factory=dict)
    dates: list[str] = field(default_factory=list)  # places
    cves: list[str] = field(default_factory=list)
    states: list[str] = field(default_factory=list)


def warnings_of(doubts: Mapping[str, Doubts]) -> Iterator[str]:
    """`doubts` is by file. Files that have the same columns share a line."""
    files: dict[tuple[str, ...], list[str]] = {}
    for file, found in doubts.items():
        if found.columns:
            files.setdefault(tuple(name[:40] for name in found.columns), []).append(file or "the reports")
        for places, cause in (
            (found.dates, "the date is unclear and was left out. Write it as 2024-02-01."),
            (found.cves, "the CVE cannot be read and was left out. Write it as CVE-2024-12345."),
            (found.states, "the state is not known, and counts as open. Write fixed, not affected or accepted."),
        ):
            if places:
                yield f"{file}, {_first(places, 1)}: {cause}".lstrip(", ")
    yield from (
        f"{_first(names, 1)}: columns that were not used: {_first(columns, 30)}." for columns, names in files.items()
    )


def _first(names: Sequence[str], count: int) -> str:
    return ", ".join(names[:count]) + f" and {len(names) - count:,} more" * (len(names) > count)


@lru_cache(maxsize=4096)
def field_of(name: str) -> str | None:
    key = column_key(name)
    return next((field for field, names in _NAMES.items() if re.fullmatch(names, key)), None)


def plain_report(record: Mapping[str, Any], doubts: Doubts, place: str, in_table: bool = False) -> Report:
    own: dict[str, list[str]] = {}
    values: dict[str, list[str]] = {}
    unread: dict[str, Any] = {}
    for key, value in record.items():
        name, is_own = _read_as(key, in_table)
        if name is None or (not is_own and (name == "id" or _is_nested(value))):
            unread[key] = value
        else:
            texts = _texts(name, value)
            if is_own:
                own[name] = texts
            if (earlier := values.setdefault(name, texts)) is not texts:
                values[name] = texts + earlier if is_own else earlier + texts
    if ("id" not in values and SUBSTANCE.isdisjoint(values)) or (
        unread and not in_table and _is_foreign(values, unread)
    ):
        cause = "is JSON of a kind that samewise does not know" if unread and not in_table else "is no report"
        raise BrokenRecord(f"{cause}. A plain report has {', '.join(FIELDS[:12])}.")
    if unread:
        doubts.columns |= dict.fromkeys(unread)
    work = {} if _WORK.isdisjoint(values) else {name: distinct(values.pop(name)) for name in _WORK & values.keys()}
    fields: dict[str, Any] = dict(values)
    for name in values.keys() & {"id", "title", "description", "source", "advisory"}:
        fields[name] = "\n".join(values[name])
    for name in values.keys() & {"references", "aliases"}:
        fields[name] = _SEPARATORS.split(" ".join(values[name]))
    hosts = fields.pop("hosts", ())
    if not fields.get("id", "").strip():
        # Verdicts hold these ids, so columns under other names count only where there is nothing else.
        hashed = own if own.keys() & {"title", "description", "cve"} else values
        fields["id"] = content_id(*(text for name in sorted(hashed) for text in hashed[name] if not is_missing(text)))
    if "cve" in values and any(re.search(r"\d", text) and not listed_ids([text]) for text in values["cve"]):
        doubts.cves.append(place)
    names = [fields["id"].strip(), *fields.get("aliases", ())]
    fields["cve"] = [*values.get("cve", ()), *filter(CVE_ID.fullmatch, names)]
    fields["aliases"] = [name for name in names[1:] if not CVE_ID.fullmatch(name)]
    fields["source"] = fields.get("source", "").strip() or "plain"
    fields["cvss"] = _ratings(values["cvss"]) if "cvss" in values else ()
    given = "".join(values.get("published", ())[:1])
    fields["published"] = day(given)
    if not fields["published"] and not is_missing(given) and not given.startswith("0001"):
        doubts.dates.append(place)
    report = make_report(**fields)
    if not work and not hosts:
        return report
    if work.get("state") and not any(map(state_of, work["state"])):
        doubts.states.append(place)
    port = service(*("".join(work.get(name, ())[:1]) for name in ("port", "protocol")))
    return _with_work(report, work, endpoints_in(hosts, port, sum(field_of(key) == "hosts" for key in record)))


def _with_work(report: Report, work: Mapping[str, tuple[str, ...]], endpoints: list[tuple[Asset, str]]) -> Report:
    state = next(filter(None, map(state_of, work.get("state", ()))), OPEN)
    said = Finding(state=state, note=" ".join(work.get("justification", ())), fixes=work.get("fixed", ()))
    return replace(
        report,
        severity="".join(work.get("severity", ())[:1]),
        solution="\n".join(work.get("solution", ())),
        findings=tuple(plain_findings(report, endpoints, said)) if endpoints or said != Finding() else (),
        unnumbered=bool(report.aliases) and state not in (OPEN, FIXED),  # it judges the report that it names
    )


def _is_foreign(read: Mapping[str, object], unread: Mapping[str, Any]) -> bool:
    """Whether an object is some other program's, although some of its names are those of a plain report."""
    nested = [value for value in unread.values() if _is_nested(value)]
    if "cve" not in read and any(map(_holds_findings, nested)):
        return True
    if SUBSTANCE.isdisjoint(read):
        return bool(nested) or len(unread) >= len(read)
    if "id" in read or (not nested and ("title" in read or "cve" in read)):
        return False
    return len(unread) >= len(read)


def _holds_findings(value: Any, in_list: bool = False) -> bool:
    if isinstance(value, dict):
        is_finding = in_list and any(field_of(key) in ("cve", "severity", "cvss") for key in value)
        return is_finding or any(map(_holds_findings, value.values()))
    if isinstance(value, list | tuple):
        return any(_holds_findings(item, True) for item in value)
    return isinstance(value, str) and bool(CVE_ID.fullmatch(value))


@lru_cache(maxsize=4096)
def _read_as(key: str, in_table: bool) -> tuple[str | None, bool]:
    """The field, and whether this is its own name."""
    name = field_of(key)
    return name, name in FIELDS and name == (column_key(key) if in_table else key.strip().lower())


def _texts(name: str, value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    if _is_nested(value):
        raise BrokenRecord(f"its {name} is nested. Give text or a list of texts.")
    return [str(item) for item in (value if isinstance(value, list | tuple) else [value]) if item is not None]


def _is_nested(value: Any) -> bool:
    return any(isinstance(item, dict | list) for item in (value if isinstance(value, list | tuple) else [value]))


def _ratings(values: list[str]) -> list[Cvss | None]:
    several = [found[0] for value in values for found in VECTOR.finditer(value)]
    return [rating(value) for value in (several if len(several) > len(values) else values)]
