"""Candidates: the pairs under consideration, their scores and the belief in them, from round to round."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from samewise.channels.text import TEXT_CHANNELS
from samewise.channels.vectors import Channel
from samewise.decide.cardinality import Cardinality
from samewise.decide.confidence import Belief, believe
from samewise.decide.repeats import find_cardinality
from samewise.methods.base import Problem
from samewise.search.blocks import each
from samewise.search.pairs import Floats, Mask, Pairs
from samewise.search.rivals import among_best

NEAREST = 8  # of each entity in each channel
WEAKEST_ANCHOR = 0.1
UNTRUSTED_ANCHOR = 0.3  # what an anchor weighs without any trust; early rounds have little else to go on
UNTRUSTED_ANCHOR_WITHOUT_VALUES = 0.8
SCORE_DECIMALS = 4  # so that the order of a sum cannot break a tie


class Candidates:
    def __init__(self, problem: Problem, weights: Mapping[str, float]) -> None:
        self.problem, self.weights = problem, weights
        self.counts = int(problem.left.alignable.sum()), int(problem.right.alignable.sum())
        self.cardinality = problem.cardinality or Cardinality.ONE_TO_ONE
        self.pairs = problem.known
        self.parts: dict[str, Floats] = {}  # what each channel adds to each pair's score
        self.belief = Belief(np.ones(len(self.pairs)), np.ones(len(self.pairs)))
        self._channels: dict[str, Channel] = {}
        self._fresh: set[str] = set()
        self._found: list[Pairs] = []

    @property
    def score(self) -> Floats:
        return sum(self.parts.values(), np.zeros(len(self.pairs), np.float32)).round(SCORE_DECIMALS)

    @property
    def likeness(self) -> Floats | None:
        """The mean cosine of the channels of values, if there are any."""
        cosines = [self.parts[name] / self.weights[name] for name in TEXT_CHANNELS if name in self.parts]
        return np.mean(cosines, axis=0) if cosines else None

    @property
    def is_known(self) -> Mask:
        is_known = np.zeros(len(self.pairs), bool)
        is_known[self.problem.known.positions_in(self.pairs)] = True
        return is_known

    @property
    def matches(self) -> Pairs:
        return self.pairs[self.belief.confidence > 0.5]

    @property
    def anchors(self) -> tuple[Pairs, Floats]:
        untrusted = UNTRUSTED_ANCHOR if "words" in self.parts else UNTRUSTED_ANCHOR_WITHOUT_VALUES
        weight = self.belief.share * (untrusted + (1 - untrusted) * self.belief.trust)
        chosen = weight > WEAKEST_ANCHOR
        return self.pairs[chosen], weight[chosen]

    def search(self, channels: Mapping[str, Channel]) -> None:
        """Take these channels in place of any of the same name, and note the nearest pairs in each."""
        self._channels.update(channels)
        self._fresh.update(channels)
        k = NEAREST * (4 if self.problem.must_agree else 1)  # most of what is found will then be ruled out
        self._found += each(lambda channel: channel.nearest(k), channels.values())

    def rescore(self, kept: int) -> None:
        """Score the old and the newly found pairs in every channel, and keep the best of each entity."""
        if not self._fresh:
            return
        pairs = self.pairs.union(*self._found)
        pairs = pairs[self.problem.allowed(pairs)]
        old = pairs.positions_in(self.pairs)
        is_new = old < 0
        new = pairs[is_new]
        for name, channel in self._channels.items():
            if name in self._fresh:
                self.parts[name] = self.weights[name] * channel.similarity(pairs)
            else:
                self.parts[name] = np.append(self.parts[name], np.float32(0))[old]
                self.parts[name][is_new] = self.weights[name] * channel.similarity(new)
        self.pairs, self._fresh, self._found = pairs, set(), []
        self._keep(among_best(pairs, self.score, kept))
        self.believe()

    def keep_best(self, k: int) -> None:
        kept = self._keep(among_best(self.pairs, self.score, k) | (self.belief.share > WEAKEST_ANCHOR))
        self.belief = Belief(self.belief.share[kept], self.belief.trust[kept])

    def believe(self, without: Mask | None = None) -> None:
        score = self.score if without is None else np.where(without, -1, self.score)
        if self.problem.cardinality is None:
            # Siblings share their neighbours just as repeats do, so only values can tell.
            by_values = [part for name, part in self.parts.items() if name in (*TEXT_CHANNELS, "fields")]
            self.cardinality = find_cardinality(self.pairs, sum(by_values, np.zeros_like(score)) * (score > -1))
        self.belief = believe(self.pairs, score, self.is_known, self.cardinality, self.counts)

    def untaken_share(self) -> Floats:
        """For each pair, the chance that neither of its entities is taken where it can have one partner only."""
        untaken = np.ones(len(self.pairs))
        for groups, _ in self.cardinality.exclusive_ends(self.pairs):
            untaken *= (1 - np.bincount(groups, self.belief.confidence)[groups]).clip(0)
        return untaken

    def _keep(self, chosen: Mask) -> Mask:
        chosen = chosen | self.is_known
        self.pairs = self.pairs[chosen]
        self.parts = {name: part[chosen] for name, part in self.parts.items()}
        return chosen
