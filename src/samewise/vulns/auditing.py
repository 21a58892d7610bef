"""Where sources disagree about one flaw, and where a cited CVE looks wrong. What needs action comes first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from samewise.core.files import Inputs
from samewise.core.progress import Progress, silent
from samewise.io.writers.formats import Output
from samewise.io.writers.tables import write_table
from samewise.vulns.catalog import Catalog
from samewise.vulns.catalog.store import Folder, year_of
from samewise.vulns.citations import CVE_ID
from samewise.vulns.cvss import base_score, rating
from samewise.vulns.disagreements import listed
from samewise.vulns.flaws.flaw import Flaw
from samewise.vulns.flaws.merging import File, merge
from samewise.vulns.flaws.severity import rating_of
from samewise.vulns.inputs import inputs_of
from samewise.vulns.matching import Matcher
from samewise.vulns.matching.claims import displaced
from samewise.vulns.matching.verdicts import read_cve_verdicts
from samewise.vulns.readers import Sources, read_reports
from samewise.vulns.report import Problem, Report

COLUMNS = ("cve", "kind", "left", "left_value", "right", "right_value", "note", "action", "count", "cves")
KINDS = ("state", "scope", "wrong-cve", "rejected-cve", "versions", "product", "unknown-cve", "cvss", "weakness")
SURE, FITTING, UNLIKELY = 0.9, 0.5, 0.05
_FIRST_YEAR = "1999"
_MOST_NAMED = 1000  # CVEs in one cell
_ACTIONS = {
    "state": "Check which is right, since that decides whether the finding is work.",
    "scope": "Get a statement for what is installed. Until then the finding is open.",
    "versions": "Check which version has the fix before you upgrade.",
}


class Row(NamedTuple):
    cve: str
    kind: str
    left: str
    left_value: str
    right: str
    right_value: str
    note: str
    action: str = ""
    cause: object = None  # rows of one kind with the same cause become one


class Miscited(NamedTuple):
    report: str
    cited: str
    doubt: float  # the confidence in the cited CVE, if the report is ranked without it
    better: str
    confidence: float
    evidence: str


Fits = Mapping[str, Mapping[str, tuple[float, str]]]
"""For each report that was ranked without its id, its best CVEs with their confidence and evidence."""


@dataclass(frozen=True, eq=False)
class Audit:
    """`findings` has a row for each cause. `problems` are the records that could not be read."""

    findings: pl.DataFrame
    problems: list[Problem]
    inputs: Inputs

    def write(self, path: Output = None) -> None:
        """Write .tsv, .csv, .xlsx or .parquet; TSV on standard output without a path."""
        self.inputs.protect(path)
        write_table(self.findings, path)


def audit(
    reports: Sources,
    catalog: Catalog | Folder = None,
    *,
    decisions: File | None = None,
    model: File | None = None,
    progress: Progress = silent,
) -> Audit:
    """Compare each report with the catalogue and the other reports of its CVE. A verdict ends doubt about an id."""
    known = Catalog.open(catalog)
    reading = read_reports(reports)
    flaws = merge(reading, known, decisions=decisions, model=model, progress=progress).flaws
    standing = {report.id: report for report in reading.reports if not report.withdrawn}
    settled = _settled(decisions, reading.reports, known)
    cited = _cited(standing.values(), known)
    fits = _fits([standing[name] for name in cited], Matcher(known, model), progress)
    doubts = [*_lapsed(standing.values(), known), *_outranked(standing, cited, fits)]
    doubts = [row for row in doubts if not {(row.left, row.cve), (row.left, row.right_value)} & settled]
    misfiled = {row.left for row in doubts if row.kind == "wrong-cve"}
    rows = [row for flaw in flaws for row in _disagreements(flaw, fits, settled) if not _follows(row, misfiled)]
    schema = dict.fromkeys(COLUMNS, pl.String()) | {"count": pl.Int64()}
    frame = pl.DataFrame(list(_folded([*doubts, *rows])), schema, orient="row")
    frame = frame.with_columns(pl.col(pl.String).replace("", None))
    return Audit(frame, reading.problems, inputs_of(reading, known, decisions, model))


def miscited(reports: Sequence[Report], matcher: Matcher, progress: Progress = silent) -> list[Miscited]:
    """The citations that `audit` calls wrong."""
    standing = {report.id: report for report in reports if not report.withdrawn}
    cited = _cited(standing.values(), matcher.catalog)
    return list(_miscited(cited, _fits([standing[name] for name in cited], matcher, progress)))


def _settled(decisions: File | None, reports: Sequence[Report], catalog: Catalog) -> set[tuple[str, str]]:
    """The pairs of a report and a CVE on which a person has decided."""
    if decisions is None:
        return set()
    judged = read_cve_verdicts(decisions).pairs.filter(pl.col("verdict") != "unsure")
    settled = set(judged["left", "right"].rows())
    confirmed: dict[str, list[str]] = defaultdict(list)
    for name, cve in judged.filter(verdict="same")["left", "right"].rows():
        confirmed[name] += [cve] if CVE_ID.fullmatch(cve) else []
    for report in reports:
        if displaced(report, confirmed[report.id], catalog):
            settled.update((report.id, cve) for cited in report.cve for cve in (cited, *catalog.current(cited)))
    return settled


def _cited(reports: Iterable[Report], catalog: Catalog) -> dict[str, str]:
    """The one CVE of each report that has words of its own to check it by."""
    return {
        report.id: current[0]
        for report in reports
        if len(report.cve) == 1 and report.text and not report.upstream and report.source not in ("cve5", "nvd")
        if len(current := catalog.current(report.cve[0])) == 1 and current[0] in catalog
    }


def _fits(reports: Sequence[Report], matcher: Matcher, progress: Progress) -> Fits:
    links = matcher.match(reports, cited=False, top=3, progress=progress).links
    fits: dict[str, dict[str, tuple[float, str]]] = defaultdict(dict)
    for report, cve, confidence, evidence in links.select("left", "right", "confidence", "evidence").rows():
        fits[report][cve] = confidence, evidence
    return fits


def _miscited(cited: Mapping[str, str], fits: Fits) -> Iterator[Miscited]:
    """A CVE looks wrong if it is unlikely and another is all but certain."""
    for name, own in cited.items():
        doubt = fits.get(name, {}).get(own, (0, ""))[0]
        for cve, (confidence, evidence) in fits.get(name, {}).items():
            if confidence >= SURE and doubt <= UNLIKELY:
                yield Miscited(name, own, doubt, cve, confidence, evidence)


def _outranked(reports: Mapping[str, Report], cited: Mapping[str, str], fits: Fits) -> Iterator[Row]:
    for name, own, doubt, cve, confidence, evidence in _miscited(cited, fits):
        note = f"{cve} fits with confidence {confidence:.2f}, the cited one with {doubt:.2f}: {evidence}"
        action = "Give a verdict on the right CVE, and tell the source."
        yield Row(own, "wrong-cve", name, own, "catalog", cve, note, action, reports[name].advisory or name)


def _lapsed(reports: Iterable[Report], catalog: Catalog) -> Iterator[Row]:
    for report in reports:
        for cve in report.cve:
            if cve not in catalog and year_of(cve) >= _FIRST_YEAR:
                note = "reserved, mistyped, or newer than the catalogue; `samewise cve sync` brings that up to date"
                yield Row(cve, "unknown-cve", report.id, cve, "catalog", "", note)
            elif cve not in catalog:
                note = f"there are no CVEs before {_FIRST_YEAR}"
                yield Row(cve, "unknown-cve", report.id, cve, "catalog", "", note, "Correct the id.", cve)
            elif (current := catalog.current(cve)) != (cve,):
                note = "rejected in favour of another" if current else "rejected, without a successor"
                action = {0: "Check that it is a flaw at all.", 1: ""}.get(
                    len(current), "Give a verdict on which it is."
                )
                yield Row(cve, "rejected-cve", report.id, cve, "catalog", ", ".join(current), note, action, cve)


def _disagreements(flaw: Flaw, fits: Fits, settled: set[tuple[str, str]]) -> Iterator[Row]:
    reports = {report.id: report for report in flaw.reports}
    for found in flaw.disagreements if flaw.cve else flaw.conflicts:
        report = reports[found.left]
        row = Row(flaw.cve or "", *found, _ACTIONS.get(found.field, ""), (found.left_value, found.right_value))
        fit = fits.get(found.left, {}).get(flaw.id, (None, ""))[0]
        # Where its words fit the CVE, the one product is built into the other, and both sources are right.
        if found.field == "product" and (fit or 0) >= FITTING:
            continue
        # A vendor knows what its products embed.
        if found.field == "product" and fit is not None and not report.advisory and (report.id, flaw.id) not in settled:
            row = row._replace(action="Check that the cited CVE is the right one.")
        is_slight = found.field == "cvss" and _is_one_rating(found.left_value, found.right_value)
        yield row if row.action else row._replace(cause=(report.source, report.publisher, is_slight))


def _is_one_rating(*spelled: str) -> bool:
    scores = (base_score(cvss) for cvss in map(rating, spelled) if cvss)
    return len({rating_of(score or 0) for score in scores}) == 1


def _follows(row: Row, misfiled: set[str]) -> bool:
    """A report under the wrong CVE differs from it in everything."""
    return row.kind not in ("state", "scope") and not misfiled.isdisjoint((row.left, row.right))


def _folded(rows: list[Row]) -> Iterator[tuple[object, ...]]:
    """The first row of each cause stands for the others."""
    alike: dict[object, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: (not row.action, KINDS.index(row.kind), row[:7])):
        alike[row.kind, row.cause].append(row)
    for first, *others in alike.values():
        cves = list(dict.fromkeys(row.cve for row in (first, *others) if row.cve))
        more = [
            f"{row.cve} for {row.right_value}" if row.kind == "wrong-cve" else row.cve or row.left for row in others
        ]
        note = first.note + f". Likewise {listed(more)}" * bool(others)
        named = " ".join(cves[:_MOST_NAMED]) + " …" * (len(cves) > _MOST_NAMED)
        yield (*first[:6], note, first.action, 1 + len(others), named)
