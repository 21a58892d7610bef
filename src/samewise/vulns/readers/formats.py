"""Every format of JSON and XML that is read, and how each is told from the others. A reader loads when first needed.

A reader is a module of this package. Its `entries` takes one document and yields a call for each report in it, so
that a broken entry costs only itself. It may also yield a remark for the user, as text.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from samewise.vulns.readers.plain import SUBSTANCE, field_of
from samewise.vulns.report import Report

Json = dict[str, Any]
Entries = Iterator[Callable[[], Report | None] | str]


class Format(NamedTuple):
    name: str
    module: str
    marks: str  # of JSON, keys of which a document has one or more; of XML, the names that its root may have
    fits: Callable[[Json], object] = bool
    is_single: bool = False  # a document is one report

    def entries(self, document: Any) -> Entries:
        return _reader(self.module)(document)


def _is_nvd(value: Json) -> bool:
    body = value.get("cve", value)
    return "cveMetadata" in value or (isinstance(body, dict) and ("descriptions" in body or "CVE_data_meta" in body))


def _is_osv(value: Json) -> bool:
    others = value.keys() - _OSV_KEYS
    if "modified" in value and not value.keys().isdisjoint(("id", "schema_version")):
        return SUBSTANCE.isdisjoint(map(field_of, others))
    return "id" in value and not others


def _has(*paths: str) -> Callable[[Any], bool]:
    """Whether a document has one of these paths. A step into a list takes its first item."""

    def found(value: Any, path: str) -> bool:
        for step in path.split("."):
            value = value[0] if isinstance(value, list) and value else value
            if not isinstance(value, dict) or step not in value:
                return False
            value = value[step]
        return True

    return lambda value: any(found(value, path) for path in paths)


def _is_openvex(value: Json) -> bool:
    document = value.get("predicate", value)
    return _has("statements.vulnerability")(document) or (document is value and "openvex" in str(value.get("@context")))


def _is_trivy(value: Json) -> bool:
    if "Target" in value:  # the first format is a list of these
        return value.keys() <= {"Target", "Type", "Class", "Packages", "Vulnerabilities", "Misconfigurations"}
    return _has("ArtifactType", "ArtifactName", "Results.Target", "Resources.Kind", "Findings.Kind")(value)


def _is_osv_scanner(value: Json) -> bool:
    return value == {"results": []} or _has("results.packages", "experimental_config")(value)


def _is_npm_audit(value: Json) -> bool:
    is_older = isinstance(value.get("advisories"), dict) and _has("metadata", "actions", "muted")(value)
    return is_older or "auditReportVersion" in value or value.get("type") in ("auditAdvisory", "auditSummary")


def _is_pip_audit(value: Json) -> bool:
    if "dependencies" in value:
        return _has("dependencies.vulns", "dependencies.skip_reason", "fixes")(value)
    return "name" in value and value.keys() <= {"name", "version", "vulns", "skip_reason"}


def _is_github(value: Json) -> bool:
    return "data" not in value or "'vulnerabilityAlerts'" in str(value["data"])


def _is_defender(value: Json) -> bool:
    rows = value.get("value", value.get("Results", [value]))
    first = {key.lower() for key in rows[0]} if isinstance(rows, list) and rows and isinstance(rows[0], dict) else ()
    is_finding = "cveid" in first and ("machineid" in first or "deviceid" in first)
    return is_finding or "exposedmachines" in first or (rows == [] and "@odata.context" in value)


_OSV_MARKS = "modified schema_version affected details summary withdrawn database_specific upstream"
_OSV_KEYS = frozenset(f"{_OSV_MARKS} id published aliases related severity references credits".split())

_QUALYS_ROOTS = "ASSET_DATA_REPORT SCAN HOST_LIST_VM_DETECTION_OUTPUT KNOWLEDGE_BASE_VULN_LIST_OUTPUT"

JSON_FORMATS = (
    Format("CSAF advisory", "csaf", "document", _has("document.tracking", "document.csaf_version")),
    Format("CVE record", "cve", "cveMetadata cve descriptions CVE_data_meta", _is_nvd, is_single=True),
    Format("CycloneDX document", "cyclonedx", "bomFormat"),
    Format("OpenVEX document", "openvex", "@context statements predicate", _is_openvex),
    Format("SARIF log", "sarif", "runs", lambda value: _has("runs.tool")(value) or value.get("version") == "2.1.0"),
    Format("Trivy report", "trivy", "SchemaVersion ClusterName Target", _is_trivy),
    Format("Grype report", "grype", "matches", _has("descriptor", "source.target", "matches.vulnerability")),
    Format("osv-scanner report", "osv_scanner", "results", _is_osv_scanner),
    Format("Snyk report", "snyk", "vulnerabilities", _has("packageManager", "vulnerabilities.packageName")),
    Format("npm audit report", "npm_audit", "auditReportVersion advisories data", _is_npm_audit),
    Format("pip-audit report", "pip_audit", "dependencies vulns skip_reason", _is_pip_audit),
    Format("GitHub alert", "github", "security_advisory securityVulnerability most_recent_instance data", _is_github),
    Format("nuclei result", "nuclei", "template-id templateID", is_single=True),
    Format("Defender export", "defender", "value Results machineId deviceId DeviceId", _is_defender),
    Format("OSV record", "osv", _OSV_MARKS, _is_osv, is_single=True),
)
XML_FORMATS = (
    Format("Nessus report", "nessus", "NessusClientData_v2"),
    Format("OpenVAS report", "openvas", "report get_reports_response get_results_response"),
    Format("Qualys report", "qualys", _QUALYS_ROOTS),
    Format("Nexpose report", "nexpose", "NexposeReport"),
    Format("CycloneDX document", "cyclonedx_xml", "bom"),
)
XML_ROOTS = {root: known for known in XML_FORMATS for root in known.marks.split()}
_MARKED = [(frozenset(known.marks.split()), known) for known in JSON_FORMATS]
_MARKS = frozenset().union(*(marks for marks, _ in _MARKED))


def format_of(value: Json) -> Format | None:
    """None for a plain report, and for what is unknown."""
    if _MARKS.isdisjoint(value):
        return None
    return next((known for marks, known in _MARKED if not marks.isdisjoint(value) and known.fits(value)), None)


@cache
def _reader(module: str) -> Callable[[Any], Entries]:
    entries: Callable[[Any], Entries] = import_module(f"{__package__}.{module}").entries
    return entries
