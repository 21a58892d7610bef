"""A report beside a CVE, and what each part of the report does for that CVE."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from samewise.apps.web.review.subject import Card, Cell, Part, Row
from samewise.core.logistic import logit
from samewise.core.progress import silent
from samewise.vulns.cvss import METRIC_NAMES, metrics
from samewise.vulns.disagreements import cvss_clash, product_clash, shared_products, version_clash, weakness_clash
from samewise.vulns.knowledge.words import words
from samewise.vulns.matching import Matcher
from samewise.vulns.ranking.rank import Question
from samewise.vulns.report import Cvss, Product, Report
from samewise.vulns.weaknesses import names

NEGLIGIBLE = 1e-3  # smaller confidences differ by much in log odds, and by nothing that matters
SLIGHT = 0.02  # a change in the confidence
AGREES = "It agrees, but does not single out this CVE any further."

_FIELDS: dict[str, Callable[[Report], Sequence[str]]] = {
    "text": lambda report: [report.title, report.description],
    "weakness": lambda report: [f"{cwe} {names().get(cwe, '')}".strip() for cwe in report.cwe],
    "published": lambda report: [str(report.published or "")],
    "credit": lambda report: report.credit,
    "references": lambda report: report.references,
}
_WITHOUT: dict[str, dict[str, Any]] = {
    "title": {"title": ""},
    "description": {"description": ""},
    "product": {"vendor": (), "product": (), "affected": ()},
    "versions": {"version": (), "affected": ()},
    "weakness": {"cwe": ()},
    "cvss": {"cvss": ()},
    "published": {"published": None},
    "credit": {"credit": ()},
    "references": {"references": ()},
}


def report_card(matcher: Matcher, report: Report | None, cve: Report | None) -> Card:
    """Of both, or of one alone."""
    own, theirs = report or Report(""), cve or Report("")
    text, weakness, *others = (_row(name, own, theirs) for name in _FIELDS)
    rows = [text, _products(own, theirs), weakness, *_ratings(own, theirs), *others]
    paired = [row for row in rows if row.left.values and row.right.values]
    left = [row.left for row in rows if row.left.values and not row.right.values]
    right = [row.right for row in rows if row.right.values and not row.left.values]
    return Card(paired, (left, right), parts=_parts(matcher, report, cve, paired) if report and cve else [])


def all_words(report: Report) -> str:
    """What may tell a CVE from its siblings."""
    return " ".join((report.text, *report.vendor, *report.product, *report.version, *report.cwe))


def _row(name: str, report: Report, cve: Report) -> Row:
    own, theirs = ([value for value in _FIELDS[name](side) if value] for side in (report, cve))
    shared = {value.casefold() for value in own} & {value.casefold() for value in theirs}
    clash = name == "weakness" and weakness_clash(report, cve)
    cells = (Cell.of(name, sorted(side, key=lambda value: value.casefold() not in shared)) for side in (own, theirs))
    return Row(next(cells), next(cells), "different" if clash else "same" if shared else "", name)


def _products(report: Report, cve: Report) -> Row:
    """Each with its versions. First come those that the other side has, or names most fully."""

    def cell(side: Report, other: Report) -> Cell:
        said, shared = set(words(all_words(other))), shared_products(side, other)

        def nearness(product: Product) -> tuple[bool, float]:
            own = set(words(product.name)) - {"firmware"}
            return product in shared, len(own & said) / max(len(own), 1)

        if side.affected or len(side.product) == 1:
            return Cell.of("affected", [_named(one) for one in sorted(side.products, key=nearness, reverse=True)])
        loose = [*side.vendor, *side.product, "versions: " + ", ".join(side.version) if side.version else ""]
        return Cell.of("affected", list(filter(None, loose)))

    clash = product_clash(report, cve) or version_clash(report, cve)
    kind = "different" if clash else "same" if shared_products(report, cve) else ""
    return Row(cell(report, cve), cell(cve, report), kind, "product", sentence(clash[2]) if clash else "")


def _named(product: Product) -> str:
    name = product.name if product.vendor.lower() in product.name.lower() else f"{product.vendor} {product.name}"
    return f"{name}: {', '.join(product.versions)}" if product.versions else name


def _ratings(report: Report, cve: Report) -> Iterator[Row]:
    """A row for each version of CVSS, since the metrics of two versions mean other things."""
    for version in sorted({rating.version for rating in (*report.cvss, *cve.cvss)}, reverse=True):
        sides = [
            replace(side, cvss=tuple(one for one in side.cvss if one.version == version)) for side in (report, cve)
        ]
        cells = (Cell.of(f"CVSS {version}".strip(), list(map(str, side.cvss))) for side in sides)
        pairs = [(own, theirs) for own in sides[0].cvss for theirs in sides[1].cvss]
        are_comparable = any((a.vector and b.vector) or None not in (a.score, b.score) for a, b in pairs)
        clash = cvss_clash(*sides)
        kind = "different" if clash else "same" if version and are_comparable else ""
        note = min((_metrics_apart(*pair) for pair in pairs), key=len) if clash else ""
        yield Row(next(cells), next(cells), kind, "cvss", note, "metric")


def _metrics_apart(own: Cvss, theirs: Cvss) -> str:
    one, other = metrics(own.vector), metrics(theirs.vector)
    apart = [METRIC_NAMES[name] for name in one if name in METRIC_NAMES and other.get(name, one[name]) != one[name]]
    return f"They differ in {', '.join(apart) or 'their scores'}."


def _parts(matcher: Matcher, report: Report, cve: Report, rows: Sequence[Row]) -> list[Part]:
    """The ranker's trees give no sum, so a part adds what the log odds lose when the report is ranked without it."""
    given = [name for name, blanks in _WITHOUT.items() if replace(report, **blanks) != report]
    variants = [replace(report, id=name, advisory=name, **_WITHOUT.get(name, {})) for name in ("whole", *given)]
    ranked = matcher.rank([Question(variant, cve.cve) for variant in variants], 1, silent).filter(right=cve.cve[0])
    chance = dict(ranked["left", "confidence"].rows())
    odds = dict(zip(chance, logit(ranked["confidence"].to_numpy().clip(NEGLIGIBLE)).tolist(), strict=True))
    equal, said = {row.field for row in rows if row.kind == "same"}, set(words(all_words(cve)))
    equal |= {"versions"} if "product" in equal else set()
    equal |= {name for name in ("title", "description") if said.issuperset(words(getattr(report, name)))}

    def part(name: str) -> Part:
        adds, title = odds["whole"] - odds[name], "CVSS" if name == "cvss" else name.title()
        # The trees also move a little for reasons that no reader could find on the card.
        is_idle = adds < 0 and (name in equal or chance[name] - chance["whole"] < SLIGHT)
        fact = AGREES if is_idle and name in equal else ""
        return Part(title, "", 0 if is_idle else adds, None, f"{int(100 * chance[name])}%", fact)

    return [part(name) for name in given if {"whole", name} <= odds.keys()]


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."
