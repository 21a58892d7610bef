"""SARIF 2.1.0. It has no field for a package, so that comes from package URLs or from how scanners word it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import unquote

from samewise.vulns.citations import CVE_ID, cve_ids, cwe_ids
from samewise.vulns.cvss import rating
from samewise.vulns.packages import identified, image, osv_ecosystem, package, repository
from samewise.vulns.readers.fields import BrokenRecord, content_id, make_report, moment
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.readers.scans import given, several
from samewise.vulns.report import ACCEPTED, FIXED, INVESTIGATING, OPEN, Asset, Finding, Product, Report

_PUBLIC_ID = re.compile(rf"{CVE_ID.pattern}|GHSA(?:-\w{{4}}){{3}}|(?:PYSEC|RUSTSEC|GO|OSV|MAL)-\d{{4}}-\d+|SNYK-[\w-]+")
_LABELLED = re.compile(r"^(Package|(?:Installed )?Version|Fix(?:ed)? Version|Type|Severity) *: *(.*)", re.MULTILINE)
_VERSIONED = re.compile(r"^(?:Package '|\(CVE-[\d-]+\) )(\S+)@([^\s']+)", re.MULTILINE)
_SEVERITIES = ("critical", "high", "medium", "low")


def entries(document: Json) -> Entries:
    if document.get("version", "2.1.0") != "2.1.0":
        raise BrokenRecord(f"is SARIF {document['version']}. Export it as SARIF 2.1.0.")
    for run in document["runs"] or ():
        calls = run.get("invocations") or ()
        if run.get("results") is None or not all(call.get("executionSuccessful", True) for call in calls):
            yield f"{run['tool']['driver']['name']} did not finish, so results may be missing."
        tools = [run["tool"]["driver"], *run["tool"].get("extensions", ())]
        rules = {rule["id"]: rule for tool in tools[::-1] for rule in tool.get("rules") or ()}
        where = Finding(_asset(run), by=tools[0]["name"], time=moment(calls[0].get("endTimeUtc") if calls else ""))
        yield from (partial(_report, result, run, rules, where) for result in run.get("results") or ())


def _asset(run: Json) -> Asset:
    known = run.get("properties") or {}
    if name := known.get("imageName"):
        return image(name, known.get("imageID") or "", *known.get("repoDigests") or ())
    return repository(next((one["repositoryUri"] for one in run.get("versionControlProvenance", ())), ""))


def _rule(result: Json, run: Json, rules: dict[str, Json]) -> Json:
    reference = result.get("rule") or {}
    name, at = result.get("ruleId") or reference.get("id", ""), result.get("ruleIndex", reference.get("index", -1))
    if name or at < 0:  # an id may go on below its rule's, as in CA5350/md5
        return (rules.get(name) or rules.get(name.rpartition("/")[0], {})) | {"id": name}
    extension = reference.get("toolComponent", {}).get("index", -1)
    rule: Json = (run["tool"]["extensions"][extension] if extension >= 0 else run["tool"]["driver"])["rules"][at]
    return rule


def _report(result: Json, run: Json, rules: dict[str, Json], where: Finding) -> Report | None:
    if (kind := result.get("kind", "fail")) in ("pass", "notApplicable"):
        return None
    rule = _rule(result, run, rules)
    title, text, advice = (
        rule.get(name, {}).get("text", "") for name in ("shortDescription", "fullDescription", "help")
    )
    message, known = (
        _message(result["message"], rule),
        (rule.get("properties") or {}) | (result.get("properties") or {}),
    )
    labels = {name.split()[0]: value.strip() for name, value in _LABELLED.findall(f"{advice}\n{message}")}
    places = [*_places(result, run)]
    found = _package(result, known, [artifact for _, artifact in places], labels, f"{text}\n{message}")
    names = [match[0] for name in (rule["id"], *rule.get("deprecatedIds", ())) if (match := _PUBLIC_ID.match(name))]
    tags = [str(tag) for tag in known.get("tags") or ()]
    cves = cve_ids(" ".join([*names, *tags, text.partition(") ")[0] if text.startswith("(CVE") else ""]))
    level = result.get("level") or rule.get("defaultConfiguration", {}).get("level", "warning")
    worded = (tag for tag in tags if tag.lower() in _SEVERITIES)
    finding = where._replace(
        package=found,
        locations=given(*(location for location, _ in places)),
        state=FIXED if result.get("baselineState") == "absent" else OPEN if kind == "fail" else INVESTIGATING,
        fixes=several(labels.get("Fixed") or labels.get("Fix")),
    )
    name = names[0] if names else ":".join(given(rule["id"] or content_id(message), found.name))
    return make_report(
        f"sarif:{where.by.lower()}:{name}",
        "" if names and names[0] in title else title or ("" if names else rule.get("name") or rule["id"]),
        text or message.removeprefix(f"{rule['id']} - "),
        source="sarif",
        publisher=where.by,
        cve=cves,
        aliases=[name for name in names if not CVE_ID.fullmatch(name)],
        affected=[Product("", found.name, (), osv_ecosystem(found))],
        cwe=cwe_ids(
            " ".join([*tags, str(known.get("cwe", "")), *map(_weakness, rule.get("relationships", ()))]).upper()
        ),
        cvss=[
            rating(known.get("cvssv3_vector", ""), known.get("cvssv3_baseScore"), "3")
            or rating("", known.get("security-severity") or None),
            rating(known.get("cvssv2_vector", ""), known.get("cvssv2_score"), "2"),
        ],
        severity=str(labels.get("Severity") or known.get("severity") or next(worded, level)),
        solution="" if labels else advice.strip(),
        references=given(rule.get("helpUri")),
        informational=kind == "informational" or (kind == "fail" and level == "none"),
        unnumbered=not found and not names,
        findings=[_suppressed(finding, result.get("suppressions") or [])],
    )


def _message(message: Json, rule: Json) -> str:
    text: str = message.get("text") or rule.get("messageStrings", {}).get(message.get("id"), {}).get("text", "")
    values = {f"{{{number}}}": value for number, value in enumerate(message.get("arguments", ()))}
    return re.sub(r"\{\d+\}", lambda mark: values.get(mark[0], mark[0]), text)


def _places(result: Json, run: Json) -> Iterator[tuple[str, Json]]:
    """Each file and line, with the run's entry for that file."""
    for location in result.get("locations") or ():
        physical = location.get("physicalLocation", {})
        named, line = physical.get("artifactLocation", {}), physical.get("region", {}).get("startLine", 1)
        artifact = (
            run["artifacts"][named["index"]] if 0 <= named.get("index", -1) < len(run.get("artifacts", ())) else {}
        )
        path = re.sub(r"^file:/+", "/", unquote(named.get("uri") or artifact.get("location", {}).get("uri", "")))
        yield f"{path}:{line}" if line > 1 else path, artifact


