"""Groups of reports that grow by joining, but never across two CVEs or a verdict of `different`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

Cves = tuple[str, ...]


@dataclass(eq=False)
class Group:
    reports: set[str]
    cves: Cves = ()
    refused: set[str] = field(default_factory=set)  # reports and CVEs that a verdict keeps out

    def refuses(self, other: Group) -> bool:
        return not (self.refused.isdisjoint(other.reports) and self.refused.isdisjoint(other.cves))


class Groups:
    def __init__(self, reports: Iterable[str], different: Iterable[tuple[str, str]]) -> None:
        self.of = {report: Group({report}) for report in reports}
        self._of_cves: dict[Cves, Group] = {}
        for left, right in different:
            for report, other in (left, right), (right, left):
                if report in self.of:
                    self.of[report].refused.add(other)

    def __iter__(self) -> Iterator[Group]:
        return iter(dict.fromkeys(self.of.values()))

    def for_cves(self, cves: Cves) -> Group:
        return self._of_cves.setdefault(cves, Group(set(), cves))

    def spread_refusals(self) -> None:
        """To refuse a report is to refuse its CVEs, since a bundle stands in the flaw of each."""
        for group in self:
            group.refused |= {cve for report in group.refused if report in self.of for cve in self.of[report].cves}

    def join(self, one: Group, other: Group, *, despite_verdicts: bool = False) -> bool:
        """Join them if that is allowed, and tell whether they are now one."""
        if one is other:
            return True
        if (one.cves and other.cves) or (not despite_verdicts and (one.refuses(other) or other.refuses(one))):
            return False
        kept, added = sorted((one, other), key=lambda group: (bool(group.cves), len(group.reports)), reverse=True)
        kept.reports |= added.reports
        kept.refused |= added.refused
        self.of.update(dict.fromkeys(added.reports, kept))
        return True
