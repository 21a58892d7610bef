"""Where two accounts of one flaw cannot both be right. Saying less, or saying it in other words, is no disagreement."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from samewise.vulns.cvss import metrics
from samewise.vulns.knowledge.words import is_ordinary, squeezed, words
from samewise.vulns.packages import DISTRIBUTED, scheme_named
from samewise.vulns.report import SCAN, Cvss, Product, Report
from samewise.vulns.versions import Range, field_ranges, release
from samewise.vulns.weaknesses import names, related

Clash = tuple[str, str, str] | None
"""The left value, the right value, and how they differ."""

_SHOWN = 6
_MOST_ACCOUNTS = 40  # that each further one is compared with
# Service packs, remarks and Go's pseudo-versions cannot be ordered against plain numbers.
_INEXACT = re.compile(r"\d[ _]?(?:sp|hf|u|upd|update|r|patch|build|hotfix) ?\d|\d{14}|\(", re.IGNORECASE)


class Disagreement(NamedTuple):
    field: str  # state, scope, product, versions, weakness or cvss
    left: str  # a report's id
    left_value: str
    right: str
    right_value: str
    note: str

    def __str__(self) -> str:
        return f"{self.field}: {self.left} says {self.left_value}, {self.right} says {self.right_value} ({self.note})"


def disagreements(accounts: Sequence[Report]) -> list[Disagreement]:
    """At most one for each account and field: with the first earlier account that it contradicts."""
    found = []
    for place, left in enumerate(accounts):
        for field, check in CHECKS.items():
            if field == "product" and _names_packages(left):
                continue
            # Many products may embed one flawed library, so only the first to name products is held against the rest.
            earlier = accounts[: min(place, _MOST_ACCOUNTS)]
            earlier = (
                [one for one in earlier if one.product and not _names_packages(one)][:1]
                if field == "product"
                else earlier
            )
            clashes = ((right.id, clash) for right in earlier if (clash := check(left, right)))
            found += [Disagreement(field, left.id, c[0], right, c[1], c[2]) for right, c in islice(clashes, 1)]
    return found


def product_clash(left: Report, right: Report) -> Clash:
    """Neither names the other's product anywhere."""
    if not left.product or not right.product or _names_product_of(left, right) or _names_product_of(right, left):
        return None
    return listed(_labels(left)), listed(_labels(right)), "no product in common; one may be built into the other"


def shared_products(left: Report, right: Report) -> set[Product]:
    """Those of the left account that the right one has too."""
    theirs = {key for item in right.products for key in _keys(item)}
    return {item for item in left.products if not theirs.isdisjoint(_keys(item))}


def version_clash(left: Report, right: Report) -> Clash:
    theirs: dict[str, list[str]] = {}
    for item in _with_own_versions(right):
        for key in _keys(item):
            theirs.setdefault(key, []).extend(item.versions)
    ours: dict[str, tuple[str, list[str]]] = {}
    for item in _with_own_versions(left):
        if shared := next((key for key in _keys(item) if key in theirs), None):
            ours.setdefault(shared, (item.name, []))[1].extend(item.versions)
    for key, (name, versions) in ours.items():
        if note := _range_clash(_ranges(versions), _ranges(theirs[key])):
            return f"{name} {listed(versions)}", f"{name} {listed(theirs[key])}", note
    return None


def weakness_clash(left: Report, right: Report) -> Clash:
    """CWE's categories (CWE-264, CWE-399) have no place in its tree, so nothing can be said against them."""
    both = (*left.cwe, *right.cwe)
    if not left.cwe or not right.cwe or any(cwe not in names() for cwe in both):
        return None
    if any(related(ours, theirs) for ours in left.cwe for theirs in right.cwe):
        return None
    ours, theirs = (listed([f"{cwe} {names()[cwe]}" for cwe in report.cwe]) for report in (left, right))
    return ours, theirs, "neither weakness is a kind of the other"


def cvss_clash(left: Report, right: Report) -> Clash:
    """Only ratings of one CVSS version compare, and any two that agree settle it."""
    for version in "432":
        pairs = [(a, b) for a in left.cvss for b in right.cvss if a.version == b.version == version]
        notes = [_rating_clash(*pair) for pair in pairs]
        if notes and all(notes):
            return str(pairs[0][0]), str(pairs[0][1]), notes[0]
    return None


