"""Grype's JSON."""

from __future__ import annotations

from functools import partial

from samewise.vulns.citations import CVE_ID
from samewise.vulns.cvss import rating
from samewise.vulns.packages import image, package, repository
from samewise.vulns.readers.fields import day, moment, share
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.readers.scans import given, scan_report
from samewise.vulns.report import ACCEPTED, FIXED, NOT_AFFECTED, Asset, Finding, Report


def entries(document: Json) -> Entries:
    time = moment((document.get("descriptor") or {}).get("timestamp"))
    where = Finding(_asset(document.get("source") or {}), time=time)
    for match in (*(document["matches"] or ()), *(document.get("ignoredMatches") or ())):
        yield partial(_report, match, where)


def _asset(source: Json) -> Asset:
    target = source.get("target") or ""
    if isinstance(target, str):
        return repository(target) if target != "unknown" else Asset()
    typed, tags = target.get("userInput", ""), target.get("tags") or []
    name = tags[0] if tags and typed.endswith((".tar", ".gz")) else typed or next(iter(tags), "")
    return image(name, *given(target.get("imageID"), target.get("manifestDigest"), *target.get("repoDigests") or ()))


def _report(match: Json, where: Finding) -> Report:
    flaw, artifact, related = match["vulnerability"], match["artifact"], match.get("relatedVulnerabilities") or []
    accounts = [flaw, *related] if len(related) == 1 else [flaw]  # several are the CVEs of one advisory
    fix, cpes = flaw.get("fix") or {}, (cpe for cpe in artifact.get("cpes") or () if isinstance(cpe, str))
    finding = where._replace(
        package=package(
            artifact["name"], artifact["version"], artifact.get("type", ""), artifact.get("purl", ""), *cpes
        ),
        locations=given(*(place.get("accessPath") or place.get("path") for place in artifact.get("locations") or ())),
        fixes=given(*fix.get("versions") or ()),
        note="will not fix" * (fix.get("state") == "wont-fix"),
    )
    exploited = (day(entry.get("dateAdded")) for entry in flaw.get("knownExploited") or ())
    return scan_report(
        "grype",
        flaw["id"],
        "",
        next((account["description"] for account in accounts if account.get("description")), ""),
        [_ignored(finding, match.get("appliedIgnoreRules") or [])],
        aliases=[] if CVE_ID.fullmatch(flaw["id"]) else [other["id"] for other in related],
        cwe=[entry["cwe"] for account in accounts for entry in account.get("cwes") or ()],
        cvss=[
            rating(cvss.get("vector", ""), cvss.get("metrics", {}).get("baseScore"), cvss.get("version", "")[:1])
            for account in accounts
            for cvss in account.get("cvss") or ()
        ],
        severity=flaw.get("severity", ""),
        references=given(flaw.get("dataSource"), *flaw.get("urls") or ()),
        epss=max((share(entry["epss"]) or 0 for entry in flaw.get("epss") or ()), default=None),
        kev=min(filter(None, exploited), default=None),
    )


def _ignored(finding: Finding, rules: list[Json]) -> Finding:
    if stated := next((rule for rule in rules if rule.get("vex-status") in ("fixed", "not_affected")), None):
        state = FIXED if stated["vex-status"] == "fixed" else NOT_AFFECTED
        return finding._replace(state=state, justification=stated.get("vex-justification", ""), by="VEX given to Grype")
    # --only-fixed hides what has no fix yet by a rule too, and that accepts nothing.
    if chosen := [rule for rule in rules if {name for name in rule if rule[name]} != {"fix-state"}]:
        return finding._replace(state=ACCEPTED, note=chosen[0].get("reason", ""), by="Grype's ignore rules")
    return finding
