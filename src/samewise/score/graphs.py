"""Graphs with relations: after the rounds, the fields of each pair may raise it or sink it."""

from __future__ import annotations

import numpy as np

from samewise.compare.comparing import Comparison
from samewise.compare.fellegi_sunter import FieldLevels, MatchWeights
from samewise.core.blocks import each
from samewise.profile.fields import pair_fields
from samewise.score.fitting import model_of
from samewise.score.problem import Problem, Scores
from samewise.score.rounds import match_in_rounds

COMPARED = 6  # candidates of each entity that are compared field by field
RATIO_WEIGHT = 0.015  # for a unit of match weight; low, as the cosines have counted agreement already
SURPRISE_WEIGHT = 0.05
VETO = -3  # the match weight under which the confidence falls, whatever the neighbours say


def align_graphs(problem: Problem) -> Scores:
    candidates = match_in_rounds(problem)
    problem.progress("Comparing", 0, 1)
    if model := problem.model:
        comparisons = model.comparisons(problem.records)
    else:
        paired = pair_fields(problem.values, candidates.matches, problem.given_fields, tables=False)
        comparisons = each(lambda field: Comparison(problem.records, field), paired)
        model = model_of(problem, comparisons, ())
    candidates.keep_best(COMPARED)
    fields = FieldLevels.of(comparisons, candidates.pairs, informed=False)
    confidence = candidates.belief.confidence
    if comparisons:
        weights = MatchWeights.learned(fields, confidence)
        match_weight = weights.by_level(fields).sum(0)
        candidates.parts["fields"] = RATIO_WEIGHT * match_weight + SURPRISE_WEIGHT * weights.surprise(fields).sum(0)
        candidates.believe()
        plausibility = 2 / (1 + np.exp((VETO - match_weight).clip(0, 50)))
        confidence = np.where(candidates.is_known, 1, candidates.belief.confidence * plausibility)
    problem.progress("Comparing", 1, 1)
    return Scores(
        candidates.pairs,
        candidates.score,
        confidence,
        candidates.parts,
        candidates.cardinality,
        comparisons=tuple(comparisons),
        model=model,
    )
