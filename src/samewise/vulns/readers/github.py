"""GitHub's alerts: Dependabot's from the REST or the GraphQL API, and those of code scanning."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from samewise.vulns.citations import cve_ids, cwe_ids
from samewise.vulns.cvss import rating
from samewise.vulns.packages import package, repository
from samewise.vulns.readers.fields import day, make_report, moment, share
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.readers.scans import given, scan_report
from samewise.vulns.report import ACCEPTED, FIXED, NOT_AFFECTED, Asset, Finding, Report

# REST gives a reason as a label, and GraphQL as a sentence. All others accept the risk.
_DENIALS = re.compile(r"inaccurate|not.(?:actually )?used|false.positive", re.IGNORECASE)


def entries(document: Json) -> Entries:
    for alert, owner in _alerts(document["data"]) if "data" in document else [(document, {})]:
        yield partial(
            _code_alert if "most_recent_instance" in alert else _dependency_alert, _snake(alert), _snake(owner)
        )


def _alerts(value: Any) -> Iterator[tuple[Json, Json]]:
    """Each with its repository, wherever the query put that."""
    if isinstance(value, dict) and (page := value.get("vulnerabilityAlerts")):
        owner = {name: own for name, own in value.items() if own is not page}
        yield from ((node, owner) for node in page.get("nodes") or [edge["node"] for edge in page.get("edges", ())])
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _alerts(inner)


def _snake(value: Any) -> Any:
    """GraphQL's names as REST spells them, and without nulls."""
    if not isinstance(value, dict):
        return [_snake(item) for item in value] if isinstance(value, list) else value
    return {re.sub("(?=[A-Z])", "_", name).lower(): _snake(own) for name, own in value.items() if own is not None}


def _finding(alert: Json, owner: Json) -> Finding:
    finding = Finding(_repository(alert, alert.get("repository") or owner))
    ended = [name for name in ("fixed", "dismissed", "auto_dismissed") if f"{name}_at" in alert]
    state = alert.get("state", "").lower() or next(iter(ended), "open")
    finding = finding._replace(time=moment(alert.get(f"{state}_at") or alert.get("updated_at")))
    if "dismissed" not in state:
        return finding._replace(state=FIXED) if state == "fixed" else finding
    reason = alert.get("dismissed_reason") or alert.get("dismiss_reason") or state
    return finding._replace(
        state=NOT_AFFECTED if _DENIALS.search(reason) else ACCEPTED,
        justification=reason,
        note=alert.get("dismissed_comment") or alert.get("dismiss_comment", ""),
        by=(alert.get("dismissed_by") or alert.get("dismisser", {})).get("login", ""),
    )


def _repository(alert: Json, owner: Json) -> Asset:
    pull = alert.get("dependabot_update", {}).get("pull_request", {})
    for link in given(alert.get("html_url"), owner.get("html_url"), owner.get("url"), pull.get("permalink")):
        if found := re.match(r"https?://[^/]+/[^/]+/[^/]+", link):
            return repository(found[0])
    name = owner.get("name_with_owner") or owner.get("full_name")
    return repository(f"github.com/{name}" if name else owner.get("name", ""))


def _dependency_alert(alert: Json, owner: Json) -> Report:
    flaw, dependency = alert.get("security_vulnerability", {}), alert.get("dependency", {})
    advisory = alert.get("security_advisory") or flaw["advisory"]
    named = dependency.get("package") or flaw["package"]
    known = given(advisory.get("ghsa_id"), *(one["value"] for one in advisory.get("identifiers", ())))
    names = sorted(given(*known, advisory.get("cve_id")), key=lambda name: not name.startswith("GHSA"))
    installed = re.fullmatch(r"= ?(\S+)", alert.get("vulnerable_requirements", ""))
    finding = _finding(alert, owner)._replace(
        package=package(named["name"], installed[1] if installed else "", named.get("ecosystem", "")),
        locations=given(dependency.get("manifest_path") or alert.get("vulnerable_manifest_path")),
        fixes=given(flaw.get("first_patched_version", {}).get("identifier")),
    )
    cwes, epss = advisory.get("cwes", []), advisory.get("epss") or {}
    ratings = advisory.get("cvss", {}), *advisory.get("cvss_severities", {}).values()
    return scan_report(
        "github",
        names[0] if names else alert["id"],
        advisory.get("summary"),
        advisory.get("description"),
        [finding],
        aliases=names[1:],
        ranges=given(flaw.get("vulnerable_version_range")),
        cwe=[cwe["cwe_id"] for cwe in (cwes.get("nodes", ()) if isinstance(cwes, dict) else cwes)],
        cvss=[rating(cvss.get("vector_string", ""), cvss.get("score") or None) for cvss in ratings],
        severity=flaw.get("severity") or advisory.get("severity", ""),
        published=day(advisory.get("published_at")),
        references=[link["url"] for link in advisory.get("references", ())],
        epss=share((epss[0] if isinstance(epss, list) else epss).get("percentage")),
        withdrawn="withdrawn_at" in advisory,
    )


def _code_alert(alert: Json, owner: Json) -> Report:
    rule, place = alert["rule"], alert["most_recent_instance"].get("location", {})
    location = ":".join(given(place.get("path"), str(place.get("start_line", ""))))
    return make_report(
        f"github:{rule['id']}",
        rule.get("description", ""),
        rule.get("full_description", ""),
        source="github",
        cve=cve_ids(rule["id"]),
        cwe=cwe_ids(" ".join(rule.get("tags", ())).upper()),
        severity=rule.get("security_severity_level") or rule.get("severity", ""),
        findings=[_finding(alert, owner)._replace(locations=given(location))],
        unnumbered=not cve_ids(rule["id"]),
    )
