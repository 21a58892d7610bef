"""Trivy's JSON: vulnerabilities, misconfigurations and secrets, of an image, a folder, a repository or a cluster."""

from __future__ import annotations

from functools import partial

from samewise.vulns.cvss import rating
from samewise.vulns.packages import image, package, repository
from samewise.vulns.readers.fields import day, make_report, moment
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.readers.scans import given, scan_report, several
from samewise.vulns.report import ACCEPTED, FIXED, INVESTIGATING, NOT_AFFECTED, OPEN, Asset, Finding, Report

# Trivy's own `fixed` says that a fix exists, and the package lacks it. Only in a modified finding is it VEX's.
_STATES = {"not_affected": NOT_AFFECTED, "under_investigation": INVESTIGATING, "EXCEPTION": ACCEPTED}
_MODIFIED = _STATES | {"fixed": FIXED, "ignored": ACCEPTED}
_REMARKS = ("will_not_fix", "fix_deferred", "end_of_life")


def entries(document: Json) -> Entries:
    for part in document.get("Resources") or document.get("Findings") or [document]:
        for result in [part] if "Target" in part else part.get("Results") or ():
            where = Finding(_asset(part, result), time=moment(document.get("CreatedAt")))
            for found in result.get("Vulnerabilities") or ():
                yield partial(_vulnerability, found, result, where)
            for found in (*(result.get("Misconfigurations") or ()), *(result.get("Secrets") or ())):
                yield partial(_check, found, result, where)
            for modified in result.get("ExperimentalModifiedFindings") or ():
                yield partial(_modified, modified, result, where)


def _asset(part: Json, result: Json) -> Asset:
    metadata, name = part.get("Metadata") or {}, part.get("ArtifactName", "")
    if "Kind" in part:
        return Asset("product", "/".join(given(part.get("Namespace"), part["Kind"], part.get("Name"))))
    if part is result:  # the first format names an image only in the target of its system's packages
        return image(result["Target"].partition(" (")[0]) if " (" in result["Target"] else Asset()
    if part.get("ArtifactType") != "container_image":
        return repository(metadata.get("RepoURL") or name)
    tags = metadata.get("RepoTags") or []
    systems = (one["Target"].partition(" (")[0] for one in part["Results"] if one.get("Class") == "os-pkgs")
    name = tags[0] if tags and name.endswith((".tar", ".gz")) else name or next(iter(tags), "") or next(systems, "")
    return image(name, metadata.get("ImageID", ""), *metadata.get("RepoDigests") or ())


def _modified(modified: Json, result: Json, where: Finding) -> Report | None:
    state, said = _MODIFIED.get(modified["Status"], OPEN), modified.get("Statement", "")
    label, note = (said, "") if " " not in said else ("", said)
    where = where._replace(state=state, justification=label, note=note, by=modified.get("Source", ""))
    if modified["Type"] == "license":
        return None
    return (_vulnerability if modified["Type"] == "vulnerability" else _check)(modified["Finding"], result, where)


def _vulnerability(found: Json, result: Json, where: Finding) -> Report:
    status, purl = found.get("Status", ""), (found.get("PkgIdentifier") or {}).get("PURL", "")
    is_system = result.get("Class") == "os-pkgs" or " (" in result["Target"]
    finding = where._replace(
        package=package(found["PkgName"], found.get("InstalledVersion", ""), result.get("Type", ""), purl),
        locations=given(found.get("PkgPath") or ("" if is_system else result["Target"])),
        state=_STATES.get(status, OPEN) if where.state == OPEN else where.state,
        note=where.note or status.replace("_", " ") * (status in _REMARKS),
        fixes=several(found.get("FixedVersion")),
    )
    return scan_report(
        "trivy",
        found["VulnerabilityID"],
        found.get("Title"),
        found.get("Description"),
        [finding],
        aliases=[name for name in found.get("VendorIDs") or () if name.startswith(("GHSA-", "CVE-"))],
        cwe=found.get("CweIDs") or (),
        cvss=[
            rating(cvss.get(f"V{name}Vector", ""), cvss.get(f"V{name}Score"), name[0])
            for cvss in (found.get("CVSS") or {}).values()
            for name in ("40", "3", "2")
        ],
        severity=found.get("Severity", ""),
        published=day(found.get("PublishedDate")),
        references=given(found.get("PrimaryURL"), *found.get("References") or ()),
    )


def _check(found: Json, result: Json, where: Finding) -> Report | None:
    """A misconfiguration or a secret. The secret's own text is left out."""
    if found.get("Status") == "PASS":
        return None
    line = found.get("StartLine") or (found.get("CauseMetadata") or {}).get("StartLine")
    finding = where._replace(
        locations=(f"{result['Target']}:{line}" if line else result["Target"],),
        state=_STATES.get(found.get("Status", ""), where.state),
        note=where.note or found.get("Message", ""),
    )
    return make_report(
        f"trivy:{found.get('RuleID') or found['ID']}",
        f"Secret in a file: {found.get('Title', '')}" if "RuleID" in found else found.get("Title", ""),
        found.get("Description", ""),
        source="trivy",
        severity=found.get("Severity", ""),
        solution=found.get("Resolution", ""),
        references=given(found.get("PrimaryURL")),
        findings=[finding],
        unnumbered=True,
    )
