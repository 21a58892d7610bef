"""The default method: no labels, no training, no model to download."""

from __future__ import annotations

import numpy as np

from samewise.channels.comparing import Comparison
from samewise.channels.fields import pair_fields
from samewise.channels.places import place_channel
from samewise.channels.structure import StructureChannels
from samewise.channels.text import TextChannels
from samewise.channels.types import TypeChannel
from samewise.methods.base import Problem, Scores
from samewise.methods.candidates import Candidates
from samewise.methods.weighing import Weighing
from samewise.search.blocks import each

WEIGHTS = {
    "name": 1.0,
    "words": 0.6,
    "values": 0.6,
    "codes": 0.5,
    "place": 0.8,
    "neighbours": 0.4,
    "relations": 0.9,
    "roles": 0.4,
    "two hops": 0.3,
    "classes": 1.5,
}
ROUNDS = 10
SETTLED = 0.005  # the share of new matches at which the rounds end early
REWEIGHING_ROUND = 2  # when the matches so far say which attributes to rely on
KEPT = 12  # candidates of each entity, between rounds
COMPARED = 6  # field by field


def align(problem: Problem) -> Scores:
    candidates = _match_in_rounds(problem)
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


def _match_in_rounds(problem: Problem) -> Candidates:
    """Each round's matches anchor the structure channels of the next."""
    candidates = Candidates(problem, WEIGHTS)
    text = TextChannels(problem.values)
    structure = StructureChannels(*problem.edges, problem.shape) if problem.has_structure else None
    rounds = ROUNDS if structure else 2
    for done in range(rounds):
        problem.progress("Matching", done, rounds)
        before = candidates.matches
        if done == 0:
            candidates.search(text.weighted(text.even_weights()) | place_channel(problem.values))
        elif done == min(REWEIGHING_ROUND, rounds - 1) and text.has_choices and len(before):
            candidates.search(text.weighted(text.reliabilities(before, problem.given_fields)))
        if structure:
            candidates.search(structure.anchored(*candidates.anchors))
        if done and problem.left.types.height and problem.right.types.height:
            candidates.search({"classes": TypeChannel.anchored(problem.left, problem.right, before)})
        candidates.rescore(KEPT)
        after = candidates.matches
        if done > REWEIGHING_ROUND and np.count_nonzero(~after.within(before)) < SETTLED * len(after):
            break
    problem.progress("Matching", rounds, rounds)
    return candidates
