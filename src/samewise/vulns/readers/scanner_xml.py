"""The XML exports of Nessus (.nessus) and OpenVAS, as the rows that their CSV exports have."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError, iterparse

from samewise.core.errors import InputError
from samewise.io.readers.nesting import MAX_NESTING
from samewise.vulns.readers.scanners import Scanner, column_key
from samewise.vulns.report import Report

_OPENVAS_TAGS = {"summary": "summary", "insight": "vulnerabilityinsight", "affected": "affectedsoftwareos"}
_OPENVAS_TAGS |= {"impact": "impact", "solution": "solution", "cvss_base_vector": "cvssvector"}


def xml_report(row: dict[str, str]) -> Report:
    is_openvas = "nvtoid" in row
    return (
        Scanner("openvas", "nvtoid", "nvtname") if is_openvas else Scanner("nessus", "pluginid", "pluginname")
    ).report(row)


def xml_rows(stream: IO[bytes]) -> Iterator[tuple[dict[str, str], str]]:
    """Each finding with its place. Expat loads no outside entity, and bounds how far inner ones expand."""
    path: list[str] = []
    findings, known = 0, False
    try:
        for event, element in iterparse(stream, ("start", "end")):
            if event == "start":
                path.append(element.tag)
                known = known or path == ["NessusClientData_v2"] or path[-2:] == ["report", "results"]
                if len(path) > MAX_NESTING:
                    raise InputError(f"is nested more than {MAX_NESTING} deep", "No scanner writes that.")
                continue
            if element.tag == "ReportHost" or path[-2:] == ["results", "result"]:
                for row in _nessus(element) if element.tag == "ReportHost" else [_openvas(element)]:
                    findings += 1
                    yield row, f"finding {findings}"
                element.clear()
            path.pop()
    except (ParseError, LookupError) as error:
        raise InputError(f"is not well-formed XML ({error})", "Export it again.") from error
    if not known:
        raise InputError("is XML, but no Nessus or OpenVAS report", "Export it as CSV, or save its text.")


def _nessus(host: Element) -> Iterator[dict[str, str]]:
    properties = {tag.get("name"): tag.text or "" for tag in host.iter("tag")}
    for item in host.iter("ReportItem"):
        values: dict[str, list[str]] = {}
        for child in item:
            values.setdefault(column_key(child.tag), []).append(child.text or "")
        row = {key: "\n".join(texts) for key, texts in values.items()}
        row |= {column_key(name): value for name, value in item.attrib.items()}
        name = properties.get("host-fqdn") or host.get("name", "")
        yield row | {"ip": properties.get("host-ip", ""), "host": name, "risk": row.get("riskfactor", "")}


def _openvas(result: Element) -> dict[str, str]:
    tags = dict(re.findall(r"(?:^|\|)(\w+)=([^|]*)", result.findtext("nvt/tags", "")))
    port, _, protocol = result.findtext("port", "").partition("/")
    check = result.find("nvt")

    def references(kind: str) -> str:
        return " ".join(reference.get("id", "") for reference in result.findall(f"nvt/refs/ref[@type='{kind}']"))

    return {column: tags.get(tag, "") for tag, column in _OPENVAS_TAGS.items()} | {
        "nvtoid": "" if check is None else check.get("oid", ""),
        "nvtname": result.findtext("nvt/name") or result.findtext("name", ""),
        "cves": f"{references('cve')} {result.findtext('nvt/cve', '')}",
        "otherreferences": references("url"),
        "cvssbasescore": result.findtext("nvt/cvss_base", ""),
        "severity": result.findtext("threat", ""),
        "ip": result.findtext("host", ""),
        "hostname": result.findtext("host/hostname", ""),
        "port": port,
        "protocol": protocol,
    }
