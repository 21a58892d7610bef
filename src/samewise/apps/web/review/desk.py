"""Desk: one review in progress. The decisions file is its only state, so any number of tabs and processes agree."""

from __future__ import annotations

import os
from dataclasses import asdict
from threading import Lock
from typing import Any

import polars as pl

from samewise.apps.web.review.board import COLUMNS, Board, Filter, doubts, with_verdicts
from samewise.apps.web.review.sample import MARK, Sample, outside_samples
from samewise.apps.web.review.subject import Subject
from samewise.core.alignment import Alignment
from samewise.core.errors import InputError
from samewise.io.verdicts import Verdicts
from samewise.io.verdicts.journal import Journal


class Desk:
    def __init__(self, subject: Subject, journal: Journal, sample: int | None = None) -> None:
        self.subject, self.journal, self.sample = subject, journal, None
        self._by = os.environ.get("USER") or os.environ.get("USERNAME", "")
        self._deciding, self._relearning = Lock(), Lock()
        if sample:
            subject.relearn(earlier := outside_samples(journal))
            self.sample, self._by = Sample.draw(subject.standing(earlier).pairs, sample), f"{self._by} {MARK}".strip()
        verdicts = journal.verdicts()
        self.board = Board(subject.standing(verdicts), verdicts, 0)

    def judge(self, left: str, right: str, verdict: str) -> None:
        """Returns once the verdict is on disk."""
        self._labelled(left, right)
        self.journal.append(left, right, verdict, self._by, self.subject.check)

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
            "board": board.number,
            "behind": verdicts is not board.verdicts,
        }

    def pair(self, left: str, right: str) -> dict[str, Any]:
        board, verdicts = self.board, self.journal.verdicts()
        appraised = board.appraised(self._labelled(left, right))
        pair = with_verdicts(appraised, verdicts).row(0, named=True) | {"question": appraised["question"][0]}
        rivals = board.rivals(left, right, verdicts).to_dicts()
        return pair | asdict(board.standing.card(left, right)) | {"rivals": rivals}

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
