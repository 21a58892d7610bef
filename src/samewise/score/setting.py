"""Setting: what a task asks of the pipeline."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from samewise.compare.features import Features
from samewise.decide.cardinality import Cardinality

LIST_AND_REFERENCE = 2, 4  # log2 of the ratio of the sizes
FEW, MANY = 25, 120  # records on the smaller side


@dataclass(frozen=True)
class Setting:
    sizes: tuple[int, int]  # the records on each side
    within: bool = False  # one source
    one_by_one: bool = False  # each left record is judged as if it were the only one
    cardinality: Cardinality | None = None  # if the user has given it

    @property
    def plenty(self) -> float:
        """How far the input can teach what its matches are like: from 0 with FEW records to 1 with MANY."""
        return float(np.clip(np.log(max(min(self.sizes), 1) / FEW) / np.log(MANY / FEW), 0, 1))

    def features(self) -> Features:
        given, sizes = self.cardinality, np.maximum(self.sizes, 1)[:, None]
        several = np.array([[given.right_repeats], [given.left_repeats]] if given else [[False], [False]])
        one_at_most = ~several & bool(given)
        if not (given or self.one_by_one):  # a list against a much longer reference mostly repeats its things
            is_list = np.interp(np.log2(sizes[::-1] / sizes), LIST_AND_REFERENCE, (0, 1))
            several, one_at_most = is_list[::-1], is_list
        return {
            "one source": np.array([self.within]),
            "one by one": np.array([self.one_by_one]),
            "side: records": np.log(sizes.clip(max=10_000)) / 5,
            "side: larger": np.floor(np.log2(sizes / sizes.min())).clip(0, 4) / 4,
            "side: may have several partners": several,
            "side: has one partner at most": one_at_most,
        }

    def known_at(self, features: Features) -> Features:
        """What a right end's other pairs say is not known where records come one by one."""
        known = np.array([[1], [0]], np.float32)
        return {name: values * known for name, values in features.items()} if self.one_by_one else features
