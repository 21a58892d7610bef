"""Measure extraction from text against the structured fields of CSAF advisories.

    python benchmarks/cve_extraction.py CATALOG ADVISORIES...

The extractor sees an entry's title and prose, and the entry's fields are the answers. Most fields hold more than the
prose says, so recall is given twice: of all entries, and of those whose text holds an answer word for word.
"""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from samewise.vulns import Catalog, Report, read_reports
from samewise.vulns.knowledge.extraction import Artifacts, extract
from samewise.vulns.knowledge.gazetteer import Gazetteer
from samewise.vulns.knowledge.words import squeezed, words
from samewise.vulns.weaknesses import names, related

Comparison = tuple[str, Sequence[str], Sequence[str], Callable[[str, str], bool], bool]


def overlapping(found: str, answer: str) -> bool:
    """CEAM's rule for names: one holds the other."""
    shorter, longer = sorted((squeezed(found), squeezed(answer)), key=len)
    return shorter == longer or (len(shorter) > 2 and shorter in longer)


def numbers(versions: Sequence[str]) -> list[str]:
    return sorted({re.sub(r"(\.0+)+$", "", number) for number in re.findall(r"\d+(?:\.\d+)*", " ".join(versions))})


def comparisons(report: Report, found: Artifacts) -> Iterator[Comparison]:
    """For each field: what was found, the answers, when two agree, and whether the text holds an answer."""
    text = f" {' '.join(words(report.text))} "

    def stated(answers: Sequence[str]) -> bool:
        return any(f" {' '.join(words(answer))} " in text for answer in answers)

    products = [product.name for product in found.products]
    weaknesses = [part for cwe in report.cwe for part in re.split(r" \('|'\)", names().get(cwe, cwe)) if part]
    vectors, scores = [cvss.vector for cvss in report.cvss], [str(cvss.score) for cvss in report.cvss]
    bare = [re.sub(r"CVSS:.../", "", vector) for vector in vectors]
    found_vectors = [re.sub(r"CVSS:.../", "", cvss.vector) for cvss in found.cvss if cvss.vector]
    found_scores = [str(cvss.score) for cvss in found.cvss if cvss.score is not None]
    versions = numbers(report.version)
    yield "vendor", found.vendors, report.vendor, overlapping, stated(report.vendor)
    yield "product", products, report.product, overlapping, stated(report.product)
    yield (
        "version",
        numbers(found.versions),
        versions,
        str.__eq__,
        bool(set(versions) & set(numbers([report.title, *re.findall(r"\d+\.[\d.]+", report.description)]))),
    )
    yield "weakness, the very CWE", found.cwe, report.cwe, str.__eq__, stated(weaknesses)
    yield "weakness, or its kin", found.cwe, report.cwe, related, stated(weaknesses)
    yield "CVSS vector", found_vectors, bare, str.__eq__, stated(bare)
    yield "CVSS score", found_scores, scores, str.__eq__, "cvss" in text and stated(scores)
    yield (
        "discoverer",
        found.discoverers,
        report.credit,
        overlapping,
        stated([c for c in report.credit if c not in report.vendor]),
    )


def main(catalog: str, *paths: str) -> None:
    gazetteer, reports = Gazetteer(Catalog.open(catalog).names()), read_reports(paths).reports
    tallies: dict[str, Counter[str]] = {}
    for report in reports:
        for field, found, answers, agree, stated in comparisons(report, extract(report.text, gazetteer)):
            tally = tallies.setdefault(field, Counter())
            if answers:
                right = sum(any(agree(value, answer) for answer in answers) for value in found)
                tally.update(entries=1, found=len(found), right=right, hit=right > 0)
                tally.update(stated=stated, stated_hit=stated and right > 0)
    print(f"{len(reports):,} entries\nfield\tfound\tprecision\trecall\tstated in\trecall where stated")
    for field, n in tallies.items():
        shares = [f"{n[part] / n[whole]:.2f}" if n[whole] else "-" for part, whole in SHARES]
        print(field, n["found"], *shares[:2], n["stated"], shares[2], sep="\t")


SHARES = ("right", "found"), ("hit", "entries"), ("stated_hit", "stated")

if __name__ == "__main__":
    main(*sys.argv[1:])
