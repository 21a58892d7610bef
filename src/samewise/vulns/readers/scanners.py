"""Rows of Nessus, Tenable, Qualys and OpenVAS exports. A check is a report; its rows say where it was found."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from unicodedata import normalize

from samewise.vulns.catalog.cpe import parse_cpe
from samewise.vulns.citations import CVE_ID, cwe_ids, urls
from samewise.vulns.cvss import rating
from samewise.vulns.hosts import host, service
from samewise.vulns.readers.fields import BrokenRecord, day, is_missing, make_report, moment, state_of, whole_number
from samewise.vulns.report import ACCEPTED, FIXED, NOT_AFFECTED, OPEN, Finding, Product, Report

# Each scanner's columns for the check's id and title, as `column_key` spells them.
_SCANNERS = (
    ("nessus", ("pluginid", "plugin", "definitionid"), ("pluginname", "name", "definitionname")),
    ("qualys", ("qid",), ("title",)),
    ("openvas", ("nvtoid",), ("nvtname",)),
)
_COLUMNS = {
    "text": "synopsis definitionsynopsis summary description definitiondescription vulnerabilityinsight threat impact"
    " affectedsoftwareos",
    "cve": "cve cves cveid cveids cvenumber definitioncve",
    "cwe": "cwe definitioncwe",
    "cpe": "cpe definitioncpe productdetectionresult",
    "links": "seealso definitionseealso otherreferences vendorreference crossreferences xref",
    "published": "vulnpublicationdate definitionvulnerabilitypublished",
    "solution": "solution stepstoremediate definitionsolution",
    "severity": "risk severity riskfactor definitionseverity",
    "type": "type",
    "unsupported": "unsupportedbyvendor definitionunsupportedbyvendor",
    "vector2": "cvssv2vector cvssvector definitioncvss2basevector cvssbase",
    "score2": "cvssv2basescore cvssv20basescore cvssbasescore definitioncvss2basescore cvssbase",
    "vector3": "cvssv3vector cvss3vector definitioncvss3basevector cvss3base cvss31base",
    "score3": "cvssv3basescore cvssv30basescore cvss3basescore definitioncvss3basescore cvss3base cvss31base",
    "vector4": "cvssv4vector cvss4vector definitioncvss4basevector",
    "score4": "cvssv4basescore cvssv40basescore cvss4basescore definitioncvss4basescore",
    "score": "cvss",
}
_ADDRESS = ("ipaddress", "ip", "assetdisplayipv4address", "assetdisplayipv6address", "assetipv4addresses")
_HOST_NAME = ("fqdn", "dnsname", "dns", "hostname", "assetdisplayfqdn", "assetname", "assethostname", "host")
_NETBIOS = ("netbios", "netbiosname", "assetnetbiosname")
_SEEN = ("lastdetected", "lastfound", "lastseen", "lastobserved", "timestamp")
_NO_FLAW = frozenset({"log", "info", "informational", "none", "0", "debug"})
_END_OF_LIFE = re.compile(r"\b(?:S?EoL|end[- ]of[- ](?:life|support)|unsupported (?:version|\w+ detection))\b", re.I)
_CPE = re.compile(r"(?:p-)?cpe:(?:/|2\.3:)[^\s,]+")

Row = Mapping[str, str]


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", normalize("NFKC", name).lower())


@dataclass(frozen=True)
class Scanner:
    name: str
    id_column: str
    title_column: str

    def report(self, row: Row) -> Report:
        """`row` is keyed by `column_key`."""
        check, title = whole_number(row.get(self.id_column, "")), row.get(self.title_column, "")
        if not check:
            raise BrokenRecord("has no check id. Restore the id, or delete the row.")
        if not re.fullmatch(r"[\w.:-]+", check):
            raise BrokenRecord(f"has {check[:40]!r} where a check id belongs. Mend the row's separators or quotes.")
        cells = tuple((key, row[key]) for key in _READ if row.get(key))
        return replace(_check_report(self.name, check, title, cells), findings=_finding(row, self.name))


_READ = tuple(dict.fromkeys(key for keys in _COLUMNS.values() for key in keys.split()))


def scanner_of(keys: Iterable[str]) -> Scanner | None:
    """The scanner whose export has these columns."""
    present = set(keys)
    for name, ids, titles in _SCANNERS:
        columns = [next((key for key in choices if key in present), "") for choices in (ids, titles)]
        if all(columns):
            return Scanner(name, *columns)
    return None


def named_columns(header: Iterable[str]) -> list[str]:
    keys = [column_key(name) for name in header]
    # Tenable's findings export can leave the description's column, which follows the CWE's, without a name.
    if "definitioncwe" in keys[:-1] and re.fullmatch(r"column\d+", keys[after := keys.index("definitioncwe") + 1]):
        keys[after] = "definitiondescription"
    return keys


@lru_cache(maxsize=4096)  # one check repeats for every host
def _check_report(scanner: str, check: str, title: str, cells: tuple[tuple[str, str], ...]) -> Report:
    row = dict(cells)

    def every(field: str) -> list[str]:
        return [row[key].strip() for key in _COLUMNS[field].split() if not is_missing(row.get(key, ""))]

    def first(field: str) -> str:
        return next(iter(every(field)), "")

    severity = next((row[key].strip() for key in _COLUMNS["severity"].split() if key in row), "")
    ratings = [rating(first(f"vector{major}"), first(f"score{major}"), major) for major in "432"]
    links, description = "\n".join(every("links")), "\n\n".join(dict.fromkeys(every("text")))
    return make_report(
        f"{scanner}:{check}",
        title,
        description,
        source=scanner,
        cve=[*every("cve"), check] if CVE_ID.fullmatch(check) else every("cve"),
        affected=[product for name in _CPE.findall(" ".join(every("cpe"))) if (product := _product(name))],
        cwe=[*every("cwe"), *cwe_ids(links)],
        cvss=ratings if any(ratings) else [rating("", first("score"))],
        published=day(first("published")),
        references=urls(links),
        solution=first("solution"),
        severity=severity,
        informational=column_key(whole_number(severity)) in _NO_FLAW
        or first("type").lower() in ("ig", "info", "information gathered"),
        unnumbered=first("unsupported").lower() in ("true", "yes", "1") or bool(_END_OF_LIFE.search(title)),
    )


def _product(cpe: str) -> Product | None:
    vendor, product, version = parse_cpe(cpe) or ("", "", "")
    if cpe.startswith("p-"):  # a package of a distribution stands where the version would
        product, version = version or product, ""
    return Product(vendor, product, (version,) if version else ()) if product else None


def _finding(row: Row, scanner: str) -> tuple[Finding, ...]:
    def first(*keys: str) -> str:
        return next((text for key in keys if (text := row.get(key)) and not is_missing(text)), "")

    if not (asset := host(first(*_ADDRESS), first(*_HOST_NAME), first("host"), first(*_NETBIOS))):
        return ()
    port = service(first("port"), first("protocol", "portprotocol"))
    state = state_of(first("vulnstatus", "vulnerabilitystate", "state", "status")) or OPEN
    seen, waivers = _time(first(*_SEEN), scanner), first("modification", "riskmodified", "ticketstate")
    if state == FIXED:
        seen = max(seen, _time(first("datelastfixed", "lastfixed"), scanner))
    elif state_of(first("severity")) == NOT_AFFECTED:  # as an override in OpenVAS makes it
        state = NOT_AFFECTED
    elif state_of(waivers) == ACCEPTED or first("ignored") == "1":
        state = ACCEPTED
    note = "potential" if first("type").lower() in ("practice", "potential") else first("recastreason")
    return (Finding(asset, locations=(port,) if port else (), state=state, note=note, time=seen),)


@lru_cache(maxsize=1 << 14)
def _time(text: str, scanner: str) -> str:
    for form in ("%m/%d/%Y %H:%M:%S", "%m/%d/%Y %H:%M") if scanner == "qualys" else ("%a %b %d %H:%M:%S %Y",):
        with suppress(ValueError):
            return moment(datetime.strptime(text.strip(), form).isoformat())
    return moment(text.strip()) or moment(str(day(text) or ""))
