"""The XML of OpenVAS and Greenbone, as the rows that their CSV has."""

from __future__ import annotations

import re
from functools import partial
from xml.etree.ElementTree import Element

from samewise.core.errors import InputError
from samewise.vulns.readers.formats import Entries
from samewise.vulns.readers.markup import Elements
from samewise.vulns.readers.scanners import Scanner

_OPENVAS = Scanner("openvas", "nvtoid", "nvtname")
_TAGS = {"summary": "summary", "insight": "vulnerabilityinsight", "affected": "affectedsoftwareos"}
_TAGS |= {"impact": "impact", "solution": "solution", "cvss_base_vector": "cvssvector"}
_LISTS = ("results", "get_results_response")


def entries(document: Elements) -> Entries:
    has_results = False
    for element, around in document:
        has_results = has_results or element.tag in _LISTS
        if element.tag == "result" and around[-1].tag in _LISTS:
            yield partial(_OPENVAS.report, _row(element))
            element.clear()
    if not has_results:
        raise InputError("is XML, but no report that samewise knows", "Export it as CSV, or save its text.")


def _row(result: Element) -> dict[str, str]:
    tags = dict(re.findall(r"(?:^|\|)(\w+)=([^|]*)", result.findtext("nvt/tags", "")))
    port, _, protocol = result.findtext("port", "").partition("/")
    check = result.find("nvt")

    def references(kind: str) -> str:
        return " ".join(reference.get("id", "") for reference in result.findall(f"nvt/refs/ref[@type='{kind}']"))

    return {column: tags.get(tag, "") for tag, column in _TAGS.items()} | {
        "nvtoid": "" if check is None else check.get("oid", ""),
        "nvtname": result.findtext("nvt/name") or result.findtext("name", ""),
        "cves": f"{references('cve')} {result.findtext('nvt/cve', '')}",
        "otherreferences": references("url"),
        "solution": result.findtext("nvt/solution") or tags.get("solution", ""),
        "cvssbasescore": result.findtext("nvt/cvss_base", ""),
        "severity": result.findtext("threat", ""),
        "ip": result.findtext("host", ""),
        "hostname": result.findtext("host/hostname", ""),
        "port": port,
        "protocol": protocol,
        "timestamp": result.findtext("creation_time", ""),
    }
