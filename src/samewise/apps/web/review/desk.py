"""Desk: one review in progress. The decisions file is its only state, so any number of tabs and processes agree."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import lru_cache
from threading import Lock
from typing import Any

import polars as pl

from samewise.apps.web.review.board import COLUMNS, Board, Filter, doubts, with_verdicts
from samewise.apps.web.review.history import Entry, History, holding, mark, reviewer
from samewise.apps.web.review.sample import MARK, Sample, outside_samples
from samewise.apps.web.review.subject import Subject
from samewise.core.alignment import Alignment
from samewise.core.errors import InputError
from samewise.io.verdicts import Verdicts
from samewise.io.verdicts.journal import Journal

LOOK_AGAIN = "Look at the pair again."


@dataclass(frozen=True)
class Seen:
    """What a pair's card said when the person judged it."""

    verdict: str | None = None
    caution: str | None = None


class Desk:
    def __init__(self, subject: Subject, journal: Journal, sample: int | None = None) -> None:
        self.subject, self.journal, self.sample = subject, journal, None
        self._deciding, self._relearning = Lock(), Lock()
        if sample:
            subject.relearn(earlier := outside_samples(journal))
            self.sample = Sample.draw(subject.standing(earlier).pairs, sample)
        verdicts = journal.verdicts()
        self.board = Board(subject.standing(verdicts), verdicts, 0)
        self._history = History(verdicts)
        self._disputes = lru_cache(maxsize=1)(self._find_disputes)

    @property
    def jobs(self) -> tuple[Callable[[], None], ...]:
        return self.catch_up, self.relearn

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.board.standing.warnings

    def findings(self) -> list[str]:
        return [self.sample.finding(self.journal.verdicts())] if self.sample else []

    def judge(self, left: str, right: str, verdict: str, seen: Seen | None = None) -> Entry:
        """Returns once the verdict is on disk. It is refused if it would do more than what was `seen` told."""
        pair = self._labelled(left, right)
        with self.journal.locked():
            verdicts = self.journal.verdicts()
            if seen and verdict == "undo" and seen.verdict != _verdict_on(pair, verdicts):
                raise InputError("The verdict on this pair has just changed", LOOK_AGAIN)
            if seen and verdict == "same" and self.subject.caution(left, right, verdicts) not in (None, seen.caution):
                raise InputError("Another verdict has just changed what this one would do", LOOK_AGAIN)
            return self._history.latest(self._append(left, right, verdict), (left, right))

    def undo(self, left: str, right: str, undone: Entry) -> list[Entry] | None:
        """Take back this one verdict, and give the pair's others. None if the file no longer has it in force."""
        with self.journal.locked():
            entries = self._history.in_force(self.journal.verdicts(), (left, right))
            if undone not in entries:
                return None
            entries.remove(undone)
            self._history.note_undo(self._append(left, right, holding(entries), mark(undone)), (left, right), undone)
            return entries

    def catch_up(self, *, anyway: bool = False) -> None:
        """Decide again, if there are new verdicts."""
        with self._deciding:
            verdicts = self.journal.verdicts()
            if anyway or verdicts is not self.board.verdicts:
                self.board = Board(self.subject.standing(verdicts), verdicts, self.board.number + 1)

    def relearn(self) -> None:
        with self._relearning:
            self.catch_up(anyway=self.subject.relearn(self.journal.verdicts()))

    def links(self) -> Alignment:
        """Under all that the verdicts teach."""
        self.relearn()
        return self.board.standing.alignment()

    def overview(self, wanted: Filter, limit: int) -> dict[str, Any]:
        board, verdicts = self.board, self.journal.verdicts()
        queue = board.queue(verdicts)
        progress = {"done": verdicts.pairs.height, "open": doubts(queue)}
        if self.sample:
            queue = with_verdicts(self.sample.pairs, verdicts).filter(pl.col("verdict").is_null())
            progress = {"done": self.sample.pairs.height - queue.height, "open": queue.height}
        rows = wanted.narrowed(queue if wanted.show == "queue" else self._rows(wanted, board, verdicts))
        return {
            "names": self.subject.names,
            "file": verdicts.file,
            "rows": rows.head(limit).to_dicts(),
            "found": rows.height,
            "progress": progress,
            "sample": self.sample.finding(verdicts) if self.sample else None,
            "matches": board.matches,
            "precision": board.precision,
            "histogram": board.histogram,
            "warnings": list(dict.fromkeys([*verdicts.warnings, *board.standing.warnings])),
            "disputes": self._disputes(verdicts),
            "board": board.number,
            "behind": verdicts is not board.verdicts,
        }

    def pair(self, left: str, right: str) -> dict[str, Any]:
        board, verdicts = self.board, self.journal.verdicts()
        if _verdict_on(self._labelled(left, right), verdicts) is None:  # or that verdict could not be withdrawn
            right = self.subject.standard_id(right)
        appraised = board.appraised(self._labelled(left, right))
        pair = with_verdicts(appraised, verdicts).row(0, named=True)
        pair |= {"question": appraised["question"][0], "caution": self.subject.caution(left, right, verdicts)}
        rivals = board.rivals(left, right, verdicts).to_dicts()
        return pair | asdict(board.standing.card(left, right)) | {"rivals": rivals}

    def _append(self, left: str, right: str, verdict: str, remark: str = "") -> Verdicts:
        by = " ".join(filter(None, (reviewer(), remark, MARK if self.sample else "")))
        return self.journal.append(left, right, verdict, by, self.subject.check)

    def _find_disputes(self, verdicts: Verdicts) -> list[dict[str, Any]]:
        disputed = dict(self._history.disputed(verdicts))
        pairs = pl.DataFrame(list(disputed), {"left": pl.String, "right": pl.String}, orient="row")
        return [
            pair | {"entries": [entry._asdict() for entry in disputed[pair["left"], pair["right"]]]}
            for pair in self.subject.labelled(pairs).to_dicts()
        ]

    def _rows(self, wanted: Filter, board: Board, verdicts: Verdicts) -> pl.DataFrame:
        if wanted.show not in ("decided", "unsure"):
            return board.with_decision(wanted.show, verdicts)
        judged = verdicts.pairs.filter(verdict="unsure") if wanted.show == "unsure" else verdicts.pairs
        return board.appraised(self.subject.labelled(judged.sort("line", descending=True))).select(COLUMNS)

    def _labelled(self, left: str, right: str) -> pl.DataFrame:
        pair = self.subject.labelled(pl.DataFrame({"left": [left], "right": [right]}))
        if pair.is_empty():
            raise InputError(f"{left[:200]!r} and {right[:200]!r} are not both known ids", "Give each id in full.")
        return pair


def _verdict_on(pair: pl.DataFrame, verdicts: Verdicts) -> str | None:
    return next(iter(pair.join(verdicts.pairs, on=["left", "right"])["verdict"]), None)
