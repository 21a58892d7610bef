"""Reports that name only a product and a version. They ask for every CVE whose affected versions hold it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from samewise.vulns.catalog import Affected, Catalog
from samewise.vulns.knowledge.words import squeezed
from samewise.vulns.matching.claims import Note
from samewise.vulns.ranking.index import places_in
from samewise.vulns.ranking.naming import Usage
from samewise.vulns.ranking.rank import Question
from samewise.vulns.ranking.splitting import Reading
from samewise.vulns.ranking.terms import Field, keys_in
from samewise.vulns.report import Report
from samewise.vulns.versions import field_ranges, order_of

_VERSION = r"[vV]?(\d+(?:\.\w+)*(?:[-+~][\w.]+)?)"
_TITLE = re.compile(rf"((?:\S+ ){{0,4}}?\S+?)(?: version |[ /@])(?=[vV]?\d+\.\d){_VERSION}")


def names_no_flaw(report: Report) -> bool:
    return not (report.text or report.cwe or report.cvss or report.references or report.cve or report.mentions)


class Installed(NamedTuple):
    name: str  # perhaps with the vendor's before it
    vendor: str
    version: str

    @classmethod
    def of(cls, report: Report) -> Installed | None:
        if not names_no_flaw(replace(report, title="")):
            return None
        if not (report.product or report.version):
            found = _TITLE.fullmatch(report.title.strip())
            return cls(found[1], "", found[2]) if found else None
        version = re.fullmatch(_VERSION, " ".join(report.version))
        if report.title or len(report.product) > 1 or not (report.product and version):
            return None
        return cls(report.product[0], "".join(report.vendor[:1]), version[1])

    @property
    def endings(self) -> list[str]:
        words = self.name.split()
        return [" ".join(words[start:]) for start in range(len(words))]

    def range_in(self, affected: Iterable[Affected]) -> str | None:
        """The first of a CVE's ranges of this product that holds the version."""
        name, vendor = squeezed(self.name), squeezed(self.vendor)
        for entry in affected:
            maker, product = squeezed(entry.vendor), squeezed(entry.product)
            if name in (product, maker + product) and (vendor in maker or maker in vendor):
                for spelled in entry.versions:
                    if order_of(spelled) == order_of(self.version) and spelled[0].isdigit():
                        return spelled
                    if any(span.low != span.high and span.holds(self.version) for span in field_ranges(spelled)):
                        return spelled
        return None


def affecting(questions: Sequence[Question], catalog: Catalog, excluded: set[str]) -> list[Note]:
    """They go to review, since a build may have a fix that its version does not show."""
    asked = [(one, installed) for one in questions if (installed := Installed.of(one.report))]
    candidates = {installed: _of_product(installed, catalog) for installed in {installed for _, installed in asked}}
    records = catalog.lookup(cve for cves in candidates.values() for cve in cves)
    notes: list[Note] = []
    for question, installed in asked:
        cves = (cve for cve in candidates[installed] if cve not in excluded and cve not in question.barred)
        held = {cve: span for cve in cves if (span := installed.range_in(records[cve].affected))}
        for cve, span in held.items():
            note = f"it affects {installed.name} {installed.version}" + f" ({span})" * (span != installed.version)
            notes.append(Note(question.report.id, cve, note, round(1 / (len(held) + 1), 4), "review"))
    return notes


def _of_product(installed: Installed, catalog: Catalog) -> list[str]:
    """The CVEs that have the product's name anywhere."""
    index, keys = catalog.index, keys_in(pl.Series(installed.endings), Reading.NAME)[0].values
    numbers = places_in(index.keys, keys[Usage.of(index).in_fields(keys, Field.NAME)])
    return sorted({cve for number in numbers for cve in index.ids[index.postings[number]].astype(str).tolist()})
