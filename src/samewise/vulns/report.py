"""Report: what one source says about one vulnerability."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

OPEN, INVESTIGATING = "open", "under investigation"
ACCEPTED, FIXED, NOT_AFFECTED = "accepted", "fixed", "not affected"
STATES = (OPEN, INVESTIGATING, ACCEPTED, FIXED, NOT_AFFECTED)  # in doubt, the earlier holds
UNCLEARED = (OPEN, INVESTIGATING)
SCAN, VEX, ADVISORY = "scan", "vex", "advisory"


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


class Asset(NamedTuple):
    """Something that can have a flaw. It is false if the source names none."""

    kind: str = ""  # host, image, repository, product or package
    name: str = ""
    version: str = ""  # an image's tag; in a statement, possibly a range
    vendor: str = ""
    purl: str = ""
    aliases: tuple[str, ...] = ()  # a host's other names, an image's digests, CPE names, IRIs

    def __bool__(self) -> bool:
        return bool(self.name)

    def __str__(self) -> str:
        if self.kind == "host" and self.aliases:
            return f"{self.name} ({self.aliases[0]})"
        vendor = "" if self.vendor.lower() in self.name.lower() else self.vendor
        return (":" if self.kind == "image" else " ").join(filter(None, (vendor, self.name, self.version)))


class Finding(NamedTuple):
    """The state of a flaw on an asset, or on a package in it."""

    asset: Asset = Asset()
    package: Asset = Asset()
    locations: tuple[str, ...] = ()  # "443/tcp", a path or a URL
    state: str = OPEN
    justification: str = ""  # the source's label for why it is cleared
    note: str = ""
    fixes: tuple[str, ...] = ()  # versions of the package without the flaw
    by: str = ""  # who gave the state
    time: str = ""
    basis: str = SCAN  # it was seen there; VEX and ADVISORY are statements, which hold wherever their product is
    file: str = ""  # kept only where no asset is named, since nothing else then tells two projects apart
    reports: tuple[str, ...] = ()  # in a flaw, those that it rests on
    change: str = ""  # since an earlier run: new, reopened or gone

    @property
    def subject(self) -> str:
        return " in ".join(str(part) for part in (self.package, self.asset) if part)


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
    source: str = "plain"  # the format or scanner, as in csaf or nessus, or a plain report's own
    aliases: tuple[str, ...] = ()  # other ids of the same flaw, CVEs apart
    advisory: str = ""  # shared by the entries of one advisory, which are different flaws
    thread: str = ""  # for a reply, the id of the mail that began the thread
    publisher: str = ""
    affected: tuple[Product, ...] = ()  # vendor, product and version again, paired, where the source pairs them
    severity: str = ""  # in the source's own scale
    solution: str = ""
    hosts: tuple[str, ...] = ()  # where a scanner found it open: "10.0.0.7" or "10.0.0.7:443/tcp"
    withdrawn: bool = False
    informational: bool = False  # the source says that this is no flaw: a log entry, an unmaintained package
    modified: str = ""  # ISO time of this revision, by which the newer of two copies wins
    findings: tuple[Finding, ...] = ()
    fixes: tuple[Asset, ...] = ()  # products in their first versions without the flaw
    upstream: tuple[str, ...] = ()  # flaws that it fixes in a distribution; its own id is no name of theirs
    osv_affected: tuple[bytes, ...] = ()  # OSV's own entries as JSON, since `affected` cannot hold all that they say
    unnumbered: bool = False  # of a kind that gets no CVE: an end of support, a setting, a secret, one's own code
    kev: date | None = None  # when CISA listed it as exploited
    epss: float | None = None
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
