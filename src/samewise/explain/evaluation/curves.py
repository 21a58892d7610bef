"""Precision and recall of scores for labelled pairs. A score of -inf means that a method never proposes the pair."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from samewise.core.pairs import Floats, Mask


@dataclass(frozen=True, eq=False)
class Curve:
    """What is accepted at each distinct score, from the highest down. Equal scores are accepted together."""

    thresholds: Floats
    right: Floats
    wrong: Floats
    positives: int
    negatives: int

    @classmethod
    def of(cls, scores: Floats, same: Mask) -> Curve:
        proposed = scores > -np.inf
        negated, level = np.unique(-scores[proposed], return_inverse=True)
        right, wrong = (np.bincount(level, kind[proposed], len(negated)).cumsum() for kind in (same, ~same))
        return cls(-negated, right, wrong, int(same.sum()), int(np.sum(~same)))

    @property
    def precision(self) -> Floats:
        return self.right / (self.right + self.wrong)

    @property
    def f1(self) -> Floats:
        return 2 * self.right / (self.right + self.wrong + self.positives)

    @property
    def macro_f1(self) -> Floats:
        """The mean of the F1 of "same" and that of "different"."""
        refused_rightly, refused_wrongly = self.negatives - self.wrong, self.positives - self.right
        return self.f1 / 2 + refused_rightly / np.maximum(refused_rightly + refused_wrongly + self.negatives, 1)

    def average_precision(self) -> float:
        """The area under the curve of precision and recall, as steps."""
        return float(self.precision @ np.diff(self.right, prepend=0)) / max(self.positives, 1)

    def precision_at(self, recall: float) -> float:
        """The best precision at this recall or more; NaN if it is never reached."""
        enough = self.right >= recall * self.positives - 1e-9
        return float(self.precision[enough].max()) if enough.any() else np.nan

    def best_threshold(self, merit: Floats) -> float:
        """Halfway between the lowest score that the best cut accepts and the highest that it refuses."""
        if not len(merit):
            return np.inf
        best = int(np.argmax(merit))
        return float(self.thresholds[best : best + 2].mean(dtype=np.float64))


def f1_at(scores: Floats, same: Mask, threshold: float) -> float:
    accepted = scores >= threshold
    return 2 * int(np.sum(accepted & same)) / max(int(accepted.sum() + same.sum()), 1)
