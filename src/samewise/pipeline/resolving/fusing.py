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
    attributes, relations, types = [], [], []
    for name, graph in graphs_of(settings.sources, records).items():
        own = records.filter(source=name).sort("id")
        own = graph.ids.to_frame("id").join(own, on="id", how="left", maintain_order="left")
        part = pl.format("_:b{}", pl.col("number"))
        nodes = own.select(pl.coalesce(ENTITIES + entity_id(pl.col("entity")), part)).to_series()
        columns = {
            part: column.name
            for column in settings.layout.columns
            for part in column.parts.get(name, ())
            if len(column.parts[name]) == 1
        }
        values = (
            graph.attributes.with_columns(pl.col("attribute").replace(columns)) if graph.table else graph.attributes
        )
        attributes.append(
            values.with_columns(
                _terms(values["attribute"]), _terms(values["datatype"]), entity=nodes.gather(values["entity"])
            )
        )
        links = graph.relations
        relations.append(
            links.with_columns(
                _terms(links["relation"]), *(nodes.gather(links[end]).alias(end) for end in ("head", "tail"))
            )
        )
        same = pl.DataFrame({"head": nodes, "relation": f"{OWL}sameAs", "tail": _record_iris(name, graph.ids)})
        relations.append(same.filter(graph.alignable))
        types.append(graph.types.with_columns(_terms(graph.types["type"]), entity=nodes.gather(graph.types["entity"])))
    return Graph.from_triples("entities", *(pl.concat(own) if own else None for own in (attributes, relations, types)))


def _terms(names: pl.Series) -> pl.Series:
    return map_distinct(names, lambda name: name if is_iri(name) else f"{NAMESPACE}term:{quote(name, safe='')}")


def _record_iris(source: str, ids: pl.Series) -> pl.Series:
    own = set(ids.filter(ids.str.contains(GLOBAL_ID)))
    prefix = f"{NAMESPACE}record:{quote(source, safe='')}:"
    return map_distinct(ids, lambda name: name if name in own and is_iri(name) else prefix + quote(name, safe=""))
