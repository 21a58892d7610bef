"""Qualys's XML, as the rows that its CSV has: scan results, asset data reports, detections and the KnowledgeBase."""

from __future__ import annotations

from functools import lru_cache, partial
from xml.etree.ElementTree import Element

from samewise.vulns.readers.formats import Entries
from samewise.vulns.readers.markup import Elements, texts
from samewise.vulns.readers.scanners import Scanner
from samewise.vulns.readers.text import html_text

Row = dict[str, str]

_QUALYS = Scanner("qualys", "qid", "title")
_TYPES = {"INFO": "ig", "SERVICE": "ig", "VULN": "vuln", "PRACTICE": "practice"}
# Each column, and the paths at which the four layouts have it.
_CHECK = {
    "qid": "QID",
    "title": "TITLE",
    "severity": "SEVERITY SEVERITY_LEVEL",
    "type": "TYPE VULN_TYPE",
    "cve": "CVE_ID_LIST/CVE_ID/ID CVE_LIST/CVE/ID",
    "vendorreference": "VENDOR_REFERENCE_LIST/VENDOR_REFERENCE/URL",
    "cvssbase": "CVSS_BASE CVSS_SCORE/CVSS_BASE CVSS/BASE",
    "cvss3base": "CVSS3_BASE CVSS3_SCORE/CVSS3_BASE CVSS_V3/BASE",
    "cvss3vector": "CVSS_V3/VECTOR_STRING",
}
_PROSE = {"threat": "THREAT DIAGNOSIS", "impact": "IMPACT CONSEQUENCE", "solution": "SOLUTION"}
_HOST = {"ip": "IP IPV6", "dns": "DNS", "netbios": "NETBIOS"}
_DETECTION = _CHECK | {
    "port": "PORT",
    "protocol": "PROTOCOL",
    "vulnstatus": "VULN_STATUS STATUS",
    "lastdetected": "LAST_FOUND LAST_FOUND_DATETIME",
    "lastfixed": "LAST_FIXED LAST_FIXED_DATETIME",
    "ticketstate": "TICKET_STATE",
    "ignored": "IS_IGNORED",
}


def entries(document: Elements) -> Entries:
    detections: list[Row] = []  # an asset data report explains its checks only after its last host
    checks: dict[str, Row] = {}
    started = ""
    for element, around in document:
        if element.tag == "KEY" and element.get("value") == "DATE":
            started = element.text or ""
        elif element.tag == "IP" and around[-1].tag == "SCAN":
            yield from (partial(_QUALYS.report, row | {"lastdetected": started}) for row in _scanned(element))
        elif element.tag == "HOST":
            found = (*element.iter("VULN_INFO"), *element.iter("DETECTION"))
            detections += (_cells(element, _HOST) | _cells(one, _DETECTION) for one in found)
        elif element.tag == "VULN_DETAILS":
            checks[element.findtext("QID", "").strip()] = _check(element)
        elif element.tag == "VULN" and around[-1].tag == "VULN_LIST":
            yield partial(_QUALYS.report, _check(element))
        else:
            continue
        element.clear()
    if detections and not checks:
        yield "it names its checks by their QIDs alone. Give the KnowledgeBase's XML too, for their titles and CVEs."
    yield from (partial(_QUALYS.report, checks.get(row.get("qid", ""), {}) | row) for row in detections)


def _scanned(host: Element) -> list[Row]:
    name = host.get("name", "")
    where = {"ip": host.get("value", ""), "dns": "" if " " in name else name}  # "No registered hostname"
    where["netbios"] = host.findtext("NETBIOS_HOSTNAME", "")
    return [
        {"cve": found.get("cveid", ""), "qid": found.get("number", ""), "severity": found.get("severity", "")}
        | {"type": _TYPES[found.tag], "port": group.get("port", ""), "protocol": group.get("protocol", "")}
        | _check(found)
        | where
        for group in host.iter("CAT")
        for found in group
        if found.tag in _TYPES
    ]


def _check(element: Element) -> Row:
    return _cells(element, _CHECK) | {name: _prose(text) for name, text in _cells(element, _PROSE).items()}


def _cells(element: Element, columns: dict[str, str]) -> Row:
    found = ((name, texts(element, path)) for name, paths in columns.items() for path in paths.split()[::-1])
    return {name: " ".join(values) for name, values in found if values}


_prose = lru_cache(maxsize=4096)(html_text)  # one check repeats for every host
