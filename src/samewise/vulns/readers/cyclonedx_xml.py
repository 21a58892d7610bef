"""CycloneDX's XML, read as the JSON that says the same."""

from __future__ import annotations

from typing import Any
from xml.etree.ElementTree import Element

from samewise.vulns.readers import cyclonedx
from samewise.vulns.readers.formats import Entries
from samewise.vulns.readers.markup import Elements

_LISTS = "components services vulnerabilities references ratings cwes advisories affects versions responses authors"


def entries(document: Elements) -> Entries:
    bill = next(element for element, around in document if not around)
    return cyclonedx.entries(_value(bill) or {})


def _value(element: Element) -> Any:
    if element.tag in _LISTS.split() or (element.tag == "tools" and element.find("tool") is not None):
        return [_value(child) for child in element]
    if not len(element) and not element.attrib:
        text = (element.text or "").strip()
        return float(text) if element.tag == "score" and text else text or None
    children = ((child.tag.replace("responses", "response"), _value(child)) for child in element)
    return element.attrib | {name: value for name, value in children if value is not None}
