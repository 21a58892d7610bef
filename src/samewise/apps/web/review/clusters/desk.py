"""ClusterDesk: one review of clusters in progress. As for pairs, the decisions file is its only state."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from samewise.apps.web.review.clusters.board import FAINT, Board
from samewise.apps.web.review.clusters.records import Records
from samewise.apps.web.review.clusters.statement import Pair, Statement
from samewise.apps.web.review.history import reviewer
from samewise.core.errors import InputError
from samewise.core.files import Inputs
from samewise.core.graph import Index
from samewise.core.pairs import Floats
from samewise.decide.decisions import REVIEW_FROM
from samewise.explain.titles import file_names
from samewise.io.verdicts import Verdicts
from samewise.io.verdicts.journal import Journal
from samewise.pipeline.dedupe import Clusters
from samewise.pipeline.deduplication import Deduplication

NEIGHBOURS = 5
OUTDONE = 10  # a neighbour that is so many times less likely than the nearest is not worth reading
MOST_MEMBERS = 200  # of one cluster on a card
CHANGES_NAMED = 6

Show = Literal["queue", "duplicates", "changed", "decided", "all"]


class Saved(NamedTuple):
    left: str
    right: str
    verdict: str
    before: str  # `undo` if the pair had none


class ClusterDesk:
    def __init__(self, task: Deduplication, journal: Journal, sources: pl.Series | None = None) -> None:
        """`sources` names the source of each of the task's records, where several are stacked."""
        self.journal, self._task, self._deciding = journal, task.under(None), Lock()
        self._unordered = lru_cache(maxsize=1)(_unordered)
        judged = self._task.under(verdicts := self._verdicts())  # a fault in the file shows before the long run
        self._first, self._records = self._task.run(), Records(task, sources)
        self.board = Board(judged.clustered(self._first), verdicts)

    @property
    def jobs(self) -> tuple[Callable[[], None], ...]:
        return (self.catch_up,)

    @property
    def warnings(self) -> tuple[str, ...]:
        return *self.board.clustered.prior.warnings, *self.board.clustered.scores.warnings

    def findings(self) -> list[str]:
        return []

    def save(self, statement: Statement) -> list[Saved]:
        """Returns once the verdicts are on disk."""
        named = [*statement.together, *statement.split, *statement.outside]
        numbers = dict(zip(named, self._task.copies.number[self._numbers(named)].tolist(), strict=True))
        if len(numbers) < len(named):
            raise InputError("A record stands in two places", "Load the page again.")
        scores = self.board.clustered.scores

        def chances(own: Sequence[str], others: Sequence[str]) -> Floats:
            ends = np.meshgrid(*([numbers[record] for record in side] for side in (own, others)), indexing="ij")
            place = scores.pairs.find(np.minimum(*ends).ravel(), np.maximum(*ends).ravel()).reshape(ends[0].shape)
            found: Floats = (ends[0] == ends[1]).astype(float)
            found[place >= 0] = scores.confidence[place[place >= 0]]
            return found

        with self.journal.locked():
            holding = self._holding()
            changes = statement.changes(holding, chances)
            saved = [Saved(*pair, verdict, holding.get(pair, "undo")) for pair, verdict in changes.items()]
            self.journal.extend([row[:3] for row in saved], reviewer(), lambda _: None)
            return saved

    def undo(self, saved: Sequence[Saved]) -> int:
        """Take back those that still hold, and tell how many they were."""
        with self.journal.locked():
            holding = self._holding()
            own = [row for row in saved if holding.get((row.left, row.right), "undo") == row.verdict]
            rows = [(row.left, row.right, row.before) for row in own]
            self.journal.extend(rows, reviewer(), lambda verdicts: self._task.under(_unordered(verdicts)))
            return len(own)

    def catch_up(self) -> None:
        """Learn and cluster again, if there are new verdicts."""
        with self._deciding:
            if (verdicts := self._verdicts()) is not self.board.verdicts:
                self.board = Board(self._task.under(verdicts).clustered(self._first), verdicts, self.board)

    def export(self, path: Path) -> None:
        self.catch_up()
        Clusters(self._task.source, self.board.clustered, Inputs()).write(path)

    def overview(self, show: Show, search: str, limit: int) -> dict[str, Any]:
        board, verdicts = self.board, self._verdicts()
        pending = board.touched_by(verdicts)
        listed = self._listed(board, show, search)
        listed = listed[~pending[board.cluster[listed]]] if show == "queue" else listed
        return {
            "name": file_names([self._task.source.name])[0],
            "file": verdicts.file,
            "rows": self._entries(board, listed[:limit]),
            "found": len(listed),
            "progress": {
                "done": int(board.confirmed.sum()),
                "open": int(((board.doubt >= REVIEW_FROM) & ~pending).sum()),
            },
            "records": len(board.cluster),
            "clusters": int(np.count_nonzero(board.sizes)),
            "wrong": board.expected_wrong,
            "changes": self._changes(board),
            "warnings": list(dict.fromkeys([*verdicts.warnings, *self.warnings])),
            "board": board.number,
            "behind": verdicts is not board.verdicts,
        }

    def card(self, record: str, beside: Sequence[str] = ()) -> dict[str, Any]:
        """The record's cluster and its neighbours. The clusters of the records `beside` it are neighbours too."""
        board = self.board
        own, *asked = board.cluster[self._numbers([record, *beside])].tolist()
        links = board.links.filter(cluster=own).sort("parted", -pl.col("chance"), "neighbour")
        is_open = ~pl.col("parted")
        # Those that were ruled out show once nothing else is left to decide, so that a verdict can be changed.
        is_near = pl.col("chance") >= pl.max_horizontal(FAINT, pl.col("chance").first() / OUTDONE)
        wanted = pl.when(is_open).then(is_near).otherwise(board.doubt[own] < REVIEW_FROM)
        near = links.filter(wanted)["neighbour"].head(NEIGHBOURS)
        link = {other: {"chance": chance, "parted": parted} for _, other, chance, parted in links.iter_rows()}
        clusters = list(dict.fromkeys([own, *near, *asked]))
        members = [_some_of(board.members(cluster)) for cluster in clusters]
        columns, records = self._records.shown(numbers := np.concatenate(members))
        shown = (record | {"fit": float(fit)} for record, fit in zip(records, board.fit[numbers], strict=True))
        groups = [
            entry | link.get(cluster, {"chance": None, "parted": False}) | {"records": [next(shown) for _ in some]}
            for entry, cluster, some in zip(
                self._entries(board, board.typical[clusters]), clusters, members, strict=True
            )
        ]
        return {"record": record, "columns": columns, "groups": groups}

    def _listed(self, board: Board, show: Show, search: str) -> Index:
        """A record for each cluster: its most typical, or else the one that was searched for."""
        largest_first = np.argsort(-board.sizes, kind="stable")
        clusters = {
            "queue": board.queue,
            "duplicates": largest_first[: np.count_nonzero(board.sizes > 1)],
            "changed": board.queue[:0] if board.changes is None else board.changes["cluster"].to_numpy(),
            "decided": np.flatnonzero(board.judged),
            "all": largest_first[: np.count_nonzero(board.sizes)],
        }[show]
        if not search.strip():
            return board.typical[clusters]
        found = self._records.finder.find(search)
        found = found[np.isin(board.cluster[found], clusters)]
        return found[np.sort(np.unique(board.cluster[found], return_index=True)[1])]

    def _entries(self, board: Board, records: Index) -> list[dict[str, Any]]:
        cluster, ids = board.cluster[records], self._records.graph.ids
        entries = {"record": ids.gather(records), "cluster": ids.gather(cluster), "size": board.sizes[cluster]}
        entries |= {"title": self._records.titles.gather(records), "doubt": board.doubt[cluster]}
        return pl.DataFrame(entries | {"confirmed": board.confirmed[cluster]}).to_dicts()

    def _changes(self, board: Board) -> dict[str, Any] | None:
        if board.changes is None:
            return None
        named = board.changes.head(CHANGES_NAMED)
        entries = zip(self._entries(board, board.typical[named["cluster"]]), named["change"], strict=True)
        followed = board.changes.filter("followed").group_by("change").len().sort("change")
        return {
            "named": [entry | {"change": change} for entry, change in entries],
            "count": board.changes.height,
            "followed": dict(followed.iter_rows()),
            "wrong_before": board.expected_before,
        }

    def _verdicts(self) -> Verdicts:
        with self.journal.locked():
            return self._unordered(self.journal.verdicts())

    def _holding(self) -> dict[Pair, str]:
        return {(left, right): verdict for left, right, verdict, _ in self._verdicts().pairs.iter_rows()}

    def _numbers(self, records: Sequence[str]) -> Index:
        ids, wanted = self._records.graph.ids, pl.Series(records, dtype=pl.String)
        numbers = ids.search_sorted(wanted).to_numpy().clip(0, len(ids) - 1).astype(np.int32)
        if len(unknown := wanted.filter(ids.gather(numbers) != wanted)):
            raise InputError(f"There is no record {unknown[0][:200]!r}", "Search for it by its words.")
        return numbers


def _unordered(verdicts: Verdicts) -> Verdicts:
    return replace(verdicts, unordered=True)


def _some_of(members: Index) -> Index:
    """Of a large cluster the least sure members, and a few of the surest to hold them against."""
    surest = MOST_MEMBERS // 10
    return np.append(members[:surest], members[surest:][surest - MOST_MEMBERS :])
