"""Whether two reports, taken by themselves, read like one flaw or like two."""

from __future__ import annotations

import math
import re
from collections import Counter
from dataclasses import dataclass

from samewise.vulns.citations import CVE_ID
from samewise.vulns.disagreements import cvss_clash, product_clash, version_clash, weakness_clash
from samewise.vulns.flaws.gist import TERM, Gist
from samewise.vulns.knowledge.phrases import impacts_in, weaknesses_in
from samewise.vulns.knowledge.words import is_ordinary, rarity
from samewise.vulns.report import Report
from samewise.vulns.versions import text_ranges
from samewise.vulns.weaknesses import related

ALIKE, ALIKE_TITLES = 0.4, 0.6  # least similarities
_DETAILS, _DETAILS_IN_DOUBT = 0.25, 0.6
_SHARED_PHRASES = 0.25  # the most that a retelling has of the other's runs of three words
_DAYS_IN_ONE_SOURCE = 180
_IDENTIFIER = re.compile(r"\b[a-z]\w*(?:(?:_|::|\.(?=[a-z]{2}))\w+)+|(?<=['`(.])\w+(?=['`)])|\w+(?= parameter)")
_PLACE = re.compile(r"\b[a-z]\w*(?:_|::)\w+|\b\w+(?=\(\)| function| parameter|\.(?:php|aspx?|jsp|cgi|c|cpp|py)\b)")
_NAME = re.compile(r"\b[A-Z][a-z]\w*|\d+(?:\.\d+)+")
# A rating in prose is the same sentence for thousands of flaws.
_RATING = r"\bAV:[NALP](?:/\w{1,3}:\w)+|\bCVSS\b(?:[^.\n(]|\.\d){0,120}|has been assigned to th\w+ vulnerabilit\w+"
_NOISE = re.compile(rf"https?://\S+|{CVE_ID.pattern}|{_RATING}", re.IGNORECASE)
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
    gist: Gist
    headline: Gist  # of the title, or without one of the description
    account: Gist  # of the description
    places: frozenset[str]  # functions, parameters and source files
    versions: frozenset[str]

    @classmethod
    def of(cls, report: Report) -> Likeness:
        title, text = (_NOISE.sub(" ", part[:_LONGEST]).lower() for part in (report.title, report.description))
        product = TERM.findall(" ".join(report.product[:5]).lower())
        proper = (word for word in map(str.lower, _NAME.findall(report.text[:_LONGEST])) if not is_ordinary(word))
        naming = {*product, *proper, *TERM.findall(" ".join(report.vendor).lower())}
        gist = Gist.of(f"{title}\n{text}")
        return cls(
            report,
            _weighed([*TERM.findall(f"{title} {title} {text}"), *product]),
            _weighed([term for term in TERM.findall(text) if term not in naming]),
            _weighed([term for term in TERM.findall(title) if term not in naming]),
            frozenset(_IDENTIFIER.findall(f"{title} {text}")) - set(product),
            weaknesses_in(report.text[:_LONGEST]),
            gist,
            Gist.of(title) if title and text else gist,
            Gist.of(text) if title else gist,
            frozenset(name for name in _PLACE.findall(f"{title} {text}") if not is_ordinary(name)) - set(product),
            gist.versions | Gist.of(" ".join(report.version[:5]).lower()).versions,
        )

    @property
    def is_terse(self) -> bool:
        """It says no more than its title."""
        return not self.details or (bool(self.report.title) and self.gist.subjects == self.headline.subjects)

    def similarity(self, other: Likeness) -> float:
        """The cosine of their terms, or 0 where that is too little to go by."""
        least = self._least_for_titles(other) if self.is_terse or other.is_terse else self._least_for_prose(other)
        return cosine if (cosine := _cosine(self.terms, other.terms)) >= least else 0

    def _least_for_titles(self, other: Likeness) -> float:
        """In so few words each one counts. One more may only narrow down a file or function that both name."""
        is_summary = self.is_terse != other.is_terse and self._retells(other)  # of a text, which may well say more
        sides = [(a, b) for a, b in ((self, other), (other, self)) if a.is_terse or not is_summary]
        extra = sum(len(a.headline.beyond(b.gist)) for a, b in sides)
        ours, theirs = self.gist.kinds, other.gist.kinds
        if extra > bool(self.identifiers & other.identifiers) or bool(ours) != bool(theirs):
            return math.inf
        return ALIKE_TITLES

    def _least_for_prose(self, other: Likeness) -> float:
        # Where only one names a kind of weakness, nothing else says that both mean the same kind.
        needed = _DETAILS if bool(self.weaknesses) == bool(other.weaknesses) else _DETAILS_IN_DOUBT
        if _cosine(self.details, other.details) < needed:
            return math.inf
        # Two sources word one flaw differently, while one source words different flaws alike.
        may_be_siblings = one_source(self.report, other.report) and not (self._copies(other) or other._copies(self))
        return math.inf if may_be_siblings and not self._retells(other) else ALIKE

    def _copies(self, other: Likeness) -> bool:
        """Its description says nothing that the other does not."""
        ours, theirs = self.account, other.gist
        if ours.versions - theirs.versions and other.account.versions - self.gist.versions:
            return False
        return ours.kinds <= theirs.kinds and not ours.beyond(theirs)

    def _retells(self, other: Likeness) -> bool:
        """The same place in the code and the same version, in sentences of its own."""
        if self.places.isdisjoint(other.places) or self.versions.isdisjoint(other.versions):
            return False
        ours, theirs = _phrases(self.report.description), _phrases(other.report.description)
        return len(ours & theirs) <= _SHARED_PHRASES * min(len(ours), len(theirs))

    def contradicts(self, other: Likeness) -> bool:
        one, two = self.report, other.report
        if issuer(one) and issuer(one) == issuer(two):
            return True
        if self.identifiers - other.identifiers and other.identifiers - self.identifiers:
            return True
        if self._names_something_else(other):
            return True
        if one_source(one, two) and self._is_sibling_of(other):
            return True
        if product_clash(one, two) or version_clash(one, two) or weakness_clash(one, two):
            return True
        return self._tells_of_another_flaw(other)

    def _names_something_else(self, other: Likeness) -> bool:
        ours, theirs = self.gist, other.gist
        if ours.excludes(theirs) or self._fills_in_otherwise(other):
            return True
        if not (self.is_terse or other.is_terse):
            return ours.swaps_a_name_with(theirs)
        if self.headline.kinds - theirs.kinds and other.headline.kinds - ours.kinds:
            return True
        return bool(self.headline.beyond(theirs) and other.headline.beyond(ours))

    def _fills_in_otherwise(self, other: Likeness) -> bool:
        """One title with Secure for HttpOnly, or TLS 1.1 for 1.0. One flaw may be in two versions of a product."""
        ours, theirs = self.headline.fillings(other.headline)
        if ours and theirs and (text_ranges(self.report.title) or text_ranges(other.report.title)):
            ours, theirs = ours & self.headline.subjects, theirs & other.headline.subjects
        return bool(ours and theirs) and not (other.gist.has(ours) and self.gist.has(theirs))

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
            if one.published and (one.title, one.published) == (two.title, two.published):
                return True  # entries of one advisory
            # Where the titles differ, what the descriptions share is the source's stock wording.
            parts = (self.heading, other.heading), (self.details, other.details)
            if any(a and b and _cosine(a, b) < _DETAILS_IN_DOUBT for a, b in parts) and not self._retells(other):
                return True
        return bool(cvss_clash(one, two) or (one.cwe and two.cwe and one.cwe != two.cwe))

    @property
    def is_telling(self) -> bool:
        """`SQL injection` alone could be said of any product."""
        return sum(rarity(term) for term in self.terms) >= 2.5


def _phrases(text: str) -> set[tuple[str, ...]]:
    terms = TERM.findall(text[:_LONGEST].lower())
    return set(zip(terms, terms[1:], terms[2:], strict=False))


def _weighed(terms: list[str]) -> dict[str, float]:
    weights = {term: rarity(term) * (1 + math.log(count)) for term, count in sorted(Counter(terms).items())}
    norm = math.hypot(*weights.values())
    return {term: weight / norm for term, weight in weights.items()}


def _cosine(one: dict[str, float], other: dict[str, float]) -> float:
    return round(math.fsum(weight * other.get(term, 0) for term, weight in one.items()), 4)


def one_source(one: Report, other: Report) -> bool:
    return (one.source, one.publisher) == (other.source, other.publisher)


def issuer(report: Report) -> str:
    """Whoever gave two reports different numbers holds them to be different flaws."""
    if report.source in _UNNUMBERED:
        return report.advisory
    return f"{report.source}:{report.id.partition('-')[0] if report.source == 'osv' else report.publisher}"
