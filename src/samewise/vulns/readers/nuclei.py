"""nuclei's results, as JSON Lines or a JSON list. Requests, responses and what was extracted are left out."""

from __future__ import annotations

import re
from functools import partial

from samewise.vulns.catalog.cpe import parse_cpe
from samewise.vulns.citations import cve_ids
from samewise.vulns.cvss import rating
from samewise.vulns.hosts import host, parse_endpoint, service
from samewise.vulns.readers.fields import make_report, moment, share
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.readers.scans import given, several
from samewise.vulns.report import Finding, Product, Report


def entries(result: Json) -> Entries:
    if result.get("matcher-status", True):  # with -ms, checks that found nothing are listed too
        yield partial(_report, result)


def _report(result: Json) -> Report:
    info, template = result["info"], result.get("template-id") or result["templateID"]
    classes = info.get("classification") or {}
    cves = several(classes.get("cve-id")) or cve_ids(template)
    # One template can test for several things, such as each missing header.
    matcher = "" if cves else result.get("matcher-name") or result.get("matcher_name")
    vendor, product, _ = parse_cpe(classes.get("cpe") or "") or ("", "", "")
    return make_report(
        ":".join(given("nuclei", template, matcher)),
        ": ".join(given(info.get("name"), matcher)),
        "\n\n".join(given(info.get("description"), info.get("impact"))),
        source="nuclei",
        cve=cves,
        affected=[Product(vendor, product)],
        cwe=[cwe.upper() for cwe in several(classes.get("cwe-id"))],
        cvss=[rating(classes.get("cvss-metrics") or "", classes.get("cvss-score") or None)],
        severity=info.get("severity", ""),
        solution=(info.get("remediation") or "").strip(),
        references=several(info.get("reference")),
        epss=share(classes.get("epss-score")),
        informational=info.get("severity") == "info",
        findings=[_finding(result)],
    )


def _finding(result: Json) -> Finding:
    matched, time = result.get("matched-at") or result.get("matched") or "", moment(result.get("timestamp"))
    if result.get("type") == "file":
        return Finding(locations=given(matched), time=time)
    named, port = parse_endpoint(result.get("host") or matched)
    port = service(parse_endpoint(matched)[1] or str(result.get("port") or port), "tcp")
    page = re.sub(r"(?<=//)[^/@]*@|[?#].*", "", matched) if "://" in matched else ""  # the rest can hold passwords
    return Finding(host(result.get("ip") or "", named.name), locations=given(port, page), time=time)
