"""The state of one flaw on each asset, from what its reports saw and what statements say of that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from samewise.vulns.disagreements import Disagreement, listed
from samewise.vulns.flaws.inventory import Inventory
from samewise.vulns.flaws.scope import covers, keys, ports
from samewise.vulns.ordering import bare
from samewise.vulns.readers.tickets import is_plain, plain_findings
from samewise.vulns.report import ADVISORY, FIXED, NOT_AFFECTED, OPEN, SCAN, STATES, UNCLEARED, Finding, Report

_DENIALS = frozenset((FIXED, NOT_AFFECTED))  # to accept a risk contradicts nobody


class Standing(NamedTuple):
    findings: tuple[Finding, ...] = ()
    conflicts: tuple[Disagreement, ...] = ()


class _Clash(NamedTuple):
    kind: str
    left: Finding
    right: Finding
    note: str


def standing_of(reports: Sequence[Report], inventory: Inventory) -> Standing:
    said = [
        inventory.placed(one)._replace(by=one.by or report.publisher or report.source, reports=(report.id,))
        for report in reports
        for one in report.findings
        if one.basis == SCAN or not report.withdrawn
    ]
    if any(one.state not in UNCLEARED and one.basis != ADVISORY for one in said):
        # That the flaw is cleared somewhere does not close a ticket that names no host.
        tickets = (report for report in reports if is_plain(report) and not report.findings)
        said += (one for t in tickets for one in plain_findings(t, (), Finding(by=t.source, reports=(t.id,))))
    clashes: list[_Clash] = []
    statements = _Statements([one for one in said if one.basis != SCAN], clashes)
    seen = _grouped(one for one in said if one.basis == SCAN)
    findings = [statements.applied(one) for group in seen for one in _latest_sightings(group, clashes)]
    return Standing(tuple(_folded([*findings, *statements.unused()])), tuple(_conflicts(clashes)))


class _Statements:
    def __init__(self, statements: list[Finding], clashes: list[_Clash]) -> None:
        self._all, self._clashes, self._used = statements, clashes, set[Finding]()
        self._by_key: dict[str, list[Finding]] = defaultdict(list)
        for statement in statements:
            for key in keys(statement.package or statement.asset):
                self._by_key[key].append(statement)

    def applied(self, finding: Finding) -> Finding:
        """A statement overrules a scanner whenever that ran, since a scanner cannot know better. It reopens no fix."""
        if not self._all:
            return finding
        near = sorted({one for key in keys(finding.package) | keys(finding.asset) for one in self._by_key.get(key, ())})
        holding = [statement for statement in near if covers(statement, finding)]
        self._used.update(holding)
        if not holding:
            missed = [one for one in near if one.state not in UNCLEARED and one.basis != ADVISORY]
            if missed and finding.state in UNCLEARED:
                self._clashes.append(
                    _Clash("scope", finding, missed[0], "the statement is for another version or product")
                )
            return finding
        newest = self._newest(holding)
        is_own = newest.reports == finding.reports
        if not is_own and finding.state not in UNCLEARED and newest.state in UNCLEARED:
            if newest.basis != ADVISORY:
                self._clashes.append(_Clash("state", finding, newest, "the scanner's state holds"))
            return finding
        if not is_own and finding.state in UNCLEARED and newest.state in _DENIALS:
            self._clashes.append(_Clash("state", finding, newest, "the statement holds"))
        reports = (*finding.reports, *newest.reports)
        if newest.state == finding.state == OPEN:
            return finding._replace(note=newest.note or finding.note, reports=reports)
        judgement = {name: getattr(newest, name) for name in ("state", "justification", "note", "by", "time")}
        return finding._replace(reports=reports, **judgement)

    def unused(self) -> Iterator[Finding]:
        """VEX on products that no scan shows stands by itself. An advisory's products need not be the user's."""
        for group in _grouped(one for one in self._all if one not in self._used):
            if any(one.basis != ADVISORY for one in group):
                yield self._newest(group)

    def _newest(self, statements: list[Finding]) -> Finding:
        newest = max(statements, key=lambda one: (one.time, -STATES.index(one.state), one))
        for other in statements:
            is_opposed = OPEN in (other.state, newest.state) and not _DENIALS.isdisjoint((other.state, newest.state))
            if is_opposed and (other.by != newest.by or other.time == newest.time):
                note = "the newer statement holds" if other.time != newest.time else "neither is newer, so it is open"
                self._clashes.append(_Clash("state", other, newest, note))
        return newest


def _place(finding: Finding) -> tuple[str, ...]:
    return (*finding.asset[:3], finding.package.name.lower(), bare(finding.package.version))


def _grouped(findings: Iterable[Finding]) -> list[list[Finding]]:
    groups: dict[tuple[str, ...], list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[_place(finding)].append(finding)
    return list(groups.values())


def _latest_sightings(group: list[Finding], clashes: list[_Clash]) -> list[Finding]:
    """Of one package on one asset. The newest holds, if times are known; one check never clears another's."""
    if len({one.state for one in group}) == 1:
        return group
    checks: dict[object, list[Finding]] = defaultdict(list)
    for one in group:
        checks[one.reports, one.locations, one.file].append(one)
    latest = [
        max(found, key=lambda one: (one.time * all(other.time for other in found), -STATES.index(one.state)))
        for found in checks.values()
    ]
    cleared, kept = [one for one in latest if one.state not in UNCLEARED], []
    for one in latest:
        rivals = (other for other in cleared if _scanner(other) != _scanner(one) and ports(other) <= ports(one))
        if one.state in UNCLEARED and one.asset and (rival := max(rivals, key=lambda one: one.time, default=None)):
            is_over = "" < one.time < rival.time
            clashes.append(_Clash("state", one, rival, "the newer scan holds" if is_over else "it stays open"))
            one = rival._replace(locations=one.locations, reports=(*one.reports, *rival.reports)) if is_over else one
        kept.append(one)
    return kept


