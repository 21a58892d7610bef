"""The bundled scorer, fitted across data sets by `python -m benchmarks.scorer`.

Its first pass judges each pair by its features. Its second also knows the pair's rivals and what the input has taught,
and was fitted on first passes that had not seen the data, so it knows how far to believe one.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import NDArray

from samewise.compare.features import Compared, Features, chosen
from samewise.core.ends import Ends
from samewise.core.errors import InputError
from samewise.core.pairs import Floats
from samewise.score.network import Network, mean_log_odds
from samewise.score.setting import Setting

BUNDLED = Path(__file__).with_name("data") / "scorer.json"
HOPELESS = -5.0  # log odds under which a pair gets no second pass, unless it is among a record's best
BEST = 3


@dataclass(frozen=True, eq=False)
class Scorer:
    first: Network
    for_few: tuple[Network, ...]  # second passes that rely on what is usual, since a few records teach little
    for_many: tuple[Network, ...]  # and those that rely on the input
    shifts: Sequence[float]  # how much too low the latter are on unseen data: of pairs, and of larger groups

    def first_pass(self, compared: Compared, setting: Setting) -> Floats:
        return self.first.log_odds(compared.features | setting.features(), len(compared.pairs))

    def second_pass(self, features: Features, kept: NDArray[np.intp], learned: Features, setting: Setting) -> Floats:
        """Of the `kept` pairs. The `features` are those of all pairs, and the `learned` ones those of the kept."""

        def features_of(pairs: slice) -> Features:
            return chosen(features, kept[pairs]) | chosen(learned, pairs) | setting.features()

        share, shift = setting.plenty, np.interp(groupedness(learned), (0, 1), self.shifts)
        log_odds = np.zeros(len(kept), np.float32)
        if share < 1:
            log_odds += (1 - share) * mean_log_odds(self.for_few, features_of, len(kept))
        if share > 0:
            log_odds += share * (mean_log_odds(self.for_many, features_of, len(kept)) + shift)
        return log_odds


def groupedness(features: Features) -> float:
    """The share of the records with a partner that have three."""
    return float(features["side: with a third"].max()) ** 2


def contenders(compared: Compared, setting: Setting, log_odds: Floats) -> NDArray[np.intp]:
    """The positions of the pairs that deserve a second pass."""
    best = Ends(compared.pairs, setting.within).among_best(log_odds, (BEST, 0 if setting.one_by_one else BEST))
    return np.flatnonzero(best | (log_odds > HOPELESS))


def current_scorer() -> Scorer:
    """The bundled one, or that in the file SAMEWISE_SCORER."""
    return _read(Path(os.environ.get("SAMEWISE_SCORER") or BUNDLED))


@cache
def _read(path: Path) -> Scorer:
    try:
        stored = orjson.loads(path.read_bytes())
        for_few, for_many = (tuple(map(Network.from_json, stored[name])) for name in ("for few", "for many"))
        return Scorer(Network.from_json(stored["first"]), for_few, for_many, stored["shifts"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError("is no scorer", "Unset SAMEWISE_SCORER, or fit the scorer again.", file=path) from error
