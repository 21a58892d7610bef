"""Like aligns with like: the terms of two ontologies with each other, and their individuals with each other."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from samewise.core.graph import only
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.vocabulary import Kind, kinds_of
from samewise.decide.cardinality import Cardinality
from samewise.score.problem import Method, Problem, Scores
from samewise.score.terms import align_terms


def align_by_kind(problem: Problem, align_records: Method) -> Scores:
    terms = _terms(problem)
    if not any(side.any() for side in terms):
        return align_records(problem)
    parts = (align_terms, terms), (align_records, (~terms[0], ~terms[1]))
    found = [align(part) for align, chosen in parts if (part := _among(problem, chosen))]
    if not found:
        nothing = np.zeros(0)
        return Scores(Pairs.none(problem.shape), nothing, nothing, {}, problem.cardinality or Cardinality.ONE_TO_ONE)
    scores = _together(found)
    if problem.model_options.save_model and not scores.model:
        return replace(scores, warnings=("No model was saved: the terms of ontologies are compared without one.",))
    return scores


def _terms(problem: Problem) -> tuple[Mask, Mask]:
    """The entities to be compared as terms. The others are records.

    A thesaurus may list the very things that a graph has as individuals, and a table's rows may be anything.
    """
    graphs = problem.left, problem.right
    kinds = [kinds_of(graph) * graph.alignable for graph in graphs]
    is_ontology = [2 * np.count_nonzero(own) > graph.alignable.sum() for own, graph in zip(kinds, graphs, strict=True)]
    terms = [(own > 0) & ((own != Kind.CONCEPT) | all(is_ontology)) for own in kinds]
    for side in (0, 1):
        if not terms[1 - side].any() and (is_ontology[side] or problem.has_table):
            terms[side] = np.zeros_like(terms[side])
    return terms[0], terms[1]


def _among(problem: Problem, chosen: tuple[Mask, Mask]) -> Problem | None:
    if chosen[0][problem.left.alignable].all() and chosen[1][problem.right.alignable].all():
        return problem
    left, right = only(problem.left, chosen[0]), only(problem.right, chosen[1])
    seeds = problem.known[chosen[0][problem.known.left] & chosen[1][problem.known.right]]
    return (
        replace(problem, left=left, right=right, seeds=seeds)
        if left.alignable.any() and right.alignable.any()
        else None
    )


def _together(found: list[Scores]) -> Scores:
    """The attributes are paired anew for the evidence, as each part has numbered its values in its own way."""
    pairs = Pairs.union(*(scores.pairs for scores in found))
    places = [pairs.positions_in(scores.pairs) for scores in found]

    def united(parts: list[Floats | None]) -> Floats:
        spread = [np.append(own, 0)[at] for own, at in zip(parts, places, strict=True) if own is not None]
        return np.asarray(np.sum(spread, axis=0))

    names = dict.fromkeys(name for scores in found for name in scores.channels)
    return replace(
        found[-1],
        pairs=pairs,
        score=united([scores.score for scores in found]),
        confidence=united([scores.confidence for scores in found]),
        channels={name: united([scores.channels.get(name) for scores in found]) for name in names},
        comparisons=None,
        signs=None,
    )
