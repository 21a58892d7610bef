"""Two sources under review."""

from __future__ import annotations

from functools import partial

import numpy as np
import polars as pl

from samewise.apps.web.review.neighbours import neighbours_of
from samewise.apps.web.review.records import side_by_side
from samewise.apps.web.review.subject import Card, Channel, Standing
from samewise.decide.decisions import MATCH_FROM
from samewise.explain.outcome import Outcome
from samewise.io.verdicts import Verdicts
from samewise.pipeline.result import Result
from samewise.pipeline.task import Task
from samewise.score.teaching.seconds import Seconds
from samewise.score.teaching.taught import taught
from samewise.score.teaching.worth import worth

FIRST = 10.0  # more than any pair is worth by itself
SECOND_PARTNER = "The {} record has a confirmed partner already. Is this one the same too? That bears on many others."


class Sources:
    """Keeps two runs of the method: the first, which the verdicts correct, and the latest, which they anchor."""

    def __init__(self, task: Task, verdicts: Verdicts) -> None:
        self._task = task.under(None if task.is_repeatable else verdicts)
        self._first = self._latest = self._task.run()
        self._evidence = self._task.outcome(self._first.scores).evidence
        self._graphs = task.problem.left, task.problem.right
        self.names = task.problem.left.name, task.problem.right.name

    def labelled(self, pairs: pl.DataFrame) -> pl.DataFrame:
        left, right = self._graphs[0].positions(pairs["left"]), self._graphs[1].positions(pairs["right"])
        known = (left >= 0) & (right >= 0)
        return self._with_labels(pairs.filter(known), left[known], right[known])

    def standard_id(self, right: str) -> str:
        return right

    def caution(self, left: str, right: str, verdicts: Verdicts) -> str | None:
        return None

    def check(self, verdicts: Verdicts) -> None:
        if self._task.problem.cardinality:
            self._task.under(verdicts)

    def standing(self, verdicts: Verdicts) -> Standing:
        task, latest = self._task.under(verdicts), self._latest
        outcome = task.outcome(
            taught(task.problem, self._first, latest if latest.holds_under(task.problem) else self._first)
        )
        scores, ranked = outcome.scores, outcome.ranked
        left, right = ranked["left"].to_numpy(), ranked["right"].to_numpy()
        pairs = self._with_labels(self._with_questions(outcome), left, right).with_columns(
            left=self._graphs[0].ids.gather(left), right=self._graphs[1].ids.gather(right)
        )
        matches = outcome.matches.positions_in(scores.pairs)
        matches = matches[matches >= 0]
        usual = {name: float(part[matches].sum()) / max(len(matches), 1) for name, part in scores.channels.items()}
        links = partial(Result, outcome, task.options.top)
        return Standing(pairs, partial(self._card, outcome, usual), links, (*outcome.warnings, *scores.warnings))

    def relearn(self, verdicts: Verdicts) -> bool:
        task = self._task.under(verdicts)
        if not task.gains_from_anchors or self._latest.knows_all_of(task.problem):
            return False
        self._latest = self._first if self._first.knows_all_of(task.problem) else task.run()
        return True

    def _with_questions(self, outcome: Outcome) -> pl.DataFrame:
        """One answer on second partners bears on hundreds of pairs. So those come first, and pairs that lead to them.

        Otherwise rivals add nothing to a pair's worth, as contested pairs teach the least about the rest. In a graph
        they are mostly siblings with the same neighbours, which no person could tell apart either.
        """
        asked = [each for each in Seconds.at_guessed_ends(outcome.problem, self._first) if each.are_in_question]
        contested = [] if outcome.problem.has_structure else [seconds.end for seconds in asked]
        ranked = outcome.ranked.with_columns(
            worth=worth(outcome.ranked, contested, MATCH_FROM), question=pl.lit(None, pl.String)
        )
        for seconds in asked:
            is_asked = pl.lit(pl.Series(outcome.pairs.within(seconds.unjudged)).gather(ranked["pair"]))
            is_asked &= pl.col("decision") == "no"
            changes = {"decision": "review", "confidence": seconds.chance, "worth": FIRST}
            changes["question"] = SECOND_PARTNER.format(seconds.end)
            ranked = ranked.with_columns(
                pl.when(is_asked).then(pl.lit(value)).otherwise(name).alias(name) for name, value in changes.items()
            )
        return ranked

    def _with_labels(self, pairs: pl.DataFrame, left: np.ndarray, right: np.ndarray) -> pl.DataFrame:
        labels = self._evidence.labels
        return pairs.with_columns(left_label=labels[0].gather(left), right_label=labels[1].gather(right))

    def _card(self, outcome: Outcome, usual: dict[str, float], left_id: str, right_id: str) -> Card:
        left, right = (
            int(graph.ids.search_sorted(name)) for graph, name in zip(self._graphs, (left_id, right_id), strict=True)
        )
        _, _, parts, remarks = outcome.appraisal(left, right)
        channels = [Channel(name, adds, usual[name]) for name, adds in parts.items() if adds or usual[name]]
        neighbours = neighbours_of(self._evidence, outcome.matches, left, right)
        return Card(
            *side_by_side(self._evidence, left, right),
            channels,
            *neighbours,
            remarks + outcome.scores.details(left, right),
        )
