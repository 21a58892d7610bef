"""Section 7: how many hidden ids come back when CEAM judges the candidates of the test records."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from samewise.core.pairs import Floats, Pairs
from samewise.core.rivals import best_rival
from samewise.explain.evaluation.curves import Curve
from samewise.papers.reproduce.ceam.measuring import Run
from samewise.papers.reproduce.ceam.protocol import Part


@dataclass(frozen=True)
class Recovery:
    hidden: int  # test records that have a partner
    proposed: int  # pairs, also for the test records that have none
    right: int
    recovered: int  # records


def recoveries(run: Run) -> dict[str, Recovery]:
    protocol = run.protocol

    def candidates(part: Part) -> tuple[Pairs, Floats, Floats]:
        """With their scores, and the same where a candidate is its record's sole best."""
        own = np.isin(run.stored["left"], protocol.sources(part))
        pairs = Pairs(run.stored["left"], run.stored["right"], protocol.data.shape)[own]
        scores = run.stored["candidates"][own]
        leads = scores > best_rival(pairs.left, scores, pairs.shape[0], -np.inf)
        return pairs, scores, np.where(leads, scores, -np.inf)

    def counted(proposals: Pairs) -> Recovery:
        right = proposals[proposals.within(protocol.links)]
        return Recovery(len(set(protocol.test.links.left)), len(proposals), len(right), len(set(right.left)))

    pairs, _, leading = candidates(protocol.valid)
    curve = Curve.of(leading, pairs.within(protocol.links))
    pairs, scores, leading = candidates(protocol.test)
    return {
        "Every candidate over the protocol's threshold": counted(pairs[scores >= run.threshold]),
        "The best one, over a threshold set on candidates": counted(pairs[leading >= curve.best_threshold(curve.f1)]),
    }
