"""Explanation: why these two, and why not the runner-up."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from samewise.explain.facts import Fact, shortened


@dataclass(frozen=True)
class Case:
    """One pair with all that speaks for and against it."""

    left: str
    right: str
    left_label: str | None
    right_label: str | None
    decision: str
    confidence: float
    channels: dict[str, float]  # what each adds to the score; empty if the pair was no candidate
    facts: list[Fact]
    remarks: list[str]

    @property
    def standing(self) -> tuple[float, float]:
        return self.confidence, sum(self.channels.values())

    def lines(self) -> Iterator[str]:
        yield f"{_named(self.left, self.left_label)}  and  {_named(self.right, self.right_label)}"
        yield f"  {self.decision}, confidence {self.confidence:.4f}"
        if self.channels:
            parts = ", ".join(f"{name} {value:.2f}" for name, value in self.channels.items())
            yield f"  score {sum(self.channels.values()):.2f}: {parts}"
        for fact in self.facts:
            values = fact.left if fact.left == fact.right else f"{fact.left}  /  {fact.right}"
            yield f"    {fact.kind:<21}{shortened(fact.about)}: {values}"
        yield from (f"  {remark}" for remark in self.remarks)


@dataclass(frozen=True)
class Explanation:
    """`str()` gives the text that `samewise explain` prints."""

    left: str
    pair: Case | None  # None if the entity has no candidate
    runner_up: Case | None  # the best other candidate of the left entity
    remarks: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.pair is None:
            alone = f"{shortened(self.left)} has no candidate: no possible partner shares a word, value or neighbour."
            return "\n".join(self.remarks or [alone])
        lines = [*self.remarks, *self.pair.lines()]
        if self.runner_up:
            ahead = self.runner_up.standing > self.pair.standing
            lines += ["", "Ranked first:" if ahead else "Runner-up:", *self.runner_up.lines()]
            lines += ["", _contrast(*((self.runner_up, self.pair) if ahead else (self.pair, self.runner_up)))]
        return "\n".join(lines)


def _named(entity: str, label: str | None) -> str:
    return shortened(entity) + (f" ({shortened(label)})" if label else "")


def _contrast(first: Case, second: Case) -> str:
    winner, loser = shortened(first.right), shortened(second.right)
    if not (first.channels and second.channels):
        return f"{winner} comes first, as {loser} is no rival."
    leads = {name: value - second.channels[name] for name, value in first.channels.items()}
    lead, strongest = sum(leads.values()), max(leads, key=leads.__getitem__)
    if abs(lead) < 0.005:
        return f"The data does not tell {winner} from {loser}."
    if lead < 0:
        return f"{loser} scores {-lead:.2f} more than {winner}, but is ruled out or needed by another entity."
    return f"{winner} leads {loser} by {lead:.2f}, most of all in {strongest} ({leads[strongest]:+.2f})."
