"""From a problem to its compared pairs, and to the Model of its records."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from samewise.blocking.candidates import among_nearest, nearest_pairs, promising, similarity
from samewise.compare.comparing import Comparison
from samewise.compare.features import Compared
from samewise.core.blocks import both, each
from samewise.core.checkpoints import Checkpoint
from samewise.core.ends import Ends
from samewise.core.pairs import Floats, Pairs
from samewise.profile.bags import KINDS
from samewise.profile.fields import Field, own_fields, pair_fields
from samewise.score.model import Model
from samewise.score.problem import Problem
from samewise.score.setting import Setting

CONSTRAINED_BREADTH = 4  # under --must-agree, most of what a search finds is ruled out
LIKELY = 0.3  # the quantile of the mutually best pairs from which they show how columns pair


def compared_problem(problem: Problem, wanted: Pairs | None = None) -> tuple[Model, list[Comparison], Compared]:
    records, wanted = problem.records, problem.known.union(wanted) if wanted else problem.known
    each(records.weights, KINDS)
    found = Checkpoint("candidates", problem, problem.within, wanted)
    candidates, _ = both(lambda: found.kept(lambda: _candidates(problem, wanted)), lambda: records.words)
    pairs, score = candidates
    if model := problem.model:
        model = replace(
            model, setting=replace(model.setting, cardinality=problem.cardinality or model.setting.cardinality)
        )
        comparisons = model.comparisons(records)
    else:
        comparisons = each(lambda field: Comparison(records, field), _fields(problem, pairs, score))
        model = model_of(problem, comparisons, KINDS)

    def compare() -> Compared:
        problem.progress("Matching", 1, 2)
        is_worth = promising(Ends(pairs, problem.within), score) | pairs.within(wanted)
        return model.compare(records, comparisons, pairs, score, is_worth)

    compared = Checkpoint("compared", problem, problem.within, wanted).kept(compare)
    problem.progress("Matching", 2, 2)
    return model, comparisons, compared


def model_of(problem: Problem, comparisons: list[Comparison], kinds: tuple[str, ...]) -> Model:
    left, right = (int(graph.alignable.sum()) for graph in (problem.left, problem.right))
    return Model(
        Setting((left, right), problem.within, cardinality=problem.cardinality),
        (problem.values.left.schema, problem.values.right.schema),
        {kind: problem.records.frequencies(kind) for kind in kinds},
        tuple(each(lambda comparison: comparison.profile, comparisons)),
    )


def _candidates(problem: Problem, wanted: Pairs) -> tuple[Pairs, Floats]:
    problem.progress("Matching", 0, 2)
    pairs = nearest_pairs(problem.records, CONSTRAINED_BREADTH if problem.must_agree else 1).union(wanted)
    pairs = pairs[problem.allowed(pairs)]
    score = similarity(problem.records, pairs)
    kept = np.flatnonzero(among_nearest(Ends(pairs, problem.within), score) | pairs.within(wanted))
    return pairs[kept], score[kept]


def _fields(problem: Problem, pairs: Pairs, score: Floats) -> list[Field]:
    if problem.within:
        return own_fields(problem.values, problem.given_fields)
    likely = np.asarray((score > Ends(pairs, within=False).best_rival(score, 0)).all(0))
    if not likely.any():  # as where every record has a copy
        likely = Ends(pairs, within=False).among_best(score, (1, 0))
    if likely.any():
        likely &= score >= np.quantile(score[likely], LIKELY)
    return pair_fields(
        problem.values, pairs[likely].union(problem.known), problem.given_fields, tables=problem.has_table
    )
