"""What the messages of one mail thread say about each other."""

from __future__ import annotations

from dataclasses import replace

from samewise.vulns.report import Report


def with_thread_answers(reports: list[Report]) -> list[Report]:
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
