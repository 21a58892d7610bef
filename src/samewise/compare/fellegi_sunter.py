"""The Fellegi-Sunter model: what each level of agreement on each field says about a pair."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samewise.compare import kernels
from samewise.compare.comparing import DIFFERENT, EQUAL, MISSING, NEAR, Comparison, FieldProfile, Levels
from samewise.core.blocks import each
from samewise.core.columns.numbers import log_counts
from samewise.core.halves import halved, singles
from samewise.core.pairs import Floats, Pairs
from samewise.profile.types.base import Comparing

PRIOR_M = np.array([0.55, 0.2, 0.1, 0.06, 0.04, 0.03, 0.02])  # the probability of each level among matches
OTHER_PRIOR_M = {
    Comparing.PLACE: np.array([0.4, 0.25, 0.2, 0.1, 0.04, 0.008, 0.002]),
    Comparing.PROSE: np.array([0.2, 0.1, 0.1, 0.1, 0.1, 0.2, 0.2]),  # two writers describe one thing in other words
}
PRIOR_MATCHES = 10  # how many matches the prior counts for
SIMILARITY = np.array([1, 0.75, 0.5, 0.1, -0.3, -0.7, -1, 0], np.float32)  # of each level, and last of a missing value


@dataclass(frozen=True, eq=False)
class FieldLevels:
    """How some pairs agree, with a row for each field."""

    profiles: tuple[FieldProfile, ...]
    levels: Levels
    information: Floats

    @classmethod
    def of(cls, comparisons: Sequence[Comparison], pairs: Pairs, *, informed: bool = True) -> FieldLevels:
        """Unless `informed`, how rare the shared values are is left out."""
        shape = len(comparisons), len(pairs)
        found = cls(tuple(one.profile for one in comparisons), np.empty(shape, np.int8), np.empty(shape, np.float16))

        def fill(row: int) -> None:
            agreement = comparisons[row].agreement(pairs.left, pairs.right, informed=informed)
            found.levels[row] = agreement.levels
            found.information[row] = halved((agreement.information + np.log(found.profiles[row].filled)).clip(0))

        each(fill, range(len(comparisons)))
        return found

    @classmethod
    def joined(cls, parts: Sequence[FieldLevels]) -> FieldLevels:
        levels, information = (np.hstack([getattr(part, name) for part in parts]) for name in ("levels", "information"))
        return cls(parts[0].profiles, levels, information)

    def __getitem__(self, chosen: NDArray[np.intp]) -> FieldLevels:
        return FieldLevels(self.profiles, self.levels.take(chosen, 1), self.information.take(chosen, 1))

    def counts(self, weight: Floats) -> Floats:
        """Fields by levels: how many of these pairs, so weighted, reach each."""
        counted = np.flatnonzero(weight > 0.001)
        weight = weight.take(counted).astype(np.float64)
        counts = [np.bincount(levels.take(counted) + 1, weight, DIFFERENT + 2)[1:] for levels in self.levels]
        return np.reshape(counts, (-1, DIFFERENT + 1))

    def looked_up(self, table: Floats) -> Floats:
        """Each pair's entry in each field's row of a table by levels; 0 where a value is missing."""
        tables = np.zeros((len(self.levels), DIFFERENT + 2), np.float32)
        tables[:, 1:] = table
        return kernels.looked_up(np.ascontiguousarray(self.levels), tables)


@dataclass(frozen=True, eq=False)
class MatchWeights:
    m: Floats  # fields by levels: the probability of each level among matches

    @classmethod
    def learned(cls, fields: FieldLevels, belief: Floats | None = None) -> MatchWeights:
        """From the `belief` in each pair, and from a weak prior."""
        prior = np.reshape(
            [OTHER_PRIOR_M.get(each.comparing, PRIOR_M) for each in fields.profiles], (-1, DIFFERENT + 1)
        )
        counts = PRIOR_MATCHES * prior + (0 if belief is None else fields.counts(belief))
        return cls(counts / counts.sum(1, keepdims=True))

    def by_level(self, fields: FieldLevels) -> Floats:
        """Each field's log Bayes factor for each pair."""
        tables = [_falling_ratios(m, profile.u) for m, profile in zip(self.m, fields.profiles, strict=True)]
        return fields.looked_up(np.reshape(tables, self.m.shape))

    def of(self, fields: FieldLevels) -> Floats:
        """The same, with equal values adjusted for term frequency."""
        weights = self.by_level(fields)
        for row, profile in enumerate(fields.profiles):
            if profile.comparing is not Comparing.PLACE:
                information, log_m = fields.information[row].view(np.uint16), np.log(self.m[row, EQUAL])
                kernels.adjust_for_frequency(weights[row], fields.levels[row], information, log_m)
        return weights

    def surprise(self, fields: FieldLevels) -> Floats:
        """The log share of matches that agree as badly or worse."""
        return fields.looked_up(np.log(np.cumsum(self.m[:, ::-1], axis=1)[:, ::-1]))


