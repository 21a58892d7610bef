"""The seeds of a trained method: checked, borrowed from the default method if there are too few, and divided."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from samewise.core.errors import InputError
from samewise.core.graph import Index
from samewise.core.pairs import Mask, Pairs
from samewise.decide.cardinality import Cardinality
from samewise.explain.evaluation.splits import hold_out
from samewise.score import default
from samewise.score.problem import ModelOptions, Problem

FEWEST_SEEDS = 10
MOST_ENTITIES = 500_000  # a side; exact dense search takes time in proportion to the product of the two sizes
SURE = 0.9
HELD_OUT_SHARE = 0.1
REPEATING_SHARE = 0.05  # fewer seeds than this that share an entity are taken for mistakes


@dataclass(frozen=True, eq=False)
class Supervision:
    train: Pairs
    held_out: Pairs
    cardinality: Cardinality
    notes: tuple[str, ...]


def check_size(problem: Problem) -> None:
    for graph in (problem.left, problem.right):
        if len(graph) > MOST_ENTITIES:
            cause = f"has {len(graph):,} entities, and the neural methods take at most {MOST_ENTITIES:,} a side"
            raise InputError(cause, "Use the default method.", file=graph.name)


def supervise(problem: Problem) -> Supervision:
    seeds, cardinality, notes = _consistent_seeds(problem)
    if len(seeds) < FEWEST_SEEDS:
        seeds, cardinality, note = _with_borrowed(problem, seeds)
        notes.append(note)
    train, held_out = hold_out(seeds, held_out_count(len(seeds)))
    if min(len(np.unique(ends)) for part in (train, held_out) for ends in (part.left, part.right)) < 2:
        cause = "nearly all seeds are linked to one another, so none can be held out"
        raise InputError(cause, "Give seeds for more distinct things, or use the default method.")
    return Supervision(train, held_out, cardinality, tuple(notes))


def held_out_count(seeds: int) -> int:
    """A tenth; of few seeds up to a third, since calibration needs some dozens."""
    return max(round(seeds * HELD_OUT_SHARE), min(seeds // 3, 50))


def _consistent_seeds(problem: Problem) -> tuple[Pairs, Cardinality, list[str]]:
    seeds = problem.known
    shared_right, shared_left = _repeated(seeds.right), _repeated(seeds.left)
    counts = ["n" if shared.sum() > REPEATING_SHARE * len(seeds) else "1" for shared in (shared_right, shared_left)]
    cardinality = problem.cardinality or Cardinality(":".join(counts).replace("n:n", "n:m"))
    clashing = (shared_right & (not cardinality.left_repeats)) | (shared_left & (not cardinality.right_repeats))
    if not clashing.any():
        return seeds, cardinality, []
    first = seeds[clashing]
    example = f"{problem.left.ids[int(first.left[0])]} = {problem.right.ids[int(first.right[0])]}"
    note = f"{len(first)} seeds give an entity several partners, such as {example}; they were left out of training."
    return seeds[~clashing], cardinality, [note]


def _with_borrowed(problem: Problem, seeds: Pairs) -> tuple[Pairs, Cardinality, str]:
    scores = default.align(replace(problem, model_options=ModelOptions()))
    sure = scores.pairs[(scores.confidence >= SURE) & ~scores.pairs.within(scores.doubted or Pairs.none(problem.shape))]
    sure = sure[~np.isin(sure.left, problem.known.left) & ~np.isin(sure.right, problem.known.right)]
    given = f"Only {len(seeds)} usable seeds were given" if len(problem.known) else "No seeds were given"
    if len(seeds) + len(sure) < FEWEST_SEEDS:
        cause = f"this method needs {FEWEST_SEEDS} seeds. {given}, and the default method is sure of {len(sure)} pairs"
        raise InputError(cause, "Pass more with --seeds, or use the default method, which needs none.")
    note = f"{given}, so the default method's {len(sure):,} surest matches served as seeds."
    return seeds.union(sure), scores.cardinality, note


def _repeated(ends: Index) -> Mask:
    repeated: Mask = np.bincount(ends)[ends] > 1
    return repeated
