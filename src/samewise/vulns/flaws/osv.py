"""A flaw as an OSV record."""

from __future__ import annotations

from typing import Any

from samewise.vulns.flaws.flaw import Flaw
from samewise.vulns.report import Product
from samewise.vulns.versions import Range, exact_range

# OSV keeps ids without a registered prefix apart by the x_.
_PREFIX = "x_SAMEWISE-"
_DETAILS = ("cve", "status", "hosts", "reports", "catalog", "disagreements", "candidates", "format")


def osv_record(flaw: Flaw) -> dict[str, Any]:
    """What OSV has no field for, such as hosts and who says what, goes under `database_specific`."""
    whole = flaw.to_dict()
    vectors = {cvss.version: cvss.vector for cvss in reversed(flaw.values("cvss")) if cvss.vector}
    packages = [item for report in flaw.accounts or flaw.reports for item in report.affected if item.ecosystem]
    record = {
        "schema_version": "1.7.3",
        "id": _PREFIX + flaw.id,
        "modified": flaw.modified,
        "published": flaw.published and f"{flaw.published}T00:00:00Z",
        "withdrawn": flaw.withdrawn and flaw.modified,
        "aliases": [*filter(None, [flaw.cve]), *flaw.aliases],
        "related": [member.report.id for member in flaw.members if member.bundle and member.report.source == "osv"],
        "summary": flaw.title,
        "details": flaw.description,
        "severity": [{"type": f"CVSS_V{major}", "score": vectors[major]} for major in sorted(vectors, reverse=True)],
        "affected": [_affected(package) for package in dict.fromkeys(packages)],
        "references": [{"type": "WEB", "url": url} for url in flaw.links],
        "credits": [{"name": name} for name in flaw.values("credit")],
        "database_specific": {"cwe_ids": flaw.values("cwe"), "samewise": {name: whole[name] for name in _DETAILS}},
    }
    return {name: value for name, value in record.items() if value}


def _affected(package: Product) -> dict[str, Any]:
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
