"""An ontology or a vocabulary as its authors mean it: terms with names, joined by direct relations.

RDF spreads one term over many nodes: synonyms, restrictions, lists and axioms. Those are folded into their terms.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from samewise.core.graph import Graph, Index, only
from samewise.core.pairs import Mask
from samewise.core.vocabulary import (
    BROADER,
    DCTERMS,
    DECLARATIONS,
    DOMAIN,
    OBO,
    OBO_IN_OWL,
    OWL,
    RANGE,
    RDF,
    RDFS,
    SKOS,
    SKOS_XL,
    SUBCLASS_OF,
    XSD,
    kinds_of,
)
from samewise.profile.labels import FORMER_NAME, IRI_NAME, is_label, is_synonym, names_in_iris

FORMER_IRI = "former IRI"
DEPRECATED = f"{OWL}DeprecatedClass"  # the type of every deprecated term that has no successor in its file

_BUILT_IN = RDF, RDFS, OWL, XSD, SKOS, SKOS_XL, OBO_IN_OWL, "http://www.w3.org/2003/11/swrl"
_TEXT_NODES = [f"{SKOS_XL}Label", *(OBO_IN_OWL + name for name in ("Synonym", "Definition", "DbXref"))]
_APPARATUS = [
    *(OWL + name for name in ("Ontology", "Axiom", "Annotation", "AnnotationProperty", "OntologyProperty")),
    *(OWL + name for name in ("Restriction", "AllDisjointClasses", "AllDisjointProperties", "AllDifferent")),
    *(OWL + name for name in ("NegativePropertyAssertion", "DataRange")),
    *(SKOS + name for name in ("ConceptScheme", "Collection", "OrderedCollection")),
    *(OBO_IN_OWL + name for name in ("Subset", "SynonymType")),
    *(f"{RDFS}Datatype", "http://www.w3.org/2003/11/swrl#Imp", "http://www.w3.org/2003/11/swrl#Variable"),
]
_TO_TEXT = f"^{SKOS_XL}(?:pref|alt|hidden)Label$|^{OBO_IN_OWL}has(?:\\w*Synonym|Definition|DbXref)$"
_TEXTS = [f"{RDFS}label", f"{RDF}value", f"{SKOS_XL}literalForm"]
_REPLACED_BY = [f"{OBO}IAO_0100001", f"{OBO_IN_OWL}replacedBy", f"{DCTERMS}isReplacedBy"]
_REPLACED_BY += [f"{scheme}://schema.org/supersededBy" for scheme in ("http", "https")]
_MEMBERS = [f"{OWL}intersectionOf", f"{RDF}first", f"{RDF}rest"]
_FILLERS = [OWL + name for name in ("someValuesFrom", "allValuesFrom", "hasValue", "onClass")]
_OBSOLETE = r"(?i)^obsolete[ _:]+"
LONGEST_LIST = 64  # steps into a class expression
LONGEST_SUCCESSION = 8


def profiled(graph: Graph) -> Graph:
    """With the same ids, of which only terms and individuals are aligned. Other graphs stay as they are."""
    if graph.table:
        return graph
    kinds, apparatus = kinds_of(graph), _typed(graph, _APPARATUS + _TEXT_NODES)
    if not (kinds.any() or apparatus.any()):
        return graph
    is_text = _marked(graph, graph.relations.filter(pl.col("relation").str.contains(_TO_TEXT))["tail"]) & (kinds == 0)
    is_text |= _typed(graph, _TEXT_NODES)
    is_blank = graph.ids.str.starts_with("_:").to_numpy()
    is_built_in = (
        pl.select(pl.any_horizontal(graph.ids.str.starts_with(each) for each in _BUILT_IN)).to_series().to_numpy()
    )
    of_schema = (kinds > 0) | apparatus | is_text
    expressions = _expressions(graph, is_blank, of_schema)
    foreign = _only_pointed_at(graph, of_schema | expressions) & ~is_blank
    dropped = apparatus | is_text | expressions | foreign | is_built_in

    relations = _direct(graph, expressions)
    attributes = [graph.attributes, _texts_of_nodes(graph, is_text)]
    pointers = relations.filter((foreign & ~is_built_in)[relations["tail"].to_numpy()])
    attributes.append(pointers.select(entity="head", attribute="relation", value=graph.ids.gather(pointers["tail"])))
    attributes.append(names_in_iris(graph, (kinds > 0) & ~dropped))
    described = pl.concat(attributes, how="diagonal")

    is_deprecated, heir = _succession(graph, ~dropped & (kinds > 0))
    replaced = heir != np.arange(len(graph))
    described = pl.concat([described, _bequests(graph, described, heir)], how="diagonal")
    relations = relations.with_columns(tail=heir[relations["tail"].to_numpy()])
    dropped |= replaced

    declared = pl.Series([None, *(iris[0] for iris in DECLARATIONS.values())]).gather(kinds)
    undeclared = ~_typed(graph, [iri for iris in DECLARATIONS.values() for iri in iris])
    everyone = pl.DataFrame({"entity": np.arange(len(graph), dtype=np.int32), "type": declared})
    added = everyone.filter(undeclared).drop_nulls(), everyone.filter(is_deprecated & ~replaced)
    types = pl.concat([graph.types, added[0], added[1].with_columns(type=pl.lit(DEPRECATED))])

    described, relations, types = (frame.unique().sort(frame.columns) for frame in (described, relations, types))
    notes = *graph.notes, *_unread_imports(graph)
    return only(replace(graph, attributes=described, relations=relations, types=types, notes=notes), ~dropped)


def _marked(graph: Graph, entities: pl.Series) -> Mask:
    return np.bincount(entities.to_numpy(), minlength=len(graph)) > 0


def _typed(graph: Graph, types: list[str]) -> Mask:
    return _marked(graph, graph.types.filter(pl.col("type").is_in(types))["entity"])


def _edges(graph: Graph, *relations: str) -> pl.DataFrame:
    return graph.relations.filter(pl.col("relation").is_in(relations))


def _expressions(graph: Graph, is_blank: Mask, of_schema: Mask) -> Mask:
    """The blank nodes of the schema, those that hang from it, and restrictions that were given IRIs."""
    head, tail = (graph.relations[end].to_numpy() for end in ("head", "tail"))
    found = (is_blank & of_schema) | _marked(graph, _edges(graph, f"{OWL}onProperty")["head"]) & ~_is_named(graph)
    reached = of_schema | found
    head, tail = head[is_blank[tail]], tail[is_blank[tail]]
    while len(new := tail[reached[head] & ~reached[tail]]):
        found[new] = reached[new] = True
        head, tail = head[~reached[tail]], tail[~reached[tail]]
    return np.asarray(found)


def _is_named(graph: Graph) -> Mask:
    return _marked(graph, graph.attributes.filter(is_label(pl.col("attribute")))["entity"])


def _only_pointed_at(graph: Graph, of_schema: Mask) -> Mask:
    """IRIs of which the file says nothing, and that no individual points at."""
    from_individuals = graph.relations.filter(~of_schema[graph.relations["head"].to_numpy()])["tail"]
    spoken_of = graph.attributes["entity"], graph.relations["head"], graph.types["entity"], from_individuals
    return ~_marked(graph, pl.concat(spoken_of))


def _direct(graph: Graph, expressions: Mask) -> pl.DataFrame:
    """The relations, with each class expression replaced by the terms in it, and SKOS's hierarchy in one direction."""
    relation, relations = pl.col("relation"), graph.relations
    narrower = _edges(graph, f"{SKOS}narrower").select(head="tail", relation=pl.lit(BROADER), tail="head")
    found = [relations.filter(relation != f"{SKOS}narrower"), narrower]
    inner = relations.filter(expressions[relations["head"].to_numpy()]).rename({"relation": "step", "tail": "next"})
    properties = inner.filter(step=f"{OWL}onProperty").select("head", property=pl.lit(graph.ids).gather("next"))
    inner = inner.join(properties, on="head", how="left")
    # A class that is defined by an expression is a subclass of its parts.
    paths = _edges(graph, SUBCLASS_OF, f"{OWL}equivalentClass", f"{OWL}intersectionOf", DOMAIN, RANGE)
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


