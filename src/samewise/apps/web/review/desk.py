"""Desk: one review in progress. The decisions file is its only state, so any number of tabs and processes agree."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from threading import Lock
from typing import Any

import polars as pl

from samewise.apps.web.review.board import COLUMNS, Board, Filter, Show, doubts, with_verdicts
from samewise.apps.web.review.history import Entry, History, holding, mark, reviewer
from samewise.apps.web.review.sample import MARK, Sample, outside_samples
from samewise.apps.web.review.siblings import telling_words
from samewise.apps.web.review.subject import SIDES, Side, Subject
from samewise.core.alignment import Alignment
from samewise.core.errors import InputError
from samewise.io.verdicts import Verdicts
from samewise.io.verdicts.journal import Journal

LOOK_AGAIN = "Look at the pair again."
SUGGESTED = 8  # partners


@dataclass(frozen=True)
class Seen:
    """What a pair's card said when the person judged it."""

    verdict: str | None = None
    caution: str | None = None


class Desk:
    def __init__(self, subject: Subject, journal: Journal, sample: int | None = None) -> None:
        self.subject, self.journal, self.sample = subject, journal, None
        self._deciding, self._relearning = Lock(), Lock()
        self._standard = lru_cache(maxsize=1)(self._with_standard_ids)
        if sample:
            subject.relearn(earlier := outside_samples(journal))
            self.sample = Sample.draw(subject.standing(earlier).pairs, sample)
        verdicts = self._verdicts()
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
        return [self.sample.finding(self._verdicts())] if self.sample else []

    def judge(self, left: str, right: str, verdict: str, seen: Seen | None = None) -> Entry:
        """Returns once the verdict is on disk. It is refused if it would do more than what was `seen` told."""
        pair = self._labelled(left, [right])
        with self.journal.locked():
            verdicts, right = self._verdicts(), pair["right"][0]
            if seen and verdict == "undo" and seen.verdict != _verdict_on(pair, verdicts):
                raise InputError("The verdict on this pair has just changed", LOOK_AGAIN)
            if seen and verdict == "same" and self.subject.caution(left, right, verdicts) not in (None, seen.caution):
                raise InputError("Another verdict has just changed what this one would do", LOOK_AGAIN)
            return self._history.latest(self._append([(left, right, verdict)]), (left, right))

    def reject(self, left: str, rights: Sequence[str]) -> dict[str, Entry]:
        """None of these is the record's partner. A pair that has a verdict meanwhile keeps it."""
        pairs = self._labelled(left, rights)
        with self.journal.locked():
            settled = self._verdicts().pairs.filter(pl.col("verdict") != "unsure", left=left)["right"]
            rights = [right for right in dict.fromkeys(pairs["right"]) if right not in settled]
            verdicts = self._append([(left, right, "different") for right in rights])
            return {right: self._history.latest(verdicts, (left, right)) for right in rights}

    def undo(self, left: str, right: str, undone: Entry) -> list[Entry] | None:
        """Take back this one verdict, and give the pair's others. None if the file no longer has it in force."""
        with self.journal.locked():
            entries = self._history.in_force(self._verdicts(), (left, right))
            if undone not in entries:
                return None
            entries.remove(undone)
            verdicts = self._append([(left, right, holding(entries))], mark(undone))
            self._history.note_undo(verdicts, (left, right), undone)
            return entries

    def catch_up(self, *, anyway: bool = False) -> None:
        """Decide again, if there are new verdicts."""
        with self._deciding:
            verdicts = self._verdicts()
            if anyway or verdicts is not self.board.verdicts:
                self.board = Board(self.subject.standing(verdicts), verdicts, self.board.number + 1)

    def relearn(self) -> None:
        with self._relearning:
            self.catch_up(anyway=self.subject.relearn(self._verdicts()))

    def links(self) -> Alignment:
        """Under all that the verdicts teach."""
        self.relearn()
        return self.board.standing.alignment()

    def overview(self, wanted: Filter, limit: int) -> dict[str, Any]:
        board, verdicts = self.board, self._verdicts()
        queue = board.queue(verdicts)
        progress = {"done": verdicts.pairs.height, "open": doubts(queue)}
        if self.sample:
            queue = with_verdicts(self.sample.pairs, verdicts).filter(pl.col("verdict").is_null())
            progress = {"done": self.sample.pairs.height - queue.height, "open": queue.height}
        found = {side: self.subject.find(side, wanted.search) for side in SIDES if wanted.search.strip()}
        rows = wanted.narrowed(
            queue if wanted.show == "queue" else self._rows(wanted.show, found, board, verdicts), found
        )
        shown = rows.head(limit)
        return {
            "names": self.subject.names,
            "file": verdicts.file,
            "rows": (self.subject.labelled(shown) if wanted.show in ("no", "all") else shown).to_dicts(),
            "found": rows.height,
            "progress": progress,
            "sample": self.sample.finding(verdicts) if self.sample else None,
            "awaited": self.sample.awaited(verdicts) if self.sample else None,
            "matches": board.matches,
            "precision": board.precision,
            "histogram": board.histogram,
            "warnings": list(dict.fromkeys([*verdicts.warnings, *board.standing.warnings])),
            "disputes": self._disputes(verdicts),
            "board": board.number,
            "behind": verdicts is not board.verdicts,
        }

    def pair(self, left: str | None, right: str | None) -> dict[str, Any]:
        """The card of two records, or of one alone."""
        board, verdicts = self.board, self._verdicts()
        appraised = board.appraised(self._labelled(left, [right]))
        pair = with_verdicts(appraised, verdicts).row(0, named=True)
        right, rivals = pair["right"], board.rivals(left, pair["right"], verdicts).to_dicts()
        caution = self.subject.caution(left, right, verdicts) if left and right else None
        if left:
            self._tell_apart(left, [row for row in (pair, *rivals) if row["left"] == left and row["right"]])
        card = asdict(board.standing.card(left, right))
        return pair | card | {"question": appraised["question"][0], "caution": caution, "rivals": rivals}

    def offered(self, left: str) -> list[dict[str, Any]]:
        """All that `none of these` would reject."""
        self._labelled(left, [None])
        self.catch_up()
        board = self.board
        pairs = self._labelled(left, self.subject.offered(left, board.standing, board.verdicts))
        rows = with_verdicts(board.appraised(pairs), board.verdicts)
        return self._tell_apart(left, rows.filter(pl.col("verdict").fill_null("unsure") == "unsure").to_dicts())

    def partners(self, side: Side, typed: str) -> dict[str, Any]:
        """The records of one side that hold these words."""
        found = self.subject.find(side, typed)
        rows = self.subject.labelled(_rows_of([found.head(SUGGESTED).to_frame(side)]))
        return {"rows": rows.to_dicts(), "found": len(found)}

    def _tell_apart(self, left: str, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        texts = self.subject.texts("right", [row["right"] for row in rows]) if len(rows) > 1 else {}
        telling = telling_words(texts, self.subject.texts("left", [left])[left])
        for row in rows:
            row["telling"] = telling.get(row["right"])
        return rows

    def _verdicts(self) -> Verdicts:
        with self.journal.locked():
            return self._standard(self.journal.verdicts())

    def _with_standard_ids(self, verdicts: Verdicts) -> Verdicts:
        return replace(verdicts, rows=self.subject.standard(verdicts.rows))

    def _append(self, rows: Sequence[tuple[str, str, str]], remark: str = "") -> Verdicts:
        by = " ".join(filter(None, (reviewer(), remark, MARK if self.sample else "")))
        return self._standard(self.journal.extend(rows, by, self.subject.check))

    def _find_disputes(self, verdicts: Verdicts) -> list[dict[str, Any]]:
        disputed = dict(self._history.disputed(verdicts))
        pairs = pl.DataFrame(list(disputed), {"left": pl.String, "right": pl.String}, orient="row")
        return [
            pair | {"entries": [entry._asdict() for entry in disputed[pair["left"], pair["right"]]]}
            for pair in self.subject.labelled(pairs).to_dicts()
        ]

    def _rows(self, show: Show, found: Mapping[Side, pl.Series], board: Board, verdicts: Verdicts) -> pl.DataFrame:
        if show in ("decided", "unsure"):
            judged = verdicts.pairs.filter(verdict="unsure") if show == "unsure" else verdicts.pairs
            return board.appraised(self.subject.labelled(judged.sort("line", descending=True))).select(COLUMNS)
        if show in ("match", "review"):
            return board.with_decision(show, verdicts)
        left, right = (board.alone(side, found[side] if found else self.subject.ids(side)) for side in SIDES)
        return _rows_of(
            [left, board.with_decision(show, verdicts) if show == "no" else board.everything(verdicts), right]
        )

    def _labelled(self, left: str | None, rights: Sequence[str | None]) -> pl.DataFrame:
        asked = pl.DataFrame({"left": [left] * len(rights), "right": rights}, dict.fromkeys(SIDES, pl.String))
        pairs = self.subject.labelled(self.subject.standard(asked))
        if pairs.height < len(rights) or not (left or any(rights)):
            ids = " and ".join(repr(id[:200]) for id in (left, *rights[:1]) if id)
            raise InputError(f"{ids or 'These'} are not all known ids", "Search for the records by their words.")
        return pairs


def _rows_of(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One list, with nulls for what a frame lacks."""
    schema = dict.fromkeys(COLUMNS, pl.String()) | {"confidence": pl.Float64()}
    return pl.concat([pl.DataFrame(schema=schema), *frames], how="diagonal_relaxed")


def _verdict_on(pair: pl.DataFrame, verdicts: Verdicts) -> str | None:
    return next(iter(pair.join(verdicts.pairs, on=["left", "right"])["verdict"]), None)