CHECKS: dict[str, Callable[[Report, Report], Clash]] = {
    "product": product_clash,
    "versions": version_clash,
    "weakness": weakness_clash,
    "cvss": cvss_clash,
}


def _names_packages(report: Report) -> bool:
    """A distribution or a scanner names the package that holds the product, as libssl3 holds OpenSSL."""
    return bool(report.upstream) or any(one.basis == SCAN and one.package.purl for one in report.findings)


def _names_product_of(speaker: Report, other: Report) -> bool:
    said = words(" ".join((speaker.text, *speaker.vendor, *speaker.product)))
    vocabulary, run_together = set(said), "".join(said)
    makers = set(words(" ".join(other.vendor)))
    for name in other.product:
        short = squeezed(_short_name(name))
        if short in vocabulary or (len(short) > 4 and short in run_together):
            return True
        if any(_is_telling(word) and word in vocabulary and word not in makers for word in words(name)):
            return True
    return False


def _is_telling(word: str) -> bool:
    return len(word) > 2 and not word.isdigit() and not is_ordinary(word)


def _short_name(name: str) -> str:
    """`nomad` for github.com/hashicorp/nomad/v2, and without the `firmware` that NVD adds."""
    steps = [step for step in name.split("/") if not (step[:1] == "v" and step[1:].isdigit())]
    return (steps[-1] if len(steps) > 1 and "." in steps[0] else name).removesuffix(" firmware")


@lru_cache(maxsize=65536)
def _keys(item: Product) -> tuple[str, ...]:
    name = squeezed(_short_name(item.name))
    return tuple(dict.fromkeys(filter(None, (name, name.removeprefix(squeezed(item.vendor))))))


def _with_own_versions(report: Report) -> list[Product]:
    """A distribution patches old versions, so its own do not compare."""
    products = report.products if report.affected or len(report.product) == 1 else ()
    return [item for item in products if item.versions and scheme_named(item.ecosystem) not in DISTRIBUTED]


def _ranges(versions: list[str]) -> list[Range]:
    """Empty unless all can be read, since the one that cannot may be the one that agrees."""
    read = [() if _INEXACT.search(version) else field_ranges(version) for version in dict.fromkeys(versions)]
    return [span for spans in read for span in spans] if all(read) else []


def _range_clash(ours: list[Range], theirs: list[Range]) -> str:
    if not ours or not theirs:
        return ""
    if not any(one.overlaps(other) for one in ours for other in theirs):
        return "no version in common"
    for with_high, note in (False, "different fixed versions"), (True, "different last affected versions"):
        ends = [
            {
                release(span.high)
                for span in spans
                if span.high and span.low != span.high and span.with_high == with_high
            }
            for spans in (ours, theirs)
        ]
        if all(ends) and ends[0].isdisjoint(ends[1]):
            return note
    for spans, others in (ours, theirs), (theirs, ours):
        fixes = {span.high for span in spans if not span.with_high}
        for version in sorted(fixes & {span.high for span in others if span.with_high}):
            if not any(span.overlaps(Range(version, version)) for span in spans):
                return f"{version} is fixed for one and affected for the other"
    return ""


def _rating_clash(ours: Cvss, theirs: Cvss) -> str:
    if ours.vector and theirs.vector:
        one, other = metrics(ours.vector), metrics(theirs.vector)
        return ", ".join(f"{name}:{one[name]} against {other[name]}" for name in one if one[name] != other[name])
    differ = ours.score is not None and theirs.score is not None and ours.score != theirs.score
    return "different scores" if differ else ""


def _labels(report: Report) -> list[str]:
    return [item.name if item.vendor in item.name else f"{item.vendor} {item.name}" for item in report.products]


def listed(values: list[str]) -> str:
    values = list(dict.fromkeys(values))
    return "; ".join(values[:_SHOWN]) + (f" and {len(values) - _SHOWN} more" if len(values) > _SHOWN else "")
