"""The default method: no labels, no training, no model to download."""

from __future__ import annotations

from samewise.compare.comparing import Comparison
from samewise.core.blocks import each
from samewise.profile.fields import pair_fields
from samewise.score.problem import Problem, Scores
from samewise.score.rounds import match_in_rounds
from samewise.score.weighing import Weighing

COMPARED = 6  # candidates of each entity that are compared field by field


def align(problem: Problem) -> Scores:
    candidates = match_in_rounds(problem)
    problem.progress("Comparing", 0, 1)
    fields = pair_fields(problem.values, candidates.matches, problem.given_fields, tables=problem.has_table)
    comparisons = tuple(each(lambda field: Comparison(problem.values, field), fields))
    candidates.keep_best(COMPARED)
    weighed = Weighing(candidates, comparisons).weigh()
    problem.progress("Comparing", 1, 1)
    return Scores(
        candidates.pairs,
        candidates.score,
        weighed.confidence,
        candidates.parts,
        candidates.cardinality,
        warnings=weighed.warnings,
        doubted=candidates.pairs[weighed.doubted],
        comparisons=comparisons,
    )
