"""The JSON of `npm audit`: since npm 7, and the older form that pnpm and Yarn 1 write too."""

from __future__ import annotations

import re
from functools import partial

from samewise.vulns.citations import urls
from samewise.vulns.cvss import rating
from samewise.vulns.packages import package
from samewise.vulns.readers.fields import day
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.readers.scans import given, scan_report, several, spans
from samewise.vulns.report import Finding, Report


def entries(document: Json) -> Entries:
    if "auditReportVersion" in document:
        for node in document["vulnerabilities"].values():
            # A name in `via` says only that the package depends on one that has a flaw.
            yield from (partial(_current, cause, node) for cause in node["via"] if not isinstance(cause, str))
    elif document.get("type") == "auditAdvisory":
        yield partial(_older, document["data"]["advisory"])
    else:
        yield from (partial(_older, advisory) for advisory in document.get("advisories", {}).values())


def _current(advisory: Json, node: Json) -> Report:
    """It does not say which version is installed."""
    affected, fix = advisory.get("range") or "", node.get("fixAvailable")
    remedy = "npm audit fix" if fix else ""
    if isinstance(fix, dict):
        remedy = f"npm install {fix['name']}@{fix['version']}" + " (a breaking change)" * bool(fix.get("isSemVerMajor"))
    fixes = given(*(span.high for span in spans(affected) if not span.with_high))
    finding = Finding(package=package(node["name"], "", "npm"), locations=given(*node.get("nodes", ())), fixes=fixes)
    return _report(advisory, advisory["source"], "", [finding], affected, remedy)


def _older(advisory: Json) -> Report:
    fixes = given(*(span.low for span in spans(advisory.get("patched_versions") or "") if span.with_low))
    findings = [
        Finding(
            package=package(advisory["module_name"], found.get("version", ""), "npm"),
            locations=given(*found.get("paths", ())),
            fixes=fixes,
        )
        for found in advisory.get("findings") or [{}]
    ]
    affected, remedy = advisory.get("vulnerable_versions") or "", advisory.get("recommendation") or ""
    return _report(advisory, advisory["id"], advisory.get("overview", ""), findings, affected, remedy)


def _report(advisory: Json, number: int, text: str, findings: list[Finding], affected: str, remedy: str) -> Report:
    """npm's own numbers change whenever an advisory does, so GitHub's id comes first."""
    link, cvss = advisory.get("url") or "", advisory.get("cvss") or {}
    ghsa = re.search(r"GHSA(?:-\w{4}){3}", f"{advisory.get('github_advisory_id')} {link}")
    return scan_report(
        "npm-audit",
        ghsa[0] if ghsa else f"NPM-{number}",
        advisory.get("title"),
        text,
        findings,
        aliases=advisory.get("cves") or (),
        ranges=[affected],
        cwe=several(advisory.get("cwe")),
        cvss=[rating(cvss.get("vectorString") or "", cvss.get("score") or None)],  # 0 stands for no score
        severity=advisory.get("severity", ""),
        solution=remedy.strip(),
        published=day(advisory.get("created")),
        references=urls(f"{link} {advisory.get('references') or ''}"),
    )
