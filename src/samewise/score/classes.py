"""Typed entities without relations: their classes tell namesakes apart."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from samewise.compare.types import TypeChannel
from samewise.core.ends import Ends
from samewise.core.logistic import expit, logit
from samewise.score.problem import Method, Problem, Scores

MISFIT = 3.0  # log odds
CONTENDING = 0.01  # the confidence from which a pair costs its rivals some of theirs
AS_GOOD = 1.0  # log odds


def by_classes(problem: Problem, score: Method) -> Scores:
    """A pair of classes that matches do not join gives way to a rival that fits, and is doubted where there is none."""
    scores = score(problem)
    if problem.left.types.is_empty() or problem.right.types.is_empty():
        return scores
    classes = TypeChannel.anchored(problem.left, problem.right, scores.pairs[scores.confidence > 0.5])
    fits = classes.similarity(scores.pairs) == 0
    rival = Ends(scores.pairs, within=False).best_rival(np.where(fits, scores.score, -np.inf), -np.inf).max(0)
    beaten = ~fits & (rival > scores.score - AS_GOOD)
    if (beaten & (scores.confidence > CONTENDING)).any():  # the scorer has weighed each pair against its rivals
        scores = score(replace(problem, rejected=problem.rejected.union(scores.pairs[beaten])))
    part = MISFIT * classes.similarity(scores.pairs)
    confidence = np.where(part < 0, expit(logit(scores.confidence, 1e-9) + part), scores.confidence)
    return replace(
        scores, score=scores.score + part, confidence=confidence, channels={**scores.channels, "classes": part}
    )
