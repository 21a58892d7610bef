"""The default method: no labels, no training, and no model to download unless the user names one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from samewise.core.ends import Ends
from samewise.core.logistic import expit
from samewise.core.pairs import Pairs
from samewise.decide.cardinality import Cardinality
from samewise.decide.repeats import cardinality_by_confidence, levelled, under_cardinality, without_crowds
from samewise.score.classes import by_classes
from samewise.score.fitting import compared_problem
from samewise.score.graphs import align_graphs
from samewise.score.languages import encoder_advice
from samewise.score.ontologies import align_by_kind
from samewise.score.opinions import with_opinions
from samewise.score.problem import REST, Problem, Scores

LOOKALIKES = (
    "Pairs that differ in one and the same way, far oftener than slips explain: {:,}. They may be look-alikes, such as "
    "relatives or two models of a product, and go to review."
)


def align(problem: Problem) -> Scores:
    scores = align_by_kind(problem, _align_individuals)
    return replace(scores, notes=(*scores.notes, *encoder_advice(problem, scores)))


def _align_individuals(problem: Problem) -> Scores:
    if problem.has_structure:
        return align_graphs(problem)
    return by_classes(problem, lambda typed: with_opinions(typed, score_records))


def score_records(problem: Problem, wanted: Pairs | None = None) -> Scores:
    """By the values alone. The `wanted` pairs are among the candidates."""
    model, comparisons, compared = compared_problem(problem, wanted)
    problem.progress("Scoring", 0, 1)
    scored, model = model.score(compared, problem.known)
    ends, log_odds = Ends(compared.pairs, problem.within), scored.log_odds
    channels: dict[str, np.ndarray] = {}
    for comparison, weights in zip(comparisons, scored.field_weights, strict=True):
        channels[comparison.field.name] = channels.get(comparison.field.name, 0) + weights
    channels[REST] = log_odds - scored.field_weights.sum(0)
    confidence, cardinality, doubted = expit(log_odds), Cardinality.MANY_TO_MANY, None
    notes: tuple[str, ...] = ()
    if not problem.within:
        confidence, crowded = without_crowds(ends, confidence, compared.features["similarity"].astype(np.float32))
        doubted = crowded.union(scored.lookalikes)
        has_more = compared.features["all words: unmatched"] > 0
        says_more = has_more & ~has_more[::-1]
        if problem.cardinality:
            cardinality = problem.cardinality
        else:
            cardinality, notes = cardinality_by_confidence(ends, confidence, says_more)
        confidence = under_cardinality(ends, levelled(ends, confidence, says_more, cardinality), cardinality)
    problem.progress("Scoring", 1, 1)
    return Scores(
        compared.pairs,
        log_odds,
        confidence,
        channels,
        cardinality,
        notes,
        warnings=(LOOKALIKES.format(len(scored.lookalikes)),) * (len(scored.lookalikes) > 0),
        doubted=doubted,
        comparisons=tuple(comparisons),
        model=model,
        signs=scored.signs,
    )
