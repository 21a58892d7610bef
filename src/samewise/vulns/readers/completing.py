"""What reports of one run say about each other."""

from __future__ import annotations

from dataclasses import replace

from samewise.vulns.citations import cve_ids
from samewise.vulns.report import Report


def completed(reports: list[Report]) -> list[Report]:
    return _with_upstream(_with_retractions(_with_thread_answers(reports)))


def _with_retractions(reports: list[Report]) -> list[Report]:
    """A withdrawn CSAF document has no entries of its own, and takes back those of its earlier revisions."""

    def key(report: Report) -> tuple[str, str]:
        return report.advisory.upper(), report.publisher

    notices = {key(report): report for report in reports if report.withdrawn and report.id == report.advisory}
    if not notices:
        return reports
    kept = []
    entered = {key(report) for report in reports if report.id != report.advisory}
    for report in reports:
        notice = notices.get(key(report))
        if notice is not report or key(report) not in entered:
            kept.append(replace(report, withdrawn=True) if notice and notice.modified >= report.modified else report)
    return kept


def _with_upstream(reports: list[Report]) -> list[Report]:
    """`upstream` is transitive: an advisory fixes the CVEs of the records that it names there."""
    if not any(report.upstream for report in reports):
        return reports
    by_id = {report.id: report for report in reports}

    def inherited(report: Report) -> Report:
        names = list(report.upstream)
        for name in names:
            if other := by_id.get(name):
                names += [further for further in (*other.upstream, *other.cve) if further not in names]
        cves = {*report.cve, *cve_ids(" ".join(names))}
        return replace(
            report, cve=tuple(sorted(cves)), mentions=tuple(cve for cve in report.mentions if cve not in cves)
        )

    return [inherited(report) if report.upstream else report for report in reports]


def _with_thread_answers(reports: list[Report]) -> list[Report]:
    """A CVE often arrives in a reply. Where a thread names exactly one as its own, all its messages are about it."""
    claims: dict[str, set[str]] = {}
    for report in reports:
        if report.source == "mail":
            claims.setdefault(report.thread or report.id, set()).update(report.cve)

    def answered(report: Report) -> Report:
        cves = claims.get(report.thread or report.id, set())
        if len(cves) != 1 or report.cve:
            return report
        return replace(report, cve=tuple(cves), mentions=tuple(cve for cve in report.mentions if cve not in cves))

    return [answered(report) for report in reports]
