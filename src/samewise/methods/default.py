"""The default method: no labels, no training, no model to download."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from samewise.channels.comparing import EQUAL, Comparison
from samewise.channels.disagreement import agreeing_share, field_scores, not_lookalikes
from samewise.channels.fields import pair_fields
from samewise.channels.structure import DenseChannel, StructureChannels
from samewise.channels.text import TextChannels
from samewise.channels.vectors import Channel
from samewise.decide.cardinality import Cardinality
from samewise.decide.confidence import Belief, believe
from samewise.decide.overlap import DOUBTED, LITTLE_OVERLAP, doubted_by_overlap
from samewise.decide.repeats import find_cardinality
from samewise.methods.base import Problem, Scores
from samewise.search.blocks import each
from samewise.search.pairs import Floats, Mask, Pairs
from samewise.search.rivals import among_best

WEIGHTS = {"name": 1.0, "words": 0.6, "values": 0.6, "neighbours": 0.4, "relations": 0.9, "roles": 0.4, "two hops": 0.3}
SEARCHED = ("name", "words", "values", "neighbours", "relations")
NEAREST = 12  # of each entity in each channel
KEPT = 20  # of each entity between rounds
COMPARED = 10  # of each entity, field by field
ROUNDS = 9
WEAKEST_ANCHOR = 0.1
DOUBT = 0.3
REFITS = 2


def align(problem: Problem) -> Scores:
    run = _Run(problem)
    text = TextChannels(problem.values)
    structure = StructureChannels(*problem.edges, problem.shape) if all(e.relations for e in problem.edges) else None
    rounds = ROUNDS if structure else 2
    for done in range(rounds):
        problem.progress("Matching", done, rounds + 1)
        channels: dict[str, Channel | DenseChannel] = {}
        if done == 0:
            channels |= text.weighted(text.even_weights())
        elif done == min(2, rounds - 1) and len(run.matches):
            channels |= text.weighted(text.reliabilities(run.matches))
        if structure:
            channels |= structure.anchored(*run.anchors)
        run.rescore(channels)
    problem.progress("Matching", rounds, rounds + 1)
    scores = run.compare_fields()
    problem.progress("Matching", rounds + 1, rounds + 1)
    return scores


class _Run:
    """The candidates, their scores and the belief in them, as they change from round to round."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.known = problem.seeds.union(problem.same_iris)
        self.counts = int(problem.left.alignable.sum()), int(problem.right.alignable.sum())
        self.constraints = [Comparison(problem.values, field) for field in problem.must_agree]
        self.cardinality = problem.cardinality or Cardinality.ONE_TO_ONE
        self.channels: dict[str, Channel | DenseChannel] = {}
        self.pairs = self.known
        self.parts: dict[str, Floats] = {}
        self.belief = Belief(np.ones(len(self.known)), np.ones(len(self.known)))

    @property
    def score(self) -> Floats:
        return sum(self.parts.values(), np.zeros(len(self.pairs), np.float32))

    @property
    def matches(self) -> Pairs:
        return self.pairs[self.belief.confidence > 0.5]

    @property
    def anchors(self) -> tuple[Pairs, Floats]:
        weight = self.belief.share * (DOUBT + (1 - DOUBT) * self.belief.trust)
        chosen = weight > WEAKEST_ANCHOR
        return self.pairs[chosen], weight[chosen]

    def rescore(self, fresh: Mapping[str, Channel | DenseChannel]) -> None:
        """Search the fresh channels, and score the candidates in all."""
        self.channels.update(fresh)
        k = NEAREST * (4 if self.constraints else 1)  # most of what is found will then be ruled out
        searched = [channel for name, channel in fresh.items() if name in SEARCHED and isinstance(channel, Channel)]
        pairs = self.pairs.union(*each(lambda channel: channel.nearest(k), searched))
        self.pairs = pairs[self._allowed(pairs)]
        self.parts = {name: WEIGHTS[name] * channel.similarity(self.pairs) for name, channel in self.channels.items()}
        self._keep(among_best(self.pairs, self.score, KEPT))
        self._believe()

    def compare_fields(self) -> Scores:
        problem, matches = self.problem, self.matches
        kept = self._keep(among_best(self.pairs, self.score, COMPARED) | (self.belief.share > WEAKEST_ANCHOR))
        confidence = self.belief.confidence[kept]
        given = list(dict.fromkeys(problem.column_pairs + problem.must_agree))
        fields = pair_fields(problem.values, matches, given, tables=problem.has_table)
        comparisons = tuple(each(lambda field: Comparison(problem.values, field), fields))
        levels = each(lambda comparison: comparison.levels(self.pairs.left, self.pairs.right), comparisons)
        telltales: list[tuple[int, int]] = []
        for _ in range(REFITS if comparisons else 0):
            self.parts["fields"] = field_scores(comparisons, levels, confidence)
            self._believe()
            genuine, telltales = not_lookalikes(levels, self.score, self.belief.confidence, self.belief.share < 0.1)
            confidence = self.belief.confidence * np.where(self._is_known(), 1, genuine)
        warnings = [
            f"Pairs that differ in both {fields[a].name} and {fields[b].name} were not matched: such look-alikes are common here."
            for a, b in telltales[:1]
        ]
        likeness = [self.parts[name] / WEIGHTS[name] for name in ("name", "words", "values") if name in self.parts]
        doubted = doubted_by_overlap(
            confidence,
            self._is_known(),
            np.mean(likeness, axis=0) if likeness else np.zeros(len(confidence)),
            agreeing_share(comparisons, levels, len(confidence)),
            min(self.counts),
        )
        if doubted.any():
            warnings.append(LITTLE_OVERLAP.format(count=np.count_nonzero(doubted)))
        confidence = np.where(doubted, confidence * DOUBTED, confidence)
        return Scores(self.pairs, self.score, confidence, self.parts, self.cardinality, warnings=tuple(warnings), comparisons=comparisons)

    def _allowed(self, pairs: Pairs) -> Mask:
        allowed = ~pairs.within(self.problem.rejected)
        for constraint in self.constraints:
            allowed &= constraint.levels(pairs.left, pairs.right) <= EQUAL
        return allowed | pairs.within(self.known) if self.constraints else allowed

    def _keep(self, chosen: Mask) -> Mask:
        chosen = chosen | self._is_known()
        self.pairs = self.pairs[chosen]
        self.parts = {name: part[chosen] for name, part in self.parts.items()}
        return chosen

    def _is_known(self) -> Mask:
        is_known = np.zeros(len(self.pairs) + 1, bool)
        is_known[self.known.positions_in(self.pairs)] = True
        return is_known[:-1]

    def _believe(self) -> None:
        score = self.score
        self.cardinality = self.problem.cardinality or find_cardinality(self.pairs, score)
        self.belief = believe(self.pairs, score, self._is_known(), self.cardinality, self.counts)
