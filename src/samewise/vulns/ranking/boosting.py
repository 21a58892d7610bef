"""Growing a forest with LightGBM, on whole lists of candidates."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import lightgbm
import numpy as np

from samewise.core.logistic import expit
from samewise.vulns.ranking.beliefs import ABSENT, beliefs
from samewise.vulns.ranking.forest import Forest, stacked
from samewise.vulns.ranking.ragged import Array

Loss = Callable[[Array, Array], tuple[Array, Array, Array]]
"""From scores and answers: the loss of each report, and each score's gradient and curvature."""

_STEP = 20  # trees between two looks at the held-out loss
_REPEATABLE = {"deterministic": True, "force_col_wise": True, "seed": 0, "num_threads": 1, "verbosity": -1}
_BINNING = {"max_bin": 63, "use_missing": False, "feature_pre_filter": False, "bin_construct_sample_cnt": 50_000}


def choosing_loss(scores: Array, right: Array) -> tuple[Array, Array, Array]:
    """Of choosing a right candidate, or "none of them" where none is right."""
    belief = beliefs(scores)
    hit = (belief * right).sum(axis=1, keepdims=True)
    chance = np.where(right.any(axis=1, keepdims=True), hit, 1 - belief.sum(axis=1, keepdims=True))
    gradient = belief - belief * right / np.maximum(hit, 1e-300)
    return -np.log(np.maximum(chance[:, 0], 1e-15)), gradient, belief * (1 - belief)


def judging_loss(scores: Array, right: Array) -> tuple[Array, Array, Array]:
    """Of saying yes or no to each candidate."""
    chance = expit(scores)
    loss = -np.log(np.maximum(np.where(right, chance, 1 - chance), 1e-15)).sum(axis=1)
    return loss, chance - right, chance * (1 - chance)


@dataclass(frozen=True)
class Recipe:
    loss: Loss
    trees: int  # at most
    depth: int
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Examples:
    """`start` and `right` have a row for each report and a column for each candidate."""

    features: Mapping[str, Array]
    start: Array  # the scores that the trees add to
    right: Array
    taught: Array | None = None  # the pairs that the trees are grown on, if not all
    weights: Array | None = None  # of the reports, as a column


def grow(examples: Examples, recipe: Recipe, folds: Array | None = None) -> tuple[Forest, Array]:
    """A forest, and each candidate's score with it.

    With folds, each report is scored by trees that never saw its fold, and those scores choose the number of trees.
    """
    names, shape = list(examples.features), examples.start.shape
    taught = np.ones(shape, bool) if examples.taught is None else examples.taught
    matrix = np.empty((len(names), taught.sum()), np.float32)
    for row, values in zip(matrix, examples.features.values(), strict=True):
        row[:] = np.broadcast_to(values, shape)[taught]
    data = lightgbm.Dataset(matrix.T, params=_BINNING | _REPEATABLE).construct()
    everyone = np.ones(shape[0], bool)
    if folds is None:
        forest = _boost(data, examples, recipe, taught, everyone, recipe.trees)
        return forest, examples.start + forest.predict(examples.features, shape)
    steps = np.zeros((1 + recipe.trees // _STEP, *shape), np.float32)
    for fold in np.unique(folds):
        held = folds == fold
        forest = _boost(data, examples, recipe, taught, ~held, recipe.trees)
        matrix = stacked(
            {name: values[held] for name, values in examples.features.items()}, names, steps[0, held].shape
        )
        for step in range(1, len(steps)):
            steps[step, held] = forest[(step - 1) * _STEP : step * _STEP].sums(matrix).reshape(-1, shape[1])
    scores = examples.start + np.cumsum(steps, axis=0)
    best = int(np.argmin([recipe.loss(step, examples.right)[0].sum() for step in scores]))
    return _boost(data, examples, recipe, taught, everyone, best * _STEP), scores[best]


def _boost(
    data: lightgbm.Dataset, examples: Examples, recipe: Recipe, taught: Array, reports: Array, trees: int
) -> Forest:
    """`data` has a row for each of the `taught` pairs. The other pairs count as empty places."""
    used = taught & reports[:, None]
    rows = used.any(axis=1)
    places, right = np.flatnonzero(used[rows]), (examples.right & used)[rows]
    start, scores = examples.start[used], np.full(right.shape, 2 * ABSENT)

    weights = 1 if examples.weights is None else np.broadcast_to(examples.weights, used.shape)[used]

    def objective(added: Array, _: lightgbm.Dataset) -> tuple[Array, Array]:
        scores.put(places, start + added)
        gradient, curvature = (values.take(places) for values in recipe.loss(scores, right)[1:])
        # A sure mistake has almost no curvature, and would be too light for a leaf of its own.
        return weights * gradient, weights * np.maximum(curvature, np.abs(gradient) / 4) + 1e-9

    if not reports.all():
        data = data.subset(np.flatnonzero(used[taught]).tolist())
    settings = {"objective": "none", "max_depth": recipe.depth, "num_leaves": 2**recipe.depth, **recipe.settings}
    booster = lightgbm.Booster(settings | _BINNING | _REPEATABLE, data)
    for _ in range(trees):
        booster.update(fobj=objective)
    return _as_forest([tree["tree_structure"] for tree in booster.dump_model()["tree_info"]], examples.features, recipe)


def _as_forest(trees: Sequence[dict[str, Any]], names: Mapping[str, Array], recipe: Recipe) -> Forest:
    inner, count = 2**recipe.depth - 1, max(len(trees), 1)
    splits, values = np.zeros((count, inner), np.int32), np.zeros((count, 2 * inner + 1), np.float32)
    for row, root in enumerate(trees):
        nodes = [root]
        for at in range(inner):
            node = nodes[at]
            # A leaf that stands too high becomes a question whose two answers are the same.
            nodes += [node.get("left_child", node), node.get("right_child", node)]
            splits[row, at], values[row, at] = node.get("split_feature", 0), node.get("threshold", 0)
        values[row, inner:] = [round(node["leaf_value"], 5) for node in nodes[inner:]]
    return Forest(tuple(names), splits, values[:, :inner].copy(), values[:, inner:].copy())
