"""Reports as a Graph in CEAM's schema, where a relation is named after the type of its tail."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from urllib.parse import quote

import polars as pl

from samewise.core.graph import Graph
from samewise.core.progress import Progress, silent
from samewise.io.writers.formats import Output
from samewise.io.writers.rdf import PREFIXES, write_graph
from samewise.vulns.catalog import Catalog
from samewise.vulns.catalog.store import Folder
from samewise.vulns.inputs import inputs_of
from samewise.vulns.knowledge.extraction import Artifacts, artifacts_of
from samewise.vulns.knowledge.gazetteer import Gazetteer
from samewise.vulns.knowledge.words import words
from samewise.vulns.readers import Sources, read_reports
from samewise.vulns.report import Problem, Report
from samewise.vulns.weaknesses import names

NODES = "urn:samewise:"
TERMS = f"{NODES}security:"
_LABEL = f"{PREFIXES['rdfs']}label"


@dataclass(frozen=True, eq=False)
class SecurityGraph:
    """`graph` can go straight into `samewise.align`. `problems` are the records that could not be read."""

    graph: Graph
    problems: list[Problem]

    def write(self, path: Output = None) -> None:
        """Write .nt or .ttl; N-Triples on standard output without a path."""
        self.graph.inputs.protect(path)
        write_graph(self.graph, path)


def graph(reports: Sources, catalog: Catalog | Folder = None, *, progress: Progress = silent) -> SecurityGraph:
    """One vulnerability node for each report, with what its fields state and its text adds."""
    known = Catalog.open(catalog)
    gazetteer = Gazetteer(known.names())
    reading, triples = read_reports(reports), _Triples()
    for done, report in enumerate(reading.reports):
        progress("Extracting", done, len(reading.reports))
        triples.add_report(report, artifacts_of(report, gazetteer))
    return SecurityGraph(replace(triples.graph(), inputs=inputs_of(reading, known)), reading.problems)


@dataclass
class _Triples:
    types: dict[str, str] = field(default_factory=dict)
    relations: set[tuple[str, str, str]] = field(default_factory=set)
    values: set[tuple[str, str, str, str | None]] = field(default_factory=set)

    def add_report(self, report: Report, artifacts: Artifacts) -> None:
        flaw = self._node("Vulnerability", report.title or report.id, report.id)
        self._value(flaw, "hasId", report.id)
        self._value(flaw, "hasSource", report.source)
        self._value(flaw, "hasDate", str(report.published or ""), "date")
        self._value(flaw, "isWithdrawn", "true" * report.withdrawn, "boolean")
        for cve in report.cve:
            self._value(flaw, "hasCVE", cve)
        for kind, labels in (
            ("Vendor", artifacts.vendors),
            ("Impact", artifacts.impacts),
            ("Discoverer", artifacts.discoverers),
        ):
            for label in labels:
                self._link(flaw, self._node(kind, label, _key(label)))
        for cwe in artifacts.cwe:
            self._link(flaw, weakness := self._node("Weakness", names().get(cwe, cwe), cwe))
            self._value(weakness, "hasCWEId", cwe)
        for cvss in artifacts.cvss:
            self._link(
                flaw,
                node := self._node(
                    f"CVSS{'v' * bool(cvss.version)}{cvss.version}", "", cvss.vector, str(cvss.score or "")
                ),
            )
            self._value(node, "hasVector", cvss.vector)
            self._value(node, "hasScore", "" if cvss.score is None else str(cvss.score), "decimal")
        self._add_products(flaw, artifacts)

    def _add_products(self, flaw: str, artifacts: Artifacts) -> None:
        unplaced = set(artifacts.versions)
        for product in artifacts.products:
            key = _key(product.vendor), _key(product.name)
            self._link(flaw, node := self._node("Product", product.name, *key))
            if product.vendor:
                self._link(node, self._node("Vendor", product.vendor, key[0]))
            for label in product.versions:
                self._link(flaw, version := self._node("Version", label, *key, label))
                self._link(node, version)
                unplaced.discard(label)
        for label in unplaced:
            self._link(flaw, self._node("Version", label, "", "", label))

    def graph(self) -> Graph:
        def frame(rows: object, *columns: str) -> pl.DataFrame:
            return pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")  # type: ignore[arg-type]

        return Graph.from_triples(
            "reports",
            frame(list(self.values), "entity", "attribute", "value", "datatype"),
            frame(list(self.relations), "head", "relation", "tail"),
            frame([(node, TERMS + kind) for node, kind in self.types.items()], "entity", "type"),
        )

    def _node(self, kind: str, label: str, *key: str) -> str:
        node = f"{NODES}{kind.lower()}:{'/'.join(quote(part, safe=':') for part in key)}"
        self.types[node] = kind
        if label:
            self.values.add((node, _LABEL, label, None))
        return node

    def _link(self, head: str, tail: str) -> None:
        self.relations.add((head, f"{TERMS}has{self.types[tail]}", tail))

    def _value(self, node: str, attribute: str, value: str, datatype: str = "") -> None:
        if value:
            self.values.add((node, TERMS + attribute, value, PREFIXES["xsd"] + datatype if datatype else None))


def _key(name: str) -> str:
    return "-".join(words(name)) or name
