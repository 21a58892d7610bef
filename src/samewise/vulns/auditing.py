"""Where sources disagree about one CVE, and where a cited CVE looks wrong."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from samewise.core.files import Inputs
from samewise.core.progress import Progress, silent
from samewise.io.verdicts import read_verdicts
from samewise.io.writers.formats import Output
from samewise.io.writers.tables import write_table
from samewise.vulns.catalog import Catalog
from samewise.vulns.catalog.store import Folder
from samewise.vulns.citations import CVE_ID, cve_ids
from samewise.vulns.flaws.flaw import Flaw
from samewise.vulns.flaws.merging import File, merge
from samewise.vulns.inputs import inputs_of
from samewise.vulns.matching import match
from samewise.vulns.matching.claims import displaced
from samewise.vulns.readers import Sources, read_reports
from samewise.vulns.report import Problem, Report

Finding = tuple[str, str, str, str, str, str, str]
COLUMNS = ("cve", "kind", "left", "left_value", "right", "right_value", "note")
KINDS = ("wrong-cve", "rejected-cve", "unknown-cve", "product", "versions", "weakness", "cvss")
SURE, UNLIKELY = 0.9, 0.05


@dataclass(frozen=True, eq=False)
class Audit:
    """`findings` has a row for each, the gravest kind first. `problems` are the records that could not be read."""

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
    judged = read_verdicts(decisions).pairs.filter(pl.col("verdict") != "unsure") if decisions is not None else None
    settled = set() if judged is None else set(judged.select("left", pl.col("right").str.to_uppercase()).rows())
    confirmed: dict[str, list[str]] = {}
    for name, cve in () if judged is None else judged.filter(verdict="same")["left", "right"].rows():
        confirmed.setdefault(name, []).extend(cve_ids(cve) if CVE_ID.fullmatch(cve) else ())
    for report in reading.reports:
        if displaced(report, confirmed.get(report.id, ()), known):
            settled.update((report.id, cve) for cited in report.cve for cve in (cited, *known.current(cited)))
    standing = [report for report in reading.reports if not report.withdrawn]
    doubts = [*_lapsed(standing, known), *_outranked(standing, known, model, progress)]
    findings = [doubt for doubt in doubts if not {(doubt[2], doubt[0]), (doubt[2], doubt[5])} & settled]
    findings += _disagreements(flaws)
    findings.sort(key=lambda finding: (KINDS.index(finding[1]), finding))
    frame = pl.DataFrame(findings, dict.fromkeys(COLUMNS, pl.String), orient="row")
    return Audit(
        frame.select(pl.all().replace("", None)), reading.problems, inputs_of(reading, known, decisions, model)
    )


def _disagreements(flaws: Sequence[Flaw]) -> Iterator[Finding]:
    return ((flaw.cve, *disagreement) for flaw in flaws if flaw.cve for disagreement in flaw.disagreements)


def _lapsed(reports: Sequence[Report], catalog: Catalog) -> Iterator[Finding]:
    for report in reports:
        for cve in report.cve:
            if cve not in catalog:
                yield (
                    cve,
                    "unknown-cve",
                    report.id,
                    cve,
                    "catalog",
                    "",
                    "mistyped, reserved, or newer than the catalogue",
                )
            elif (current := catalog.current(cve)) != (cve,):
                note = "rejected in favour of another" if current else "rejected, without a successor"
                yield cve, "rejected-cve", report.id, cve, "catalog", ", ".join(current), note


def _outranked(
    reports: Sequence[Report], catalog: Catalog, model: File | None, progress: Progress
) -> Iterator[Finding]:
    """Rank each report blind. Its CVE looks wrong if that is unlikely and another is all but certain."""
    cited = {
        report.id: current[0]
        for report in reports
        if len(report.cve) == 1 and report.source not in ("cve5", "nvd")
        if len(current := catalog.current(report.cve[0])) == 1 and current[0] in catalog
    }
    asked = [report for report in reports if report.id in cited]
    links = match(asked, catalog, cited=False, top=3, model=model, progress=progress).links
    rows = links.select("left", "right", "confidence", "evidence").rows()
    own = {report: confidence for report, cve, confidence, _ in rows if cve == cited[report]}
    for report, cve, confidence, evidence in rows:
        if confidence >= SURE and own.get(report, 0) <= UNLIKELY:
            note = (
                f"{cve} fits with confidence {confidence:.2f}, the cited one with {own.get(report, 0):.2f}: {evidence}"
            )
            yield cited[report], "wrong-cve", report, cited[report], "catalog", cve, note
