"""Clustered: the scored pairs of one source, its verdicts and its exact copies, put together as clusters."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from samewise.core import heap
from samewise.core.columns.numbers import members
from samewise.core.ends import Ends
from samewise.core.graph import Graph, Index
from samewise.core.pairs import Floats, Mask, Pairs, unordered
from samewise.decide.clustering import Forbidden, agglomerate, connected, standing
from samewise.decide.decisions import DECIMALS, MATCH_FROM, REVIEW_FROM, lowest_accepted
from samewise.explain.outcome import Outcome
from samewise.pipeline.copies import Copies
from samewise.pipeline.prior import Prior
from samewise.score.problem import Problem, Scores
from samewise.score.teaching.coarseness import fitted_coarseness

CORE_FROM = 0.75  # linkage


class Clustered:
    """`clusters`, `confidence` and `review` have an entry for each of the `records`."""

    def __init__(
        self,
        records: Graph,
        copies: Copies,
        problem: Problem,
        scores: Scores,
        prior: Prior,
        precision: float | None,
        rule: Forbidden | None = None,
    ) -> None:
        """`rule` forbids further joins. It sees each copy in the cluster that the copy will end in."""
        self._rule = rule
        self.records, self.copies, self.problem, self.scores, self.prior = records, copies, problem, scores, prior
        self._apart, count = prior.different.union(prior.unsure), len(records)
        # A copy goes with its first record, unless a verdict names it and so may part the two.
        named = Ends(prior.same.union(self._apart), within=True).record.ravel()
        self._stand_in = copies.first.copy()
        self._stand_in[named] = named
        pairs, chance = self._links()
        keys = problem.same_keys
        keyed = unordered(copies.firsts[keys.left], copies.firsts[keys.right], count)
        joined, different = connected(prior.same.union(keyed)), prior.different
        clashing = joined[different.left][joined[different.left] == joined[different.right]]
        settled = prior.same.union(keyed[~np.isin(joined[keyed.left], clashing)])  # a verdict outranks a key
        least = MATCH_FROM if precision is None else np.nextafter(lowest_accepted(chance, precision), 0)
        forbidden = self._forbidden if len(self._apart) or problem.must_agree or rule else None
        self._agglomerate = partial(agglomerate, forbidden=forbidden)
        self._pairs, self._chance, self._least = pairs, chance, least
        self.scores = scores = self._with_coarseness(scores)
        start = connected(settled.union(self._with_their_cores(settled)))
        clusters = self._agglomerate(start, pairs, chance, least=least, coarseness=self.coarseness)
        open_pairs = ~self._forbidden(
            clusters, Pairs(clusters[pairs.left], clusters[pairs.right], pairs.shape), unsure_too=False
        )
        stand = standing(clusters, pairs[open_pairs], chance[open_pairs])
        confidence, review = stand.confidence, np.where(stand.rival_chance >= REVIEW_FROM, stand.rival, -1)
        confidence[Ends(settled, within=True).record.ravel()] = 1
        for own, other in Ends(prior.unsure, within=True).record, Ends(prior.unsure, within=True).record[::-1]:
            review[own] = clusters[other]
        self.clusters, self.review = clusters[self._stand_in], review[self._stand_in]
        sizes, with_copies = np.bincount(self.clusters, minlength=count), np.bincount(self._stand_in, minlength=count)
        mostly_copies = 2 * (with_copies - 1) >= np.maximum(sizes[clusters] - 1, 1)
        self.confidence = np.where(mostly_copies, 1, confidence)[self._stand_in]

    @property
    def frame(self) -> pl.DataFrame:
        heap.hand_back()
        ids = self.records.ids
        return pl.DataFrame(
            {
                "id": ids,
                "cluster": ids.gather(self.clusters),
                "confidence": self.confidence.round(DECIMALS),
                "cluster_size": np.bincount(self.clusters)[self.clusters],
                "review": ids.gather(pl.Series(self.review).replace(-1, None)),
            }
        )

    @cached_property
    def cores(self) -> Index:
        """The clusters that the scores leave in no doubt. A verdict on two records speaks for their cores."""
        alone = np.arange(len(self.records), dtype=np.int32)
        return self._agglomerate(alone, self._pairs, self._chance, least=max(CORE_FROM, self._least))

    @property
    def coarseness(self) -> float:
        recalibration = self.scores.recalibration or (self.scores.model and self.scores.model.recalibration)
        return float(recalibration.coarseness) if recalibration else 0.0

    @cached_property
    def outcome(self) -> Outcome:
        """Of the distinct records, each with its candidates, from which explanations are drawn."""
        scores, problem = self.scores, self.problem
        pairs, source, _ = Ends(scores.pairs, within=True).directed
        channels = {name: part[source] for name, part in scores.channels.items()}
        scores = replace(
            scores, pairs=pairs, score=scores.score[source], confidence=scores.confidence[source], channels=channels
        )
        prior = self.copies.renumbered_prior(self.prior)
        seeds, rejected, unsure = (
            Ends(each, within=True).directed[0] for each in (prior.same, prior.different, prior.unsure)
        )
        both_ways = replace(problem, seeds=seeds, rejected=rejected)
        vars(both_ways).update(values=problem.values, records=problem.records)
        return Outcome(both_ways, scores, unsure, prior.warnings, None, self.clusters[self.copies.firsts])

    def _with_coarseness(self, scores: Scores) -> Scores:
        if not scores.recalibration:
            return scores
        cores, problem = self.copies.number[self.cores[self.copies.firsts]], self.problem
        coarseness = fitted_coarseness(scores.pairs, scores.confidence, cores, problem.seeds, problem.rejected)
        recalibration = replace(scores.recalibration, coarseness=np.array(coarseness))
        return replace(
            scores,
            recalibration=recalibration,
            model=scores.model and replace(scores.model, recalibration=recalibration),
        )

    def _with_their_cores(self, settled: Pairs) -> Pairs:
        """Pairs that join the cores which verdicts call the same, unless something forbids any part of that."""
        if not len(same := self.prior.same):
            return same
        cores = self.cores
        grown = self._agglomerate(cores, same, np.ones(len(same)), coarseness=1)
        ends = grown[Ends(settled, within=True).record]
        whole = np.setdiff1d(grown[same.left[cores[same.left] != cores[same.right]]], ends[:, ends[0] != ends[1]])
        held = np.flatnonzero(np.isin(grown, whole))
        return unordered(held, grown[held], len(grown))

    def _links(self) -> tuple[Pairs, Floats]:
        """The scored pairs among all records that stand for themselves."""
        scored, count, firsts = self.scores.pairs, len(self.records), self.copies.firsts
        pairs, chance = Pairs(firsts[scored.left], firsts[scored.right], (count, count)), self.scores.confidence
        named = np.flatnonzero((self._stand_in == np.arange(count)) & ~self.copies.is_first).astype(np.int32)
        if not len(named):
            return pairs, chance
        both, number = Ends(scored, within=True).directed[0], self.copies.number
        copy, place = members(both.starts, number[named])
        a, b = np.nonzero(number[named, None] == number[named])
        own = np.concatenate([named[copy], named, named[a]])
        other = np.concatenate([firsts[both.right[place]], self.copies.first[named], named[b]])
        pairs = pairs.union(unordered(own, other, count))
        ends = np.sort([number[pairs.left], number[pairs.right]], axis=0)
        return pairs, np.append(chance, 1)[scored.find(*ends)]

    def are_parted(self, pairs: Pairs) -> Mask:
        """Whether a verdict or a constraint keeps the clusters of these records apart."""
        return self._forbidden(
            self.clusters, Pairs(self.clusters[pairs.left], self.clusters[pairs.right], pairs.shape), unsure_too=False
        )

    def _forbidden(self, clusters: Index, pairs: Pairs, *, unsure_too: bool = True) -> Mask:
        apart = self._apart if unsure_too else self.prior.different
        parted = unordered(clusters[apart.left], clusters[apart.right], len(clusters))
        forbidden = parted.find(np.minimum(pairs.left, pairs.right), np.maximum(pairs.left, pairs.right)) >= 0
        for constraint in self.problem.constraints:
            # A record without a value must not bridge two that differ, so one with a value speaks for its cluster.
            holder, filled = self.copies.number.copy(), np.flatnonzero(constraint.left.counts[self.copies.number])
            holder[clusters[filled]] = self.copies.number[filled]
            forbidden |= constraint.disagree(holder[pairs.left], holder[pairs.right])
        if self._rule and unsure_too:  # like a doubt, it keeps two apart and leaves them to review
            forbidden |= self._rule(clusters[self._stand_in], pairs)
        return np.asarray(forbidden)
