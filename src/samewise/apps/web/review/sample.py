"""A random sample of the matches, and the precision that its verdicts measure."""

from __future__ import annotations

from dataclasses import dataclass, replace
from hashlib import blake2b

import polars as pl
from scipy.special import betaincinv

from samewise.io.verdicts import Verdicts
from samewise.io.verdicts.journal import Journal

MARK = "(sample)"  # ends `by` in the rows that a sample adds
TAIL = 0.025  # on each side of the interval


def outside_samples(journal: Journal) -> Verdicts:
    """The verdicts under which a sample is drawn. With its own, its wrong matches would be gone after a restart."""
    verdicts = journal.verdicts()
    rows = verdicts.rows.filter(~pl.col("by").str.ends_with(MARK)) if journal.has_authors else verdicts.rows.clear()
    return replace(verdicts, rows=rows)


@dataclass(frozen=True, eq=False)
class Sample:
    pairs: pl.DataFrame
    matches: int  # that it was drawn from
    expected: float  # their mean confidence

    @classmethod
    def draw(cls, pairs: pl.DataFrame, size: int) -> Sample:
        """By a hash of the ids, so that a larger sample holds a smaller one, and any first part of it is random too."""
        matches = pairs.filter(decision="match")
        lots = [blake2b(repr(ids).encode(), digest_size=8).digest() for ids in matches["left", "right"].iter_rows()]
        drawn = matches.sort(pl.Series(lots, dtype=pl.Binary)).head(size)
        return cls(drawn, matches.height, float(matches["confidence"].sum()) / max(matches.height, 1))

    def answers(self, verdicts: Verdicts) -> list[str | None]:
        judged = self.pairs.join(verdicts.pairs, on=["left", "right"], how="left", maintain_order="left")
        return judged["verdict"].to_list()

    def awaited(self, verdicts: Verdicts) -> dict[str, str] | None:
        """The skipped pair that later verdicts wait for."""
        answers = self.answers(verdicts)
        counted = len(_counted(answers))
        return self.pairs["left", "right"].row(counted, named=True) if any(answers[counted:]) else None

    def finding(self, verdicts: Verdicts) -> str:
        answers = self.answers(verdicts)
        counted = _counted(answers)
        right, wrong, unsure = (counted.count(verdict) for verdict in ("same", "different", "unsure"))
        text = f"Sampled {len(counted):,} of {len(answers):,}, from {self.matches:,} matches."
        if right + wrong:
            low, high = self._interval(right, wrong, unsure)
            text += f" Measured precision {right / (right + wrong):.1%} ({right:,} of {right + wrong:,}),"
            text += f" 95% interval {low:.1%} to {high:.1%}; expected {self.expected:.1%}."
        text += f" The interval lets the {unsure:,} unsure fall either way." * bool(unsure and right + wrong)
        if waiting := sum(map(bool, answers[len(counted) :])):
            text += f" Verdicts that do not count yet: {waiting:,}. They follow a skipped pair, and leaving out the"
            text += " hard pairs would flatter the result. Judge that pair, or mark it unsure."
        return text

    def _interval(self, right: int, wrong: int, unsure: int) -> tuple[float, float]:
        """Clopper and Pearson's, within what the unseen matches still allow."""
        low = betaincinv(right, wrong + unsure + 1, TAIL) if right else 0
        high = betaincinv(right + unsure + 1, wrong, 1 - TAIL) if wrong else 1
        return max(float(low), right / self.matches), min(float(high), 1 - wrong / self.matches)


def _counted(answers: list[str | None]) -> list[str | None]:
    """Pairs beyond an open one may have had their verdicts for other reasons than chance, and must wait."""
    return answers[: answers.index(None)] if None in answers else answers
