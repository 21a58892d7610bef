"""Reading the artifacts of CEAM's schema out of free text."""

from __future__ import annotations

import re
from dataclasses import dataclass

from samewise.vulns.citations import CVE_ID, cwe_ids
from samewise.vulns.cvss import VECTOR, ratings_in
from samewise.vulns.knowledge.gazetteer import Gazetteer
from samewise.vulns.knowledge.phrases import discoverers_in, impacts_in, weaknesses_in
from samewise.vulns.readers.fields import grouped
from samewise.vulns.report import Cvss, Product, Report
from samewise.vulns.versions import text_ranges

MAX_CHARACTERS = 20_000  # what follows is a log or a listing
_NOISE = re.compile(rf"https?://\S+|{VECTOR.pattern}|{CVE_ID.pattern}|\b\d{{1,3}}(?:\.\d{{1,3}}){{3}}[:/]\d+", re.I)
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)])\. +(?=[A-Z])|\n\n")


@dataclass(frozen=True)
class Artifacts:
    vendors: tuple[str, ...]
    products: tuple[Product, ...]
    versions: tuple[str, ...]
    cwe: tuple[str, ...]
    impacts: tuple[str, ...]
    discoverers: tuple[str, ...]
    cvss: tuple[Cvss, ...]


def extract(text: str, gazetteer: Gazetteer) -> Artifacts:
    whole = text[:MAX_CHARACTERS]
    prose = _NOISE.sub("…", whole)
    found = gazetteer.find(prose)
    sentences = [(part, [str(span) for span in text_ranges(part)]) for part in _SENTENCE_END.split(prose)]
    versions = [version for _, stated in sentences for version in stated]
    products = []
    for vendor, name in found.products:
        nearby = [version for part, stated in sentences if name in part for version in stated]
        own = (versions if len(found.products) == 1 else nearby) or gazetteer.versions_in(prose, name)
        products.append(Product(vendor, name, tuple(own)))
    return Artifacts(
        tuple(found.vendors),
        grouped(products),
        tuple(dict.fromkeys([*versions, *(version for product in products for version in product.versions)])),
        tuple(dict.fromkeys(cwe_ids(whole) or weaknesses_in(prose))),
        tuple(impacts_in(prose)),
        tuple(discoverers_in(prose)),
        tuple(ratings_in(whole)),
    )


def artifacts_of(report: Report, gazetteer: Gazetteer) -> Artifacts:
    """What the report states in its own fields, and from its text what it leaves empty."""
    read = extract(f"{report.title}\n\n{report.description}".strip(), gazetteer)
    # A scanner's text speaks of the scanner itself.
    found = tuple(product for product in read.products if product.name.lower() != report.source)
    scanners_own = {product.vendor for product in read.products} - {product.vendor for product in found}
    products = report.products or found
    if not report.affected and len(products) == 1:
        products = (products[0]._replace(versions=report.version or read.versions),)
    return Artifacts(
        report.vendor or tuple(name for name in read.vendors if not report.product and name not in scanners_own),
        products,
        report.version or read.versions,
        report.cwe or read.cwe,
        read.impacts,
        report.credit or read.discoverers,
        report.cvss or read.cvss,
    )
