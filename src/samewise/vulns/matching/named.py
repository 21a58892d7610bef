"""Titles that call a flaw by a nickname or an advisory's id that the catalogue or the run's other reports know."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from string import digits
from typing import NamedTuple

import numpy as np
import polars as pl

from samewise.vulns.catalog import Catalog
from samewise.vulns.knowledge.words import squeezed
from samewise.vulns.matching.claims import Note
from samewise.vulns.ranking import naming
from samewise.vulns.ranking.glossary import glossed
from samewise.vulns.ranking.index import places_in
from samewise.vulns.ranking.names import Names
from samewise.vulns.ranking.queries import MAX_TITLE
from samewise.vulns.ranking.ragged import Array
from samewise.vulns.ranking.rank import Question
from samewise.vulns.ranking.splitting import Reading
from samewise.vulns.ranking.terms import SEPARATOR, Field, keys_in
from samewise.vulns.report import Report

_MOST_CVES = 200  # of one name
_SURE, _LIKELY = 40.0, 1.0  # the odds that a name gives its CVEs, against "none of them"
_UNTOLD = 0.02  # confidences below this tell one CVE of a name from another no more than chance does
_CONSENSUS = 3  # the power to which votes are raised
_AROUND_ID = r"(?<![a-z0-9]){}(?![a-z0-9])"
# With a year and a number.
_NUMBERED = re.compile(r"(?<![\w-])(?!CVE)[A-Za-z]{2,8}-?\d{2,6}[-:]\d{2,6}(?![\w.-]?\w)", re.ASCII)
_SURELY_AN_ID = re.compile(_NUMBERED.pattern + r"|(?<=[(\[])[A-Za-z]{2,8}-[\d-]+(?=[)\]])")


class Name(NamedTuple):
    spelled: str
    votes: dict[str, float]  # for each CVE that bears it
    odds: float
    origin: str


@dataclass(frozen=True, eq=False)
class Naming:
    """What a catalogue and the reports of one run call CVEs and products."""

    catalog: Catalog
    reports: Sequence[Report]

    def names_in(self, questions: Sequence[Question]) -> dict[str, Name]:
        """For each report that has any: its surest name, and of those the one with the fewest CVEs."""
        titles = pl.Series([glossed(one.report.title[:MAX_TITLE]) for one in questions], dtype=pl.String)
        found = sorted([*self._ids(titles), *self._nicknames(titles)], key=_weakest_first)
        names = {}
        for row, name in found:
            votes = {cve: votes for cve, votes in name.votes.items() if cve not in questions[row].barred}
            if 0 < len(votes) <= _MOST_CVES:
                names[questions[row].report.id] = name._replace(votes=votes)
        return names

    def clarified(self, questions: Sequence[Question], names: Mapping[str, Name]) -> list[Question]:
        """The questions as the ranker should have them.

        The CVEs that bear a report's name need a confidence, however badly its other words fit them. The numbers in an
        advisory's id say nothing by themselves. And other reports may show which product a report means.
        """
        meant = defaultdict(list)
        if questions and self._citing:
            texts = (SEPARATOR.join((one.report.title[:MAX_TITLE], *one.report.product[:5])) for one in questions)
            for row, _, product, _ in self._aliases().found_in(keys_in(pl.Series(texts), Reading.RUNS)[0]):
                meant[row].append(product)
        numbered = sorted({found for one in questions for found in _NUMBERED.findall(one.report.title[:MAX_TITLE])})
        foreign = set(compress(numbered, ~self._are_used(numbered, Field.TITLE | Field.TEXT | Field.RESPELLED)))
        clarified = list(questions)
        for row, one in enumerate(questions):
            title = _NUMBERED.sub(lambda found: "" if found[0] in foreign else found[0], one.report.title)
            bearers = sorted(names[one.report.id].votes) if one.report.id in names else []
            if bearers or row in meant or title != one.report.title:
                report = replace(one.report, title=title)
                clarified[row] = replace(one, report=report, shown=(*one.shown, *bearers), meant=tuple(meant[row]))
        return clarified

    def _are_used(self, names: Sequence[str], fields: Field) -> Array:
        """Whether any CVE has each name, as one word, in one of these fields."""
        keys = keys_in(pl.Series(names, dtype=pl.String), Reading.NAME)[0]
        return np.bincount(keys.rows, self._usage.in_fields(keys.values, fields), len(names)) > 0

    @property
    def _usage(self) -> naming.Usage:
        return naming.Usage.of(self.catalog.index)

    @cached_property
    def _citing(self) -> list[tuple[Report, str]]:
        standing = (report for report in self.reports if not report.withdrawn)
        return [(report, cve) for report in standing for cited in report.cve for cve in self.catalog.current(cited)]

    def _ids(self, titles: pl.Series) -> Iterator[tuple[int, Name]]:
        index, (ids, spelled) = self.catalog.index, keys_in(titles, Reading.PUBLIC_IDS)
        if not spelled:
            return
        numbers, rows = places_in(index.keys, ids.values), ids.rows.tolist()
        # DCS-5020 has the form of an id, and stands in the addresses of its flaws' advisories.
        models = self._are_used(spelled, naming.OF_PRODUCTS)
        in_run = _grouped(self._advisories().found_in(ids))
        for at, (row, name) in enumerate(zip(rows, spelled, strict=True)):
            written = re.search(_AROUND_ID.format(re.escape(name)), titles[row], re.IGNORECASE)
            holders = index.ids[index.postings[numbers[at]]].astype(str).tolist() if numbers[at] >= 0 else []
            if written and not models[at] and (cves := in_run.get((row, at)) or holders):
                origin = "another report ties {} to it" if (row, at) in in_run else "its references name {}"
                yield row, Name(written[0], dict.fromkeys(cves, 1), _SURE, origin)

    def _nicknames(self, titles: pl.Series) -> Iterator[tuple[int, Name]]:
        index, (runs, spelled) = self.catalog.index, keys_in(titles, Reading.RUNS)
        stated = [*index.nicknames.found_in(runs)]
        if alone := [(cve, report.title, report.description) for report, cve in self._citing if len(report.cve) == 1]:
            texts = pl.DataFrame(alone, ["id", "title", "description"], orient="row")
            stated += naming.nicknames(naming.stated_nicknames(texts), self._usage).found_in(runs)
        places = {at for _, at, *_ in stated}
        for (row, at), votes in _grouped([*stated, *index.headlines.found_in(runs)]).items():
            is_stated, words = at in places, spelled[at].split()
            if not is_stated and self._are_used([spelled[at].rstrip(digits)], Field.NAME)[0]:  # as with Log4j2
                continue
            is_all = squeezed(spelled[at]) == squeezed(titles[row])
            # Words may run together into a name by chance, as "DB 1.0" does into DB10.
            if is_all or len(words) == 1 or (is_stated and not any(map(str.isdigit, words))):
                is_famous = is_stated and len(words) == 1 and max(votes.values()) > naming.STATED
                origin = "it is known as {}" if is_stated else "its references say {}"
                yield row, Name(spelled[at], votes, _SURE if is_all or is_famous else _LIKELY, origin)

    def _advisories(self) -> Names:
        def ids(report: Report) -> str:
            own = (report.id,) * (report.source == "osv")
            return SEPARATOR.join((*own, report.advisory, *report.aliases, *_SURELY_AN_ID.findall(report.title)))

        keys = keys_in(pl.Series([ids(report) for report, _ in self._citing], dtype=pl.String), Reading.PUBLIC_IDS)[0]
        cves = pl.Series([cve for _, cve in self._citing], dtype=pl.String).gather(keys.rows)
        return Names.of(pl.DataFrame({"key": keys.values, "meaning": cves}).with_columns(votes=1))

    def _aliases(self) -> Names:
        """One CVE may be that of a library in the product, so it takes two that agree."""
        index = self.catalog.index
        uses = sorted({(report.product[0], cve) for report, cve in self._citing if len(report.product) == 1})
        rows = index.rows_of(cve for _, cve in uses)
        listed = index.profile.products.texts(np.maximum(rows, 0), 200) if len(index) else []
        products: dict[str, list[set[str]]] = defaultdict(list)
        for (name, _), row, text in zip(uses, rows, listed, strict=False):
            products[name] += [set(text.split(", ")) - {""}] if row >= 0 else []
        agreed = [(name, one) for name, all_ in products.items() if all_[1:] for one in set.intersection(*all_)]
        stated = pl.DataFrame(agreed, {"name": pl.String, "meaning": pl.String}, orient="row")
        return naming.aliases(stated, self._usage)


def weighed(ranked: pl.DataFrame, names: Mapping[str, Name], excluded: set[str]) -> tuple[pl.DataFrame, list[Note]]:
    """The ranker's results with the odds that the names add, and a note for each CVE that bears one.

    A name's odds are shared among its CVEs by their votes and by how well the report's other words fit each. An
    excluded CVE keeps its share, or a nickname would pass to whichever other CVE mentions it.
    """
    if not names:
        return ranked, []
    concerned = pl.col("left").is_in(list(names))
    before: dict[str, dict[str, tuple[float, str | None]]] = {left: {} for left in names}
    for left, right, *rest in ranked.filter(concerned).select("left", "right", "confidence", "evidence").iter_rows():
        before[left][right] = tuple(rest)
    rows, notes = [], list[Note]()
    for left, name in names.items():
        known = dict.fromkeys(name.votes, (0.0, None)) | before[left]
        claims = {cve: votes**_CONSENSUS * (known[cve][0] + _UNTOLD) for cve, votes in name.votes.items()}
        odds = {cve: confidence for cve, (confidence, _) in known.items()}
        gain = name.odds * max(1 - max(odds.values()), _UNTOLD)
        for cve, claim in claims.items():
            odds[cve] += gain * claim / sum(claims.values())
        total, best = 1 + gain, max(odds.values())
        odds = {cve: value for cve, value in odds.items() if cve not in excluded}
        close = {cve for cve in claims.keys() - excluded if 3 * odds[cve] >= best}
        for place, cve in enumerate(sorted(odds, key=lambda cve: (-odds[cve], cve))):
            rows.append((left, cve, place, odds[cve] / total, cve in close and len(close) > 1, False, known[cve][1]))
        notes += (Note(left, cve, name.origin.format(name.spelled)) for cve in sorted(close))
    return pl.concat([ranked.filter(~concerned), pl.DataFrame(rows, ranked.schema, orient="row")]), notes


def _weakest_first(found: tuple[int, Name]) -> tuple[float, int, int, str]:
    name = found[1]
    return name.odds, -len(name.votes), len(name.spelled), name.spelled


def _grouped(found: Iterable[tuple[int, int, str, float]]) -> dict[tuple[int, int], dict[str, float]]:
    votes: dict[tuple[int, int], dict[str, float]] = {}
    for row, at, cve, count in found:
        own = votes.setdefault((row, at), {})
        own[cve] = own.get(cve, 0) + count
    return votes
