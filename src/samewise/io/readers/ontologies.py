"""Which nodes of an ontology are its terms. RDF spreads a term over many more: synonyms, restrictions and axioms."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from samewise.core.graph import Graph, Index
from samewise.core.pairs import Mask
from samewise.core.vocabulary import DCTERMS, OBO, OBO_IN_OWL, OWL, RDF, RDFS, SKOS, SKOS_XL, XSD, Kinds, kinds_of

SWRL = "http://www.w3.org/2003/11/swrl"
_BUILT_IN = RDF, RDFS, OWL, XSD, SKOS, SKOS_XL, OBO_IN_OWL, SWRL
_TEXT_NODES = [f"{SKOS_XL}Label", *(OBO_IN_OWL + name for name in ("Synonym", "Definition", "DbXref"))]
_TO_TEXT = rf"^{SKOS_XL}(?:pref|alt|hidden)Label$|^{OBO_IN_OWL}has(?:\w*Synonym|Definition|DbXref)$"
_APPARATUS = [
    *(OWL + name for name in ("Ontology", "Axiom", "Annotation", "AnnotationProperty", "OntologyProperty")),
    *(OWL + name for name in ("Restriction", "AllDisjointClasses", "AllDisjointProperties", "AllDifferent")),
    *(OWL + name for name in ("NegativePropertyAssertion", "DataRange")),
    *(SKOS + name for name in ("ConceptScheme", "Collection", "OrderedCollection")),
    *(f"{OBO_IN_OWL}Subset", f"{OBO_IN_OWL}SynonymType", f"{RDFS}Datatype", f"{SWRL}#Imp", f"{SWRL}#Variable"),
]
_REPLACED_BY = [f"{OBO}IAO_0100001", f"{OBO_IN_OWL}replacedBy", f"{DCTERMS}isReplacedBy"]
_REPLACED_BY += [f"{scheme}://schema.org/supersededBy" for scheme in ("http", "https")]
LONGEST_SUCCESSION = 8
IMPORTS_SHOWN = 3


@dataclass(frozen=True, eq=False)
class Nodes:
    """What each node of a graph is to its ontology."""

    kinds: Kinds
    is_text: Mask  # a synonym, label or definition
    is_expression: Mask
    is_foreign: Mask  # an IRI that terms point at, and of which the file says nothing
    is_deprecated: Mask
    heir: Index  # the term that now stands for it, which is mostly itself
    is_hidden: Mask

    @classmethod
    def of(cls, graph: Graph) -> Nodes | None:
        """None for a graph that holds nothing of an ontology."""
        kinds, is_apparatus = kinds_of(graph), typed(graph, _APPARATUS + _TEXT_NODES)
        if not (kinds.any() or is_apparatus.any()):
            return None
        texts = graph.relations.filter(pl.col("relation").str.contains(_TO_TEXT))["tail"]
        is_text = (_marked(graph, texts) & (kinds == 0)) | typed(graph, _TEXT_NODES)
        is_blank, is_built_in = _starting(graph, "_:"), _starting(graph, *_BUILT_IN)
        of_schema = (kinds > 0) | is_apparatus | is_text
        is_expression = _expressions(graph, is_blank, of_schema)
        is_foreign = _only_pointed_at(graph, of_schema | is_expression) & ~is_blank & ~is_built_in
        is_hidden = is_apparatus | is_text | is_expression | is_foreign | is_built_in
        is_deprecated, heir = _succession(graph, ~is_hidden & (kinds > 0))
        is_hidden |= heir != np.arange(len(graph))
        return cls(kinds, is_text, is_expression, is_foreign, is_deprecated, heir, is_hidden)


def with_terms_alone(graph: Graph) -> Graph:
    """With all its statements, but only terms and individuals are aligned."""
    if not (nodes := Nodes.of(graph)):
        return graph
    return replace(graph, alignable=graph.alignable & ~nodes.is_hidden, notes=(*graph.notes, *_unread_imports(graph)))


def typed(graph: Graph, types: list[str]) -> Mask:
    return _marked(graph, graph.types.filter(pl.col("type").is_in(types))["entity"])


def edges(graph: Graph, *relations: str) -> pl.DataFrame:
    return graph.relations.filter(pl.col("relation").is_in(relations))


def _marked(graph: Graph, entities: pl.Series) -> Mask:
    return np.bincount(entities.to_numpy(), minlength=len(graph)) > 0


def _starting(graph: Graph, *prefixes: str) -> Mask:
    return np.asarray(np.any([graph.ids.str.starts_with(prefix).to_numpy() for prefix in prefixes], axis=0))


def _expressions(graph: Graph, is_blank: Mask, of_schema: Mask) -> Mask:
    """The blank nodes of the schema, those that hang from it, and restrictions that were given IRIs."""
    head, tail = (graph.relations[end].to_numpy() for end in ("head", "tail"))
    says_little = ~_marked(graph, graph.attributes.filter(~pl.col("attribute").str.starts_with(OWL))["entity"])
    found = (is_blank & of_schema) | (_marked(graph, edges(graph, f"{OWL}onProperty")["head"]) & says_little)
    reached = of_schema | found
    head, tail = head[is_blank[tail]], tail[is_blank[tail]]
    while len(new := tail[reached[head] & ~reached[tail]]):
        found[new] = reached[new] = True
        head, tail = head[~reached[tail]], tail[~reached[tail]]
    return np.asarray(found)


def _only_pointed_at(graph: Graph, of_schema: Mask) -> Mask:
    from_individuals = graph.relations.filter(~of_schema[graph.relations["head"].to_numpy()])["tail"]
    spoken_of = graph.attributes["entity"], graph.relations["head"], graph.types["entity"], from_individuals
    return ~_marked(graph, pl.concat(spoken_of))


def _succession(graph: Graph, is_term: Mask) -> tuple[Mask, Index]:
    attribute, value = pl.col("attribute"), pl.col("value")
    flagged = (attribute == f"{OWL}deprecated") & value.str.to_lowercase().is_in(["true", "1"])
    retired = graph.relations.filter(_starting(graph, f"{OBO_IN_OWL}Obsolete")[graph.relations["tail"].to_numpy()])
    is_deprecated = _marked(graph, pl.concat([graph.attributes.filter(flagged)["entity"], retired["head"]]))
    is_deprecated |= typed(graph, [f"{OWL}DeprecatedClass", f"{OWL}DeprecatedProperty"])

    written = graph.attributes.filter(attribute.is_in(_REPLACED_BY))
    iris = written["value"].str.replace(r"^([A-Za-z]+):(\w+)$", f"{OBO}${{1}}_${{2}}")  # OBO writes GO:0005623
    successions = pl.concat(
        [
            edges(graph, *_REPLACED_BY).select("head", "tail"),
            edges(graph, f"{DCTERMS}replaces").select(head="tail", tail="head"),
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


def _unread_imports(graph: Graph) -> list[str]:
    imported = edges(graph, f"{OWL}imports")["tail"].unique().sort().to_numpy()
    is_here = typed(graph, [f"{OWL}Ontology"]) | _marked(graph, edges(graph, f"{OWL}versionIRI")["tail"])
    if not (unread := graph.ids.gather(imported[~is_here[imported]]).to_list()):
        return []
    more = f" and {len(unread) - IMPORTS_SHOWN} more" * (len(unread) > IMPORTS_SHOWN)
    return [
        f"Warning: {graph.name} has owl:imports that were not read: {', '.join(unread[:IMPORTS_SHOWN])}{more}. "
        "To include their terms, merge them into the file, as `robot merge` does."
    ]
