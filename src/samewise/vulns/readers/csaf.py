"""CSAF 2.0 advisories: one report for each entry."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from samewise.vulns.cvss import rating
from samewise.vulns.readers.fields import content_id, day, distinct, make_report, moment
from samewise.vulns.report import Product, Report
from samewise.vulns.versions import ALL_VERSIONS

Json = dict[str, Any]

_AFFECTED = ("known_affected", "first_affected", "last_affected")
_PROSE = ("summary", "description", "details")


class Advisory:
    """What the entries of one document share."""

    def __init__(self, advisory: Json) -> None:
        self.document: Json = advisory["document"]
        self.id: str = self.document["tracking"]["id"].strip()
        self.products = _products(advisory.get("product_tree") or {})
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
        return make_report(
            self._report_id(entry, own_title, description),
            ": ".join(titles),
            description,
            source="csaf",
            publisher=document.get("publisher", {}).get("name", ""),
            advisory=self.id,
            cve=[entry.get("cve") or ""],
            aliases=[item["text"] for item in entry.get("ids", ()) if self._is_alias(item["text"])],
            affected=[self.products[product] for product in affected if product in self.products],
            cwe=[cwe["id"] for cwe in (entry.get("cwe"), *entry.get("cwes", ())) if cwe],
            cvss=[
                rating(cvss.get("vectorString", ""), cvss.get("baseScore"), name[-1])
                for score in entry.get("scores", ())
                for name, cvss in score.items()
                if name.startswith("cvss_v")
            ],
            published=day(entry.get("release_date")) or day(tracking.get("initial_release_date")),
            modified=moment(tracking.get("current_release_date")),
            credit=_credits(entry) or _credits(document),
            references=[link["url"] for link in entry.get("references", ())]
            + [link["url"] for link in document.get("references", ()) if link.get("category") == "self"],
            solution="\n".join(distinct(fixes)),
            informational=not entry and "informational" in document.get("category", ""),
            # One entry's prose often lists its neighbours' CVEs, and the title is the whole advisory's.
            read_claims=len(self.entries) == 1,
        )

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


def _products(tree: Json) -> dict[str, Product]:
    products = {full["product_id"]: Product("", full["name"]) for full in tree.get("full_product_names", ())}
    products.update(_leaves(tree.get("branches", ()), Product("", "")))
    for relationship in tree.get("relationships", ()):  # the component is what is affected, not its platform
        full = relationship["full_product_name"]
        products[full["product_id"]] = products.get(relationship["product_reference"], Product("", full["name"]))
    return products


def _leaves(branches: Iterable[Json], above: Product) -> Iterator[tuple[str, Product]]:
    for branch in branches:
        category, name, here = branch.get("category"), branch.get("name", ""), above
        if category == "vendor":
            here = above._replace(vendor=name)
        elif category in ("product_family", "product_name"):
            here = above._replace(name=name if above.name in name else f"{above.name} {name}")
        elif category in ("product_version", "product_version_range"):
            here = above._replace(versions=(ALL_VERSIONS if name == "vers:all/*" else name.removeprefix("vers:all/"),))
        if product := branch.get("product"):
            yield product["product_id"], here._replace(name=here.name or product["name"])
        yield from _leaves(branch.get("branches", ()), here)
