"""The findings of a plain report, such as a ticket or a row of one's own triage."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from samewise.vulns.hosts import address, host, parse_endpoint
from samewise.vulns.readers.fields import distinct, moment
from samewise.vulns.report import FIXED, OPEN, SCAN, VEX, Asset, Finding, Report

DATABASES = ("csaf", "osv")  # sources whose reports keep their own ids
_HOSTS = re.compile(r"[^\s,;|]+(?: \([^()\s]+\))?")


def is_plain(report: Report) -> bool:
    """It may name any source, but only the other formats put theirs into the id."""
    return report.source not in DATABASES and not report.id.startswith(f"{report.source}:")


def plain_findings(report: Report, endpoints: Sequence[tuple[Asset, str]], said: Finding) -> Iterator[Finding]:
    """On each host, and in the report's product if it has just one. A judgement is a statement, as in VEX."""
    product = report.products[0] if len(report.products) == 1 else None
    packages = (
        [Asset("product", product.name, one, product.vendor) for one in product.versions or [""]] if product else []
    )
    if said.state not in (OPEN, FIXED):
        said = said._replace(basis=VEX if endpoints or packages else SCAN, time=moment(str(report.published or "")))
    for asset, port in endpoints or [(Asset(), "")]:
        for package in packages or [Asset()]:
            yield said._replace(asset=asset, package=package, locations=(port,) if port else ())


def endpoints_in(cells: Sequence[str], port: str, columns: int) -> list[tuple[Asset, str]]:
    names = distinct(name for cell in cells for name in _HOSTS.findall(cell))
    found = [parse_endpoint(name) for name in names]
    # A name and an address in columns of their own are one host.
    if 1 < len(found) <= min(columns, len(cells)) and sum(bool(address(asset.name)) for asset, _ in found) <= 1:
        found = [(host(*(asset.name for asset, _ in found)), found[0][1])]
    return [(asset, own or port) for asset, own in found if asset]