def summary(what: str, weights: Floats, scale: float) -> dict[str, Floats]:
    """Of some weights with a row for each field."""
    against, least, second, greatest = np.zeros((4, weights.shape[1]), np.float32)
    for row in weights:
        against += np.minimum(row, 0)
        second = np.minimum(second, np.maximum(least, row))
        least, greatest = np.minimum(least, row), np.maximum(greatest, row)
    return {
        f"{what}: sum": np.arcsinh((weights.sum(0) - scale) / 5),
        f"{what}: against": np.arcsinh(against / 5),
        f"{what}: least": least / 5,
        f"{what}: second least": second / 5,
        f"{what}: greatest": greatest / 5,
    }


def field_features(fields: FieldLevels, records: int) -> dict[str, Floats]:
    """What the fields say before anything is learned of the matches."""
    known, scale = fields.levels != MISSING, np.log(records + 2)
    features = summary("prior weights", MatchWeights.learned(fields).of(fields), scale)
    similarity = fields.looked_up(SIMILARITY[:MISSING])
    # A field counts by how seldom strangers agree on it.
    telling = np.array([-np.log(each.u[: NEAR + 1].sum()) for each in fields.profiles], np.float32)[:, None]
    weight = (known * telling).sum(0)
    features |= {
        "fields: known": log_counts(known.sum(0)),
        "fields: share known": weight / (telling.sum() + 1e-9),
        "fields: similarity": (similarity * telling).sum(0) / (weight + 1e-9),
        "fields: equal": log_counts((fields.levels == EQUAL).sum(0)),
        "fields: differing": log_counts((fields.levels > NEAR).sum(0)),
        "fields: information": np.log1p(singles(fields.information).clip(0, scale).sum(0) / scale),
    }
    for kind in Comparing:
        rows = [row for row, profile in enumerate(fields.profiles) if profile.comparing is kind]
        if not rows:
            features |= {f"{kind.value}: {what}": np.zeros(1) for what in ("for", "against", "not equal")}
            continue
        weighted = similarity[rows] * np.sqrt(telling[rows] / scale).clip(0, 1)
        features[f"{kind.value}: for"] = weighted.max(0, initial=0)
        features[f"{kind.value}: against"] = weighted.min(0, initial=0)
        features[f"{kind.value}: not equal"] = np.asarray((fields.levels[rows] > EQUAL).any(0))
    return features


def _falling_ratios(m: Floats, u: Floats) -> Floats:
    """Worse agreement never says more for a pair: levels that would are pooled with their neighbours."""
    pools: list[list[float]] = []
    for level in zip(m.tolist(), u.tolist(), strict=True):
        pools.append([*level, 1])
        while len(pools) > 1 and pools[-2][0] * pools[-1][1] < pools[-1][0] * pools[-2][1]:
            pools[-2:] = [[first + second for first, second in zip(*pools[-2:], strict=True)]]
    return np.log([matches / strangers for matches, strangers, size in pools for _ in range(int(size))])
