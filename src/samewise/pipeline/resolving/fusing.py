"""All sources as one graph, with a node for each entity."""

from __future__ import annotations

from urllib.parse import quote

import polars as pl

from samewise.core.graph import Graph
from samewise.core.vocabulary import OWL
from samewise.io.writers.iris import NAMESPACE, is_iri, map_distinct
from samewise.pipeline.resolving.settings import Settings
from samewise.pipeline.resolving.sources import GLOBAL_ID, graphs_of
from samewise.pipeline.resolving.typed import entity_id

ENTITIES = f"{NAMESPACE}entity:"


def fused_graph(settings: Settings, records: pl.DataFrame) -> Graph:
    """All that any record says, said of its entity. `owl:sameAs` leads to the records."""
    node = pl.coalesce(ENTITIES + entity_id(pl.col("entity")), pl.format("_:b{}", "number"))
    parts = []
    for name, graph in graphs_of(settings.sources, records).items():
        rows = graph.ids.to_frame("id").join(records.filter(source=name), on="id", how="left", maintain_order="left")
        columns = {own[0]: each.name for each in settings.layout.columns if len(own := each.parts.get(name, ())) == 1}
        parts.append(_statements(graph, rows.select(node).to_series(), columns if graph.table else {}))
    return Graph.from_triples("entities", *(pl.concat(frames) for frames in zip(*parts, strict=True)))


def _statements(graph: Graph, nodes: pl.Series, columns: dict[str, str]) -> tuple[pl.DataFrame, ...]:
    """Attributes, relations and types, about the `nodes` that stand for one source's records."""

    def fused(frame: pl.DataFrame, ends: list[str], terms: list[str]) -> pl.DataFrame:
        frame = frame.with_columns(nodes.gather(frame[end]).alias(end) for end in ends)
        return frame.with_columns(_terms(frame[term]) for term in terms)

    same = pl.DataFrame({"head": nodes, "relation": f"{OWL}sameAs", "tail": _record_iris(graph.name, graph.ids)})
    return (
        fused(
            graph.attributes.with_columns(pl.col("attribute").replace(columns)), ["entity"], ["attribute", "datatype"]
        ),
        pl.concat([fused(graph.relations, ["head", "tail"], ["relation"]), same.filter(graph.alignable)]),
        fused(graph.types, ["entity"], ["type"]),
    )


def _terms(names: pl.Series) -> pl.Series:
    return map_distinct(names, lambda name: name if is_iri(name) else f"{NAMESPACE}term:{quote(name, safe='')}")


def _record_iris(source: str, ids: pl.Series) -> pl.Series:
    own = set(ids.filter(ids.str.contains(GLOBAL_ID)))
    prefix = f"{NAMESPACE}record:{quote(source, safe='')}:"
    return map_distinct(ids, lambda name: name if name in own and is_iri(name) else prefix + quote(name, safe=""))
