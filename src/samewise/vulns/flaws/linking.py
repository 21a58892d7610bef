"""Deciding which reports are one flaw. Firm reasons go first, and a weaker one never undoes a firmer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from heapq import nsmallest
from itertools import pairwise
from typing import NamedTuple

from samewise.vulns.flaws.flaw import Candidate, Member
from samewise.vulns.flaws.groups import Cves, Groups
from samewise.vulns.flaws.inventory import Inventory
from samewise.vulns.flaws.likeness import Likeness, issuer, one_source
from samewise.vulns.flaws.lookalikes import alike_pairs, may_join
from samewise.vulns.report import Report

Pairs = Sequence[tuple[str, str]]
Reasons = Mapping[str, tuple[str, str]]  # for each CVE, the link and its evidence
_WITNESSES = 8  # reports of each group that are heard before two groups join


class Ranked(NamedTuple):
    cves: Cves
    confidence: float
    evidence: str


class Linker:
    """Call `settle`, `obey`, `follow_aliases`, `accept_ranked`, `accept_located` and `join_lookalikes`, in order."""

    def __init__(self, reports: Sequence[Report], different: Pairs) -> None:
        self.reports = {report.id: report for report in reports}
        self.groups = Groups(self.reports, different)
        self.members = {report.id: Member(report, "alone") for report in reports}
        self.warnings: list[str] = []
        self._reasons: dict[str, Reasons] = {}

    def member_of(self, cve: str, report: str) -> Member:
        """The report as it stands in this CVE's flaw. A bundle may cite one CVE and owe another to a verdict."""
        member = self.members[report]
        link, evidence = self._reasons.get(report, {}).get(cve, (member.link, member.evidence))
        return member._replace(link=link, evidence=evidence, bundle=len(self.groups.of[report].cves) > 1)

    def settle(self, report: str, reasons: Reasons) -> None:
        """The report cites these CVEs, or a person has said that they are its own."""
        self._reasons[report], cves = reasons, tuple(sorted(reasons))
        one, other = self.groups.of[report], self.groups.for_cves(cves)
        if not self.groups.join(one, other):
            rival = min((one.refused & other.reports) or {""})
            self.warnings.append(
                f"{report} and {rival} are marked different, but both have {cves[0]}, so they are one flaw. "
                "Mark one of them as different from that CVE."
            )
            self.groups.join(one, other, despite_verdicts=True)

    def obey(self, same: Pairs) -> None:
        for left, right in same:
            if self.groups.join(self.groups.of[left], self.groups.of[right]):
                self._explain(left, "verdict", f"marked the same as {right}")
                self._explain(right, "verdict", f"marked the same as {left}")
            else:
                self.warnings.append(
                    f"{left} and {right} are marked the same, but different CVEs or another verdict keep them apart."
                )

    def follow_aliases(self) -> None:
        """Aliases are transitive, but a chain of them that leads to two CVEs proves nothing."""
        links = self._alias_links()
        chains = Groups(self.reports, ())
        for _, one, other in links:
            chains.join(chains.of[one], chains.of[other])
        cves = {chain: {self.groups.of[report].cves for report in chain.reports} - {()} for chain in chains}
        for name, one, other in links:
            if len(cves[chains.of[one]]) < 2 and self.groups.join(self.groups.of[one], self.groups.of[other]):
                for report, partner in (one, other), (other, one):
                    self._explain(report, "alias", f"shares {name} with {partner}")

    def accept_ranked(self, ranked: Mapping[str, Ranked]) -> None:
        """A group without a CVE takes the ranker's, unless its reports are given different ones."""
        for group in sorted(self.groups, key=lambda group: min(group.reports)):
            found = {report: ranked[report] for report in group.reports if report in ranked}
            if group.cves or len(answers := {answer.cves for answer in found.values()}) != 1:
                continue
            if self.groups.join(group, self.groups.for_cves(answers.pop())):
                for report, answer in found.items():
                    self.members[report] = Member(self.reports[report], "ranked", answer.evidence, answer.confidence)

    def accept_located(self, candidates: Mapping[str, Sequence[Candidate]], inventory: Inventory) -> None:
        """A finding takes its likeliest CVE if another scanner found that one, and no rival, in the very same place."""
        doubtful = [
            name for name in sorted(candidates) if self.reports[name].findings and not self.groups.of[name].cves
        ]
        wanted = {one.cve for name in doubtful for one in candidates[name]}
        finders: dict[str, list[Report]] = {}
        for name, reasons in self._reasons.items():
            for cve in wanted & reasons.keys():
                finders.setdefault(cve, []).append(self.reports[name])
        spots = cache(lambda name: inventory.spots(self.reports[name]))
        for name in doubtful:
            best, *rivals = (
                (one, [other for other in finders.get(one.cve, ()) if not spots(name).isdisjoint(spots(other.id))])
                for one in sorted(candidates[name], key=lambda one: -one.confidence)
            )
            (cve, confidence, _, evidence), others = best
            is_clear = not any(found for _, found in rivals) and not any(
                one_source(self.reports[name], o) for o in others
            )
            if others and is_clear and self.groups.join(self.groups.of[name], self.groups.for_cves((cve,))):
                evidence = f"{min(other.id for other in others)} has it in the same place; {evidence}"
                self.members[name] = Member(self.reports[name], "located", evidence, confidence)

    def join_lookalikes(self, is_known: Callable[[str], bool]) -> None:
        """Among reports without a CVE, and those whose CVE the catalogue lacks, so that the ranker never saw it."""
        groups = [group for group in self.groups if len(group.cves) < 2 and not any(map(is_known, group.cves))]
        ids = sorted(report for group in groups for report in group.reports)
        if len(groups) < 2 or all(group.cves for group in groups):
            return
        likeness = {report: Likeness.of(self.reports[report]) for report in ids}
        for similarity, first, second in alike_pairs(list(likeness.values())):
            one, other = self.groups.of[ids[first]], self.groups.of[ids[second]]
            if one is other:
                continue
            ours, theirs = ([likeness[name] for name in nsmallest(_WITNESSES, g.reports)] for g in (one, other))
            if may_join(ours, theirs) and self.groups.join(one, other):
                for report, partner in (ids[first], ids[second]), (ids[second], ids[first]):
                    self._explain(report, "similar", f"worded like {partner} (similarity {similarity:.2f})")

    def _alias_links(self) -> list[tuple[str, str, str]]:
        """A name and two reports that bear it. A bundle's aliases are those of several flaws, and link nothing."""
        bearers: dict[str, dict[str, Report]] = {}
        spelled: dict[str, str] = {}
        for report in self.reports.values():
            if len(self.groups.of[report.id].cves) < 2:
                for name in filter(None, (report.id, *report.aliases, report.thread)):
                    bearers.setdefault(name.upper(), {})[report.id] = report
                    spelled.setdefault(name.upper(), name)
        return [
            (spelled[name], first, other)
            for name, reports in bearers.items()
            if len(reports) > 1 and not _covers_several(name, reports.values())
            for first, other in pairwise(reports)
        ]

    def _explain(self, report: str, link: str, evidence: str) -> None:
        if self.members[report].link == "alone":
            self.members[report] = Member(self.reports[report], link, evidence)


def _covers_several(name: str, reports: Iterable[Report]) -> bool:
    """An id that one issuer gives to several of its entries on one product names an advisory, not a flaw."""
    entries = [(issuer(report), report.product) for report in reports if issuer(report) and report.id.upper() != name]
    return len(set(entries)) < len(entries)
