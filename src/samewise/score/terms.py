"""The terms of two ontologies. Each round's matches teach the next which words and which places correspond."""

from __future__ import annotations

import numpy as np
import polars as pl

from samewise.blocking.candidates import nearest_pairs
from samewise.compare.hierarchy import Hierarchy, compare_places
from samewise.compare.records import Records
from samewise.compare.references import REFERRING, definitions, same_references
from samewise.compare.structure import StructureChannels
from samewise.compare.terms import compare_names
from samewise.compare.thesaurus import Thesaurus
from samewise.core.graph import Graph, Index
from samewise.core.logistic import expit
from samewise.core.pairs import Floats, Mask, Pairs, unordered
from samewise.core.rivals import among_best
from samewise.core.vocabulary import PROPERTIES, are_alike, kinds_of
from samewise.decide.assignment import marginals
from samewise.decide.cardinality import Cardinality
from samewise.profile.ontologies import DEPRECATED
from samewise.profile.term_names import TermNames
from samewise.score.languages import meaning_of, two_languages
from samewise.score.problem import Problem, Scores

WEIGHTS = {  # in log odds, beside those of the names
    "ancestors": 1.5,
    "relations": 1.2,
    "two hops": 2.0,
    "domain and range": 2.0,
    "property": -1.5,  # its name is a word or two that many ontologies use in their own way
    "definition": 2.0,
    "deprecated": -2.0,
}
REFERRED = 2.0  # the log odds of two terms with the same reference, at least; and what that adds, at least
ROUNDS = 3
KEPT = 6  # candidates of each term
WEAKEST_ANCHOR = 0.1
CERTAIN = 40.0
DECIMALS = 3  # so that the order of a sum cannot break a tie


def align_terms(problem: Problem) -> Scores:
    """All entities of the problem are terms."""
    graphs, cardinality = (problem.left, problem.right), problem.cardinality or Cardinality.ONE_TO_ONE
    problem.progress("Matching", 0, ROUNDS)
    names, kinds = TermNames.of(problem.values), [kinds_of(graph) for graph in graphs]
    thesaurus = Thesaurus(names, in_two_languages=bool(two_languages(problem)))
    hierarchies = Hierarchy(problem.left), Hierarchy(problem.right)
    referred, defined = same_references(*graphs), definitions(problem.values)

    pairs = names.of_terms(nearest_pairs(Records(names.values))).union(referred, defined.nearest(KEPT))
    if meaning := meaning_of(problem):
        pairs = pairs.union(meaning.nearest(2 * KEPT))
    pairs = pairs[are_alike(kinds[0][pairs.left], kinds[1][pairs.right])].union(problem.known)
    pairs = pairs[problem.allowed(pairs)]
    anchors = problem.known
    belief: Floats = np.ones(len(anchors))
    for done in range(1, ROUNDS + 1):
        by_names = compare_names(names, hierarchies, thesaurus.similarity(anchors[belief > 0.5]), pairs)
        is_property = np.isin(kinds[0][pairs.left], PROPERTIES)
        signs = {
            **compare_places(*hierarchies, anchors, belief, pairs),
            **{name: part * ~is_property for name, part in _by_neighbours(problem, anchors, belief, pairs).items()},
            "property": is_property,
            "definition": defined.similarity(pairs),
            "deprecated": _is_deprecated(problem.left, pairs.left) != _is_deprecated(problem.right, pairs.right),
        }
        parts = {"names": by_names} | ({"meaning": (meaning.log_odds(pairs) - by_names).clip(0)} if meaning else {})
        parts["reference"] = pairs.within(referred) * (REFERRED - np.sum(list(parts.values()), axis=0)).clip(REFERRED)
        parts |= {name: WEIGHTS[name] * signs[name] for name in WEIGHTS if name in signs}
        log_odds, known = np.sum(list(parts.values()), axis=0).round(DECIMALS), pairs.within(problem.known)
        confidence = marginals(pairs, np.where(known, CERTAIN, log_odds), cardinality)
        scores = Scores(pairs, log_odds, confidence, parts, cardinality, assumes_cardinality=True)
        anchors, belief = pairs[confidence > WEAKEST_ANCHOR], confidence[confidence > WEAKEST_ANCHOR]
        pairs = pairs[among_best(pairs, log_odds, KEPT) | known]
        problem.progress("Matching", done, ROUNDS)
    return scores


def duplicate_terms(problem: Problem, pairs: Pairs) -> Floats:
    """The chance of each pair within one ontology. One that relates two terms, or files them apart, means two."""
    names, hierarchy = TermNames.of(problem.values), Hierarchy(problem.left)
    similarity = Thesaurus(names).similarity(Pairs.none(problem.shape))
    log_odds = compare_names(names, (hierarchy, hierarchy), similarity, pairs)
    everyone = np.arange(len(problem.left))
    places = compare_places(
        hierarchy, hierarchy, Pairs.of(everyone, everyone, problem.shape), np.ones(len(everyone)), pairs
    )
    log_odds += sum(WEIGHTS[name] * sign.clip(max=0) for name, sign in places.items())
    related = problem.left.relations.filter(~pl.col("relation").str.contains(REFERRING))
    apart = unordered(related["head"].to_numpy(), related["tail"].to_numpy(), len(everyone))
    return expit(log_odds) * ~pairs.within(apart)


def _by_neighbours(problem: Problem, anchors: Pairs, belief: Floats, pairs: Pairs) -> dict[str, Floats]:
    if not (problem.has_structure and len(anchors)):
        return {}
    channels = StructureChannels(*problem.edges).anchored(anchors, belief)
    return {name: channel.similarity(pairs) for name, channel in channels.items() if name in WEIGHTS}


def _is_deprecated(graph: Graph, entities: Index) -> Mask:
    return np.isin(entities, graph.types.filter(type=DEPRECATED)["entity"].to_numpy())
