"""The JSON of `snyk test` and `snyk container test`."""

from __future__ import annotations

from functools import partial

from samewise.vulns.cvss import rating
from samewise.vulns.packages import DISTRIBUTED, image, package, repository
from samewise.vulns.readers.fields import day, moment, share
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.readers.scans import given, scan_report
from samewise.vulns.report import ACCEPTED, FIXED, NOT_AFFECTED, Finding, Report


def entries(document: Json) -> Entries:
    name = document.get("projectName") or document.get("path", "")
    if "docker" in document or name.startswith("docker-image|"):
        asset = image(document.get("path") or name.partition("|")[2], (document.get("docker") or {}).get("imageId", ""))
    else:
        asset = repository(document.get("remoteUrl") or name)
    for project in (document, *(document.get("applications") or ())):
        where = Finding(asset, locations=given(project.get("displayTargetFile") or project.get("targetFile")))
        filtered, manager = project.get("filtered") or {}, project.get("packageManager", "")
        for issue in (*project["vulnerabilities"], *filtered.get("ignore", ())):
            yield partial(_report, issue, manager, where)
        for issue in filtered.get("patch", ()):
            yield partial(_report, issue, manager, where._replace(state=FIXED, note="patched", by="Snyk's policy"))


def _report(issue: Json, manager: str, where: Finding) -> Report:
    name, known = issue.get("packageName") or issue["name"], issue.get("identifiers") or {}
    if manager in DISTRIBUTED:  # `name` is source/binary
        name = (issue.get("name") or name).rpartition("/")[2]
    finding = where._replace(
        package=package(name, issue.get("version", ""), issue.get("packageManager") or manager),
        fixes=given(*issue.get("fixedIn") or (), issue.get("nearestFixedInVersion")),
    )
    for rule in (issue.get("filtered") or {}).get("ignored") or ():
        who = rule.get("ignoredBy") or {}
        finding = finding._replace(
            state=NOT_AFFECTED if rule.get("reasonType") == "not-vulnerable" else ACCEPTED,
            note=rule.get("reason", ""),
            by=who.get("name") or who.get("email") or "Snyk's policy",
            time=moment(rule.get("created")),
        )
    ranges = (issue.get("semver") or {}).get("vulnerable") or []
    sources = [(one.get("vector", ""), one.get("baseScore")) for one in issue.get("cvssSources") or ()]
    return scan_report(
        "snyk",
        issue["id"],
        issue.get("title"),
        issue.get("description"),
        [finding],
        aliases=[*known.get("CVE", ()), *known.get("GHSA", ())],
        ranges=[ranges] if isinstance(ranges, str) else ranges,
        cwe=known.get("CWE", ()),
        cvss=[rating(*cvss) for cvss in sources or [(issue.get("CVSSv3") or "", issue.get("cvssScore"))]],
        severity=issue.get("severityWithCritical") or issue.get("severity", ""),
        published=day(issue.get("disclosureTime")),
        credit=issue.get("credit") or (),
        references=[link["url"] for link in issue.get("references") or ()],
        epss=share((issue.get("epssDetails") or {}).get("probability")),
        informational=issue.get("type") == "license",
    )
