"""Records that share an id: repeats, revisions, one check on many assets, or different reports by accident."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from samewise.vulns.hosts import open_hosts, parse_endpoint
from samewise.vulns.readers.fields import content_id, grouped
from samewise.vulns.readers.tickets import DATABASES, is_plain, plain_findings
from samewise.vulns.report import SCAN, Finding, Report

_CONTENT = [field.name for field in fields(Report) if field.compare]
# Verdicts hold the ids that are hashed from these, so the list stays as it is.
_HASHED = """id title description vendor product version cwe cvss published credit references cve mentions source
aliases advisory thread publisher affected severity solution withdrawn informational modified"""


class Copies:
    """Gathers records and keeps each distinct one once, so that memory follows the checks and not the rows."""

    def __init__(self) -> None:
        self.records = 0
        self._findings: dict[Report, set[Finding] | None] = {}

    def add(self, report: Report) -> None:
        self.records += 1
        if not report.findings and not report.hosts:
            self._findings.setdefault(report, None)
            return
        findings = report.findings or plain_findings(report, [*map(parse_endpoint, report.hosts)], Finding())
        bare = replace(report, hosts=(), findings=())
        if (known := self._findings.get(bare)) is None:
            known = self._findings[bare] = set()
        known.update(
            one if one.asset or one.file or one.basis != SCAN else one._replace(file=report.file) for one in findings
        )

    def reports(self) -> tuple[list[Report], list[str]]:
        """One report for each id, whatever the order of arrival, and the ids that had to be told apart."""
        by_id: dict[str, list[Report]] = {}
        for report, findings in self._findings.items():
            key = report.id.upper() if report.source in DATABASES else report.id
            by_id.setdefault(key, []).append(replace(report, findings=tuple(findings)) if findings else report)
        reports: list[Report] = []
        clashes = []
        for copies in by_id.values():
            kept = copies if len(copies) == 1 else _reconciled(copies)
            if len(kept) > 1:
                clashes.append(kept[0].id)
                kept = [replace(report, id=f"{report.id}~{_hash(report)}") for report in kept]
            reports += map(_with_hosts, kept)
        return sorted(reports, key=lambda report: report.id), sorted(clashes)


def _with_hosts(report: Report) -> Report:
    if not report.findings:
        return report
    return replace(report, findings=tuple(sorted(set(report.findings))), hosts=tuple(open_hosts(report.findings)))


def _reconciled(copies: list[Report]) -> list[Report]:
    by_origin: dict[tuple[str, str], list[Report]] = {}
    for report in sorted(copies, key=lambda report: (-len(report.description), _spelled(report))):
        # A mail's id is global, while a list may rewrite its sender and add a footer.
        by_origin.setdefault((report.source, "" if report.source == "mail" else report.publisher), []).append(report)
    kept = []
    for reports in by_origin.values():
        newest = max(report.modified for report in reports)
        current = [report for report in reports if report.modified == newest]
        # A new revision replaces an advisory's words, but not where a scanner found it.
        seen = [one for report in reports if report.modified < newest for one in report.findings if one.basis == SCAN]
        current[0] = replace(current[0], findings=(*current[0].findings, *seen))
        one_thing = not is_plain(current[0]) or _same_words(current)
        kept += [_united(current)] if one_thing else current
    return kept


def _same_words(reports: Iterable[Report]) -> bool:
    return len({tuple(report.text.split()) for report in reports}) == 1


def _united(reports: list[Report]) -> Report:
    """All values of the lists, and the first that is given of the rest."""
    values: dict[str, Any] = {}
    for name in _CONTENT:
        given = [value for report in reports if (value := getattr(report, name))]
        if given:
            is_list = isinstance(given[0], tuple)
            values[name] = tuple(dict.fromkeys(item for items in given for item in items)) if is_list else given[0]
    cves = set(values.get("cve", ()))
    values |= {
        "cve": tuple(sorted(cves)),
        "mentions": tuple(sorted(set(values.get("mentions", ())) - cves)),
        "affected": grouped(values.get("affected", ())),
        "informational": all(report.informational for report in reports),
    }
    return replace(reports[0], **values)


def _spelled(report: Report) -> str:
    return repr([getattr(report, name) for name in _CONTENT if name != "findings"])


def _hash(report: Report) -> str:
    """A plain report's severity and solution may change from week to week, and do not count."""
    steady = replace(report, severity="", solution="") if is_plain(report) else report
    return content_id(repr([getattr(steady, name) for name in _HASHED.split()]))[:8]
