"""Look-alikes, such as relatives or a product in two colours, share far more than strangers, and so seem duplicates.

They give themselves away by their number: real duplicates contradict each other only now and then.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from samewise.compare.comparing import Levels
from samewise.core.pairs import Floats, Mask
from samewise.pipeline.clustering.names import CONTRARY, RESPELLED, SHORTENED

DIFFERS, UNKNOWN, AGREES = range(3)

SLIPS = 0.35  # duplicates with contrary names, at most, for each one without
EXCESS = 2.5  # times as often as independent slips explain
HIDDEN = 0.5  # look-alikes whose names do not show it, for each one whose names do
KEPT_UP = 0.03  # a field that agrees less often than this, such as a time stamp, does not describe the thing
UNSUPPORTED = 0.3  # contrary names that no other field speaks for are for a person to judge
LEAST = 0.01


@dataclass(frozen=True, eq=False)
class Symptoms:
    """Of each pair."""

    name_difference: Levels
    agreements: list[Levels]  # on each other field: DIFFERS, UNKNOWN or AGREES
    by_name_alone: Mask

    @property
    def contrary(self) -> Mask:
        return np.asarray(self.name_difference == CONTRARY)

    def flawed(self, describing: list[int], clearing: list[int]) -> Mask:
        """The pairs without contrary names that differ by more than a slip, unless they agree on all of `clearing`."""
        suspect, differs = ~self.contrary, np.zeros(len(self.name_difference), bool)
        if clearing:
            suspect &= np.any([self.agreements[field] != AGREES for field in clearing], axis=0)
        for field in describing:
            differs |= self.agreements[field] == DIFFERS
        renamed = (self.name_difference == SHORTENED) | ((self.name_difference == RESPELLED) & self.by_name_alone)
        return np.asarray(suspect & (differs | renamed))


@dataclass(frozen=True, eq=False)
class Lookalikes:
    """The share of real duplicates among the seeming ones of each kind."""

    contrary: float
    telltales: dict[int, Floats]  # fields that differ along with the names, with a share for each state of agreement
    flawed: float
    describing: list[int]  # the fields whose difference is a flaw
    clearing: list[int]  # the telltales, if they give all look-alikes away

    @classmethod
    def among(cls, symptoms: Symptoms, seeming: Floats) -> Lookalikes:
        contrary, unexplained = symptoms.contrary, seeming
        telltales, describing = {}, []
        for field, agreement in enumerate(symptoms.agreements):
            plain, odd = np.bincount(3 * contrary + agreement, unexplained, 6).reshape(2, 3)
            if plain[AGREES] >= KEPT_UP * plain[DIFFERS]:
                describing.append(field)
            expected = (plain + 1) * (odd[AGREES] + 1) / (plain[AGREES] + 1)
            if (excess := odd > EXCESS * (expected + 0.5))[DIFFERS]:
                telltales[field] = np.where(excess, expected / odd.clip(1), 1)
                unexplained = np.where(contrary, unexplained * telltales[field][agreement], unexplained)
        allowed = SLIPS * (seeming[~contrary].sum() + 1)
        clearing = list(telltales) if unexplained[contrary].sum() <= allowed else []
        hidden = HIDDEN * max(seeming[contrary].sum() - allowed, 0)
        flawed = max(1 - hidden / (seeming[symptoms.flawed(describing, clearing)].sum() + 1), LEAST)
        return cls(allowed / max(unexplained[contrary].sum(), allowed), telltales, flawed, describing, clearing)

    def genuine(self, symptoms: Symptoms) -> Floats:
        """For each pair, the chance that it is no look-alike."""
        contrary = self.contrary * np.where(symptoms.by_name_alone, UNSUPPORTED, 1)
        for field, shares in self.telltales.items():
            contrary *= shares[symptoms.agreements[field]]
        flawed = symptoms.flawed(self.describing, self.clearing)
        return np.select([symptoms.contrary, flawed], [contrary, self.flawed], 1.0)