def _package(result: Json, known: Json, artifacts: list[Json], labels: dict[str, str], text: str) -> Asset:
    logical = (one for place in result.get("locations") or () for one in place.get("logicalLocations", ()))
    values: list[Any] = [one.get("fullyQualifiedName") for one in logical]
    values += [value for artifact in artifacts for value in (artifact.get("properties") or {}).values()]
    values += purls if len(purls := known.get("purls") or ()) == 1 else ()
    name, version = labels.get("Package", ""), labels.get("Installed") or labels.get("Version", "")
    if versioned := _VERSIONED.search(text):
        name, version = versioned.groups()
    purl = next((value for value in (name, *values) if str(value).startswith("pkg:")), "")
    return identified([purl], package(name, version, labels.get("Type", "")))


def _weakness(relationship: Json) -> str:
    target = relationship["target"]
    is_cwe = target.get("toolComponent", {}).get("name") == "CWE"
    return f"CWE-{target.get('id', '').removeprefix('CWE-')}" if is_cwe else ""


def _suppressed(finding: Finding, suppressions: list[Json]) -> Finding:
    """A request to suppress that is under review, or was rejected, suppresses nothing."""
    statuses = {one.get("status", one.get("state", "accepted")) for one in suppressions}
    if statuses != {"accepted"} or finding.state == FIXED:
        return finding
    return finding._replace(state=ACCEPTED, note=suppressions[0].get("justification", "suppressed"))