def _scanner(finding: Finding) -> str:
    return finding.reports[0].rpartition(":")[0].partition(":")[0] or finding.by


def _folded(findings: list[Finding]) -> list[Finding]:
    """One for each state of a package on an asset, with all its locations. What needs work comes first."""
    folded = []
    for group in _grouped(findings):
        for state in {one.state for one in group}:
            alike = sorted(one for one in group if one.state == state)
            folded.append(alike[0] if len(alike) == 1 and len(alike[0].reports) == 1 else _united(alike))
    return sorted(folded, key=lambda one: (STATES.index(one.state), one.basis != SCAN, _place(one)))


def _united(alike: list[Finding]) -> Finding:
    def every(field: str) -> list[str]:
        values = (getattr(one, field) for one in alike)
        return sorted({text for value in values for text in ([value] if isinstance(value, str) else value)} - {""})

    locations = dict.fromkeys(every("locations"))
    return alike[0]._replace(
        asset=max((one.asset for one in alike), key=lambda asset: len(asset.aliases)),
        package=max((one.package for one in alike), key=lambda package: len(package.purl)),
        locations=tuple(location for location in locations if f"{location}/tcp" not in locations),
        justification=max((one for one in alike), key=lambda one: (bool(one.justification), one.time)).justification,
        note=listed(every("note")),
        fixes=tuple(every("fixes")),
        by=", ".join(every("by")),
        time=max(one.time for one in alike),
        basis=min(alike, key=lambda one: one.basis != SCAN).basis,
        file=", ".join(every("file")),
        reports=tuple(every("reports")),
    )


def _conflicts(clashes: list[_Clash]) -> Iterator[Disagreement]:
    """One for each pair of reports and states, however many assets it concerns."""
    alike: dict[tuple[str, ...], list[_Clash]] = defaultdict(list)
    for clash in clashes:
        kind, left, right, note = clash
        alike[kind, left.reports[0], right.reports[0], note, left.state, right.state].append(clash)
    for (kind, one, other, note, *_), found in sorted(alike.items()):
        yield Disagreement(kind, one, _told([c.left for c in found]), other, _told([c.right for c in found]), note)


def _told(findings: list[Finding]) -> str:
    first = min(findings)
    why = ", ".join(filter(None, (first.by if first.basis != SCAN else "", first.justification, first.time[:10])))
    return f"{first.state}: {listed(sorted({one.subject for one in findings}))}".rstrip(": ") + f" ({why})" * bool(why)
