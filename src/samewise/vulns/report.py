"""Report: what one source says about one vulnerability."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple


class Cvss(NamedTuple):
    """One rating. A source may give the vector, the score or both."""

    version: str  # "2", "3" or "4"; empty for a bare score
    vector: str  # base metrics in their standard order, behind "CVSS:3.1/" or the like from version 3 on
    score: float | None

    def __str__(self) -> str:
        return " ".join(str(part) for part in (self.score, self.vector) if part not in (None, ""))


class Product(NamedTuple):
    """An affected product with its own versions."""

    vendor: str
    name: str
    versions: tuple[str, ...] = ()
    ecosystem: str = ""  # as OSV names it, for a package


@dataclass(frozen=True, slots=True)
class Report:
    """What one source says about one vulnerability. What it does not say is empty."""

    id: str
    title: str = ""
    description: str = ""
    vendor: tuple[str, ...] = ()
    product: tuple[str, ...] = ()
    version: tuple[str, ...] = ()  # affected, in the source's words: "2.4.7", ">= 1.0, < 1.2", "All versions < V4"
    cwe: tuple[str, ...] = ()  # "CWE-79"
    cvss: tuple[Cvss, ...] = ()
    published: date | None = None
    credit: tuple[str, ...] = ()
    references: tuple[str, ...] = ()
    cve: tuple[str, ...] = ()  # the CVEs that the report says it is about; several make it a bundle
    mentions: tuple[str, ...] = ()  # CVEs that it only names
    source: str = "plain"  # csaf, osv, cve5, nessus, qualys, openvas, mail, text, plain, or a plain report's own
    aliases: tuple[str, ...] = ()  # other ids of the same flaw, CVEs apart
    advisory: str = ""  # shared by the entries of one advisory, which are different flaws
    thread: str = ""  # for a reply, the id of the mail that began the thread
    publisher: str = ""
    affected: tuple[Product, ...] = ()  # vendor, product and version again, paired, where the source pairs them
    severity: str = ""  # in the source's own scale
    solution: str = ""
    hosts: tuple[str, ...] = ()  # where a scanner found it: "10.0.0.7" or "10.0.0.7:443/tcp"
    withdrawn: bool = False
    informational: bool = False  # the source says that this is no flaw: a log entry, an end of support
    modified: str = ""  # ISO time of this revision, by which the newer of two copies wins
    file: str = field(default="", compare=False)
    place: str = field(default="", compare=False)

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.title, self.description)))

    @property
    def products(self) -> tuple[Product, ...]:
        """`affected`, or where the source does not pair its values, every product with all the versions."""
        vendor = self.vendor[0] if len(self.vendor) == 1 else ""
        return self.affected or tuple(Product(vendor, name, self.version) for name in self.product)


@dataclass(frozen=True, order=True)
class Problem:
    """A record or a file that could not be read. The rest is read all the same."""

    file: str
    place: str
    cause: str

    def __str__(self) -> str:
        return f"{', '.join(filter(None, (self.file, self.place)))}: {self.cause}"
