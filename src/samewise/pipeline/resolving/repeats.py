"""Sources that hold each thing once. Two records of such a source need more evidence to be one entity."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from samewise.core.ends import Ends
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask, Pairs, unordered
from samewise.core.sparse import matrix_of, sparse_dots
from samewise.decide.clustering import Forbidden
from samewise.decide.decisions import MATCH_FROM
from samewise.pipeline.copies import Copies

LOWEST = -3.0  # the log odds of a source that seems to have no repeats: a sure pair still overcomes them
RARELY = -1.0  # from here down, no third record may join two records of a source that do not match each other
NEVER = -100.0  # by the user's word
ROUNDS = 4
PRIOR_PARTNERS = 1  # so that a few records show little


@dataclass(frozen=True, eq=False)
class Repeats:
    names: Sequence[str]
    source: Index  # of each record
    copies: Copies

    def found_odds(self, pairs: Pairs, chance: Floats) -> dict[str, float]:
        """For each source, the log of how much less often its records have a partner in it than in another source.

        The pairs are those of the distinct records. Each round counts them under the odds of the last.
        """
        pairs, chance = pairs[chance > MATCH_FROM], chance[chance > MATCH_FROM]
        chance, odds = chance * ~self._are_siblings(pairs, chance), dict.fromkeys(self.names, 0.0)
        for _ in range(ROUNDS):
            odds = self._counted_odds(pairs, self.discounted(odds, pairs, chance))
        return odds

    def _are_siblings(self, pairs: Pairs, chance: Floats) -> Mask:
        """Two records of one source, each of which has a best partner of its own in one and the same other source."""
        record, source = Ends(pairs, within=True).record, self.source[self.copies.firsts]
        own, other = record.ravel(), record[::-1].ravel()
        links = pl.DataFrame({"own": own, "other": other, "source": source[other], "chance": np.tile(chance, 2)})
        best = links.filter(source[own] != source[other]).sort("chance", "other", descending=True)
        best = best.unique(["own", "source"], keep="first")
        mutual = best.join(best, left_on=["own", "other"], right_on=["other", "own"], how="semi")
        partnered = matrix_of(mutual["own"].to_numpy(), mutual["source"].to_numpy(), (len(source), len(self.names)))
        in_both = sparse_dots(partnered, partnered, pairs.left, pairs.right) > 0
        return np.asarray(in_both & (source[pairs.left] == source[pairs.right]))

    def _counted_odds(self, pairs: Pairs, chance: Floats) -> dict[str, float]:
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
