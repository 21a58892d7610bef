"""The bundled scorer, fitted across data sets by `python -m benchmarks.scorer`.

Its first pass judges each pair by its features. Its second also knows the pair's rivals and what the input has taught,
and was fitted on first passes that had not seen the data, so it knows how far to believe one.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import NDArray

from samewise.compare.features import Compared, Features
from samewise.core.ends import Ends
from samewise.core.errors import InputError
from samewise.core.logistic import expit
from samewise.core.pairs import Floats, Pairs
from samewise.score.network import Network, mean_log_odds
from samewise.score.setting import Setting

BUNDLED = Path(__file__).with_name("data") / "scorer.json"
HOPELESS = -5.0  # log odds under which a pair gets no second pass, unless it is among a record's best
BEST = 3
LITTLE, MUCH = 0.3, 0.5  # the overlap up to which the first shift holds, and from which the second


@dataclass(frozen=True, eq=False)
class Scorer:
    first: Network
    for_few: tuple[Network, ...]  # second passes that rely on what is usual, since a few records teach little
    for_many: tuple[Network, ...]  # and those that rely on the input
    shifts: Mapping[str, Sequence[float]]  # for each setting: how much too low the latter are on unseen data

    def first_pass(self, compared: Compared, setting: Setting) -> Floats:
        return self.first.log_odds(compared.features | setting.features(), len(compared.pairs))

    def second_pass(self, features: Features, kept: NDArray[np.intp], learned: Features, setting: Setting) -> Floats:
        """Of the `kept` pairs. The `features` are those of all pairs, and the `learned` ones those of the kept."""
        features, share = features | learned | setting.features(), setting.plenty
        log_odds = np.zeros(len(kept), np.float32)
        if share < 1:
            log_odds += (1 - share) * mean_log_odds(self.for_few, features, kept)
        if share > 0:
            log_odds += share * mean_log_odds(self.for_many, features, kept)
        return log_odds

    def shift(self, setting: Setting, overlap: float) -> float:
        """On unseen data the second pass is too bold where few records have a partner, and timid in large clusters."""
        shifts = self.shifts["within" if setting.within else "across"]
        return setting.plenty * float(np.interp(overlap, (LITTLE, MUCH), shifts))


def matched_share(pairs: Pairs, setting: Setting, log_odds: Floats) -> float:
    """The expected share of the smaller side's records that have a partner."""
    ends = Ends(pairs, setting.within)
    best = expit(ends.best(log_odds, 1)[1][ends.sides[int(np.argmin(setting.sizes))], 0]).astype(np.float64)
    return round(float(best.sum() / max(min(setting.sizes), 1)), 3)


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
