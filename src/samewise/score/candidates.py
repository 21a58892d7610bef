"""Candidates: the pairs under consideration, their scores and the belief in them, from round to round."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samewise.compare.meaning import Meaning
from samewise.compare.text import TEXT_CHANNELS
from samewise.compare.vectors import Channel, SparseChannel
from samewise.core.blocks import each, itemwise
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.rivals import among_best
from samewise.decide.cardinality import Cardinality
from samewise.decide.confidence import Belief, believe
from samewise.decide.repeats import cardinality_by_scores
from samewise.score.problem import Problem

NEAREST = 8  # of each entity in each channel
KEPT, KEPT_WHEN_SETTLED = 12, 3  # candidates of each entity, between rounds
SETTLED = 0.98  # the confidence from which a pair's entities search no further
WEAKEST_ANCHOR = 0.1
UNTRUSTED_ANCHOR = 0.3  # what an anchor weighs without any trust; early rounds have little else to go on
UNTRUSTED_ANCHOR_WITHOUT_VALUES = 0.8
TEMPERATURE = 0.13
HOPELESS = -1  # a score at which a pair says nothing about its entities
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

    @property
    def score(self) -> Floats:
        nothing = np.zeros(len(self.pairs), np.float32)
        return itemwise(lambda *parts: reduce(np.add, parts).round(SCORE_DECIMALS), nothing, *self.parts.values())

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

    def take(self, channels: Mapping[str, Channel]) -> None:
        """Use these channels in place of any of the same name: search them, score anew, and keep the best pairs."""
        if not channels:
            return
        self._channels.update(channels)
        unsettled = self._unsettled()
        k = NEAREST * (4 if self.problem.must_agree else 1)  # most of what is found will then be ruled out
        k *= 2 if self.problem.within else 1  # and half of it may be from the same origin
        searched = [channel for channel in channels.values() if isinstance(channel, SparseChannel | Meaning)]
        pairs = self.pairs.union(*each(lambda channel: channel.nearest(k, unsettled), searched))
        pairs = pairs[self.problem.allowed(pairs)]
        old = pairs.positions_in(self.pairs)
        added = np.flatnonzero(old < 0)
        new = pairs[added]

        def scored(name: str) -> Floats:
            if name in channels:
                return np.float32(self.weights[name]) * channels[name].similarity(pairs)
            part = np.append(self.parts[name], np.float32(0)).take(old)
            part[added] = np.float32(self.weights[name]) * self._channels[name].similarity(new)
            return part

        names = [name for name in self.weights if name in self._channels]
        self.pairs, self.parts = pairs, dict(zip(names, each(scored, names), strict=True))
        left, right = (np.where(side, KEPT, KEPT_WHEN_SETTLED) for side in unsettled)
        self._keep(among_best(pairs, self.score, (left, right)))
        self.believe()

    def state(self, renewed: Collection[str]) -> dict[str, Any]:
        """What the next round starts from, less the channels that it builds anew."""
        lasting = {name: channel for name, channel in self._channels.items() if name not in renewed}
        held = ("pairs", "parts", "belief", "cardinality")
        return {name: getattr(self, name) for name in held} | {"_channels": lasting}

    def resume(self, state: Mapping[str, Any]) -> None:
        vars(self).update(state)

    def keep_best(self, k: int) -> None:
        kept = self._keep(among_best(self.pairs, self.score, k) | (self.belief.share > WEAKEST_ANCHOR))
        self.belief = Belief(self.belief.share[kept], self.belief.trust[kept])

    def believe(self) -> None:
        score, known, assumed = self.score, self.is_known, self.cardinality

        def believe_under(cardinality: Cardinality) -> None:
            self.belief = believe(self.pairs, score, known, cardinality, self.counts, TEMPERATURE)

        def check_cardinality() -> None:
            # Siblings share their neighbours just as repeats do, so only values can tell.
            by_values = [part for name, part in self.parts.items() if name in (*TEXT_CHANNELS, "fields")]
            likeness = sum(by_values, np.zeros_like(score))
            self.cardinality = cardinality_by_scores(self.pairs, np.where(score > HOPELESS, likeness, 0))

        # The cardinality seldom changes, so the belief does not wait for it.
        jobs = [lambda: believe_under(assumed), *([] if self.problem.cardinality else [check_cardinality])]
        each(lambda job: job(), jobs)
        if self.cardinality is not assumed:
            believe_under(self.cardinality)

    def _unsettled(self) -> tuple[Mask, Mask]:
        """The entities of each side that may still find a partner, or a better one."""
        left, right = np.ones(self.pairs.shape[0], bool), np.ones(self.pairs.shape[1], bool)
        if self.parts:
            settled = self.pairs[self.belief.confidence > SETTLED]
            left[settled.left] = self.cardinality.right_repeats
            right[settled.right] = self.cardinality.left_repeats
        return left, right

    def _keep(self, chosen: Mask) -> NDArray[np.intp]:
        kept = np.flatnonzero(chosen | self.is_known)
        self.pairs = self.pairs[kept]
        self.parts = dict(zip(self.parts, each(lambda part: part.take(kept), self.parts.values()), strict=True))
        return kept
