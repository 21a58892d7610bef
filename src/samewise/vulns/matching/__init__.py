"""Each report's CVE, or that it has none."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from samewise.core.alignment import Alignment
from samewise.core.errors import InputError
from samewise.core.files import FilePath, Inputs
from samewise.core.progress import Progress, silent
from samewise.io.readers.streams import read_text
from samewise.io.verdicts import Verdicts
from samewise.io.writers import write_alignment
from samewise.pipeline.scale import running
from samewise.vulns.catalog.store import Catalog, Folder
from samewise.vulns.ceam import is_network
from samewise.vulns.citations import cve_ids
from samewise.vulns.inputs import inputs_of
from samewise.vulns.matching.claims import Claims, Note, cited_by_another, claims
from samewise.vulns.matching.inventory import affecting, names_no_flaw
from samewise.vulns.matching.links import decide, links, open_siblings
from samewise.vulns.matching.named import Naming, weighed
from samewise.vulns.matching.verdicts import Said
from samewise.vulns.ranking.rank import Question, Ranking, rank
from samewise.vulns.ranking.ranker import Ranker
from samewise.vulns.readers import Sources, read_reports
from samewise.vulns.report import Problem, Report

if TYPE_CHECKING:
    from samewise.vulns.ceam.ranking import NetworkRanker

__all__ = ["Matcher", "Matches", "listed_cves", "match"]


@dataclass(frozen=True, eq=False)
class Matches:
    """What `match` found."""

    alignment: Alignment
    siblings: dict[str, tuple[str, ...]]  # for a report that is left with a choice, the CVEs to choose among
    problems: list[Problem]  # the records that could not be read
    warnings: tuple[str, ...] = ()
    inputs: Inputs = field(default=Inputs(), repr=False)

    @property
    def links(self) -> pl.DataFrame:
        """Every row of the links file."""
        return self.alignment.links

    @property
    def matches(self) -> pl.DataFrame:
        return self.alignment.matches

    @property
    def unmatched(self) -> pl.DataFrame:
        """The first row of each report that has no match."""
        return self.links.filter(pl.col("rank") == 1, (pl.col("decision") != "match").all().over("left"))

    def write(self, path: FilePath | None = None) -> None:
        """Write the links in the format that the extension names; without a path, to standard output."""
        self.inputs.protect(path)
        write_alignment(self.alignment, path)


def match(
    reports: Sources,
    catalog: Catalog | Folder = None,
    *,
    exclude: FilePath | Iterable[str] = (),
    top: int = 3,
    precision: float | None = None,
    decisions: FilePath | None = None,
    model: FilePath | None = None,
    cited: bool = True,
    ray: str | None = None,
    work: FilePath | None = None,
    method: str = "default",
    device: str | None = None,
    progress: Progress = silent,
) -> Matches:
    """Find each report's CVE: by the ids that it cites, or else by ranking the catalogue.

    `exclude` holds CVE ids, or names a file of them. `model` is a file from `train`. With `cited=False`, cited CVEs
    are ranked like any other, and always get a row. `ray` and `work` are as for `align`. With `method="ceam"`,
    `model` is the folder that `train` wrote for that method.
    """
    is_network(method, {"device": device}, {"ray": ray, "work": work})
    matcher = Matcher(catalog, model, exclude, method, device)
    with running(ray, work):
        return matcher.match(reports, top=top, precision=precision, decisions=decisions, cited=cited, progress=progress)


class Matcher:
    """A catalogue and a ranker, loaded once for many calls. Nothing in it changes, so threads may share it."""

    def __init__(
        self,
        catalog: Catalog | Folder,
        model: FilePath | None = None,
        exclude: FilePath | Iterable[str] = (),
        method: str = "default",
        device: str | None = None,
    ) -> None:
        self.catalog, self._excluded = Catalog.open(catalog), listed_cves(exclude)
        self._inputs = inputs_of(None, self.catalog, model, exclude)
        self._ranker: Ranker | NetworkRanker
        if method == "default":
            if model and Path(model).is_dir():
                raise InputError("is a folder, not a ranker", "For a model of CEAM, pass --method ceam.", file=model)
            self._ranker = Ranker.load(model)
        else:
            from samewise.vulns.ceam import ranking

            self._ranker = ranking.NetworkRanker(self.catalog, model, method, device)
        index = self.catalog.index
        self._allowed = np.ones(len(index) + 1, bool)
        self._allowed[index.rows_of(self._excluded)] = self._allowed[-1] = False
        self._newest = date(1970, 1, 1) + timedelta(int(index.profile.day.max(initial=0))) if len(index) else date.max

    def match(
        self,
        reports: Sources,
        *,
        top: int = 3,
        precision: float | None = None,
        decisions: FilePath | Verdicts | None = None,
        cited: bool = True,
        progress: Progress = silent,
    ) -> Matches:
        if top < 1:
            raise InputError(f"top is {top}", "Ask for 1 row or more.")
        if precision is not None and not 0 < precision <= 1:
            raise InputError(f"precision is {precision}", "Give a share above 0 and up to 1, such as 0.95.")
        reading, index = read_reports(reports), self.catalog.index
        said = Said() if decisions is None else Said.of(decisions, reading.reports, self.catalog)

        naming = Naming(self.catalog, reading.reports if cited else ())

        def rank_unaided(reports: list[Report]) -> pl.DataFrame:
            return self._answer(claims(reports, self.catalog, self._excluded, {}, cited), naming, top, progress)[0]

        known = claims(reading.reports, self.catalog, self._excluded, said.on_cves, cited)
        ranked, found = self._answer(known, naming, top, progress)
        ranked = said.recalibrated(ranked, reading.reports, rank_unaided)
        notes = [*known.notes, *said.contested(ranked, known.notes)]
        notes += cited_by_another(ranked, reading.reports, notes) if cited else ()
        pairs = decide(ranked, list({note[:2]: note for note in (*found, *notes)}.values()), precision)
        siblings = {left: tuple(cves) for left, cves in open_siblings(pairs).select("left", "siblings").iter_rows()}
        alignment = Alignment(links(pairs, reading.reports, index, top), "reports", "CVE")
        warnings = said.warnings + _newer_than(self._newest, [question.report for question in known.questions])
        warnings = warnings if reading is reports else reading.warnings + warnings
        return Matches(alignment, siblings, reading.problems, warnings, Inputs.of(reading, self._inputs, decisions))

    def _answer(self, known: Claims, naming: Naming, top: int, progress: Progress) -> tuple[pl.DataFrame, list[Note]]:
        """The ranked candidates of the open reports, and what else speaks for some CVEs."""
        affected = affecting(known.questions, self.catalog, self._excluded)
        answered = {note.left for note in affected}
        questions = [one for one in known.questions if one.report.id not in answered]
        names = naming.names_in(questions)
        ranked, named = weighed(self.rank(naming.clarified(questions, names), top, progress), names, self._excluded)
        # All of a product's flaws fit its bare name alike, which is no choice worth anyone's time.
        if vague := [one.report.id for one in questions if names_no_flaw(one.report) and not one.report.version]:
            ranked = ranked.with_columns(pl.col("close") & ~pl.col("left").is_in(vague))
        return ranked, [*affected, *named]

    def rank(self, questions: Sequence[Question], top: int, progress: Progress) -> pl.DataFrame:
        if not isinstance(self._ranker, Ranker):
            return self._ranker.rank(questions, self._allowed, top, progress)
        return rank(questions, Ranking(self.catalog.index, self._ranker, self._allowed, top), progress)


def listed_cves(source: FilePath | Iterable[str]) -> set[str]:
    """CVE ids in their standard spelling, from a file with one a line or from a collection."""
    file = source if isinstance(source, str | PathLike) else None
    lines = read_text(source).splitlines() if isinstance(source, str | PathLike) else source
    listed = set()
    for number, line in enumerate(lines, 1):
        text = line.partition("#")[0].strip()
        if (
            text
            and not cve_ids(text)
            and not (file and number == 1 and "cve" in text.lower() and not text[-1].isdigit())
        ):
            place = f"line {number}" if file else None
            raise InputError(f"{text[:40]!r} is no CVE id", "List one id a line.", file=file, place=place)
        listed.update(cve_ids(text))
    return listed


def _newer_than(newest: date, reports: list[Report]) -> tuple[str, ...]:
    late = sum(1 for report in reports if report.published and report.published > newest)
    warning = f"Reports that are newer than the catalogue's last CVE ({newest}): {late:,}. Run `samewise cve sync`."
    return (warning,) if late else ()
