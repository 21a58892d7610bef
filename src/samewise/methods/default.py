"""The default method: no labels, no training, no model to download."""

from __future__ import annotations

import numpy as np

from samewise.channels.comparing import Comparison, Levels
from samewise.channels.disagreement import agreeing_share, field_scores, lookalikes
from samewise.channels.fields import pair_fields
from samewise.channels.structure import StructureChannels
from samewise.channels.text import TextChannels
from samewise.decide.overlap import DOUBTED, doubted_by_overlap
from samewise.methods.base import Problem, Scores
from samewise.methods.candidates import Candidates
from samewise.search.blocks import each
from samewise.search.pairs import Floats

WEIGHTS = {"name": 1.0, "words": 0.6, "values": 0.6, "neighbours": 0.4, "relations": 0.9, "roles": 0.4, "two hops": 0.3}
ROUNDS = 9
REWEIGHING_ROUND = 2  # when the matches so far say which attributes to rely on
KEPT = 20  # candidates of each entity, between rounds
COMPARED = 10  # field by field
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

    by_chance = doubted_by_overlap(
        confidence,
        candidates.is_known,
        _likeness(candidates),
        agreeing_share(comparisons, levels, len(pairs)),
        min(candidates.counts),
    )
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
        candidates.rescore(KEPT)
    problem.progress("Matching", rounds, rounds)
    return candidates


def _weigh_fields(
    candidates: Candidates, comparisons: tuple[Comparison, ...], levels: list[Levels]
) -> tuple[Floats, np.ndarray, list[str]]:
    """The confidence once the fields have had their say, the look-alikes that would have matched, and a warning."""
    for _ in range(REFITS if comparisons else 0):
        candidates.parts["fields"] = field_scores(comparisons, levels, candidates.belief.confidence)
        candidates.believe()
    before = candidates.belief
    genuine, telltales = lookalikes(levels, candidates.score, before.confidence, before.share < 0.1)
    suspect = (genuine < 1) & ~candidates.is_known
    if not telltales:
        return before.confidence, suspect, []
    # Left in, look-alikes would pass for decoys as strong as real matches, and lower the trust in those.
    candidates.parts["fields"] = field_scores(comparisons, levels, before.confidence * genuine)
    candidates.believe(without=suspect)
    after = candidates.belief
    untaken = candidates.untaken_share()
    confidence = np.where(suspect, before.confidence * genuine * untaken, after.confidence)
    warning = LOOKALIKES.format(*(comparisons[field].field.name for field in telltales[0]))
    return confidence, suspect & (before.confidence * untaken > 0.5), [warning]


def _likeness(candidates: Candidates) -> Floats:
    """The mean cosine of the channels of values."""
    cosines = [
        candidates.parts[name] / WEIGHTS[name] for name in ("name", "words", "values") if name in candidates.parts
    ]
    return np.mean(cosines, axis=0) if cosines else np.zeros(len(candidates.pairs))
