"""Minimal pairs: two names that are the same but for one word, as Fund II and Fund III are.

Duplicates are written so now and then. Where such pairs are commoner than that, the excess are siblings.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from samewise.compare.features import Features
from samewise.core.halves import singles, tabled
from samewise.core.pairs import Floats, Mask
from samewise.score.setting import Setting

# The shares of all matches that may be such, by the word that differs. A long list may have a habit of rewording.
USUAL_SHARES = np.array([[0.02, 0.02, 0.06, 0.06], [0.03, 0.03, 0.15, 0.45]])  # among few records, and among many
KINDS = "other numeral", "negated", "other given name", "other word"


@dataclass(frozen=True, eq=False)
class MinimalPairs:
    explained: Floats  # for each of KINDS, the share of such seeming matches that slips explain

    @classmethod
    def among(cls, features: Features, chance: Floats, setting: Setting) -> MinimalPairs:
        seeming = (chance > 0.5) & (not setting.one_by_one)
        expected = np.array([1 - setting.plenty**2, setting.plenty**2]) @ USUAL_SHARES * np.count_nonzero(seeming)
        found = np.count_nonzero(_kinds(features) & seeming, axis=1)
        return cls(np.where(found > expected, expected / found.clip(1), 1))

    def genuine(self, features: Features) -> Floats:
        """For each pair, the share of the pairs like it that slips explain."""
        return np.asarray(np.where(_kinds(features), self.explained[:, None], 1).min(0))


def _kinds(features: Features) -> Mask:
    unmatched = np.rint(tabled(np.expm1, features["names: unmatched"]))
    alike = singles(features["names: matched"]).min(0) > np.float16(0.3)
    exchanged, near = (unmatched == 1).all(0) & alike, (unmatched.sum(0) <= 2) & alike
    differs = np.array([singles(features[f"names: {kind}"]) > 0 for kind in KINDS])
    return np.asarray(differs & np.array([near, near, exchanged, exchanged]))
