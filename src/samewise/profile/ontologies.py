"""An ontology or a vocabulary as its authors mean it: terms with names, joined by direct relations."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from samewise.core import vocabulary
from samewise.core.graph import Graph, Index, only
from samewise.core.pairs import Mask
from samewise.core.vocabulary import BROADER, DOMAIN, OWL, RANGE, RDF, RDFS, SKOS, SKOS_XL, SUBCLASS_OF
from samewise.io.readers.ontologies import Nodes, edges, typed
from samewise.profile.labels import FORMER_NAME, IRI_NAME, is_label, is_synonym, names_in_iris

FORMER_IRI = "former IRI"
DEPRECATED = "urn:samewise:deprecated"  # the type of a deprecated term that has no successor in its file

_TEXTS = [f"{RDFS}label", f"{RDF}value", f"{SKOS_XL}literalForm"]
_MEMBERS = [f"{OWL}intersectionOf", f"{RDF}first", f"{RDF}rest"]
_FILLERS = [OWL + name for name in ("someValuesFrom", "allValuesFrom", "hasValue", "onClass")]
_OBSOLETE = r"(?i)^obsolete[ _:]+"
LONGEST_LIST = 64  # steps into a class expression


def profiled(graph: Graph) -> Graph:
    """With the same ids, and with the nodes that are not aligned folded into their terms. Other graphs stay."""
    if graph.table or not (nodes := Nodes.of(graph)):
        return graph
    relations = _direct(graph, nodes.is_expression)
    pointers = relations.filter(nodes.is_foreign[relations["tail"].to_numpy()])
    pointers = pointers.select(entity="head", attribute="relation", value=graph.ids.gather(pointers["tail"]))
    in_iris = names_in_iris(graph, nodes.kinds > 0)
    values = pl.concat([graph.attributes, _texts_of_nodes(graph, nodes.is_text), pointers, in_iris], how="diagonal")
    values = pl.concat([values, _bequests(graph, values, nodes.heir)], how="diagonal")
    relations = relations.with_columns(tail=nodes.heir[relations["tail"].to_numpy()])
    values, relations, types = (
        frame.unique().sort(frame.columns) for frame in (values, relations, _types(graph, nodes))
    )
    return only(replace(graph, attributes=values, relations=relations, types=types), graph.alignable | ~nodes.is_hidden)


def _types(graph: Graph, nodes: Nodes) -> pl.DataFrame:
    """A term keeps its kind when the relations that implied it go."""
    declarations = vocabulary.DECLARATIONS.values()
    implied = pl.Series([None, *(iris[0] for iris in declarations)]).gather(nodes.kinds)
    everyone = pl.DataFrame({"entity": np.arange(len(graph), dtype=np.int32), "type": implied})
    undeclared = everyone.filter(~typed(graph, [iri for iris in declarations for iri in iris])).drop_nulls()
    return pl.concat(
        [graph.types, undeclared, everyone.filter(nodes.is_deprecated).with_columns(type=pl.lit(DEPRECATED))]
    )


def _direct(graph: Graph, expressions: Mask) -> pl.DataFrame:
    """The relations, with each class expression replaced by the terms in it, and SKOS's hierarchy in one direction."""
    relation, relations = pl.col("relation"), graph.relations
    narrower = edges(graph, f"{SKOS}narrower").select(head="tail", relation=pl.lit(BROADER), tail="head")
    found = [relations.filter(relation != f"{SKOS}narrower"), narrower]
    inner = relations.filter(expressions[relations["head"].to_numpy()]).rename({"relation": "step", "tail": "next"})
    properties = inner.filter(step=f"{OWL}onProperty").select("head", property=pl.lit(graph.ids).gather("next"))
    inner = inner.join(properties, on="head", how="left")
    # A class that is defined by an expression is a subclass of its parts.
    paths = edges(graph, SUBCLASS_OF, f"{OWL}equivalentClass", f"{OWL}intersectionOf", DOMAIN, RANGE)
    paths = paths.filter(~expressions[paths["head"].to_numpy()], expressions[paths["tail"].to_numpy()])
    paths = paths.with_columns(pl.when(relation.is_in([DOMAIN, RANGE])).then(relation).otherwise(pl.lit(SUBCLASS_OF)))
    for _ in range(LONGEST_LIST):
        steps, step = paths.join(inner, left_on="tail", right_on="head"), pl.col("step")
        is_alternative = (step == f"{OWL}unionOf") & (relation != SUBCLASS_OF)
        is_filler = step.is_in(_FILLERS) & pl.col("property").is_not_null()
        paths = steps.filter(step.is_in(_MEMBERS) | is_alternative | is_filler).select(
            "head", relation=pl.when(is_filler).then("property").otherwise(relation), tail="next"
        )
        if (paths := paths.unique()).is_empty():
            break
        found.append(paths)
    return pl.concat(found)


def _texts_of_nodes(graph: Graph, is_text: Mask) -> pl.DataFrame:
    """A synonym, label or definition that is a node of its own, as a value of its term."""
    texts = graph.attributes.filter(is_text[graph.attributes["entity"].to_numpy()], pl.col("attribute").is_in(_TEXTS))
    held = graph.relations.join(texts, left_on="tail", right_on="entity")
    attribute = pl.col("relation").str.replace(SKOS_XL, SKOS, literal=True)
    return held.select("value", entity="head", attribute=attribute)


def _bequests(graph: Graph, described: pl.DataFrame, heir: Index) -> pl.DataFrame:
    """The names and the IRI of each replaced term, as its successor's."""
    attribute, old = pl.col("attribute"), np.flatnonzero(heir != np.arange(len(graph)))
    names = described.filter(
        pl.col("entity").is_in(old), is_label(attribute) | is_synonym(attribute) | (attribute == IRI_NAME)
    )
    names = names.select("entity", attribute=pl.lit(FORMER_NAME), value=pl.col("value").str.replace(_OBSOLETE, ""))
    iris = pl.select(entity=old.astype(np.int32), attribute=pl.lit(FORMER_IRI), value=graph.ids.gather(old))
    both = pl.concat([names, iris])
    return both.with_columns(entity=heir[both["entity"].to_numpy()])
