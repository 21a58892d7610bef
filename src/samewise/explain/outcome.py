"""Outcome: one run's problem, scores and decisions together, from which links and explanations are drawn."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import polars as pl

from samewise.core import heap
from samewise.core.alignment import LINK_SCHEMA
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.decide.decisions import MATCH_FROM, decide
from samewise.explain.evidence import Evidence
from samewise.explain.explanation import Case, Explanation
from samewise.explain.facts import facts_of, shortened
from samewise.explain.lines import evidence_lines
from samewise.io.verdicts.apart import ruled_out, weakest_links
from samewise.score.problem import REST, Problem, Scores


class Outcome:
    def __init__(
        self,
        problem: Problem,
        scores: Scores,
        unsure: Pairs,
        warnings: tuple[str, ...],
        precision: float | None,
        clusters: Index | None = None,
    ) -> None:
        """With the `clusters` of one source, a pair is a match where those have it together."""
        self.problem, self.scores, self.unsure, self.warnings = problem, scores, unsure, warnings
        # What the user has said holds whatever the method made of it.
        pairs = scores.pairs.union(problem.known, unsure)
        self.pairs = pairs = pairs[~ruled_out(pairs, problem.known, problem.rejected)]
        self._scored = pairs.positions_in(scores.pairs)
        confidence = self._of_pairs(scores.confidence)
        self.ranked = decide(
            pairs,
            self._of_pairs(scores.score),
            confidence,
            known=pairs.within(problem.known),
            doubted=pairs.within(unsure) | (pairs.within(scores.doubted or unsure) & (confidence < MATCH_FROM)),
            cardinality=scores.cardinality,
            precision=precision,
        )
        if clusters is not None:
            together = pl.Series(clusters[self.ranked["left"].to_numpy()] == clusters[self.ranked["right"].to_numpy()])
            apart = pl.col("decision").replace("match", "review")
            self.ranked = self.ranked.with_columns(decision=pl.when(together).then(pl.lit("match")).otherwise(apart))
        self.matches, self._cut = self._keep_rejected_apart()

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(self.problem, self.matches, self.scores.comparisons)

    def links(self, top: int | None) -> pl.DataFrame:
        """The first `top` rows of each left entity; without it, its first row and all that are not `no`."""
        heap.hand_back()
        rank, is_open = pl.col("rank"), pl.col("decision") != "no"
        is_shown = rank <= (top or (rank * is_open).max().over("left").clip(1))
        # Evidence for the also-rans would cost more than all the rest; `explain` has it.
        shown, tells = (
            mask.to_numpy() for mask in self.ranked.select(is_shown, tells=is_shown & ((rank == 1) | is_open))
        )
        telling = self.ranked.filter(tells)
        reasons = self._reasons.gather(telling["pair"])
        lines = evidence_lines(self.evidence, telling.select("left", "right", reason=reasons))

        # A million rows are put in order as numbers, and only then given their texts.
        lefts = self.ranked["left"].to_numpy()
        has_rows = np.bincount(telling["left"], minlength=len(self.problem.left)) > 0
        alone, kept = np.flatnonzero(self.problem.left.alignable & ~has_rows), np.flatnonzero(shown).astype(np.int32)
        gaps = lefts[kept].searchsorted(alone)
        left = np.insert(lefts[kept], gaps, alone)
        row = pl.Series(np.insert(kept, gaps, -1)).replace(-1, None)
        line = np.insert(np.where(tells, tells.cumsum(dtype=np.int32) - 1, len(lines))[kept], gaps, len(lines) + 1)
        right = self.ranked["right"].gather(row)
        columns = {
            "left": self.problem.left.ids.gather(left),
            "right": self.problem.right.ids.gather(right),
            "rank": self.ranked["rank"].gather(row).fill_null(1),
            "confidence": self.ranked["confidence"].gather(row).fill_null(0),
            "decision": self.ranked["decision"].gather(row).fill_null("no"),
            "left_label": self.evidence.labels[0].gather(left),
            "right_label": self.evidence.labels[1].gather(right),
            "evidence": pl.concat([lines, pl.Series([None, "no candidate"])], rechunk=True).gather(line),
        }
        return pl.DataFrame(columns, LINK_SCHEMA)

    def unmatched(self) -> pl.DataFrame:
        frames = []
        graphs = self.problem.left, self.problem.right
        for end, graph, labels in zip(("left", "right"), graphs, self.evidence.labels, strict=True):
            matched, to_review = (
                np.isin(np.arange(len(graph)), self.ranked.filter(decision=decision)[end])
                for decision in ("match", "review")
            )
            entities = pl.select(side=pl.lit(end), id=graph.ids, label=labels, to_review=to_review)
            frames.append(entities.filter(graph.alignable & ~matched))
        return pl.concat(frames)

    def explain(self, left: int, right: int | None = None) -> Explanation:
        own = self.ranked.filter(left=left)
        chosen = own["right"][0] if right is None and own.height else right
        # Among hopeless rivals, the likest tells most, even where another entity has taken it.
        others = own.filter(pl.col("right").ne_missing(chosen))
        scored = self._scored[others["pair"].to_numpy()]
        likeness = sum(np.append(part, 0)[scored] for name, part in self.scores.channels.items() if name != REST)
        order = np.lexsort((-likeness - np.zeros(len(scored)), -others["confidence"].round(2).to_numpy()))
        rival = others["right"][int(order[0])] if len(order) else None
        pair, runner_up = (None if other is None else self.case(left, other) for other in (chosen, rival))
        return Explanation(self.problem.left.ids[left], pair, runner_up)

    def case(self, left: int, right: int) -> Case:
        decision, confidence, channels, remarks = self.appraisal(left, right)
        remarks = remarks or self._claim(left, right, decision)
        ids, labels = (self.problem.left.ids[left], self.problem.right.ids[right]), self.evidence.labels
        facts = facts_of(self.evidence, left, right)
        remarks += self.scores.details(left, right)
        return Case(*ids, labels[0][left], labels[1][right], decision, confidence, channels, facts, remarks)

    def appraisal(self, left: int, right: int) -> tuple[str, float, dict[str, float], list[str]]:
        """A pair's decision, its confidence, what each channel adds to its score, and what else settles it."""
        row = self.ranked.filter(left=left, right=right)
        if row.is_empty():
            absent = Pairs.of(np.array([left]), np.array([right]), self.problem.shape)
            return "no", 0.0, {}, [self._why_no_candidate(absent)]
        decision, confidence, pair = row.select("decision", "confidence", "pair").row(0)
        scored = self._scored[pair]
        channels = {name: float(part[scored]) for name, part in self.scores.channels.items() if scored >= 0}
        return decision, confidence, channels, [f"Settled: {reason}."] if (reason := self._reasons[pair]) else []

    def _keep_rejected_apart(self) -> tuple[Pairs, Pairs]:
        """The matches, and those that go to review instead because they would close a chain to a rejected pair."""
        problem, rows = self.problem, self.ranked.filter(decision="match").sort("pair")
        matches = self.pairs[rows["pair"].to_numpy()]
        cut = weakest_links(matches, rows["confidence"].to_numpy() + matches.within(problem.known), problem.rejected)
        if cut.any():
            is_cut = pl.col("pair").is_in(rows["pair"].filter(cut).implode())
            self.ranked = self.ranked.with_columns(
                decision=pl.when(is_cut).then(pl.lit("review")).otherwise("decision")
            )
        if overruled := np.count_nonzero(matches[cut].within(problem.known)):
            self.warnings += (
                f"Given pairs sent to review, as they would join a pair marked different: {overruled:,}.",
            )
        return matches[~cut], matches[cut]

    def _claim(self, left: int, right: int, decision: str) -> list[str]:
        if decision == "match":
            return []
        claims = self.ranked.filter(pl.col("left") != left, pl.col("decision") != "no", right=right)
        if claims.is_empty() or self.scores.cardinality.left_repeats:
            return []
        other, confidence = (
            claims.sort("confidence", "left", descending=[True, False]).select("left", "confidence").row(0)
        )
        own, theirs = shortened(self.problem.left.ids[other]), shortened(self.problem.right.ids[right])
        return [f"{own} also claims {theirs}, with confidence {confidence:.4f}."]

    def _why_no_candidate(self, pair: Pairs) -> str:
        problem = self.problem
        if pair.within(problem.rejected)[0]:
            return "The decisions file says that they differ."
        if ruled_out(pair, problem.known, problem.rejected)[0]:
            return "They would join a pair that the decisions file marks different."
        disagreeing = ", or they differ where they must agree" if problem.must_agree else ""
        return f"No candidate: each has nearer ones{disagreeing}."

    @cached_property
    def _reasons(self) -> pl.Series:
        problem = self.problem
        causes = {
            "would join a pair marked different": self._cut,
            "given as the same": problem.seeds,
            "same IRI": problem.same_iris,
            "same key": problem.same_keys,
            "marked unsure": self.unsure,
        }
        cause = np.select(
            [self.pairs.within(pairs) for pairs in causes.values()], list(range(len(causes))), len(causes)
        )
        return pl.Series([*causes, None]).gather(cause)

    def _of_pairs(self, values: Floats) -> Floats:
        return np.append(values, 0)[self._scored]
