"""KEV and EPSS among the reports. They mark the flaws of the others, and are reports only where there are no others."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import polars as pl

from samewise.vulns.archives import Document
from samewise.vulns.catalog.exploitation import KINDS, Exploitation, Listing, kind_of, no_rows, read_listing, updated
from samewise.vulns.citations import urls
from samewise.vulns.readers.fields import make_report
from samewise.vulns.report import Problem, Report

# One's own table of findings may well start with a column `cveID`, or with `cve` and `epss`.
_ONLY_THE_LIST = {
    "kev": re.compile(rb"catalogVersion|vendorProject|dateAdded"),
    "epss": re.compile(rb'^\W*#|^\W*\{|cve\W+epss(?:\W+percentile)?(?:\W+date)?"?\r?\n'),
}


@dataclass
class Lists:
    listings: list[tuple[str, Listing]] = field(default_factory=list)  # each with its file

    def take(self, document: Document, problems: list[Problem]) -> bool:
        """Read the document if it is such a list."""
        kind = kind_of(document)
        if kind is None or not _ONLY_THE_LIST[kind].search(document.head.replace(b"\0", b"")):
            return False
        self.listings.append((document.name, read_listing(document, kind, problems)))
        return True

    def remarks(self) -> list[str]:
        return [
            f"{file}: read as {listing.kind.upper()} for {len(listing.rows):,} CVE{'s' * (len(listing.rows) != 1)}, "
            "to mark the reports' flaws."
            for file, listing in self.listings
        ]

    def reports(self) -> Iterator[Report]:
        for kind, rows in self._rows():
            for row in rows.iter_rows(named=True):
                yield make_report(
                    f"{kind}:{row['id']}",
                    row.get("name", ""),
                    row.get("description", ""),
                    source=kind,
                    cve=[row["id"]],
                    vendor=[row.get("vendor", "")],
                    product=[row.get("product", "")],
                    references=urls(row.get("notes", "")),
                    solution=row.get("action", ""),
                    kev=row.get("kev"),
                    epss=row.get("epss"),
                )

    def over(self, known: dict[str, Exploitation], cves: Collection[str]) -> dict[str, Exploitation]:
        """`known`, with what these lists say of the CVEs in its place."""
        found = dict(known)
        for _, rows in self._rows():
            names = set(Exploitation._fields) & set(rows.columns)
            for row in rows.filter(pl.col("id").is_in(list(cves))).iter_rows(named=True):
                found[row["id"]] = found.get(row["id"], Exploitation())._replace(**{name: row[name] for name in names})
        return found

    def _rows(self) -> Iterator[tuple[str, pl.DataFrame]]:
        for kind in KINDS:
            if listings := [listing for _, listing in self.listings if listing.kind == kind]:
                yield kind, updated(no_rows(kind), listings)
