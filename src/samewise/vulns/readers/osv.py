"""OSV records."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from samewise.vulns.citations import CVE_ID
from samewise.vulns.cvss import rating
from samewise.vulns.readers.fields import day, make_report, moment
from samewise.vulns.report import Product, Report
from samewise.vulns.versions import Range, Release, release

Json = dict[str, Any]

_FROM_THE_START = ("0", "0.0.0-0")
_NO_FLAW = ("unmaintained", "notice")


def osv_report(record: Json) -> Report:
    affected: list[Json] = record.get("affected") or []
    specific: Json = record.get("database_specific") or {}
    names = [record["id"].strip(), *_texts(record, "aliases")]
    severities = [severity for part in (record, *affected) for severity in part.get("severity") or ()]
    notices = [(package.get("database_specific") or {}).get("informational") for package in affected]
    return make_report(
        names[0],
        record.get("summary") or "",
        record.get("details") or "",
        source="osv",
        cve=[name for name in names if CVE_ID.fullmatch(name)],
        aliases=[name for name in names[1:] if not CVE_ID.fullmatch(name)],
        mentions=[*_texts(record, "related"), *_texts(record, "upstream")],
        affected=[_product(package) for package in affected],
        cwe=[*_texts(specific, "cwe_ids")],
        cvss=[rating(severity["score"]) for severity in severities if severity["type"].startswith("CVSS")],
        severity=str(specific.get("severity") or ""),
        published=day(record.get("published")),
        modified=moment(record.get("modified")),
        credit=[credit["name"] for credit in record.get("credits") or ()],
        references=[link["url"] for link in record.get("references") or ()],
        withdrawn=bool(record.get("withdrawn")),
        informational=bool(notices) and all(notice in _NO_FLAW for notice in notices),
        read_claims=False,  # OSV keeps identity in `aliases` alone
    )


def _texts(part: Json, name: str) -> list[str]:
    value = part.get(name) or []
    return [text.strip() for text in ([value] if isinstance(value, str) else value)]


def _product(affected: Json) -> Product:
    package, ranges = affected.get("package") or {}, affected.get("ranges") or []
    # Where Go cannot map versions to a module's, `ranges` says "all" and the real ones stand here.
    custom = (affected.get("ecosystem_specific") or {}).get("custom_ranges") or []
    found = [span for part in (*ranges, *custom) if part["type"] != "GIT" for span in _spans(part["events"])]
    versions = [str(span) for span in found if not custom or span != Range()] or _texts(affected, "versions")
    repository = next((part["repo"].partition("://")[2] for part in ranges if "repo" in part), "")
    return Product("", package.get("name") or repository, tuple(versions), package.get("ecosystem", ""))


def _spans(events: list[dict[str, str]]) -> Iterator[Range]:
    steps = [(kind, version) for event in events for kind, version in event.items() if kind != "limit"]
    alternating = all((kind == "introduced") == (number % 2 == 0) for number, (kind, _) in enumerate(steps))
    low: str | None = None
    for kind, version in steps if alternating and _rising(steps) else sorted(steps, key=_order):
        if kind == "introduced":
            low = low if low is not None else "" if version in _FROM_THE_START else version
        elif low is not None:
            yield Range(low, version, with_high=kind == "last_affected")
            low = None
    if low is not None:
        yield Range(low)


def _rising(steps: list[tuple[str, str]]) -> bool:
    releases = [release(version) for _, version in steps]
    return releases == sorted(releases)


def _order(step: tuple[str, str]) -> tuple[Release, bool, str, int]:
    kind, version = step
    is_final = "-" not in version and version != "0"
    return release(version), is_final, version.partition("-")[2], ("fixed", "introduced", "last_affected").index(kind)
