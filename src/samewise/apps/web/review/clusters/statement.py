"""What a person says of the records on a card, as the fewest verdicts on pairs that make it hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from samewise.core.pairs import Floats

Pair = tuple[str, str]  # the lower id first
Chances = Callable[[Sequence[str], Sequence[str]], Floats]
"""For each of some records and each of some others, the chance that the two are the same."""


@dataclass(frozen=True)
class Statement:
    together: list[str]  # these are one thing
    split: list[str]  # these are another
    outside: list[str]  # none of these is the first thing
    moved: list[str]  # those that the person has put elsewhere than the card had them

    def changes(self, holding: Mapping[Pair, str], chances: Chances) -> dict[Pair, str]:
        """The verdicts to add to those `holding`: none that these imply, and `undo` for those that say otherwise."""
        things = _Things()
        same = [pair for group in (self.together, self.split) for pair in _tree(group, holding, chances)]
        apart = [_likest(self.together, others, chances) for others in self._others(chances)]
        for pair in same:
            things.join(*pair)
        for pair in apart:
            things.part(*pair)
        changes = {pair: "same" for pair in same if holding.get(pair) != "same"}
        parted = []
        for pair, verdict in self._concerned(holding, changes):
            if not (things.join if verdict == "same" else things.part)(*pair):
                changes[pair] = "undo"
            elif verdict == "different":
                parted.append(pair)
        known = {things.of(pair) for pair in parted}
        for pair in apart:
            if things.of(pair) not in known:
                changes[pair] = "different"
                known.add(things.of(pair))
        return changes

    def _others(self, chances: Chances) -> list[list[str]]:
        """The likest first, since a verdict on such a pair teaches more than one that it implies."""
        order = np.argsort(-chances(self.outside, self.together).max(1), kind="stable")
        return [self.split] * bool(self.split) + [[self.outside[place]] for place in order]

    def _concerned(self, holding: Mapping[Pair, str], replaced: Mapping[Pair, str]) -> list[tuple[Pair, str]]:
        """The earlier verdicts among these records and those confirmed with them, the last to give way first."""
        before = _Things()
        for pair, verdict in holding.items():
            if verdict == "same":
                before.join(*pair)
        reached, moved = before.of([*self.together, *self.split, *self.outside]), set(self.moved)
        rows = [row for row in holding.items() if row[0] not in replaced and before.of(row[0]) <= reached]
        return sorted(rows, key=lambda row: (not moved.isdisjoint(row[0]), row[1] != "same"))


class _Things:
    """Records that are joined, and pairs of them that must not be."""

    def __init__(self) -> None:
        self._head: dict[str, str] = {}
        self._refused: dict[str, list[str]] = {}

    def of(self, records: Sequence[str]) -> frozenset[str]:
        return frozenset(map(self._head_of, records))

    def join(self, one: str, other: str) -> bool:
        """Unless they were parted."""
        one, other = sorted(map(self._head_of, (one, other)), key=lambda head: len(self._refused.get(head, ())))
        if other in self.of(self._refused.get(one, [])):
            return False
        if one != other:
            self._head[one] = other
            self._refused.setdefault(other, []).extend(self._refused.pop(one, ()))
        return True

    def part(self, one: str, other: str) -> bool:
        """Unless they were joined."""
        one, other = map(self._head_of, (one, other))
        if one != other:
            self._refused.setdefault(one, []).append(other)
            self._refused.setdefault(other, []).append(one)
        return one != other

    def _head_of(self, record: str) -> str:
        while (head := self._head.get(record, record)) != record:
            self._head[record] = record = self._head.get(head, head)
        return record


def _tree(group: Sequence[str], holding: Mapping[Pair, str], chances: Chances) -> Iterator[Pair]:
    """Pairs that join the whole group: those confirmed already, then the least likely of those that were scored.

    Verdicts also teach. If only sure pairs were confirmed and only hard ones rejected, all doubts would seem false.
    """
    place, chance = {record: at for at, record in enumerate(group)}, chances(group, group)
    cost = np.where(chance > 0, 2 + chance, 4)
    for (left, right), verdict in holding.items():
        if verdict == "same" and left in place and right in place:
            cost[place[left], place[right]] = cost[place[right], place[left]] = 1
    for one, other in np.transpose(minimum_spanning_tree(np.triu(cost, 1)).nonzero()).tolist():
        yield _pair(group[one], group[other])


def _likest(own: Sequence[str], others: Sequence[str], chances: Chances) -> Pair:
    one, other = divmod(int(chances(own, others).argmax()), len(others))
    return _pair(own[one], others[other])


def _pair(one: str, other: str) -> Pair:
    return min(one, other), max(one, other)
