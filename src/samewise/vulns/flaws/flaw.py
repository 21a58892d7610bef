"""Flaw: the reports of one vulnerability, each with its own values and the reason why it is there."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

from samewise.io.writers.iris import is_iri
from samewise.vulns.catalog import Exploitation
from samewise.vulns.disagreements import Disagreement, disagreements
from samewise.vulns.flaws.remedies import spelled
from samewise.vulns.flaws.severity import Severity, severity_of
from samewise.vulns.flaws.stored import as_json, finding_dict, report_dict
from samewise.vulns.hosts import open_hosts
from samewise.vulns.readers.tickets import is_plain
from samewise.vulns.report import ADVISORY, OPEN, SCAN, STATES, UNCLEARED, Finding, Report

FORMAT = 1
EPOCH = "1970-01-01T00:00:00Z"
GONE = "gone"
LIKELY = 0.1  # the EPSS from which an attack counts as likely


class Member(NamedTuple):
    report: Report
    link: str  # cited, verdict, alias, ranked, located, similar or alone
    evidence: str = ""
    confidence: float | None = None  # the ranker's
    bundle: bool = False  # the report covers several CVEs, and stands in the flaw of each


class Candidate(NamedTuple):
    """A CVE that may be this flaw's, for a person to decide."""

    cve: str
    confidence: float
    report: str
    evidence: str