def _succession(graph: Graph, is_term: Mask) -> tuple[Mask, Index]:
    """Which terms are deprecated, and for each entity the term that now stands for it, which is mostly itself."""
    attribute, value = pl.col("attribute"), pl.col("value")
    flagged = (attribute == f"{OWL}deprecated") & value.str.to_lowercase().is_in(["true", "1"])
    retired = graph.relations.filter(pl.lit(graph.ids).gather("tail").str.starts_with(f"{OBO_IN_OWL}Obsolete"))
    is_deprecated = _marked(graph, pl.concat([graph.attributes.filter(flagged)["entity"], retired["head"]]))
    is_deprecated |= _typed(graph, [DEPRECATED, f"{OWL}DeprecatedProperty"])

    written = graph.attributes.filter(attribute.is_in(_REPLACED_BY))
    iris = written["value"].str.replace(r"^([A-Za-z]+):(\w+)$", f"{OBO}${{1}}_${{2}}")  # OBO writes GO:0005623
    successions = pl.concat(
        [
            _edges(graph, *_REPLACED_BY).select("head", "tail"),
            _edges(graph, f"{DCTERMS}replaces").select(head="tail", tail="head"),
            written.select(head="entity", tail=graph.positions(iris)).filter(pl.col("tail") >= 0),
        ]
    ).unique()
    is_deprecated |= _marked(graph, successions["head"])
    old, new = successions.filter(pl.len().over("head") == 1).to_numpy().T  # a term that was split has no one heir
    heir = own = np.arange(len(graph), dtype=np.int32)
    (step := own.copy())[old] = np.where(is_term[old] & is_term[new], new, old)
    for _ in range(LONGEST_SUCCESSION):
        heir = step[heir]
    return is_deprecated & is_term, np.where(step[heir] == heir, heir, own)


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


def _unread_imports(graph: Graph) -> list[str]:
    imported = _edges(graph, f"{OWL}imports")["tail"].unique().sort().to_numpy()
    is_here = _typed(graph, [f"{OWL}Ontology"]) | _marked(graph, _edges(graph, f"{OWL}versionIRI")["tail"])
    if not (unread := graph.ids.gather(imported[~is_here[imported]]).to_list()):
        return []
    listed = ", ".join(unread[:3]) + f" and {len(unread) - 3} more" * (len(unread) > 3)
    return [
        f"Warning: {graph.name} has owl:imports that were not read: {listed}. "
        "To include their terms, merge them into the file, as `robot merge` does."
    ]
