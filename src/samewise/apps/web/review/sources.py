"""Two sources under review."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from threading import Lock

import numpy as np
import polars as pl

from samewise.apps.web.review.board import SURE
from samewise.apps.web.review.finder import Finder
from samewise.apps.web.review.grounds import Grounds, with_candidates
from samewise.apps.web.review.neighbours import neighbours_of
from samewise.apps.web.review.records import side_by_side
from samewise.apps.web.review.subject import SIDES, Card, Side, Standing
from samewise.decide.decisions import MATCH_FROM
from samewise.explain.evidence import Evidence
from samewise.explain.outcome import Outcome
from samewise.explain.titles import classes_of, file_names, titles_of
from samewise.io.verdicts import Verdicts
from samewise.pipeline.result import Result
from samewise.pipeline.task import Task
from samewise.score.teaching.expected_gain import expected_gain
from samewise.score.teaching.second_partners import SecondPartners
from samewise.score.teaching.taught import taught

TIED = 0.05  # of a score
LIVE = 0.02  # a rival with less confidence takes none
FIRST = 10.0  # more than any pair is worth by itself
SECOND_PARTNER = "The {} record has a confirmed partner already. Is this one the same too? That bears on many others."


class Sources:
    """Keeps two runs of the method: the first, which the verdicts correct, and the latest, which they anchor."""

    def __init__(self, task: Task, verdicts: Verdicts) -> None:
        self._task = task.under(None if task.is_repeatable else verdicts)
        self._first = self._latest = self._task.run()
        self._evidence = self._task.outcome(self._first.scores).evidence
        self._graphs = task.problem.left, task.problem.right
        own, theirs = file_names([graph.name for graph in self._graphs])
        self.names = own, theirs
        self._titles = list(map(titles_of, self._graphs, self._evidence.labels, task.problem.edges))
        self._finder, self._indexing = cache(self._finder_of), Lock()

    def labelled(self, pairs: pl.DataFrame) -> pl.DataFrame:
        numbers = [pl.Series(graph.positions(pairs[side])) for graph, side in zip(self._graphs, SIDES, strict=True)]
        known = ((numbers[0] >= 0) | pairs["left"].is_null()) & ((numbers[1] >= 0) | pairs["right"].is_null())
        return self._with_labels(pairs, *(each.replace(-1, None) for each in numbers)).filter(known)

    def standard(self, pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs

    def ids(self, side: Side) -> pl.Series:
        graph = self._graphs[SIDES.index(side)]
        return graph.ids.filter(graph.alignable)

    def find(self, side: Side, typed: str) -> pl.Series:
        with self._indexing:
            finder = self._finder(SIDES.index(side))
        return self._graphs[SIDES.index(side)].ids.gather(finder.find(typed))

    def texts(self, side: Side, ids: Sequence[str]) -> dict[str, str]:
        place = SIDES.index(side)
        numbers = {id: self._number(place, id) for id in ids}
        held = self._evidence.holdings[place].filter(pl.col("entity").is_in(list(numbers.values())))
        return {id: " ".join(held.filter(entity=number)["written"]) for id, number in numbers.items()}

    def offered(self, left: str, standing: Standing, verdicts: Verdicts) -> list[str]:
        return standing.pairs.filter(left=left)["right"].to_list()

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
        left, right = ranked["left"], ranked["right"]
        pairs = self._with_labels(self._with_questions(outcome), left, right).with_columns(
            left=self._graphs[0].ids.gather(left), right=self._graphs[1].ids.gather(right)
        )
        matches = outcome.matches.positions_in(scores.pairs)
        matches = matches[matches >= 0]
        usual = {name: float(part[matches].sum()) / max(len(matches), 1) for name, part in scores.channels.items()}
        card = partial(self._card, outcome, usual, cache(partial(with_candidates, self._evidence, ranked)))
        links = partial(Result, outcome, task.options.top)
        return Standing(pairs, card, links, (*outcome.warnings, *scores.warnings))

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
        asked = [each for each in SecondPartners.at_guessed_ends(outcome.problem, self._first) if each.are_in_question]
        contested = [] if outcome.problem.has_structure else [seconds.end for seconds in asked]
        ranked = outcome.ranked.with_columns(
            worth=expected_gain(outcome.ranked, contested, MATCH_FROM), question=pl.lit(None, pl.String)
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

    def _with_labels(self, pairs: pl.DataFrame, left: pl.Series, right: pl.Series) -> pl.DataFrame:
        return pairs.with_columns(left_label=self._titles[0].gather(left), right_label=self._titles[1].gather(right))

    def _finder_of(self, side: int) -> Finder:
        values = self._evidence.holdings[side].select("entity", value="written")
        return Finder.of(self._graphs[side], self._titles[side], values)

    def _number(self, side: int, id: str) -> int:
        return int(self._graphs[side].ids.search_sorted(id))

    def _card(
        self, outcome: Outcome, usual: dict[str, float], evidence: Callable[[], Evidence], *ids: str | None
    ) -> Card:
        left, right = (None if id is None else self._number(side, id) for side, id in enumerate(ids))
        own, theirs = (
            [] if entity is None else classes_of(graph, entity)
            for graph, entity in zip(self._graphs, (left, right), strict=True)
        )
        neighbours, counts = neighbours_of(outcome.problem, self._titles, outcome.ranked, left, right)
        card = Card(*side_by_side(self._evidence, left, right), (own, theirs), [], neighbours, counts)
        if left is None or right is None:
            return card
        _, _, adds, remarks = outcome.appraisal(left, right)
        parts = Grounds(evidence(), self._titles[0], card, left, right).parts(adds, usual)
        remarks += _ties(outcome, left, right) + outcome.scores.details(left, right)
        return replace(card, parts=parts, remarks=remarks)


def _ties(outcome: Outcome, left: int, right: int) -> list[str]:
    """Why a pair with a high score may have a low confidence."""
    scores = outcome.scores
    own = int(scores.pairs.find(np.array([left]), np.array([right]))[0])
    if own < 0 or scores.confidence[own] >= SURE:
        return []
    is_rival = np.zeros(len(scores.pairs), bool)
    for groups, _ in scores.cardinality.exclusive_ends(scores.pairs):
        is_rival |= groups == groups[own]
    is_rival[own] = False
    tied = np.count_nonzero((scores.score[is_rival] >= scores.score[own] - TIED) & (scores.confidence[is_rival] > LIVE))
    rivals = "A rival scores" if tied == 1 else f"{tied:,} rivals score"
    return [f"{rivals} at least as high, and only one can be the partner."] * bool(tied)
