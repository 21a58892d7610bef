"""Nessus's XML (.nessus), as the rows that its CSV has."""

from __future__ import annotations

from functools import partial

from samewise.vulns.readers.formats import Entries
from samewise.vulns.readers.markup import Elements
from samewise.vulns.readers.scanners import Scanner, column_key

_NESSUS = Scanner("nessus", "pluginid", "pluginname")


def entries(document: Elements) -> Entries:
    for host, _ in document:
        if host.tag != "ReportHost":
            continue
        tags = {tag.get("name"): tag.text or "" for tag in host.iter("tag")}
        where = {
            "ip": tags.get("host-ip", ""),
            "host": tags.get("host-fqdn") or host.get("name", ""),
            "netbios": tags.get("netbios-name", ""),
            "lastseen": tags.get("HOST_END", ""),
        }
        for item in host.iter("ReportItem"):
            values: dict[str, list[str]] = {}
            for child in item:
                values.setdefault(column_key(child.tag), []).append(child.text or "")
            row = {key: "\n".join(texts) for key, texts in values.items()}
            row |= {column_key(name): value for name, value in item.attrib.items()}
            yield partial(_NESSUS.report, row | where | {"risk": row.get("riskfactor") or row.get("severity", "")})
        host.clear()
