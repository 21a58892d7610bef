"""The built-in vocabulary of OWL, RDFS, SKOS and OBO, and the kinds of entity that it declares."""

from __future__ import annotations

from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samewise.core.graph import Graph

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
DCTERMS = "http://purl.org/dc/terms/"

SUBCLASS_OF, SUBPROPERTY_OF, BROADER = f"{RDFS}subClassOf", f"{RDFS}subPropertyOf", f"{SKOS}broader"
DOMAIN, RANGE = f"{RDFS}domain", f"{RDFS}range"


class Kind(IntEnum):
    """All but individuals are terms. Of two declarations, the later kind holds."""

    INDIVIDUAL = 0
    PROPERTY = 1  # of either sort
    OBJECT_PROPERTY = 2
    DATA_PROPERTY = 3
    CONCEPT = 4
    CLASS = 5


Kinds = NDArray[np.int8]

PROPERTIES = Kind.PROPERTY, Kind.OBJECT_PROPERTY, Kind.DATA_PROPERTY
DECLARATIONS = {
    Kind.PROPERTY: [f"{RDF}Property", f"{OWL}FunctionalProperty", f"{OWL}DeprecatedProperty"],
    Kind.OBJECT_PROPERTY: [
        f"{OWL}{sort}Property" for sort in ("Object", "InverseFunctional", "Transitive", "Symmetric")
    ],
    Kind.DATA_PROPERTY: [f"{OWL}DatatypeProperty"],
    Kind.CONCEPT: [f"{SKOS}Concept"],
    Kind.CLASS: [f"{OWL}Class", f"{RDFS}Class", f"{OWL}DeprecatedClass"],
}
_IMPLIED = {  # for the subject of a relation
    Kind.PROPERTY: [SUBPROPERTY_OF, DOMAIN, RANGE],
    Kind.CONCEPT: [BROADER, f"{SKOS}narrower", f"{SKOS}topConceptOf", f"{SKOS}inScheme"],
    Kind.CLASS: [SUBCLASS_OF],
}


def kinds_of(graph: Graph) -> Kinds:
    kinds = np.zeros(len(graph), np.int8)
    for frame, subject, column, meanings in (
        (graph.relations, "head", "relation", _IMPLIED),
        (graph.types, "entity", "type", DECLARATIONS),
    ):
        telling = frame.filter(pl.col(column).is_in([iri for iris in meanings.values() for iri in iris]))
        for kind, iris in meanings.items():
            kinds[telling.filter(pl.col(column).is_in(iris))[subject].to_numpy()] = kind
    return kinds


def are_alike(left: Kinds, right: Kinds) -> NDArray[np.bool_]:
    """Whether entities of these kinds can be the same. A concept may be what others call a class or an individual."""
    is_property = np.isin(left, PROPERTIES), np.isin(right, PROPERTIES)
    is_open = np.isin(left, (Kind.PROPERTY, Kind.CONCEPT)) | np.isin(right, (Kind.PROPERTY, Kind.CONCEPT))
    return np.asarray((left == right) | (is_open & (is_property[0] == is_property[1])))


def equivalences(pairs: pl.DataFrame, sources: tuple[Graph, Graph] | None) -> pl.Series:
    """The predicate that says of each `left` and `right` id that they are the same. OWL's join only two of a kind."""
    left = right = np.zeros(pairs.height, np.int8)
    if sources:
        ends = zip(sources, (pairs["left"], pairs["right"]), strict=True)
        left, right = (kinds_of(graph)[graph.positions(ids)] for graph, ids in ends)
    cases = {
        f"{OWL}sameAs": (left == Kind.INDIVIDUAL) & (right == Kind.INDIVIDUAL),
        f"{OWL}equivalentClass": (left == Kind.CLASS) & (right == Kind.CLASS),
        f"{OWL}equivalentProperty": np.isin(left, PROPERTIES) & np.isin(right, PROPERTIES),
        f"{SKOS}exactMatch": np.ones(len(left), bool),
    }
    return pl.Series("predicate", list(cases)).gather(np.argmax(list(cases.values()), axis=0))
