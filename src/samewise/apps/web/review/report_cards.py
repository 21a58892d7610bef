"""A report beside a CVE, and what each part of the report does for that CVE."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from samewise.apps.web.review.subject import Card, Cell, Channel, Row
from samewise.core.progress import silent
from samewise.vulns.disagreements import CHECKS
from samewise.vulns.matching import Matcher
from samewise.vulns.ranking.beliefs import logit
from samewise.vulns.ranking.rank import Question
from samewise.vulns.readers.cve import as_report
from samewise.vulns.report import Report
from samewise.vulns.weaknesses import names

NEGLIGIBLE = 1e-3  # smaller confidences differ by much in log odds, and by nothing that matters

_FIELDS: dict[str, Callable[[Report], Sequence[str]]] = {
    "text": lambda report: [report.title, report.description],
    "vendor": lambda report: report.vendor,
    "product": lambda report: report.product,
    "versions": lambda report: report.version,
    "weakness": lambda report: [f"{cwe} {names().get(cwe, '')}".strip() for cwe in report.cwe],
    "cvss": lambda report: [str(rating) for rating in report.cvss],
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


def report_card(matcher: Matcher, report: Report, cve_id: str) -> Card:
    record = matcher.catalog.get(cve_id)
    cve = as_report(record, "catalog") if record else Report(cve_id)
    rows = [_row(name, report, cve) for name in _FIELDS]
    own = [row.left for row in rows if row.left.values and not row.right.values]
    theirs = [row.right for row in rows if row.right.values and not row.left.values]
    return Card(
        [row for row in rows if row.left.values and row.right.values],
        (own, theirs),
        _parts(matcher, report, cve_id) if record else [],
        remarks=[] if record else ["This CVE is not in the catalogue."],
    )


def _row(name: str, report: Report, cve: Report) -> Row:
    own, theirs = ([value for value in _FIELDS[name](side) if value] for side in (report, cve))
    shared = {value.casefold() for value in own} & {value.casefold() for value in theirs}
    clash = name in CHECKS and CHECKS[name](report, cve)
    cells = (Cell.of(name, sorted(side, key=lambda value: value.casefold() not in shared)) for side in (own, theirs))
    return Row(next(cells), next(cells), "different" if clash else "same" if shared else "")


def _parts(matcher: Matcher, report: Report, cve_id: str) -> list[Channel]:
    """The ranker's trees give no sum, so a part adds what the log odds lose when the report is ranked without it."""
    given = [name for name, blanks in _WITHOUT.items() if replace(report, **blanks) != report]
    variants = [replace(report, id=name, advisory=name, **_WITHOUT.get(name, {})) for name in ("whole", *given)]
    # Past any subclass that remembers its questions.
    ranked = Matcher.rank(matcher, [Question(variant, (cve_id,)) for variant in variants], 1, silent)
    ranked = ranked.filter(right=cve_id)
    odds = dict(zip(ranked["left"], logit(ranked["confidence"].to_numpy().clip(NEGLIGIBLE)).tolist(), strict=True))
    return [Channel(name, odds["whole"] - odds[name], None) for name in given if {"whole", name} <= odds.keys()]
