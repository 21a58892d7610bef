"""A flaw as an OSV record."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import orjson

from samewise.vulns.flaws.flaw import Flaw
from samewise.vulns.ordering import is_range
from samewise.vulns.packages import osv_ecosystem
from samewise.vulns.report import Finding, Product
from samewise.vulns.versions import Range, exact_range

Json = dict[str, Any]

# OSV keeps ids without a registered prefix apart by the x_.
_PREFIX = "x_SAMEWISE-"
_DETAILS = """cve state change rating score kev epss fix solution findings status hosts reports catalog disagreements
candidates format"""


def osv_record(flaw: Flaw) -> dict[str, Any]:
    """What OSV has no field for, such as assets, states and who says what, goes under `database_specific`."""
    whole = flaw.to_dict()
    vectors = {cvss.version: cvss.vector for cvss in reversed(flaw.values("cvss")) if cvss.vector}
    record = {
        "schema_version": "1.7.3",
        "id": _PREFIX + flaw.id,
        "modified": flaw.modified,
        "published": flaw.published and f"{flaw.published}T00:00:00Z",
        "withdrawn": flaw.withdrawn and flaw.modified,
        "aliases": [*filter(None, [flaw.cve]), *flaw.aliases],
        "related": [
            report.id
            for report, *_, is_bundle in flaw.members
            if report.source == "osv" and (is_bundle or report.upstream)
        ],
        "summary": flaw.title,
        "details": flaw.description,
        "severity": [{"type": f"CVSS_V{major}", "score": vectors[major]} for major in sorted(vectors, reverse=True)],
        "affected": list({orjson.dumps(entry): entry for entry in _affected(flaw)}.values()),
        "references": [{"type": "WEB", "url": url} for url in flaw.links],
        "credits": [{"name": name} for name in flaw.values("credit")],
        "database_specific": {
            "cwe_ids": flaw.values("cwe"),
            "samewise": {name: whole[name] for name in _DETAILS.split()},
        },
    }
    return {name: value for name, value in record.items() if value}


def _affected(flaw: Flaw) -> Iterator[Json]:
    """OSV's own entries as they came, the ranges that scanners give, and the versions that they found."""
    members = [member for member in flaw.members if flaw.withdrawn or not member.report.withdrawn]
    # A bundle's range may be that of its widest flaw.
    own = {(one.ecosystem, one.name) for m in members if not m.bundle for one in m.report.affected if one.versions}
    for report, *_, is_bundle in members:
        stated = [*map(orjson.loads, report.osv_affected)]
        for entry in stated or [_ranged(one) for one in report.affected if one.ecosystem and one.versions]:
            named = entry.get("package") or {}
            if not is_bundle or (named.get("ecosystem"), named.get("name")) not in own:
                yield entry
    yield from (_installed(finding) for finding in flaw.open_findings if finding.package.purl)


def _installed(finding: Finding) -> Json:
    """A fixed version alone makes no range, since nothing says where the flaw came in."""
    package = finding.package
    named = {"name": package.name, "purl": package.purl.partition("?")[0].partition("@")[0]}
    ecosystem = osv_ecosystem(package)
    specific = ({} if ecosystem else named) | ({"fixed": finding.fixes} if finding.fixes else {})
    entry = {
        "package": ecosystem and {"ecosystem": ecosystem} | named,
        "versions": [package.version] if package.version and not is_range(package.version) else [],
        "database_specific": specific,
    }
    return {name: value for name, value in entry.items() if value}


def _ranged(package: Product) -> Json:
    spans = [exact_range(version) for version in package.versions]
    kind = "SEMVER" if package.ecosystem in ("Go", "crates.io", "npm") else "ECOSYSTEM"
    affected = {
        "package": {"ecosystem": package.ecosystem, "name": package.name},
        "ranges": [{"type": kind, "events": _events(span)} for span in spans if not span.low or span.low != span.high],
        "versions": [span.low for span in spans if span.low and span.low == span.high],
    }
    return {name: value for name, value in affected.items() if value}


def _events(span: Range) -> list[dict[str, str]]:
    end = [{"last_affected" if span.with_high else "fixed": span.high}] if span.high else []
    return [{"introduced": span.low or "0"}, *end]
