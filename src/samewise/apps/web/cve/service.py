"""The catalogue as a reconciliation service. A query is a plain report: its text the title, its properties fields."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from samewise.pipeline.lookup.service import Candidate, Entity, Query, Record
from samewise.vulns.catalog import Cve
from samewise.vulns.citations import CVE_ID, cve_ids
from samewise.vulns.matching import Matcher
from samewise.vulns.readers.plain import CONTENT

TYPE = "CVE"
DESCRIBED = 200  # bytes
START_OF_ID = re.compile(r"(?:cve-?)?(\d{4}-\d*)|cve-?(\d{0,4})", re.IGNORECASE)

Link = tuple[str, float, bool]  # a CVE, the confidence, and whether it is a match


class CatalogService:
    name = "CVE catalogue (samewise)"
    identifier_space = "https://www.cve.org/CVERecord?id="

    def __init__(self, matcher: Matcher) -> None:
        self.types, self.properties = [TYPE], [*CONTENT, "cve"]
        self._matcher, self._index = matcher, matcher.catalog.index

    def find(self, queries: Sequence[Query]) -> list[list[Candidate]]:
        if not queries:
            return []
        reports = [self._report(str(number), query) for number, query in enumerate(queries)]
        found = self._matcher.match(reports, top=max(query.limit for query in queries)).links
        links: dict[str, list[Link]] = defaultdict(list)
        for left, cve, confidence, decision in found.select("left", "right", "confidence", "decision").iter_rows():
            links[left].append((cve, confidence, decision == "match"))
        return [self._candidates(links[str(number)], query.limit) for number, query in enumerate(queries)]

    def suggest(self, prefix: str, count: int) -> list[Entity]:
        if not (begun := START_OF_ID.fullmatch(prefix.strip())):
            return [candidate.entity for candidate in self.find([Query(prefix, limit=count)])[0]]
        ids, start = self._index.ids, f"CVE-{begun[1] or begun[2]}"
        following = ids[np.searchsorted(ids, np.array(start.encode(), ids.dtype)) :][:count].astype(str).tolist()
        return self._entities([id for id in following if id.startswith(start)])

    def records(self, id: str) -> list[Record]:
        cve = self._matcher.catalog.get(cve_ids(id)[0]) if CVE_ID.fullmatch(id.strip()) else None
        return [Record(Entity(cve.id, cve.title or cve.id, cve.description, ()), _facts(cve))] if cve else []

    def _report(self, id: str, query: Query) -> dict[str, list[str]]:
        # Each is an advisory of its own, or queries with one title would compete for a CVE.
        report: dict[str, list[str]] = defaultdict(list, id=[id], advisory=[id], title=[query.name])
        for value in query.values:
            field = value.property.strip().lower()
            report[field if field in self.properties else "description"].append(value.text or value.id or "")
        return report

    def _candidates(self, links: list[Link], limit: int) -> list[Candidate]:
        # A cell holds one CVE, so of several that a text cites none is the match.
        single = sum(match for _, _, match in links) == 1
        listed = [link for link in links if link[0] and self._index.rows_of(link[:1])[0] >= 0][:limit]
        entities = self._entities([cve for cve, _, _ in listed])
        return [
            Candidate(entity, confidence, single and match)
            for entity, (_, confidence, match) in zip(entities, listed, strict=True)
        ]

    def _entities(self, ids: list[str]) -> list[Entity]:
        texts = self._index.profile.text.texts(self._index.rows_of(ids), DESCRIBED)
        return [Entity(id, id, " ".join(text.split()), (TYPE,)) for id, text in zip(ids, texts, strict=True)]


def _facts(cve: Cve) -> list[tuple[str, str]]:
    facts = {
        "description": [cve.description],
        "rejected in favour of": cve.successors,
        "published": [str(cve.published or "")],
        "affected": [f"{each.vendor} {each.product} {', '.join(each.versions)}".strip() for each in cve.affected],
        "CWE": cve.cwes,
        "CVSS": list(map(str, cve.cvss)),
        "references": cve.references,
    }
    return [(about, "\n".join(texts)) for about, texts in facts.items() if any(texts)]
