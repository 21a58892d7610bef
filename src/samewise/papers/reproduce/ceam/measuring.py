"""One run of one method: what is kept of it, and the figures that follow from that."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from samewise.core.graph import Index
from samewise.core.pairs import Floats, Pairs
from samewise.explain.evaluation.curves import Curve, f1_at
from samewise.explain.evaluation.ranking import RankMetrics
from samewise.papers.reproduce.ceam.protocol import Protocol
from samewise.papers.reproduce.store import Arrays

METRICS = ("precision_at_recall_95", "f1", "prauc", "hits1", "hits10", "mrr", "hits1_reworded")
RECALL = 0.95
ROWS_AT_ONCE = 32


def measure(protocol: Protocol, score: Callable[[Pairs], Floats], score_all: Callable[[Index], Floats]) -> Arrays:
    """The scores of the labelled pairs, and each test link's rank among all right records. Ties count against it."""
    links, ranks = protocol.test.links, []
    for start in range(0, len(links), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        scores = score_all(links.left[rows])
        own = scores[np.arange(len(scores)), links.right[rows]]
        ranks.append(np.where(own > -np.inf, np.count_nonzero(scores >= own[:, None], axis=1), np.inf))
    return {"valid": score(protocol.valid.pairs), "test": score(protocol.test.pairs), "ranks": np.concatenate(ranks)}


@dataclass(frozen=True, eq=False)
class Run:
    protocol: Protocol
    stored: Arrays  # what `measure` gives, and whatever the method adds

    @cached_property
    def threshold(self) -> float:
        curve = Curve.of(self.stored["valid"], self.protocol.valid.same)
        return curve.best_threshold(curve.macro_f1)

    @cached_property
    def figures(self) -> dict[str, float]:
        scores, same = self.stored["test"], self.protocol.test.same
        curve = Curve.of(scores, same)
        paper = curve.precision_at(RECALL), f1_at(scores, same, self.threshold), curve.average_precision()
        ranks, reworded = self.stored["ranks"], self.protocol.tested_reworded
        apart = RankMetrics.of(ranks[reworded]).hits1 if reworded.any() else np.nan
        return dict(zip(METRICS, (*paper, *astuple(RankMetrics.of(ranks)), apart), strict=True))

    def number(self, name: str) -> float:
        """NaN where the method has no such thing."""
        return float(self.stored[name].item()) if name in self.stored else np.nan
