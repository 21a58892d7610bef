"""The default method: no labels, no training, no model to download."""

from __future__ import annotations

import numpy as np

from samewise.channels.comparing import Comparison, Levels
from samewise.channels.disagreement import FieldEvidence, agreeing_share, look_like_chance, lookalikes
from samewise.channels.fields import pair_fields
from samewise.channels.structure import StructureChannels
from samewise.channels.text import TEXT_CHANNELS, TextChannels
from samewise.channels.types import TypeChannel
from samewise.decide.overlap import DOUBTED, few_enough_for_chance, not_plainly_the_same
from samewise.methods.base import Problem, Scores
from samewise.methods.candidates import Candidates
from samewise.search.blocks import each
from samewise.search.pairs import Floats, Mask

WEIGHTS = {
    "name": 1.0,
    "words": 0.6,
    "values": 0.6,
    "neighbours": 0.4,
    "relations": 0.9,
    "roles": 0.4,
    "two hops": 0.3,
    "classes": 0.5,
}
ROUNDS = 10
SETTLED = 0.005  # the share of new matches at which the rounds end early
REWEIGHING_ROUND = 2  # when the matches so far say which attributes to rely on
KEPT = 12  # candidates of each entity, between rounds
COMPARED = 6  # field by field
REFITS = 2

LOOKALIKES = "Pairs that differ in both {} and {} were not matched, as such look-alikes are common here."
LITTLE_OVERLAP = (
    "The sources share few things or none, and then look-alikes stand out as real matches would. "
    "Pairs sent to review for that reason: {:,}."
)


def align(problem: Problem) -> Scores:
    candidates = _match_in_rounds(problem)
    problem.progress("Comparing", 0, 1)
    fields = pair_fields(problem.values, candidates.matches, problem.given_fields, tables=problem.has_table)
    comparisons = tuple(each(lambda field: Comparison(problem.values, field), fields))
    candidates.keep_best(COMPARED)
    pairs = candidates.pairs
    levels = each(lambda comparison: comparison.levels(pairs.left, pairs.right), comparisons)
    confidence, suspect, warnings = _weigh_fields(candidates, comparisons, levels)

    by_chance = _matched_by_chance(candidates, confidence > 0.5, comparisons, levels)
    if by_chance.any():
        warnings.append(LITTLE_OVERLAP.format(np.count_nonzero(by_chance)))
    problem.progress("Comparing", 1, 1)
    return Scores(
        pairs,
        candidates.score,
        np.where(by_chance, DOUBTED * confidence, confidence),
        candidates.parts,
        candidates.cardinality,
        warnings=tuple(warnings),
        doubted=pairs[suspect | by_chance],
        comparisons=comparisons,
    )


def _match_in_rounds(problem: Problem) -> Candidates:
    """Each round's matches anchor the structure channels of the next."""
    candidates = Candidates(problem, WEIGHTS)
    text = TextChannels(problem.values)
    has_structure = all(edges.relations for edges in problem.edges)
    structure = StructureChannels(*problem.edges, problem.shape) if has_structure else None
    rounds = ROUNDS if structure else 2
    for done in range(rounds):
        problem.progress("Matching", done, rounds)
        if done == 0:
            candidates.search(text.weighted(text.even_weights()))
        elif done == min(REWEIGHING_ROUND, rounds - 1) and text.has_choices and len(candidates.matches):
            candidates.search(text.weighted(text.reliabilities(candidates.matches, problem.given_fields)))
        if structure:
            candidates.search(structure.anchored(*candidates.anchors))
        if done and problem.left.types.height and problem.right.types.height:
            candidates.search({"classes": TypeChannel.anchored(problem.left, problem.right, candidates.matches)})
        before = candidates.matches
        candidates.rescore(KEPT)
        after = candidates.matches
        if done > REWEIGHING_ROUND and np.count_nonzero(~after.within(before)) <= SETTLED * len(after):
            break
    problem.progress("Matching", rounds, rounds)
    return candidates


def _weigh_fields(
    candidates: Candidates, comparisons: tuple[Comparison, ...], levels: list[Levels]
) -> tuple[Floats, Mask, list[str]]:
    """The confidence once the fields have had their say, the look-alikes that would have matched, and a warning."""

    def refit(belief: Floats, without: Mask | None = None) -> Floats:
        evidence = FieldEvidence.learned(comparisons, levels, belief)
        candidates.parts["fields"] = evidence.score
        candidates.believe(without)
        return np.where(candidates.is_known, 1, candidates.belief.confidence * evidence.plausibility)

    confidence = candidates.belief.confidence
    for _ in range(REFITS if comparisons else 0):
        confidence = refit(confidence)
    genuine, telltales = lookalikes(levels, candidates.score, confidence, candidates.belief.share < 0.1)
    suspect = (genuine < 1) & ~candidates.is_known
    if not telltales:
        return confidence, suspect, []
    # Left in, look-alikes would pass for decoys as strong as real matches, and lower the trust in those.
    without = refit(confidence * genuine, suspect)
    on_their_own = confidence * candidates.untaken_share()
    warning = LOOKALIKES.format(*(comparisons[field].field.name for field in telltales[0]))
    return np.where(suspect, on_their_own * genuine, without), suspect & (on_their_own > 0.5), [warning]


def _matched_by_chance(
    candidates: Candidates, matches: Mask, comparisons: tuple[Comparison, ...], levels: list[Levels]
) -> Mask:
    found = matches & ~candidates.is_known
    if not (few_enough_for_chance(matches, min(candidates.counts)) or look_like_chance(comparisons, levels, matches)):
        return np.zeros(len(found), bool)
    cosines = [candidates.parts[name] / WEIGHTS[name] for name in TEXT_CHANNELS if name in candidates.parts]
    if not cosines:  # structure alone spreads from given pairs, and those show that the sources overlap
        return np.zeros(len(found), bool)
    return not_plainly_the_same(found, np.mean(cosines, axis=0), agreeing_share(comparisons, levels, len(found)))
