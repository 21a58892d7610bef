"""Fitting the scorer's two passes, with some folds of the families left out.

The second pass must learn how far to believe a first pass on data that it has not seen. So each example's first pass
comes from a network that was fitted without the example's fold.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from statistics import median

import numpy as np

from benchmarks.scorer.examples import Example
from benchmarks.scorer.networks import Recipe, Rows, fitted
from samewise.compare.features import Features, chosen
from samewise.core.halves import halved
from samewise.core.logistic import expit, fit_logistic
from samewise.score.estimates import Estimates
from samewise.score.network import Inputs, Network, input_names, mean_log_odds
from samewise.score.scorer import LITTLE, MUCH, contenders, matched_share
from samewise.score.setting import FEW, MANY

FIRST_ORDER = "words: amount", "letters: amount", "similarity: of the best rival"
SECOND_ORDER = "side: larger", "belief: best rival", "words: amount"
# Inputs that set a pair against the others of its task. They carry over to new data better than its own likeness does.
RELATIVE = r"^(belief|trust|side|one |decoys|beyond|look-alikes|against rivals|surprise|weights"
RELATIVE += r"|similarity: (lead|rank|share|of))"
FIRST = Recipe(noise=0.3, epochs=2)
FOR_FEW = tuple(Recipe(".", 64, 12, noise, seed=seed) for seed, noise in enumerate((0.1, 0.2, *[0.1] * 5)))
FOR_MANY = (
    *(Recipe(RELATIVE, 32, 4, 0.3, 0.5, tolerance, seed) for seed, tolerance in enumerate((0, 0, 0.25, 0.25))),
    Recipe(".", 32, 3, 0.4, 0.5, seed=4),
)
GENERATED_AMONG_FEW, GENERATED_AMONG_MANY = 3.0, 0.4  # weights; a short list has only the prior to go by
PAIRS = 500  # of one task, about; the telling ones are drawn more often, and weighted down to match
TELLING = 60  # records, from which a task shows how well it is calibrated
FULL_SIZE = 300  # records from which a task counts in full


@dataclass(frozen=True)
class Unseen:
    family: str
    within: bool
    as_published: bool
    overlap: float
    log_odds: np.ndarray
    same: np.ndarray


def shifts(tasks: list[Unseen]) -> dict[str, list[float]]:
    """How much too low the log odds of unseen data are, with little overlap and with much.

    Few published sets have little overlap, so drawn ones stand in. Between two sources that share much, the families
    need shifts of either sign, and a fitted one did harm.
    """
    across, within = ([task for task in tasks if task.within == wanted] for wanted in (False, True))
    sparse = _usual_shift([task for task in across if task.overlap < LITTLE])
    clean = _usual_shift([task for task in within if task.overlap < LITTLE])
    dense = _usual_shift([task for task in within if task.overlap > MUCH and task.as_published])
    return {"across": [sparse, 0], "within": [clean, dense]}


def _usual_shift(tasks: list[Unseen]) -> float:
    """That of the median family's median task, shrunk since the families are few."""
    families = defaultdict(list)
    for task in tasks:
        shift = fit_logistic(np.ones((len(task.same), 1)), task.same, np.ones(1), offset=task.log_odds)[0][0]
        families[task.family].append(float(shift))
    return round(median(map(median, families.values())) * len(families) / (len(families) + 2), 2) if families else 0.0


