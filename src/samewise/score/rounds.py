"""The rounds for graphs with relations: the matches of each anchor and teach the channels of the next."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from samewise.compare.lexicon import Lexicon
from samewise.compare.structure import StructureChannels
from samewise.compare.text import TextChannels
from samewise.compare.traits import Traits
from samewise.compare.types import TypeChannel
from samewise.compare.vectors import Channel, SparseChannel
from samewise.core.blocks import each
from samewise.core.checkpoints import Checkpoint
from samewise.core.pairs import Pairs
from samewise.profile.grids import grid_cells
from samewise.score.candidates import Candidates
from samewise.score.languages import meaning_of
from samewise.score.problem import Problem

Channels = dict[str, Channel]

WEIGHTS = {
    "name": 1.0,
    "words": 0.5,
    "values": 0.5,
    "codes": 0.5,
    "learned spellings": 1.2,
    "meaning": 2.0,  # what an equal name gets from name, words and values
    "place": 0.8,
    "neighbours": 0.4,
    "relations": 0.9,
    "two hops": 0.6,
    "traits": 0.4,
    "classes": 1.5,
    "habits": 1.0,
}
WORDS_BEYOND_NAMES = 0.6  # more weight, as far as the words are not those that the name channel has counted
ROUNDS = 10
SETTLED = 0.005  # the share of new matches at which the rounds end early
REWEIGHING_ROUND = 2  # when the matches so far say which attributes to rely on
LEARNING_ROUNDS = (2, 5, 8)
RENEWED = ("neighbours", "relations", "two hops", "classes")  # in every round
UNLIKE_NAMES = 0.5  # the median cosine under which the sources seem to speak different languages


def match_in_rounds(problem: Problem) -> Candidates:
    rounds = _Rounds(problem)
    candidates = _rounds(problem, rounds, {})
    if problem.within:
        # Siblings from one origin lock each other in early. Once the origins show, it pays to start again.
        matches = candidates.matches.union(Pairs.of(candidates.matches.right, candidates.matches.left, problem.shape))
        if habits := rounds.traits.habits(matches, problem.edges[0]):
            return _rounds(problem, rounds, habits)
    return candidates


def _rounds(problem: Problem, rounds: _Rounds, given: Channels) -> Candidates:
    checkpoint = Checkpoint("rounds", problem, problem.within, given)
    candidates = Candidates(problem, rounds.weights)
    done, finished, state = checkpoint.load() or (0, False, {})
    candidates.resume(state)
    while not finished:
        problem.progress("Matching", done, ROUNDS)
        before = candidates.matches
        candidates.take(rounds.channels(done, candidates, before) | ({} if done else given))
        after, done = candidates.matches, done + 1
        settled = done > REWEIGHING_ROUND + 1 and np.count_nonzero(~after.within(before)) < SETTLED * len(after)
        finished = bool(settled) or done == ROUNDS
        checkpoint.save((done, finished, candidates.state(RENEWED)))
    problem.progress("Matching", ROUNDS, ROUNDS)
    return candidates


class _Rounds:
    """Which channels each round builds anew."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @property
    def weights(self) -> dict[str, float]:
        sides = self.problem.values.sides
        beyond = max(
            (~np.isin(side.attributes, side.spelled_out))[side.attribute].sum() / max(len(side.value), 1)
            for side in sides
        )
        return WEIGHTS | {"words": WEIGHTS["words"] + WORDS_BEYOND_NAMES * float(beyond)}

    def channels(self, done: int, candidates: Candidates, matches: Pairs) -> Channels:
        problem = self.problem
        builders: list[Callable[[], Channels]] = []
        if done == 0:
            builders.append(lambda: dict(self._text.weighted(self._text.even_weights())))
            builders.append(self._places)
            builders.append(lambda: {"meaning": meaning} if (meaning := meaning_of(problem)) else {})
        elif done == REWEIGHING_ROUND and self._text.has_choices and len(matches):
            builders.append(lambda: dict(self._text.weighted(self._text.reliabilities(matches, problem.given_fields))))
        if len(candidates.pairs):
            builders.append(lambda: StructureChannels(*problem.edges).anchored(*candidates.anchors))
        if done in LEARNING_ROUNDS:
            builders.append(lambda: self.traits.learned(matches))
            if self._in_two_languages(candidates, matches):
                builders.append(lambda: self._lexicon.learned(matches))
        if done and problem.left.types.height and problem.right.types.height:
            builders.append(lambda: {"classes": TypeChannel.anchored(problem.left, problem.right, matches)})
        return {name: channel for built in each(lambda build: build(), builders) for name, channel in built.items()}

    def _places(self) -> Channels:
        if not all(side.axes for side in self.problem.values.sides):
            return {}
        cells = grid_cells(self.problem.values, places_only=True)[1]
        return {"place": SparseChannel.weighted_by_rarity(cells[0], cells[-1])}

    def _in_two_languages(self, candidates: Candidates, matches: Pairs) -> bool:
        """Whether most matches have a name at both ends, and those are little alike."""
        named = np.ones(len(matches), bool)
        for side, ends in zip(self.problem.values.sides, (matches.left, matches.right), strict=True):
            named &= np.isin(ends, side.entity[np.isin(side.attributes, side.names)[side.attribute]], kind="table")
        if "name" not in candidates.parts or 2 * np.count_nonzero(named) <= len(matches):
            return False
        likeness = candidates.parts["name"][matches[named].positions_in(candidates.pairs)] / WEIGHTS["name"]
        return bool(np.median(likeness) < UNLIKE_NAMES)

    @cached_property
    def _text(self) -> TextChannels:
        return TextChannels(self.problem.values)

    @cached_property
    def traits(self) -> Traits:
        return Traits(self.problem.values, *self.problem.edges)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.problem.values)
