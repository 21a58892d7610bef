"""Queries: some reports in the terms of an index, and the search for their candidates."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.vulns.ranking import ecosystems, index_kernels
from samewise.vulns.ranking.glossary import glossed
from samewise.vulns.ranking.index import Index, places_in
from samewise.vulns.ranking.names import Names
from samewise.vulns.ranking.profile import Profile
from samewise.vulns.ranking.ragged import Array, Ragged
from samewise.vulns.ranking.rarity import rarity
from samewise.vulns.ranking.splitting import Reading
from samewise.vulns.ranking.terms import LISTS, SEPARATOR, Field, Terms, keys_in
from samewise.vulns.report import Report

BLOCK = 500  # reports
CANDIDATES = 64
POSTINGS = 40_000  # read for one report, rarest terms first
MAX_TITLE, MAX_TEXT = 1000, 20_000  # characters that are ranked on
MAX_VALUES = 200  # of a list of products, versions or the like
_HEAD = int(Field.TITLE | Field.PRODUCT | Field.VENDOR | Field.VERSION | Field.NAME | Field.LINK)
_STATED = int(Field.TITLE | Field.TEXT | Field.PRODUCT | Field.VENDOR | Field.VERSION | Field.IDENTIFIER | Field.LINK)
_GUESSED_WEIGHT = 0.5
_DECAY = (1 / (1 + 0.15 * np.log1p(np.arange(20_000) / 14))).astype(np.float32)  # by days apart
_CVE_ID = re.compile("cve[-_ ]?[0-9]{4}[-_][0-9]", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Trust:
    """For terms that reports often use: how far a report's CVE can be expected to have them too. Others count 1."""

    keys: Array
    factors: Array

    @classmethod
    def even(cls) -> Trust:
        return cls(np.empty(0, np.uint64), np.empty(0))

    def of(self, keys: Array) -> Array:
        factors: Array = np.append(self.factors, 1).astype(np.float32)[places_in(self.keys, keys)]
        return factors


@dataclass(frozen=True, eq=False)
class Queries:
    terms: Terms
    idf: Array  # beside terms.fields
    trust: Array  # likewise
    known: Array  # the places of those terms that the index has
    numbers: Ragged  # their numbers in the index
    profile: Profile
    titles: Ragged
    descriptions: Ragged
    advisory: Array  # equal for the entries of one advisory
    ecosystems: Array  # as in Index

    @classmethod
    def of(cls, reports: Sequence[Report], index: Index, trust: Trust, meant: Sequence[Sequence[str]] = ()) -> Queries:
        """`meant` may hold for each report some products that it is known to call otherwise."""
        documents = _documents(reports)
        documents = documents.with_columns(meant=_meant(documents, index.aliases, meant))
        terms = Terms.of(documents, asking=True)
        numbers, places = places_in(index.keys, terms.keys), terms.places.values
        frequency = np.where(numbers < 0, 0, index.postings.lengths(numbers))
        known = np.flatnonzero(numbers[places] >= 0)
        return cls(
            terms,
            rarity(terms.keys, frequency, len(index))[places],
            trust.of(terms.keys)[places],
            known,
            Ragged.of_rows(terms.places.rows[known], numbers[places[known]], len(reports)),
            Profile.of(documents),
            Ragged.of_texts(documents["title"]),
            Ragged.of_texts(documents["description"]),
            _advisory_numbers(reports),
            ecosystems.of_reports(reports),
        )

    def __len__(self) -> int:
        return len(self.numbers)

    def search(self, index: Index, allowed: Array, forced: Array) -> tuple[Array, Array]:
        """Each report's candidates, and their BM25 scores for all of the report and for its title and names."""
        fields, trust = self.terms.fields[self.known], self.trust[self.known]
        weight = self.idf[self.known] * trust * np.where(fields & _STATED, 1, _GUESSED_WEIGHT) / 255
        head = fields & _HEAD > 0
        weight *= self._affordable(index, weight * (1 + head))
        return index_kernels.search(
            self.numbers,
            np.column_stack([weight, weight * np.where(head, 1, 0.15)]).astype(np.float32),
            index.postings,
            index.strengths,
            self.profile.day,
            index.profile.day,
            _DECAY,
            allowed.view(np.uint8),
            forced,
            CANDIDATES,
        )

    def _affordable(self, index: Index, worth: Array) -> Array:
        rows, cost = self.numbers.rows, index.postings.lengths(self.numbers.values)
        order = np.lexsort([-worth / cost, rows])
        before = np.cumsum(cost[order]) - cost[order]
        affordable = np.empty(len(cost), bool)
        affordable[order] = before - before[self.numbers.starts[rows]] + cost[order] // 2 < POSTINGS
        return affordable


def advisory_of(report: Report) -> tuple[str, ...]:
    """Entries that differ only below one title, day and product are taken for one advisory even if none is named."""
    if report.advisory:
        return report.source, report.advisory
    if report.title and report.description and report.published:
        return report.source, report.title, report.published.isoformat(), *report.vendor[:1]
    return (report.id,)


def _advisory_numbers(reports: Sequence[Report]) -> Array:
    """Where no advisory is named, a repeated entry is a copy, and must not compete with its original."""
    copies: Counter[Hashable] = Counter()
    numbers: dict[Hashable, int] = {}
    found = []
    for report in reports:
        advisory = advisory_of(report)
        entry = advisory, report.description, report.product, report.version, report.cwe, report.cvss
        copies[entry] += not report.advisory
        found.append(numbers.setdefault((advisory, copies[entry]), len(numbers)))
    return np.array(found)


def blocks(reports: Sequence[Report], size: int = BLOCK) -> Iterator[list[int]]:
    """The reports' places, in groups that fit in memory and keep each advisory whole."""
    keys = [advisory_of(report) for report in reports]
    block: list[int] = []
    for at in sorted(range(len(reports)), key=lambda at: (keys[at], reports[at].id)):
        if len(block) >= size and (keys[at] != keys[block[-1]] or len(block) >= 4 * BLOCK):
            yield block
            block = []
        block.append(at)
    if block:
        yield block


def _meant(documents: pl.DataFrame, aliases: Names, known: Sequence[Sequence[str]]) -> pl.Series:
    products = [list(own) for own in known] or [[] for _ in range(documents.height)]
    names = keys_in(documents["title"] + SEPARATOR + documents["product"], Reading.RUNS)[0]
    for row, _, product, _ in aliases.found_in(names):
        products[row].append(product)
    return pl.Series([SEPARATOR.join(own) for own in products], dtype=pl.String)


def _documents(reports: Sequence[Report]) -> pl.DataFrame:
    lists = {name: [getattr(report, name) for report in reports] for name in LISTS}
    lists["cvss"] = [[rating.vector for rating in report.cvss] for report in reports]
    lists["aliases"] = [(report.id, report.advisory, *report.aliases) for report in reports]
    lists["references"] = [[url for url in urls if not _CVE_ID.search(url)] for urls in lists["references"]]
    texts = {
        "title": [glossed(report.title[:MAX_TITLE]) for report in reports],
        "description": [glossed(report.description[:MAX_TEXT]) for report in reports],
    }
    for name, column in lists.items():
        texts[name] = [SEPARATOR.join(filter(None, values[:MAX_VALUES]))[:MAX_TEXT] for values in column]
    published = pl.Series("published", [report.published for report in reports], pl.Date)
    return pl.DataFrame(texts, dict.fromkeys(texts, pl.String)).hstack([published])
