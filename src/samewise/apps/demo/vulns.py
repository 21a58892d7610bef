"""The demo's part on vulnerability reports. Every product and CVE in its samples is fictional."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from samewise import vulns

_HOW = {"cited": "cites it", "ranked": "found by its content", "similar": "worded alike", "alias": "by an alias"}


def show(samples: Path, say: Callable[[str], None]) -> None:
    """Index a small catalogue, then merge and audit advisories, scans, VEX, mails and tickets."""
    reading = vulns.read_reports([samples / "vulns" / "reports", samples / "vulns" / "scans"])
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        catalog = vulns.index(samples / "vulns" / "nvd.jsonl", folder).catalog
        merged, findings = vulns.merge(reading, catalog), vulns.audit(reading, catalog).findings
        say(f"{len(reading.reports)} vulnerability reports against {len(catalog)} fictional CVEs: {len(merged)} flaws.")
    for flaw in merged:
        choices = " or ".join(sorted({candidate.cve for candidate in flaw.candidates}))
        say(f"  {flaw.cve or flaw.status:<14} {flaw.title[:70]}{f' ({choices})' if choices else ''}")
        for member in flaw.members:
            how = member.evidence if member.link == "cited" and member.evidence else _HOW.get(member.link, "")
            sureness = "" if member.confidence is None else f", confidence {member.confidence:.2f}"
            say(f"  {'':<14}   {member.report.id}{f': {how}{sureness}' if how else ''}")
    say("The work list, the most urgent first:")
    for flaw in (flaw for flaw in merged if flaw.findings and flaw.state != "informational"):
        marks = filter(None, (flaw.state, flaw.severity.rating, flaw.exploitation.kev and "known exploited"))
        where = ", ".join(finding.subject for finding in flaw.findings)
        remedy = (", ".join(flaw.fix) or flaw.solution) if flaw.open_findings else ""
        say(f"  {flaw.cve or flaw.status:<14} {', '.join(map(str, marks))}: {where}{f' -> {remedy}' if remedy else ''}")
    say("What the audit finds:")
    for cve, kind, report, value, other, other_value, *_ in findings.iter_rows():
        say(f"  {cve:<14} {kind}: {report} says {value}; {other.partition(':')[0]} says {other_value}")
