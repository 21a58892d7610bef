"""The paper's protocol (sections 3.3 and 6.1): true pairs among random false ones, in three parts."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np

from samewise.core.errors import InputError
from samewise.core.graph import Index
from samewise.core.pairs import Mask, Pairs
from samewise.explain.evaluation.splits import regular_split
from samewise.papers.reproduce.ceam.benchmark import Benchmark

NEGATIVES = 10
TRAIN_SHARE = 0.6
VALID_SHARE = 0.15  # one of the paper's five folds of what its test share of 0.25 leaves


@dataclass(frozen=True, eq=False)
class Part:
    pairs: Pairs
    links: Pairs  # the true ones among them

    @cached_property
    def same(self) -> Mask:
        return self.pairs.within(self.links)


@dataclass(frozen=True, eq=False)
class Protocol:
    data: Benchmark
    train: Part
    valid: Part
    test: Part
    _: KW_ONLY
    reworded: Pairs | None = None  # the links whose two texts were written apart, where the data has texts

    def __post_init__(self) -> None:
        for name, part in self.parts.items():
            if not 0 < len(part.links) < len(part.pairs):
                cause = f"the {name} part has {len(part.links)} true and {np.sum(~part.same)} false pairs"
                raise InputError(cause, "Give enough linked records for each part to have both.", file=self.data.path)

    @property
    def parts(self) -> dict[str, Part]:
        return {"training": self.train, "validation": self.valid, "test": self.test}

    @cached_property
    def links(self) -> Pairs:
        return self.train.links.union(self.valid.links, self.test.links)

    @cached_property
    def tested_reworded(self) -> Mask:
        return self.test.links.within(self.reworded or Pairs.none(self.data.shape))

    def sources(self, part: Part) -> Index:
        """The part's source records: those that it links, and those among its pairs that have no link at all."""
        return np.union1d(part.links.left, np.setdiff1d(part.pairs.left, self.links.left))


def draw(data: Benchmark, links: Pairs) -> Protocol:
    """Every source record is in one part only, and records with the same partner are in the same one."""
    chance, split = np.random.default_rng(0), regular_split(links, TRAIN_SHARE, VALID_SHARE)
    alone = chance.permutation(np.setdiff1d(np.arange(len(data.left)), links.left))
    cuts = [round(len(alone) * share) for share in (TRAIN_SHARE, TRAIN_SHARE + VALID_SHARE)]

    def part(own: Pairs, unlinked: Index) -> Part:
        asking = np.append(own.left, unlinked).repeat(NEGATIVES)
        strangers = chance.choice(np.union1d(own.left, unlinked), NEGATIVES * len(own))
        left = np.append(asking, strangers)
        right = np.concatenate([chance.integers(len(data.right), size=len(asking)), own.right.repeat(NEGATIVES)])
        return Part(Pairs.of(left, right, data.shape).union(own), own)

    return Protocol(data, *map(part, (split.train, split.valid, split.test), np.split(alone, cuts)))
