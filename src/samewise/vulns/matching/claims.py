"""What is known before any ranking: the CVEs that reports cite, and the verdicts that people gave."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from samewise.vulns.catalog import Catalog
from samewise.vulns.citations import disowned_cves
from samewise.vulns.ranking.rank import Question
from samewise.vulns.report import Report

Verdicts = Mapping[str, Mapping[str, str]]
"""For each report, the verdict on each CVE."""


class Note(NamedTuple):
    """What is known of a pair. A confidence or a decision overrules the ranker's."""

    left: str
    right: str | None
    note: str
    confidence: float | None = None
    decision: str | None = None
    doubted: bool = False  # at most `review`, however well it fits
    possible: bool = False  # at least `review`, however badly it fits


@dataclass
class Claims:
    notes: list[Note] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)


def claims(
    reports: Sequence[Report], catalog: Catalog, exclude: Collection[str], verdicts: Verdicts, cited: bool
) -> Claims:
    """Settle what can be settled, and ask the ranker about the other reports."""
    known = {report.id: _notes(report, catalog, exclude, verdicts.get(report.id, {}), cited) for report in reports}
    taken: dict[tuple[str, str], list[str | None]] = defaultdict(list)
    for report in reports:
        taken[report.source, report.advisory] += [note.right for note in known[report.id] if note.decision == "match"]
    found = Claims()
    for report in reports:
        notes = known[report.id]
        found.notes += notes
        if any(note.decision == "match" for note in notes):
            continue
        if (report.informational or report.unnumbered) and not report.cve:
            kind = "no flaw" if report.informational else "of a kind that gets no CVE"
            found.notes.append(Note(report.id, None, f"the source says that this is {kind}", 0, "no"))
            continue
        barred = [note.right for note in notes if note.decision == "no"]
        barred += taken[report.source, report.advisory] if report.advisory else []
        shown = tuple(note.right for note in notes if note.right and note.decision != "no" and not note.doubted)
        hinted = tuple(current for mention in report.mentions for current in catalog.current(mention))
        found.questions.append(Question(report, shown, hinted, tuple(filter(None, barred))))
    return found


def cited_by_another(ranked: pl.DataFrame, reports: Sequence[Report], notes: Sequence[Note]) -> Iterator[Note]:
    """A database gives a flaw one record, so a CVE that one of its records cites is doubtful for the others."""
    database = {report.id: report.id.partition("-")[0] for report in reports if report.source == "osv"}
    current = (report for report in reports if report.id in database and not report.withdrawn)
    owners = {(database[report.id], cve): report.id for report in current for cve in report.cve}
    noted = {(note.left, note.right) for note in notes}
    likely = ranked.filter(pl.col("left").is_in(list(database)), (pl.col("place") == 0) | (pl.col("confidence") >= 0.5))
    for left, right in likely.select("left", "right").iter_rows():
        if (owner := owners.get((database[left], right), left)) != left and (left, right) not in noted:
            yield Note(left, right, f"{owner} already cites it", doubted=True)


def displaced(report: Report, confirmed: Iterable[str], catalog: Catalog) -> set[str]:
    """The CVEs that a report cites in vain, since a person has confirmed others in their place.

    Only a single citation gives way. Of several, nothing tells which was wrong, or whether one was missing.
    """
    right = {cve for named in confirmed for cve in catalog.current(named) or (named,)}
    citations = {catalog.current(cve) for cve in report.cve} - {()} if right else set()
    return set(citations.pop()) - right if len(citations) == 1 else set()


def _notes(
    report: Report, catalog: Catalog, exclude: Collection[str], verdicts: Mapping[str, str], cited: bool
) -> list[Note]:
    disowned = disowned_cves(report.text) if report.mentions else ()
    notes = [Note(report.id, cve, "the report sets itself apart from it", doubted=True) for cve in disowned]
    notes += sorted(_citations(report, catalog, cited), key=lambda note: note.decision == "match")
    confirmed = sorted(cve for cve, verdict in verdicts.items() if verdict == "same")
    for cve in sorted(displaced(report, confirmed, catalog)):
        notes.append(Note(report.id, cve, f"the report cites it, but you confirmed {', '.join(confirmed)}", 0, "no"))
    for named, verdict in sorted(verdicts.items(), key=lambda entry: catalog.current(entry[0]) == entry[:1]):
        current = catalog.current(named)
        cve = current[0] if len(current) == 1 else named
        kind = verdict.split()[0]  # it may go on: "by way of" another report
        confidence, decision = {"same": (1, "match"), "different": (0, "no"), "unsure": (None, "review")}[kind]
        notes.append(Note(report.id, cve, f"your verdict is {verdict}", confidence, decision))
    return [note for cve, note in {note.right: note for note in notes}.items() if cve not in exclude]


def _citations(report: Report, catalog: Catalog, cited: bool) -> Iterator[Note]:
    settled = (1, "match") if cited else (None, None)
    for cve in report.cve:
        current = catalog.current(cve)
        if current == (cve,):
            if cve in catalog:
                yield Note(report.id, cve, "the report cites it", *settled)
            elif cited:
                yield Note(report.id, cve, "the report cites it; it is not in the catalogue", *settled)
        elif len(current) == 1:
            yield Note(report.id, current[0], f"the report cites {cve}, which was rejected in its favour", *settled)
        elif current:
            note = f"the report cites {cve}, which was rejected in favour of {len(current)} CVEs"
            yield from (Note(report.id, successor, note, possible=True) for successor in current)
        else:
            yield Note(report.id, cve, "the report cites it, but it was rejected and has no successor", 0, "no")
