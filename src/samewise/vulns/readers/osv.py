"""OSV records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import orjson

from samewise.vulns.citations import CVE_ID, cve_ids
from samewise.vulns.cvss import rating
from samewise.vulns.ordering import compare, in_order
from samewise.vulns.packages import is_distributions_advisory, package, scheme_named
from samewise.vulns.readers.fields import day, make_report, moment
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.report import Asset, Finding, Product, Report
from samewise.vulns.versions import Range

_FROM_THE_START = ("0", "0.0.0-0")
_NO_FLAW = ("unmaintained", "notice")
_AT_ONE_VERSION = ("fixed", "introduced", "last_affected")  # the order of events


def entries(record: Json) -> Entries:
    yield partial(osv_report, record)


def osv_report(record: Json, findings: Sequence[Finding] = ()) -> Report:
    affected: list[Json] = record.get("affected") or []
    specific: Json = record.get("database_specific") or {}
    names = [record["id"].strip(), *_texts(record, "aliases")]
    cves, upstream = [name for name in names if CVE_ID.fullmatch(name)], _texts(record, "upstream")
    ecosystems = ((entry.get("package") or {}).get("ecosystem", "") for entry in affected)
    if not CVE_ID.fullmatch(names[0]) and is_distributions_advisory(names[0], ecosystems):
        # Before OSV had `upstream`, distributions listed what they fix under `aliases` or `related`.
        upstream = [*upstream, *cves] or cve_ids(names[0]) or [*filter(CVE_ID.fullmatch, _texts(record, "related"))]
    elif cves:
        upstream = []
    severities = [severity for part in (record, *affected) for severity in part.get("severity") or ()]
    worded = (severity["score"] for severity in severities if not severity["type"].startswith("CVSS"))
    notices = [(entry.get("database_specific") or {}).get("informational") for entry in affected]
    is_malware = names[0].startswith("MAL-")
    return make_report(
        names[0],
        record.get("summary") or "",
        record.get("details") or "",
        source="osv",
        cve=cve_ids(" ".join(upstream)) or cves,  # UBUNTU-CVE-… stands for its CVE
        upstream=tuple(dict.fromkeys(upstream)),
        aliases=[name for name in names[1:] if not CVE_ID.fullmatch(name)],
        mentions=[*_texts(record, "related"), *_texts(record, "upstream")],
        affected=[_product(entry) for entry in affected],
        osv_affected=tuple(orjson.dumps(entry) for entry in affected),
        fixes=[fix for entry in affected for fix in _fixes(entry)],
        cwe=[*_texts(specific, "cwe_ids")],
        cvss=[rating(severity["score"]) for severity in severities if severity["type"].startswith("CVSS")],
        severity=str(specific.get("severity") or next(worded, "critical" * is_malware)),
        published=day(record.get("published")),
        modified=moment(record.get("modified")),
        credit=[credit["name"] for credit in record.get("credits") or ()],
        references=[link["url"] for link in record.get("references") or ()],
        withdrawn=bool(record.get("withdrawn")),
        informational=bool(notices) and all(notice in _NO_FLAW for notice in notices),
        unnumbered=is_malware,
        findings=findings,
        read_claims=False,  # OSV has fields for that
    )


def _texts(part: Json, name: str) -> list[str]:
    value = part.get(name) or []
    return [text.strip() for text in ([value] if isinstance(value, str) else value)]


def _ranges(affected: Json) -> list[Json]:
    # Where Go cannot map versions to a module's, `ranges` says "all" and the real ones stand here.
    custom = (affected.get("ecosystem_specific") or {}).get("custom_ranges") or []
    return [part for part in (*(affected.get("ranges") or ()), *custom) if part["type"] != "GIT"]


def _product(affected: Json) -> Product:
    named, ranges = affected.get("package") or {}, affected.get("ranges") or []
    scheme = scheme_named(named.get("ecosystem", ""))
    found = [span for part in _ranges(affected) for span in _spans(part, "npm" if part["type"] == "SEMVER" else scheme)]
    has_custom = bool((affected.get("ecosystem_specific") or {}).get("custom_ranges"))
    versions = [str(span) for span in found if not has_custom or span != Range()] or _texts(affected, "versions")
    repository = next((part["repo"].partition("://")[2] for part in ranges if "repo" in part), "")
    return Product("", named.get("name") or repository, tuple(versions), named.get("ecosystem", ""))


def _fixes(affected: Json) -> list[Asset]:
    named = affected.get("package") or {}
    versions = (event["fixed"] for part in _ranges(affected) for event in part["events"] if "fixed" in event)
    return [package(named["name"], version, named.get("ecosystem", "")) for version in versions if "name" in named]


def _spans(part: Json, scheme: str) -> Iterator[Range]:
    steps = [(kind, version) for event in part["events"] for kind, version in event.items()]
    limits = [version for kind, version in steps if kind == "limit"]
    limit = "" if "*" in limits else max(limits, key=in_order(scheme), default="")
    for span in _between([step for step in steps if step[0] != "limit"], scheme):
        if not limit or (span.high and compare(span.high, limit, scheme) < 0):
            yield span
        elif not span.low or compare(span.low, limit, scheme) < 0:
            yield Range(span.low, limit, with_high=False)


def _between(steps: list[tuple[str, str]], scheme: str) -> Iterator[Range]:
    steps = [(kind, "" if kind == "introduced" and version in _FROM_THE_START else version) for kind, version in steps]
    is_alternating = all((kind == "introduced") == (number % 2 == 0) for number, (kind, _) in enumerate(steps))
    # Nearly all are plainly in order, which spares loading the ecosystem's rules.
    if not is_alternating or any(low and compare(low, high) > 0 for (_, low), (_, high) in pairwise(steps)):
        key = in_order(scheme)
        steps.sort(key=lambda step: (bool(step[1]), key(step[1] or "0"), _AT_ONE_VERSION.index(step[0])))
    low: str | None = None
    for kind, version in steps:
        if kind == "introduced":
            low = version if low is None else low
        elif low is not None:
            yield Range(low, version, with_high=kind == "last_affected")
            low = None
    if low is not None:
        yield Range(low)
