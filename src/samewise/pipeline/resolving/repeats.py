"""Sources that hold each thing once. Two records of such a source need more evidence to be one entity."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samewise.core.ends import Ends
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs, unordered
from samewise.decide.clustering import Forbidden
from samewise.decide.decisions import MATCH_FROM
from samewise.pipeline.copies import Copies

LOWEST = -3.0  # the log odds of a source that seems to have no repeats: a sure pair still overcomes them
RARELY = -1.0  # from here down, no third record may join two records of a source that do not match each other
NEVER = -100.0  # by the user's word
PRIOR_PARTNERS = 1  # so that a few records show little


@dataclass(frozen=True, eq=False)
class Repeats:
    names: Sequence[str]
    source: Index  # of each record
    copies: Copies

    def found_odds(self, pairs: Pairs, chance: Floats) -> dict[str, float]:
        """For each source, the log of how much less often its records have a partner in it than in another source.

        The pairs are those of the distinct records.
        """
        ends, count = Ends(pairs, within=True), len(self.names)
        own, other, chance = ends.record.ravel(), ends.record[::-1].ravel(), np.tile(chance, 2)
        likely = np.flatnonzero(chance > MATCH_FROM)
        own, other, chance = own[likely], other[likely], chance[likely]
        partners = np.zeros((count, count))
        for place in range(count):
            held = np.bincount(self.copies.number[self.source == place], minlength=pairs.shape[0])
            best = np.zeros(pairs.shape[0])
            np.maximum.at(best, own, chance * (held[other] > 0))
            has_copy = held[self.copies.number] > (self.source == place)
            partners[:, place] = np.bincount(self.source, np.maximum(best[self.copies.number], has_copy), count)
        odds = np.log((partners.diagonal() + PRIOR_PARTNERS) / (partners.max(1) + PRIOR_PARTNERS))
        return dict(zip(self.names, odds.clip(LOWEST, 0).round(3).tolist(), strict=True))

    def discounted(self, odds: Mapping[str, float], pairs: Pairs, chance: Floats) -> Floats:
        """The chance of each pair of distinct records, given their sources."""
        shift = self._shared(odds, self.copies.number, pairs)
        kept = chance * np.where(shift > NEVER, np.exp(shift), 0)
        return np.asarray(np.where(shift < 0, kept / np.maximum(kept + 1 - chance, 1e-12), chance), chance.dtype)

    def rule(self, odds: Mapping[str, float], pairs: Pairs, chance: Floats) -> Forbidden | None:
        """`chance` is `discounted`."""
        strict = {name: own for name, own in odds.items() if own <= RARELY}
        if not strict:
            return None
        is_twin: Mask = (chance > MATCH_FROM) & (self._shared(strict, self.copies.number, pairs) < 0)
        firsts, twins = self.copies.firsts, pairs[is_twin]
        left = np.append(firsts.take(twins.left), np.arange(len(self.source))).astype(np.int32)
        right = np.append(firsts.take(twins.right), self.copies.first)

        def forbidden(clusters: Index, joins: Pairs) -> Mask:
            shift = self._shared(strict, clusters, joins)
            matching = unordered(clusters.take(left), clusters.take(right), len(clusters))
            return np.asarray((shift <= NEVER) | ((shift < 0) & ~joins.within(matching)))

        return forbidden

    def _shared(self, odds: Mapping[str, float], groups: Index, pairs: Pairs) -> Floats:
        """The lowest odds among the sources that have a record in both groups of each pair."""
        lowest = np.zeros(len(pairs), np.float32)
        for name, members in self._members.items():
            if odds.get(name, 0) < 0:
                holds = np.zeros(pairs.shape[0], bool)
                holds[groups[members]] = True
                lowest = np.minimum(lowest, np.float32(odds[name]) * (holds[pairs.left] & holds[pairs.right]))
        return lowest

    @cached_property
    def _members(self) -> dict[str, Index]:
        return {name: np.flatnonzero(self.source == place).astype(np.int32) for place, name in enumerate(self.names)}
