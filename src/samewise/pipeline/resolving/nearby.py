"""Scoring only what a change touches: some records of a store, beside those that are most like them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from samewise.blocking.candidates import KEPT, similarity
from samewise.compare.records import Records
from samewise.core.graph import Graph
from samewise.core.logistic import expit
from samewise.core.pairs import Floats, Mask, unordered
from samewise.decide.cardinality import Cardinality
from samewise.pipeline.resolving.index import BREADTH, RecordIndex, best, index_arrays, vectors_of
from samewise.pipeline.resolving.resolution import Resolution
from samewise.profile.bags import KINDS
from samewise.profile.rarity import Frequencies
from samewise.profile.values import Values
from samewise.score.fitting import CONSTRAINED_BREADTH
from samewise.score.model import Model
from samewise.score.problem import Scores

NEIGHBOURS = 8
CLOSEST = 3  # neighbours of a changed record whose entities are read whole, so that it can join them


def neighbourhood(arrays: Mapping[str, Any], rows: pl.DataFrame, asking: Mask) -> tuple[Mask, Mask]:
    """Of the store's `rows`: the closest to those that are `asking`, and all that show how crowded it is there."""
    index = RecordIndex.stored(arrays, rows["number"].to_numpy())
    pairs, score = index.scored(np.flatnonzero(asking).astype(np.int32), BREADTH)
    closest, near = (
        np.bincount(best(pairs, score, count).right, minlength=rows.height) > 0 for count in (CLOSEST, NEIGHBOURS)
    )
    return closest, near


class Nearby:
    """A task of some of a store's records, under its model."""

    def __init__(self, task: Resolution, model: Model) -> None:
        self._task, self._model, problem = task, model, task.problem
        self._records = vars(problem)["records"] = weighted(problem.values, model)
        self._index, self._comparisons = RecordIndex(vectors_of(self._records)), model.comparisons(self._records)

    def scores(self, keys: pl.Series, count: int = KEPT) -> Scores:
        """Of these records, each with so many of its nearest."""
        task, records, problem = self._task, self._records, self._task.problem
        own = np.unique(task.distinct(keys))
        found = best(*self._index.scored(own), count * (CONSTRAINED_BREADTH if problem.must_agree else 1))
        pairs, blind = unordered(found.left, found.right, problem.shape[0]), task.unjudged.problem
        pairs = pairs[blind.allowed(pairs)]
        log_odds: Floats = np.zeros(0, np.float32)
        if len(pairs):
            compared = self._model.compare(records, self._comparisons, pairs, similarity(records, pairs))
            log_odds = self._model.score(compared, blind.known)[0].log_odds
        chance = np.where(pairs.within(problem.known), 1, expit(log_odds) * ~pairs.within(problem.rejected))
        return Scores(pairs, log_odds, chance, {}, Cardinality.MANY_TO_MANY, model=self._model)


def indexed(run: int, rows: pl.DataFrame, stack: Graph, model: Model) -> dict[str, Any]:
    """What the index gains by these rows of the store, which the `stack` holds."""
    vectors = vectors_of(
        weighted(Values.of(stack, stack, stack.attribute_names, model.schemas), model, are_new=True), rare_only=True
    )
    return index_arrays(run, rows["number"].to_numpy(), vectors[stack.positions(rows["key"])])


def weighted(values: Values, model: Model, *, are_new: bool = False) -> Records:
    """A token that had one holder when the model was fitted may have two now, and is then no longer one-sided."""
    records = Records(values)

    def frequencies(kind: str) -> Frequencies:
        fitted, here = model.rarities[kind], records.bags(kind).frequencies()
        holders = np.append(fitted.holders, 0).take(fitted.numbers(here.tokens))
        holders = holders + here.holders if are_new else np.maximum(holders, here.holders)
        return Frequencies(here.tokens, holders.astype(np.int32), holders < 2, fitted.records)

    return records.weighted_by({kind: frequencies(kind) for kind in KINDS})
