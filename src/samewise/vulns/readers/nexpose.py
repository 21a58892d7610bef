"""The XML export of Rapid7's Nexpose and InsightVM, in its versions 1.0 and 2.0."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from xml.etree.ElementTree import Element

from samewise.vulns.cvss import rating
from samewise.vulns.hosts import host, service
from samewise.vulns.readers.fields import day, make_report, moment
from samewise.vulns.readers.formats import Entries
from samewise.vulns.readers.markup import Elements, texts
from samewise.vulns.report import ACCEPTED, NOT_AFFECTED, OPEN, Finding, Report

# By a result's first word. The others (not-vulnerable, skipped-…, error, unknown) are no findings.
_STATES = {"vulnerable": OPEN, "potential": OPEN, "exception": ACCEPTED, "overridden": NOT_AFFECTED}
_BLOCKS = ("Paragraph", "ListItem", "TableRow")


def entries(document: Elements) -> Entries:
    ends: dict[str, str] = {}
    found: dict[str, list[Finding]] = {}
    for element, _ in document:
        if element.tag == "scan":
            ends[element.get("id", "")] = moment(element.get("endTime", "")[:15])
        elif element.tag == "node":
            for check, finding in _findings(element, ends):
                found.setdefault(check, []).append(finding)
            element.clear()
        elif element.tag == "vulnerability" and (check := element.get("id", "").lower()) in found:
            yield partial(_report, check, element, found.pop(check))
    yield from (partial(_report, check, Element("undefined"), findings) for check, findings in found.items())


def _findings(node: Element, ends: dict[str, str]) -> Iterator[tuple[str, Finding]]:
    asset = host(node.get("address", ""), *texts(node, "names/name"))
    for place in (*node.iterfind("tests"), *node.iterfind("endpoints/endpoint")):
        port = service(place.get("port", ""), place.get("protocol", ""))
        for test in place.iter("test"):
            status, time = test.get("status", ""), ends.get(test.get("scan-id", ""), max(ends.values(), default=""))
            if state := _STATES.get(status.partition("-")[0]):
                note = status if state != OPEN else "potential" * ("potential" in status)
                finding = Finding(asset, locations=(port,) * bool(port), state=state, note=note, time=time)
                yield test.get("id", "").lower(), finding


def _report(check: str, definition: Element, findings: Sequence[Finding]) -> Report:
    return make_report(
        f"nexpose:{check}",
        definition.get("title", check),
        _prose(definition.find("description")),
        source="nexpose",
        cve=texts(definition, "references/reference[@source='CVE']"),
        references=texts(definition, "references/reference[@source='URL']"),
        cvss=[
            rating(definition.get("cvssV3Vector", ""), definition.get("cvssV3Score"), "3"),
            rating(definition.get("cvssVector", ""), definition.get("cvssScore"), "2"),
        ],
        severity=definition.get("severity", ""),
        published=day(definition.get("published", "")[:8]),
        solution=_prose(definition.find("solution")),
        findings=findings,
    )


def _prose(element: Element | None) -> str:
    def pieces(part: Element) -> Iterator[str]:
        yield "\0" * (part.tag in _BLOCKS) + (part.text or "").strip() or part.get("LinkURL", "")
        for child in part:
            yield from (*pieces(child), child.tail or "")

    text = " ".join(" ".join(pieces(element)).split()) if element is not None else ""
    return re.sub(r"\s*\0[\s\0]*", "\n", text).strip()
