"""Flaw: the reports of one vulnerability, each with its own values and the reason why it is there."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

from samewise.io.writers.iris import is_iri
from samewise.vulns.disagreements import Disagreement, disagreements
from samewise.vulns.report import Report

FORMAT = 1
EPOCH = "1970-01-01T00:00:00Z"
_STATED = """publisher advisory title description cve mentions aliases vendor product version affected cwe cvss severity
published modified credit references solution hosts"""


class Member(NamedTuple):
    report: Report
    link: str  # cited, verdict, ranked, alias, similar or alone
    evidence: str = ""
    confidence: float | None = None  # of a ranked link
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
        titles = [report.title for report in own if report.title != self.cve and not report.advisory]
        if not self.record:
            titles += [f"{report.title}: {report.description}".strip(": ") for report in own if report.advisory]
        described = self.description if self.record or own else ""
        return _shortened(next(filter(None, (*titles, described, self.reports[0].title)), ""))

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
        names = {name for report in own for name in (*report.aliases, *[report.id] * (report.source == "osv"))}
        return sorted(names - {self.id})

    @property
    def hosts(self) -> list[str]:
        return sorted({host for report in self.reports for host in report.hosts})

    @cached_property
    def disagreements(self) -> list[Disagreement]:
        return disagreements(self.accounts)

    def values(self, field: str) -> list[Any]:
        """Each value that the accounts give for one of a Report's lists."""
        return _distinct(value for report in self.accounts for value in getattr(report, field))

    def to_dict(self) -> dict[str, Any]:
        """The flaw as JSON Lines holds it."""
        return {
            "id": self.id,
            "cve": self.cve,
            "title": self.title,
            "status": self.status,
            "withdrawn": self.withdrawn,
            "aliases": self.aliases,
            "hosts": self.hosts,
            "reports": [_member(member) for member in self.members],
            "catalog": self.record and _stated(self.record),
            "disagreements": [_plain(disagreement) for disagreement in self.disagreements],
            "candidates": [_plain(candidate) for candidate in self.candidates],
            "format": FORMAT,
        }


def _member(member: Member) -> dict[str, Any]:
    report = member.report
    link = {name: value for name, value in member._asdict().items() if name != "report"}
    flags = {"withdrawn": report.withdrawn, "informational": report.informational}
    return {"id": report.id, "source": report.source} | link | flags | _stated(report)


def _stated(report: Report) -> dict[str, Any]:
    return {name: _plain(value) for name in _STATED.split() if (value := getattr(report, name))}


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _plain(part) for name, part in value._asdict().items()}
    if isinstance(value, tuple):
        return [_plain(part) for part in value]
    return value.isoformat() if isinstance(value, date) else value


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def _shortened(text: str, most: int = 160) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[:most].rsplit(' ', 1)[0]}…"
