"""How one source spells another's names, as a stochastic edit distance that is learned from matches.

Reading a name letter by letter, the transducer skips the letter, writes one for it, or writes one and stays. The
chances depend on the letter in its contexts. They are fitted by expectation maximisation (Ristad and Yianilos, 1998).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samewise.core.graph import Index
from samewise.core.pairs import Floats

LETTERS = 38  # the end, a to z, the digits, and a blank
SKIP, WRITE, ADD = 0, 1, 1 + LETTERS  # the steps: to skip or to end, and the first of each kind that writes a letter
STEPS = 1 + 2 * LETTERS
PRIOR = 10.0  # the letters' worth that a context takes from the next wider one
DISCOUNT = 0.7  # of each count, lest a match vouch for itself
# Strangers share parts of their names, like Los Ríos and Los Lagos, so a long name is less rare than its letters say.
LOOKALIKES, USUAL_INFORMATION = 0.3, 11.0
PAIRS_AT_ONCE = 4096

Steps = tuple[Floats, Floats, Floats]  # to skip, to write and to add
Ends = tuple[Index, Index, Index]  # where each pair's names end, and its number


@dataclass(frozen=True, eq=False)
class Spellings:
    """Some names, padded with the end. Names are the last axis."""

    letters: Index
    lengths: Index
    contexts: Index  # for each place, the number of its narrowest context
    wider: list[Index]  # from the narrowest contexts to the letters: each one's number among the next wider


class Transducer:
    def __init__(self, source: Spellings, target: Spellings) -> None:
        self._source, self._target = source, target
        self._usual = _usual_chances(target)
        self._information = -np.log(self._usual).sum(0, where=np.arange(len(self._usual))[:, None] <= target.lengths)
        start = np.full((LETTERS, STEPS), 0.15 / LETTERS)
        start[:, WRITE:ADD] += 0.55 * np.eye(LETTERS)
        start[:, SKIP], start[0, WRITE:ADD] = 0.15, 0
        start[0, SKIP] = 0.85
        self._start = start
        self._chances = self._smoothed(np.zeros((len(source.wider[0]), STEPS)))

    def fit(self, source: Index, target: Index, weight: Floats) -> None:
        """One step of expectation maximisation. A pair counts less as far as chance explains it better."""
        counts = np.zeros(self._chances.size)
        for block in self._blocks(source, target):
            places, steps, ends = self._steps(source[block], target[block])
            before = _forward(*steps)
            total = before[*ends] * steps[0][ends[0], 0, ends[2]]
            after = _backward(*steps, ends) * (weight[block] / (total + 1))
            skipped = before * steps[0] * after[1:, :-1]
            written, added = before * steps[1] * after[1:, 1:], before * steps[2] * after[:-1, 1:]
            for place, uses in zip(places, (skipped.sum(1, keepdims=True), written, added), strict=True):
                counts += np.bincount(place.ravel(), uses.ravel(), len(counts))
        self._chances = self._smoothed(counts.reshape(-1, STEPS))

    def log_ratio(self, source: Index, target: Index) -> Floats:
        """How much likelier each target is as a spelling of its source than as a stranger's name."""
        ratios = np.empty(len(source))
        for block in self._blocks(source, target):
            _, steps, ends = self._steps(source[block], target[block])
            ratios[block] = _forward(*steps)[*ends] * steps[0][ends[0], 0, ends[2]]
        return np.asarray(np.log(ratios + 1e-30) + LOOKALIKES * (USUAL_INFORMATION - self._information[target]))

    def likeliest(self) -> Index:
        """For each place of each source name, the letter that it is likeliest to become; 0 for none."""
        step = self._chances[:, :ADD].argmax(1)[self._source.contexts]
        return np.asarray((step - WRITE).clip(0), np.int32)

    def _blocks(self, source: Index, target: Index) -> Iterator[NDArray[np.intp]]:
        order = np.lexsort((self._target.lengths[target], self._source.lengths[source] // 3))
        return (order[start : start + PAIRS_AT_ONCE] for start in range(0, len(order), PAIRS_AT_ONCE))

    def _steps(self, source: Index, target: Index) -> tuple[list[Any], Steps, Ends]:
        """By source place, target place and pair: where each kind of step has its chance, and that over the usual."""
        own, theirs = self._source.lengths[source], self._target.lengths[target]
        row = STEPS * self._source.contexts[: own.max() + 1, None, source]
        letters, usual = (each[: theirs.max() + 1, target] for each in (self._target.letters, self._usual))
        places: list[Any] = [row + SKIP, row + WRITE + letters, row + ADD + letters]
        skip, write, add = (self._chances.take(place) for place in places)
        pair = np.arange(len(source), dtype=np.int32)
        skip[own, 0, pair] /= usual[theirs, pair]
        return places, (skip, write / usual, add / usual), (own, theirs, pair)

    def _smoothed(self, counts: Floats) -> Floats:
        widenings, levels = [*self._source.wider, np.arange(LETTERS, dtype=np.int32)], [counts]
        for wider, following in pairwise(widenings):
            np.add.at(summed := np.zeros((len(following), STEPS)), wider, levels[-1])
            levels.append(summed)
        chances = self._start
        for level, wider in zip(levels[::-1], widenings[::-1], strict=True):
            kept, total = (level - DISCOUNT).clip(0), level.sum(1, keepdims=True) + PRIOR
            chances = (kept + (total - kept.sum(1, keepdims=True)) * chances[wider]) / total
        return chances


def _forward(skip: Floats, write: Floats, add: Floats) -> Floats:
    """The chance of reaching each two places."""
    reached = np.zeros(write.shape)
    reached[0, 0] = 1
    for place, row in enumerate(reached):
        if place:
            np.multiply(reached[place - 1], skip[place - 1], out=row)
            row[1:] += reached[place - 1, :-1] * write[place - 1, :-1]
        for at in range(1, len(row)):
            row[at] += row[at - 1] * add[place, at - 1]
    return reached


def _backward(skip: Floats, write: Floats, add: Floats, ends: Ends) -> Floats:
    """The chance of ending from each two places, with one more place on both axes."""
    height, width, count = write.shape
    left = np.zeros((height + 1, width + 1, count))
    left[ends[0] + 1, ends[1], ends[2]] = 1
    for place in reversed(range(height)):
        row = left[place]
        row[:-1] += skip[place] * left[place + 1, :-1] + write[place] * left[place + 1, 1:]
        for at in reversed(range(width)):
            row[at] += (place <= ends[0]) * add[place, at] * row[at + 1]
    return left


def _usual_chances(names: Spellings) -> Floats:
    """Of each letter of each name, after the one before it."""
    letters = names.letters
    is_written = np.arange(len(letters))[:, None] <= names.lengths
    chances = np.full(letters.shape, 1 / LETTERS)
    for context in (0 * letters, np.roll(letters, 1, axis=0)):
        cases = context * LETTERS + letters, context
        together, total = (np.bincount(each[is_written], minlength=LETTERS**2)[each] - is_written for each in cases)
        chances = (together + LETTERS * chances) / (total + LETTERS)
    return chances