class Fitting:
    def __init__(self, examples: list[Example], folds: list[int]) -> None:
        self.examples, self.folds = examples, folds
        self._names = input_names(_first_features(examples[0]))
        self._rows = [_first_rows(example, self._names, number) for number, example in enumerate(examples)]
        self.first = cache(self._first)

    def scorer(self, without: int | None = None) -> dict:
        """Not calibrated yet."""
        left_out = frozenset() if without is None else frozenset([without])
        names, rows = self.second_rows(left_out)
        return {
            "first": self.first(left_out),
            "for few": [second(names, for_few(rows), recipe) for recipe in FOR_FEW],
            "for many": [second(names, for_many(rows), recipe) for recipe in FOR_MANY],
        }

    def second_rows(self, left_out: frozenset[int]) -> tuple[list[str], list[Rows]]:
        firsts = {fold: Network.from_json(self.first(left_out | {fold})) for fold in set(self.folds) - left_out}
        rows = []
        for number, (example, fold) in enumerate(zip(self.examples, self.folds, strict=True)):
            if fold not in left_out:
                kept, log_odds, features = second_features(example, firsts[fold])
                same, names = example.same[kept], input_names(features)
                rows.append(
                    _drawn(
                        example,
                        features,
                        names,
                        SECOND_ORDER,
                        same,
                        (4 * abs(expit(log_odds) - same)).clip(0.15, 1),
                        number,
                    )
                )
        return names, rows

    def unseen(self, scorer: dict, fold: int) -> list[Unseen]:
        """What a scorer that was fitted without this fold says of the fold's tasks of public data."""
        first, for_many = Network.from_json(scorer["first"]), [Network.from_json(each) for each in scorer["for many"]]
        found = []
        for example, own in zip(self.examples, self.folds, strict=True):
            if own == fold and not example.family.startswith("generated") and min(example.setting.sizes) >= TELLING:
                kept, _, features = second_features(example, first)
                log_odds = mean_log_odds(for_many, features, np.arange(len(kept)))
                setting, same = example.setting, example.same[kept]
                overlap = matched_share(example.compared.pairs[kept], setting, log_odds)
                found.append(Unseen(example.family, setting.within, example.as_published, overlap, log_odds, same))
        return found

    def _first(self, left_out: frozenset[int]) -> dict:
        rows = [
            rows
            for rows, fold in zip(self._rows, self.folds, strict=True)
            if fold not in left_out and not rows.is_small
        ]
        return fitted(rows, self._names, list(range(len(self._names))), FIRST_ORDER, FIRST)


def for_few(rows: list[Rows]) -> list[Rows]:
    return [
        replace(each, weight=each.weight / each.worth * (GENERATED_AMONG_FEW if each.is_generated else 1))
        for each in rows
        if min(each.setting.sizes) < 1.5 * MANY
    ]


def for_many(rows: list[Rows]) -> list[Rows]:
    return [
        replace(each, weight=each.weight * (GENERATED_AMONG_MANY if each.is_generated else 1))
        for each in rows
        if min(each.setting.sizes) > FEW and not each.is_small
    ]


def second(names: list[str], rows: list[Rows], recipe: Recipe) -> dict:
    return fitted(
        rows, names, [place for place, name in enumerate(names) if re.search(recipe.inputs, name)], SECOND_ORDER, recipe
    )


def second_features(example: Example, first: Network) -> tuple[np.ndarray, np.ndarray, Features]:
    compared, setting = example.compared, example.setting
    log_odds = first.log_odds(_first_features(example), len(compared.pairs))
    kept = contenders(compared, setting, log_odds)
    contest, log_odds = replace(compared, features=compared.features | example.trusted)[kept], log_odds[kept]
    learned = Estimates.learned(contest, setting, log_odds).features(contest, setting, log_odds)
    return kept, log_odds, contest.features | setting.features() | learned


def _first_features(example: Example) -> Features:
    return example.compared.features | example.setting.features()


def _first_rows(example: Example, names: list[str], seed: int) -> Rows:
    features, same = _first_features(example), example.same
    is_best = (features["similarity: rank"][: 1 if example.setting.one_by_one else 2] == 0).any(0)
    return _drawn(example, features, names, FIRST_ORDER, same, np.where(same | is_best, 1, 0.25), seed)


def _drawn(
    example: Example,
    features: Features,
    names: list[str],
    order: tuple,
    same: np.ndarray,
    telling: np.ndarray,
    seed: int,
) -> Rows:
    chance = np.minimum(1, telling * min(4, PAIRS / telling.sum()))
    drawn = np.flatnonzero(np.random.default_rng(seed).random(len(same)) < chance)
    records = example.compared.pairs.shape[0] if example.setting.one_by_one else min(example.setting.sizes)
    worth = np.sqrt(min(records, FULL_SIZE))
    inputs = halved(Inputs(chosen(features, drawn), names, order, np.arange(len(drawn))).matrix(0, len(drawn)).T)
    weight = worth / max(records, same.sum() / 2) / chance[drawn]
    return Rows(
        inputs, same[drawn], weight, worth, example.setting, example.family.startswith("generated"), example.is_small
    )
