"""Reports -> one Flaw for each CVE, and one for each group of reports that has none."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import polars as pl

from samewise.core.files import Inputs
from samewise.core.progress import Progress, silent
from samewise.io.writers.formats import Output
from samewise.vulns.catalog import Catalog, Exploitation
from samewise.vulns.catalog.store import Folder
from samewise.vulns.citations import CVE_ID
from samewise.vulns.flaws import history
from samewise.vulns.flaws.exports import write_flaws
from samewise.vulns.flaws.findings import Standing, standing_of
from samewise.vulns.flaws.flaw import Candidate, Flaw, Member
from samewise.vulns.flaws.groups import Group
from samewise.vulns.flaws.inventory import Inventory
from samewise.vulns.flaws.linking import Linker, Pairs, Ranked
from samewise.vulns.flaws.remedies import with_fix
from samewise.vulns.matching import match
from samewise.vulns.matching.claims import displaced
from samewise.vulns.matching.verdicts import read_cve_verdicts
from samewise.vulns.readers import Reading, Sources, read_reports
from samewise.vulns.readers.cve import as_report
from samewise.vulns.readers.fields import content_id
from samewise.vulns.readers.tickets import is_plain
from samewise.vulns.report import VEX, Problem, Report

File = str | PathLike[str]


@dataclass(frozen=True, eq=False)
class Merged:
    """The flaws, the most urgent first, the records that could not be read, and verdicts that could not be obeyed."""

    flaws: list[Flaw]
    problems: list[Problem]
    warnings: tuple[str, ...] = ()
    inputs: Inputs = field(default=Inputs())
    gone: list[dict[str, Any]] = field(default_factory=list)  # flaws of the run before that no report has any more

    def __iter__(self) -> Iterator[Flaw]:
        return iter(self.flaws)

    def __len__(self) -> int:
        return len(self.flaws)

    def __repr__(self) -> str:
        return f"Merged({len(self)} flaws)"

    def write(self, path: Output = None) -> None:
        """The extension picks the format; JSON Lines on standard output without a path."""
        self.inputs.protect(path)
        write_flaws(self.flaws, self.gone, path)


def merge(
    reports: Sources,
    catalog: Catalog | Folder = None,
    *,
    decisions: File | None = None,
    exclude: File | Iterable[str] = (),
    model: File | None = None,
    since: File | None = None,
    progress: Progress = silent,
) -> Merged:
    """Match the reports as `match` does, and merge those that describe one flaw.

    `since` is the JSON Lines of an earlier run, to say what has changed.
    """
    earlier = None if since is None else history.read_flaws(since)
    known = Catalog.open(catalog)
    reading = read_reports(reports)
    matches = match(reading, known, exclude=exclude, decisions=decisions, model=model, progress=progress)
    links, (same, different) = matches.links, _verdicts(decisions, known)
    linker = Linker(reading.reports, different)
    ranked = _settle(linker, links.filter(decision="match"), same, known)
    linker.groups.spread_refusals()
    linker.obey([pair for pair in same if pair[0] in linker.reports and pair[1] in linker.reports])
    linker.follow_aliases()
    # `match` does rank such a report if it cites a CVE that was rejected or ruled out.
    unnumbered = {report.id for report in reading.reports if report.unnumbered}
    linker.accept_ranked({name: answer for name, answer in ranked.items() if name not in unnumbered})
    candidates = _candidates(links.filter(~pl.col("left").is_in(list(unnumbered))))
    inventory = Inventory(finding.asset for report in reading.reports for finding in report.findings)
    linker.accept_located(candidates, inventory)
    linker.join_lookalikes(lambda cve: cve in known)
    flaws = sorted(_work(_flaws(linker, candidates, known), reading, known, inventory), key=lambda flaw: flaw.urgency)
    flaws, gone = (flaws, []) if earlier is None else history.since(earlier, flaws)
    unseen = () if reading is reports else reading.warnings
    warnings = (*unseen, *matches.warnings, *linker.warnings)
    return Merged(flaws, reading.problems, warnings, Inputs.of(matches, since), gone)


def _work(flaws: list[Flaw], reading: Reading, catalog: Catalog, inventory: Inventory) -> Iterator[Flaw]:
    """Each flaw with its findings and their fixes, and with what is known of attacks on it."""
    cves = [flaw.cve for flaw in flaws if flaw.cve]
    listed = reading.lists.over(catalog.exploitation(cves), cves)
    standings: dict[tuple[str, ...], Standing] = {}  # the CVEs of one bundle share theirs
    for flaw in flaws:
        reports = [report for report in flaw.reports if report.findings or is_plain(report)]
        if (key := tuple(report.id for report in reports)) not in standings:
            standings[key] = standing_of(reports, inventory)
        fixes = [fix for report in flaw.reports if not report.withdrawn for fix in report.fixes]
        findings = tuple(with_fix(finding, fixes, flaw.record) for finding in standings[key].findings)
        known = listed.get(flaw.id, Exploitation())
        scores = (report.epss for report in flaw.accounts if report.epss is not None)
        known = known._replace(
            kev=known.kev or min((report.kev for report in flaw.accounts if report.kev), default=None),
            epss=max(scores, default=None) if known.epss is None else known.epss,
        )
        yield replace(flaw, findings=findings, conflicts=standings[key].conflicts, exploitation=known)


def _verdicts(decisions: File | None, catalog: Catalog) -> tuple[Pairs, Pairs]:
    """Those of `same` and of `different`. A verdict on a CVE that was since rejected holds for its one successor."""
    if decisions is None:
        return [], []
    holding: dict[tuple[str, str], str] = {}
    for left, right, verdict, _ in read_cve_verdicts(decisions).pairs.sort("line").iter_rows():
        if not CVE_ID.fullmatch(right):
            holding.pop((right, left), None)  # two reports are one pair in either order
            holding[left, right] = verdict
            continue
        holding[left, right] = verdict
        if len(current := catalog.current(right)) == 1:
            holding.setdefault((left, current[0]), verdict)
    same, different = ([pair for pair in sorted(holding) if holding[pair] == word] for word in ("same", "different"))
    return same, different


def _settle(linker: Linker, matches: pl.DataFrame, same: Pairs, catalog: Catalog) -> dict[str, Ranked]:
    """Link the matches that a citation or a verdict makes certain, and return the ranker's."""
    ranked, confirmed = {}, {(left, cve) for left, right in same for cve in (right, *catalog.current(right))}
    by_report = matches.group_by("left").agg("right", pl.col("confidence").min(), pl.col("evidence").first())
    for name, found, confidence, evidence in by_report.sort("left").iter_rows():
        cves, report = tuple(sorted(found)), linker.reports[name]
        cited = {cve: claim for claim in report.cve for cve in (claim, *catalog.current(claim))}
        judged = [cve for cve in cves if (name, cve) in confirmed]
        instead = ", ".join(sorted(displaced(report, judged, catalog)))
        reasons = {
            cve: ("cited", f"cites the rejected {cited[cve]}" if cited[cve] != cve else "")
            for cve in cited.keys() & cves
        }
        reasons |= dict.fromkeys(judged, ("verdict", "marked the same" + f", in place of {instead}" * bool(instead)))
        if reasons:
            linker.settle(name, reasons)
        else:
            ranked[name] = Ranked(cves, confidence, evidence or "")
    return ranked