@dataclass(frozen=True)
class Flaw:
    """One vulnerability. Its id is its CVE, or else comes from its earliest report."""

    id: str
    cve: str | None
    members: tuple[Member, ...]
    record: Report | None = None  # what the catalogue says of the CVE
    candidates: tuple[Candidate, ...] = ()
    findings: tuple[Finding, ...] = ()  # those that need work first
    conflicts: tuple[Disagreement, ...] = ()  # about the findings' states
    exploitation: Exploitation = field(default=Exploitation())
    change: str = ""  # since an earlier run: new, reopened, spread or gone

    @property
    def reports(self) -> list[Report]:
        return [member.report for member in self.members]

    @cached_property
    def accounts(self) -> list[Report]:
        """What describes this flaw alone and still holds, the catalogue first. A bundle's values may be another's."""
        own = [member.report for member in self.members if not member.bundle]
        return [report for report in (self.record, *own) if report and not report.withdrawn]

    @property
    def title(self) -> str:
        """An advisory's title, like a bundle's, does not tell this flaw from its neighbours, so it comes last."""
        own = [*self.accounts, *(member.report for member in self.members if not member.bundle)]
        titles = [one.title for one in own if one.title != self.cve and not one.advisory and not one.upstream]
        titles.append(self.exploitation.name)
        if not self.record:
            titles += [f"{report.title}: {report.description}".strip(": ") for report in own if report.advisory]
        described = self.description if self.record or own else ""
        return _shortened(next(filter(None, (*titles, described, self.reports[0].title, self.description)), ""))

    @property
    def description(self) -> str:
        return next((report.description for report in (*self.accounts, *self.reports) if report.description), "")

    @property
    def withdrawn(self) -> bool:
        """Every report of it has been withdrawn."""
        return all(report.withdrawn for report in self.reports)

    @property
    def status(self) -> str:
        if self.cve is None:
            informational = all(report.informational for report in self.reports)
            return "informational" if informational else "review" if self.candidates else "no CVE"
        return "not in the catalogue" if self.record is None else "rejected" if self.record.withdrawn else "published"

    @cached_property
    def state(self) -> str:
        """That of the finding which needs work most. A flaw that nothing has cleared is open."""
        if self.withdrawn or all(report.informational for report in self.reports):
            return "withdrawn" if self.withdrawn else "informational"
        return min((one.state for one in self.findings if one.state != GONE), key=STATES.index, default=OPEN)

    @cached_property
    def open_findings(self) -> list[Finding]:
        """With those under investigation."""
        return [finding for finding in self.findings if finding.state in UNCLEARED and self.state in UNCLEARED]

    @property
    def open_assets(self) -> set[str]:
        return {str(one.asset or one.package) for one in self.open_findings if one.asset or one.package}

    @cached_property
    def severity(self) -> Severity:
        if self.state == "informational":
            return Severity(0.0)
        return severity_of(self.accounts, [member.report for member in self.members if member.bundle])

    @property
    def urgency(self) -> tuple[object, ...]:
        """To sort by. What is the user's own comes before what only advisories and VEX speak of."""
        is_own = any(one.basis == SCAN for one in self.open_findings) or any(map(is_plain, self.reports))
        tier = int(not is_own) if self.state in UNCLEARED else 2 + (self.state not in STATES)
        kev, epss, score = self.exploitation.kev, self.exploitation.epss or 0, self.severity.score
        return (
            tier,
            not kev,
            not kev and epss < LIKELY,
            1 if score is None else -score,
            -epss,
            -len(self.open_assets),
            self.id,
        )

    @property
    def fix(self) -> list[str]:
        """The versions that close the open findings or, where those name no package, that the advisories give."""
        installed = [one for one in self.open_findings if one.package or one.fixes]
        named = (
            (one.package or one.asset if one.asset.kind == "product" else one.package, one.fixes) for one in installed
        )
        own = [package._replace(version=version) for package, versions in named for version in versions]
        advised = [fix for report in self.reports if not report.withdrawn for fix in report.fixes]
        return spelled(own if installed else advised)

    @property
    def solution(self) -> str:
        """That of a report with an open finding, else of another, else what CISA requires."""
        finders = {name for finding in self.open_findings for name in finding.reports}
        members = sorted(self.members, key=lambda member: (member.report.id not in finders, member.bundle))
        given = (member.report.solution for member in members if not member.report.withdrawn)
        return next(filter(None, given), self.exploitation.action)

    @property
    def published(self) -> date | None:
        return min((report.published for report in self.accounts or self.reports if report.published), default=None)

    @property
    def modified(self) -> str:
        """The latest time in any source. The time of the run would make every export differ from the last."""
        sources = [*filter(None, [self.record]), *self.reports]
        days = (f"{report.published}T00:00:00Z" for report in sources if report.published)
        return max([EPOCH, *days, *(report.modified for report in sources)])

    @property
    def links(self) -> list[str]:
        """The references that are well-formed web addresses."""
        urls = (quote(url, safe="%/:?#@!$&'()*+,;=") for url in self.values("references"))
        return [url for url in urls if url.startswith(("http://", "https://")) and is_iri(url)]

    @property
    def aliases(self) -> list[str]:
        own = [member.report for member in self.members if not member.bundle]
        names = {name for report in own for name in (*report.aliases, *[report.id] * _names_it(report))}
        return sorted(names - {self.id})

    @property
    def hosts(self) -> list[str]:
        """Those on which it is open or under investigation."""
        return open_hosts(self.findings)

    @cached_property
    def disagreements(self) -> list[Disagreement]:
        return [*self.conflicts, *disagreements(self.accounts)]

    def values(self, field: str) -> list[Any]:
        """Each value that the accounts give for one of a Report's lists."""
        return _distinct(value for report in self.accounts for value in getattr(report, field))

    @staticmethod
    def blank() -> dict[str, Any]:
        """Every field of JSON Lines, with nothing in it."""
        return Flaw("", None, (Member(Report(""), "alone"),)).to_dict()

    def to_dict(self, *, with_files: bool = False) -> dict[str, Any]:
        """The flaw as JSON Lines holds it. There, the names of the files change nothing."""
        known = self.exploitation
        return {
            "id": self.id,
            "cve": self.cve,
            "title": self.title,
            "state": self.state,
            "change": self.change or None,
            "rating": self.severity.rating,
            "score": self.severity.score,
            "rated_by": self.severity.by or None,
            "kev": known.kev
            and {"added": as_json(known.kev), "due": as_json(known.due), "ransomware": known.ransomware},
            "epss": known.epss,
            "open_assets": len(self.open_assets),
            "fix": self.fix,
            "solution": self.solution,
            "findings": [
                finding_dict(one if with_files or not one.file else one._replace(file="")) for one in self.findings
            ],
            "published": as_json(self.published),
            "status": self.status,
            "withdrawn": self.withdrawn,
            "aliases": self.aliases,
            "hosts": self.hosts,
            "reports": [_member(member) for member in self.members],
            "catalog": self.record and report_dict(self.record),
            "disagreements": [as_json(disagreement) for disagreement in self.disagreements],
            "candidates": [as_json(candidate) for candidate in self.candidates],
            "format": FORMAT,
        }


def _names_it(report: Report) -> bool:
    return report.source == "osv" and not report.upstream


def _member(member: Member) -> dict[str, Any]:
    report = member.report
    link = {name: value for name, value in member._asdict().items() if name != "report"}
    flags = {"withdrawn": report.withdrawn, "informational": report.informational}
    # What an advisory calls affected stands in `affected`, and all other findings stand in the flaw.
    statements = [finding_dict(one) for one in report.findings if one.basis == ADVISORY and one.state != OPEN]
    more = {"statements": statements} if statements else {}
    return {"id": report.id, "source": report.source} | link | flags | report_dict(report) | more


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def _shortened(text: str, most: int = 160) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[:most].rsplit(' ', 1)[0]}…"
