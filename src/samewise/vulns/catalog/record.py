"""Cve: one record of the catalogue, and the same as a row of its files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

import orjson
import polars as pl

from samewise.vulns.report import Cvss

REJECTED = "Rejected"
PUBLISHED = "Published"  # the CVE List's status for all others, which NVD does not use
_TEXTS = pl.List(pl.String)
SCHEMA = pl.Schema(
    {
        "id": pl.String(),
        "description": pl.String(),
        "title": pl.String(),
        "status": pl.String(),
        "published": pl.Date(),
        "modified": pl.Datetime("ms"),
        "affected": pl.List(pl.Struct({"vendor": pl.String, "product": pl.String, "versions": _TEXTS})),
        "cwes": _TEXTS,
        "cvss": pl.List(pl.Struct({"version": pl.String, "vector": pl.String, "score": pl.Float64})),
        "references": _TEXTS,
        "credits": _TEXTS,
        "successors": _TEXTS,
    }
)


class Affected(NamedTuple):
    vendor: str
    product: str
    versions: tuple[str, ...] = ()  # "1.2", "<2.0", ">=1.0 <=1.4"


@dataclass(frozen=True)
class Cve:
    """What the catalogue knows of one CVE. What its record does not say is empty."""

    id: str
    description: str = ""
    title: str = ""
    status: str = ""
    published: date | None = None
    modified: datetime | None = None  # in UTC, without a zone
    affected: tuple[Affected, ...] = ()
    cwes: tuple[str, ...] = ()
    cvss: tuple[Cvss, ...] = ()  # newest version first, and NVD's own rating before others
    references: tuple[str, ...] = ()
    credits: tuple[str, ...] = ()
    successors: tuple[str, ...] = ()  # what a rejected record says to use instead

    @property
    def rejected(self) -> bool:
        return self.status == REJECTED

    @property
    def vendors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(entry.vendor for entry in self.affected if entry.vendor))

    @property
    def products(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(entry.product for entry in self.affected if entry.product))

    @property
    def versions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(version for entry in self.affected for version in entry.versions))


def as_json(cve: Cve) -> bytes:
    return orjson.dumps(cve, default=lambda entry: entry._asdict())


def to_frame(objects: Sequence[bytes]) -> pl.DataFrame:
    """Rows from `as_json`. Polars builds nested columns many times faster from JSON than from Python's objects."""
    return pl.read_json(b"[%b]" % b",".join(objects), schema=SCHEMA) if objects else SCHEMA.to_frame()


def from_frame(frame: pl.DataFrame) -> Iterator[Cve]:
    for row in frame.iter_rows(named=True):
        row["affected"] = [Affected(one["vendor"], one["product"], tuple(one["versions"])) for one in row["affected"]]
        row["cvss"] = [Cvss(**one) for one in row["cvss"]]
        row.update({name: tuple(value) for name, value in row.items() if isinstance(value, list)})
        yield Cve(**row)