def _candidates(links: pl.DataFrame) -> dict[str, list[Candidate]]:
    """Matches are among them for the groups whose reports were given different ones."""
    found: dict[str, list[Candidate]] = {}
    rows = links.filter(pl.col("decision") != "no").select(
        "right", "confidence", "left", pl.col("evidence").fill_null("")
    )
    for candidate in map(Candidate._make, rows.iter_rows()):
        found.setdefault(candidate.report, []).append(candidate)
    return found


def _flaws(linker: Linker, candidates: Mapping[str, Sequence[Candidate]], catalog: Catalog) -> list[Flaw]:
    flaws: list[Flaw] = []
    of_cve: dict[str, list[Member]] = {}
    for group in linker.groups:
        for cve in group.cves:
            of_cve.setdefault(cve, []).extend(linker.member_of(cve, name) for name in group.reports)
        if not group.cves:
            members = [_with_lapsed_claim(linker.members[name], catalog) for name in sorted(group.reports)]
            flaws.append(_without_cve(group, members, candidates))
    records = catalog.lookup(of_cve)
    for cve, members in of_cve.items():
        record = as_report(records[cve], "catalog") if cve in records else None
        flaws.append(Flaw(cve, cve, tuple(sorted(members, key=lambda member: member.report.id)), record))
    return flaws


def _with_lapsed_claim(member: Member, catalog: Catalog) -> Member:
    rejected = [cve for cve in member.report.cve if catalog.current(cve) != (cve,)]
    return member._replace(evidence=f"cites the rejected {', '.join(rejected)}") if rejected else member


def _without_cve(group: Group, members: list[Member], candidates: Mapping[str, Sequence[Candidate]]) -> Flaw:
    def age(report: Report) -> tuple[bool, str, str]:
        is_judgement = bool(report.findings) and all(one.basis == VEX for one in report.findings)
        return is_judgement, str(report.published or "undated"), report.id

    # Named after its earliest report, the flaw keeps its id when later ones join it.
    earliest = min((member.report for member in members), key=age)
    open_ones = [one for name in group.reports for one in candidates.get(name, ()) if one.cve not in group.refused]
    open_ones.sort(key=lambda candidate: (-candidate.confidence, candidate))
    return Flaw(f"FLAW-{content_id(earliest.id)}", None, tuple(members), None, tuple(open_ones))
