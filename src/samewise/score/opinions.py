"""Second opinions on records whose names the scorer cannot compare: by learned spellings, and by meaning."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from samewise.compare.comparing import Comparison
from samewise.compare.scripts import LearnedSpellings
from samewise.core.ends import Ends
from samewise.core.pairs import Floats, Pairs
from samewise.core.rivals import among_best
from samewise.decide.assignment import marginals
from samewise.decide.repeats import under_cardinality
from samewise.score.languages import labels, meaning_of, script_of_names
from samewise.score.problem import Problem, Scores

NEAREST, KEPT = 8, 2  # candidates of each record
SEARCHING = True, False, True, False  # in each round of learning spellings
TEACHING, SURE = 0.2, 0.9  # the confidence from which a pair teaches spellings, and does so in every round
BOLDER = 2.0  # log odds, while learning: a wrong pair teaches little, and a missed one nothing
LEAST_MATCHES = 10
TEMPERING, SHIFT = 0.6, 1.0  # of summed log ratios, whose parts are not independent
TRANSLATED = -6.0  # the least log ratio of two names: some are translated, not spelled
DOUBT = 2.5  # in log odds, of a match that rests on letters alone and whose spellings do not fit
HOPELESS, CERTAIN = -6.0, 40.0  # log odds


@dataclass(frozen=True, eq=False)
class Opinion:
    name: str
    pairs: Pairs  # that it finds
    log_odds: Callable[[Pairs], Floats]  # by the names alone
    doubts: bool = False  # whether it knows better than the scorer which names differ


def with_opinions(problem: Problem, score: Callable[[Problem, Pairs | None], Scores]) -> Scores:
    """Each opinion, with the other fields' weights, can raise a pair, and so take its records from their rivals."""
    scores = score(problem, None)
    opinions = [opinion for opinion in (_by_spellings(problem, scores), _by_meaning(problem)) if opinion]
    if not opinions:
        return scores
    wanted = Pairs.union(*(opinion.pairs for opinion in opinions))
    if not (wanted := wanted[problem.allowed(wanted)]).within(scores.pairs).all():
        scores = score(problem, wanted)
    pairs, (left, right) = scores.pairs, problem.values.sides

    def is_of_names(each: Comparison) -> bool:
        return bool(set(each.field.left) & set(left.names) or set(each.field.right) & set(right.names))

    others = dict.fromkeys(each.field.name for each in scores.comparisons or () if not is_of_names(each))
    by_fields = TEMPERING * np.sum([scores.channels[name] for name in others], axis=0)
    channels, best, second = dict(scores.channels), scores.score, np.full(len(pairs), -np.inf)
    for opinion in opinions:
        second = np.maximum(second, opinion.log_odds(pairs) + by_fields)
        channels[opinion.name] = (second - best).clip(0)
        best = best + channels[opinion.name]
    chance = marginals(pairs, np.where(pairs.within(problem.known), CERTAIN, second), scores.cardinality)
    free = np.ones(len(pairs))
    for groups, _ in scores.cardinality.exclusive_ends(pairs):
        free *= (1 + chance - np.bincount(groups, chance)[groups]).clip(0, 1)
    first = scores.confidence
    if not others and any(opinion.doubts for opinion in opinions):
        first = first / (first + (1 - first) * np.exp(DOUBT * (1 - chance)))
    either = np.maximum(chance, first * free)
    confidence = under_cardinality(Ends(pairs, within=False), either, scores.cardinality)
    signs = scores.signs and {**scores.signs, "second opinion": np.tanh(second / 4)}
    return replace(scores, score=best, confidence=confidence, channels=channels, signs=signs)


def _by_meaning(problem: Problem) -> Opinion | None:
    if not (meaning := meaning_of(problem)):
        return None
    pairs = meaning.nearest(NEAREST)
    return Opinion("meaning", _promising(pairs, meaning.log_odds(pairs)), meaning.log_odds)


def _by_spellings(problem: Problem, first: Scores) -> Opinion | None:
    """Where the sides write their names in different scripts, and some pairs are there to learn from."""
    scripts = [script_of_names(side) for side in problem.values.sides]
    pairs, score = first.pairs, first.score
    confidence = np.maximum(first.confidence, pairs.within(problem.known))
    if not all(scripts) or scripts[0] == scripts[1] or confidence.sum() < LEAST_MATCHES:
        return None
    names = labels(problem.left, problem.values.left), labels(problem.right, problem.values.right)
    spellings, counts = LearnedSpellings(*names), np.array([side.count() for side in names])
    given, matched, cardinality = pairs[confidence > SURE], confidence.sum(), first.cardinality

    def log_odds(ratio: Floats, matched: float) -> Floats:
        """The fewer records are left without a partner, the likelier any two of them belong together."""
        prior = np.log(min((matched + 1) / np.prod((counts - matched).clip(0) + 1), 1 / counts.min()))
        return np.asarray(TEMPERING * (np.logaddexp(ratio, TRANSLATED) + prior) + SHIFT).round(3)

    for searches in SEARCHING:
        for _ in range(2):
            spellings.learn(pairs[confidence > TEACHING], confidence[confidence > TEACHING])
        pairs = pairs[among_best(pairs, score, KEPT)].union(given, *([spellings.nearest(NEAREST)] if searches else []))
        pairs = pairs[problem.allowed(pairs)]
        ratio = spellings.log_ratio(pairs)
        for _ in range(3):
            score = log_odds(ratio, matched)
            matched = np.maximum(marginals(pairs, score, cardinality), pairs.within(given)).sum()
        confidence = np.maximum(marginals(pairs, score + BOLDER, cardinality), pairs.within(given))
    return Opinion(
        "learned spellings", _promising(pairs, score), lambda pairs: log_odds(spellings.log_ratio(pairs), matched), True
    )


def _promising(pairs: Pairs, log_odds: Floats) -> Pairs:
    return pairs[among_best(pairs, log_odds, KEPT) & (log_odds > HOPELESS)]
