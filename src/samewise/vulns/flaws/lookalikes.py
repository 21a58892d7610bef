"""Reports that share no id and yet describe the same flaw. A false merge hides a flaw, so doubt keeps them apart."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samewise.search.sparse import best_products, matrix_of
from samewise.vulns.citations import CVE_ID
from samewise.vulns.disagreements import cvss_clash, product_clash, version_clash, weakness_clash
from samewise.vulns.knowledge.phrases import impacts_in, weaknesses_in
from samewise.vulns.knowledge.words import is_ordinary, rarity
from samewise.vulns.report import Report
from samewise.vulns.versions import text_ranges
from samewise.vulns.weaknesses import related

# Least similarities. Two sources word one flaw differently, while one source words different flaws alike.
ALIKE, ALIKE_TITLES, ALIKE_IN_ONE_SOURCE = 0.4, 0.7, 0.8
_DETAILS, _DETAILS_IN_DOUBT = 0.25, 0.6
_DAYS_IN_ONE_SOURCE = 180
_NEIGHBOURS, _POSTINGS = 10, 4000
_TERM = re.compile(r"\d+(?:\.\d+)+|[^\W_]+")
_IDENTIFIER = re.compile(r"\b[a-z]\w*(?:(?:_|::|\.(?=[a-z]{2}))\w+)+|(?<=['`(.])\w+(?=['`)])|\w+(?= parameter)")
_NAME = re.compile(r"\b[A-Z][a-z]\w*|\d+(?:\.\d+)+")
_NOISE = re.compile(rf"https?://\S+|{CVE_ID.pattern}", re.IGNORECASE)
_UNNUMBERED = ("plain", "mail", "text")
_LONGEST = 4000  # characters


@dataclass(frozen=True, eq=False)
class Likeness:
    """What a report is compared by."""

    report: Report
    terms: dict[str, float]
    details: dict[str, float]  # the description's terms without names and versions, which sibling flaws share
    heading: dict[str, float]  # likewise the title's
    identifiers: frozenset[str]
    weaknesses: list[str]

    @classmethod
    def of(cls, report: Report) -> Likeness:
        title, text = (_NOISE.sub(" ", part[:_LONGEST]).lower() for part in (report.title, report.description))
        product = _TERM.findall(" ".join(report.product[:5]).lower())
        proper = (word for word in map(str.lower, _NAME.findall(report.text[:_LONGEST])) if not is_ordinary(word))
        naming = {*product, *proper, *_TERM.findall(" ".join(report.vendor).lower())}
        return cls(
            report,
            _weighed([*_TERM.findall(f"{title} {title} {text}"), *product]),
            _weighed([term for term in _TERM.findall(text) if term not in naming]),
            _weighed([term for term in _TERM.findall(title) if term not in naming]),
            frozenset(_IDENTIFIER.findall(f"{title} {text}")) - set(product),
            weaknesses_in(report.text[:_LONGEST]),
        )

    def similarity(self, other: Likeness) -> float:
        """The cosine of their terms, or 0 where that is too little to go by."""
        detailed = bool(self.details and other.details)
        # Where only one names a kind of weakness, nothing else says that both mean the same kind.
        needed = _DETAILS if bool(self.weaknesses) == bool(other.weaknesses) else _DETAILS_IN_DOUBT
        if detailed and _cosine(self.details, other.details) < needed:
            return 0
        least = ALIKE_IN_ONE_SOURCE if _one_source(self.report, other.report) else ALIKE if detailed else ALIKE_TITLES
        return cosine if (cosine := _cosine(self.terms, other.terms)) >= least else 0

    def contradicts(self, other: Likeness) -> bool:
        one, two = self.report, other.report
        if issuer(one) and issuer(one) == issuer(two):
            return True
        if self.identifiers - other.identifiers and other.identifiers - self.identifiers:
            return True
        if _one_source(one, two) and self._is_sibling_of(other):
            return True
        if product_clash(one, two) or version_clash(one, two) or weakness_clash(one, two):
            return True
        return self._tells_of_another_flaw(other)

    def _tells_of_another_flaw(self, other: Likeness) -> bool:
        texts = self.report.text[:_LONGEST], other.report.text[:_LONGEST]
        if self.weaknesses and other.weaknesses:
            if not any(related(ours, theirs) for ours in self.weaknesses for theirs in other.weaknesses):
                return True
        elif all(impacts := [impacts_in(text) for text in texts]) and set(impacts[0]).isdisjoint(impacts[1]):
            return True
        spans, others = map(text_ranges, texts)
        return bool(spans and others) and not any(a.overlaps(b) for a in spans for b in others)

    def _is_sibling_of(self, other: Likeness) -> bool:
        """One author words the flaws of one product alike, so there even a small difference is meant."""
        one, two = self.report, other.report
        if one.published and two.published and abs(one.published - two.published).days > _DAYS_IN_ONE_SOURCE:
            return True
        if self.details and other.details:
            if self.heading and other.heading and _cosine(self.heading, other.heading) < _DETAILS_IN_DOUBT:
                return True  # then what the descriptions share is the source's stock wording
            one_advisory = one.published and (one.title, one.published) == (two.title, two.published)
            if one_advisory or _cosine(self.details, other.details) < _DETAILS_IN_DOUBT:
                return True
        return bool(cvss_clash(one, two) or (one.cwe and two.cwe and one.cwe != two.cwe))

    @property
    def is_telling(self) -> bool:
        """`SQL injection` alone could be said of any product."""
        return sum(rarity(term) for term in self.terms) >= 2.5


def alike_pairs(likenesses: Sequence[Likeness]) -> list[tuple[float, int, int]]:
    """The similarity and the places of those that are alike, the most alike first."""
    columns: dict[str, int] = {}
    cells = [
        (row, columns.setdefault(term, len(columns)), weight)
        for row, likeness in enumerate(likenesses)
        if likeness.is_telling
        for term, weight in likeness.terms.items()
    ]
    if not cells:
        return []
    rows, places, weights = (np.array(values) for values in zip(*cells, strict=True))
    matrix = matrix_of(rows, places, (len(likenesses), len(columns)), weights)
    best, partial = best_products(matrix, matrix.T.tocsr(), _NEIGHBOURS, _POSTINGS)
    near = np.nonzero((best >= 0) & (partial >= ALIKE / 2))
    pairs = {(min(pair), max(pair)) for pair in zip(near[0].tolist(), best[near].tolist(), strict=True)}
    scored = ((likenesses[one].similarity(likenesses[two]), one, two) for one, two in pairs if one != two)
    return sorted((pair for pair in scored if pair[0]), key=lambda pair: (-pair[0], *pair[1:]))


def may_join(ours: Sequence[Likeness], theirs: Sequence[Likeness]) -> bool:
    """Whether two groups may become one. Else a vague report would chain two flaws that contradict each other."""
    return not any(one.contradicts(other) for one in ours for other in theirs)


def _weighed(terms: list[str]) -> dict[str, float]:
    weights = {term: rarity(term) * (1 + math.log(count)) for term, count in sorted(Counter(terms).items())}
    norm = math.hypot(*weights.values())
    return {term: weight / norm for term, weight in weights.items()}


def _cosine(one: dict[str, float], other: dict[str, float]) -> float:
    return round(math.fsum(weight * other.get(term, 0) for term, weight in one.items()), 4)


def _one_source(one: Report, other: Report) -> bool:
    return (one.source, one.publisher) == (other.source, other.publisher)


def issuer(report: Report) -> str:
    """Whoever gave two reports different numbers holds them to be different flaws."""
    if report.source in _UNNUMBERED:
        return report.advisory
    return f"{report.source}:{report.id.partition('-')[0] if report.source == 'osv' else report.publisher}"
