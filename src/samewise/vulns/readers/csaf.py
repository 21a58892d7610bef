"""CSAF 2.0 and 2.1, advisories and VEX: one report for each entry."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from samewise.vulns.cvss import rating
from samewise.vulns.readers.csaf_products import products_of
from samewise.vulns.readers.fields import content_id, day, distinct, make_report, moment, share
from samewise.vulns.readers.formats import Entries, Json
from samewise.vulns.report import ADVISORY, FIXED, INVESTIGATING, NOT_AFFECTED, OPEN, VEX, Finding, Report

_AFFECTED = ("known_affected", "first_affected", "last_affected")
_STATES = dict.fromkeys(_AFFECTED, OPEN) | {"first_fixed": FIXED, "fixed": FIXED, "known_not_affected": NOT_AFFECTED}
_STATES |= {"under_investigation": INVESTIGATING, "unknown": INVESTIGATING}
_PROSE = ("summary", "description", "details")
_RETRACTED = ("csaf_withdrawn", "csaf_superseded")


def entries(document: Json) -> Entries:
    advisory = Advisory(document)
    return (partial(advisory.report, entry) for entry in advisory.entries)


class Advisory:
    """What the entries of one document share."""

    def __init__(self, advisory: Json) -> None:
        self.document: Json = advisory["document"]
        self.id: str = self.document["tracking"]["id"].strip()
        tree = advisory.get("product_tree") or {}
        self.products = products_of(tree)
        self.groups = {group["group_id"]: group["product_ids"] for group in tree.get("product_groups", ())}
        self.publisher: str = self.document.get("publisher", {}).get("name", "")
        self.modified = moment(self.document["tracking"].get("current_release_date"))
        # An informational advisory has no entries, and is one report itself.
        self.entries: list[Json] = list(advisory.get("vulnerabilities") or [{}])
        self.own_ids = Counter(_own_id(entry) for entry in self.entries)
        self.cves = Counter(str(entry.get("cve")) for entry in self.entries if isinstance(entry, dict))

    def report(self, entry: Json) -> Report:
        document, tracking = self.document, self.document["tracking"]
        description = _prose(entry) or _prose(document)
        status = entry.get("product_status") or {}
        affected = [product for kind in _AFFECTED for product in status.get(kind, ())] if status else self.products
        own_title = entry.get("title", "")
        titles = distinct([document.get("title", ""), "" if own_title.strip() == entry.get("cve") else own_title])
        fixes = (fix.get("details", "") for fix in entry.get("remediations", ()) if fix.get("category") == "vendor_fix")
        metrics = [*entry.get("scores", ()), *(metric["content"] for metric in entry.get("metrics", ()))]
        statements, category = [*self._statements(entry)], document.get("category", "")
        listed = [self.products[product].product for product in affected if product in self.products]
        fixed = (self.products[product].product for product in status.get("fixed", ()) if product in self.products)
        return make_report(
            self._report_id(entry, own_title, description),
            ": ".join(titles),
            description,
            source="csaf",
            publisher=self.publisher,
            advisory=self.id,
            cve=[entry.get("cve") or ""],
            aliases=[item["text"] for item in entry.get("ids", ()) if self._is_alias(item["text"])],
            affected=listed or [product._replace(versions=()) for product in fixed],
            findings=statements,
            fixes=[one.package or one.asset for one in statements if one.state == FIXED],
            cwe=[cwe["id"] for cwe in (entry.get("cwe"), *entry.get("cwes", ())) if cwe],
            cvss=[
                rating(cvss.get("vectorString", ""), cvss.get("baseScore"), name[-1])
                for score in metrics
                for name, cvss in score.items()
                if name.startswith("cvss_v")
            ],
            severity=next(filter(None, (one.get("qualitative_severity_rating") for one in metrics)), "")
            or document.get("aggregate_severity", {}).get("text", ""),
            epss=next((share(one["epss"]["probability"]) for one in metrics if "epss" in one), None),
            published=day(entry.get("release_date") or entry.get("disclosure_date"))
            or day(tracking.get("initial_release_date")),
            modified=self.modified,
            credit=_credits(entry) or _credits(document),
            references=[link["url"] for link in entry.get("references", ())]
            + [link["url"] for link in document.get("references", ()) if link.get("category") == "self"],
            solution="\n".join(distinct(fixes)),
            informational=not entry and ("informational" in category or category in _RETRACTED),
            withdrawn=category in _RETRACTED,
            # One entry's prose often lists its neighbours' CVEs, and the title is the whole advisory's.
            read_claims=len(self.entries) == 1,
        )

    def _statements(self, entry: Json) -> Iterator[Finding]:
        status = entry.get("product_status") or {}
        stated = [(name, state) for kind, state in _STATES.items() for name in status.get(kind, ())]
        # An advisory lists a vendor's products for whoever has them. VEX gives each a state to act on.
        is_vex = self.document.get("category") == "csaf_vex" or {state for _, state in stated}.isdisjoint((OPEN, FIXED))
        flags = self._by_product(entry.get("flags", ()), "label")
        threats = [threat for threat in entry.get("threats", ()) if threat.get("category") == "impact"]
        remarks = {NOT_AFFECTED: self._by_product(threats, "details")}
        remarks[OPEN] = self._by_product(entry.get("remediations", ()), "details") if is_vex else {}
        for name, state in stated:
            if name in self.products:
                _, part, platform = self.products[name]
                asset, inner = (platform, part) if platform or part.kind == "package" else (part, platform)
                label, note = flags.get(name, ""), remarks.get(state, {}).get(name, "")
                basis = VEX if is_vex else ADVISORY
                yield Finding(asset, inner, (), state, label, note, (), self.publisher, self.modified, basis)

    def _by_product(self, items: list[Json], field: str) -> dict[str, str]:
        """The first value that is given for each product, by itself or in a group."""
        found: dict[str, str] = {}
        for item in items:
            members = (name for group in item.get("group_ids", ()) for name in self.groups.get(group, ()))
            for name in (*item.get("product_ids", ()), *members):
                found.setdefault(name, item.get(field, ""))
        return found

    def _is_alias(self, text: str) -> bool:
        """An id that several entries share is a ticket or an advisory, not a name of one flaw."""
        return not text.isdigit() and self.own_ids[text] <= 1

    def _report_id(self, entry: Json, title: str, description: str) -> str:
        """The publisher's own id comes first, so that a verdict outlives the arrival of a CVE."""
        if not entry:
            return self.id
        if (own := _own_id(entry)) and self.own_ids[own] == 1:
            return f"{self.id}:{own}"
        if (cve := entry.get("cve")) and self.cves[cve] == 1:
            return f"{self.id}:{cve}"
        details = (json.dumps(entry.get(name), sort_keys=True) for name in ("cve", "cwe", "product_status", "scores"))
        return f"{self.id}:{content_id(title, description, *details)}"


def _own_id(entry: Any) -> str:
    try:
        return str(entry["ids"][0]["text"])
    except (LookupError, TypeError):
        return ""


def _prose(part: Json) -> str:
    notes = (note["text"] for note in part.get("notes", ()) if note.get("category") in _PROSE)
    return "\n\n".join(dict.fromkeys(notes))


def _credits(part: Json) -> list[str]:
    thanks = part.get("acknowledgments", ())
    return [name for item in thanks for name in (*item.get("names", ()), item.get("organization", "")) if name]
