"""osv-scanner's JSON: OSV records, each with the package that has the flaw."""

from __future__ import annotations

from functools import partial

from samewise.vulns.packages import package, repository
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.readers.osv import osv_report
from samewise.vulns.readers.scans import given
from samewise.vulns.report import NOT_AFFECTED, Finding, Report


def entries(document: Json) -> Entries:
    for result in document["results"] or ():
        for scanned in result.get("packages") or ():
            for record in scanned.get("vulnerabilities") or ():
                yield partial(_report, record, scanned, result.get("source") or {})


def _report(record: Json, scanned: Json, source: Json) -> Report:
    path, named = source.get("path", "").replace("\\", "/"), scanned["package"]
    folder, _, file = path.rpartition("/")
    # In an image the path is that of a file inside it, and the image is not named.
    place, location = {"git": (path, ""), "lockfile": (folder, file), "sbom": (folder, file)}.get(
        source.get("type", ""), ("", path)
    )
    name, version = named.get("name") or path, named.get("version") or named.get("commit", "")
    finding = Finding(repository(place), package(name, version, named.get("ecosystem", "")), given(location))
    finding = finding._replace(by="osv-scanner")
    for group in scanned.get("groups") or ():
        analysis = group.get("experimental_analysis") or group.get("experimentalAnalysis") or {}
        if record["id"] in group["ids"] and analysis and not any(one.get("called", True) for one in analysis.values()):
            finding = finding._replace(state=NOT_AFFECTED, justification="vulnerable_code_not_in_execute_path")
    return osv_report(record, [finding])
