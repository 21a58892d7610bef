"""A small neural network from named features to log odds, as plain arrays.

Inputs, weights and activations are rounded to whole numbers that float32 adds up exactly. So the result is the same
whatever the machine, the threads or the other pairs, although the sums are left to BLAS.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from samewise.compare.features import Features, chosen
from samewise.core.blocks import each
from samewise.core.pairs import Floats
from samewise.core.vector_kernels import whole_numbers, widened

VALUE_STEPS, WEIGHT_STEPS = 32, 256  # to the unit
WIDEST_INPUT, WIDEST_ACTIVATION = 8, 32
PAIRS_AT_ONCE = 2048
ENDS = " (first end)", " (second end)"


@dataclass(frozen=True, eq=False)
class Network:
    """The two sides cannot be told apart: a pair's first end is the one that is less by the features in `order`."""

    order: tuple[str, ...]
    inputs: tuple[str, ...]
    centre: Floats
    spread: Floats
    layers: tuple[tuple[Floats, Floats], ...]  # weights, in WEIGHT_STEPS, and biases; with a ReLU between two

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Network:
        layers = tuple(
            (np.array(weights, np.float32), np.array(biases, np.float32)) for weights, biases in stored["layers"]
        )
        centre, spread = (np.array(stored[name], np.float32) for name in ("centre", "spread"))
        return cls(tuple(stored["order"]), tuple(stored["inputs"]), centre, spread, layers)

    def log_odds(self, features: Features, count: int) -> Floats:
        return mean_log_odds([self], partial(chosen, features), count)

    def of_matrix(self, values: Floats, rows: NDArray[np.int64] | None = None) -> Floats:
        """The inputs are these `rows` of the values, or all."""
        rows = np.arange(len(values)) if rows is None else rows
        line = self.centre, VALUE_STEPS / self.spread, np.zeros_like(self.centre)
        least, most = -WIDEST_INPUT * VALUE_STEPS, WIDEST_INPUT * VALUE_STEPS
        for weights, biases in self.layers:
            values = weights @ whole_numbers(np.ascontiguousarray(values), rows, np.array(line), least, most)
            line = np.zeros_like(biases), np.full_like(biases, 1 / WEIGHT_STEPS), VALUE_STEPS * biases
            rows, least, most = np.arange(len(values)), 0, WIDEST_ACTIVATION * VALUE_STEPS
        return np.asarray((values[0] * line[1] + line[2]) / VALUE_STEPS)


def mean_log_odds(networks: Sequence[Network], features_of: Callable[[slice], Features], count: int) -> Floats:
    """Of networks that have the same `order`. The pairs are taken a few at a time."""
    places = {name: place for place, name in enumerate(dict.fromkeys(chain(*(one.inputs for one in networks))))}
    rows = [np.array([places[name] for name in network.inputs]) for network in networks]
    found = np.empty(count, np.float32)

    def fill(start: int) -> None:
        pairs = slice(start, min(start + PAIRS_AT_ONCE, count))
        matrix = input_matrix(features_of(pairs), list(places), networks[0].order, pairs.stop - start)
        found[pairs] = np.mean([one.of_matrix(matrix, own) for one, own in zip(networks, rows, strict=True)], axis=0)

    starts = range(0, count, PAIRS_AT_ONCE)
    with _blas().limit(limits=1) if len(starts) > 1 else nullcontext():  # the blocks already keep every core busy
        each(fill, starts)
    return found


_blas = cache(ThreadpoolController)


def input_names(features: Features) -> list[str]:
    return [name + end for name, values in features.items() for end in ([""] if values.ndim == 1 else ENDS)]


def input_matrix(features: Features, inputs: Sequence[str], order: Sequence[str], count: int) -> Floats:
    """A row for each input, and a column for each of the `count` pairs."""
    swapped = np.zeros(count, bool)
    for name in reversed(order):
        left, right = features[name]
        swapped = np.where(left == right, swapped, left > right)
    halves, others = np.empty((len(inputs), count), np.float16), np.arange(len(inputs))
    for row, name in enumerate(inputs):
        if name.endswith(ENDS[0]):
            halves[row : row + 2] = np.asarray(features[name.removesuffix(ENDS[0])], np.float16)
            others[row : row + 2] = row + 1, row
        elif not name.endswith(ENDS[1]):
            halves[row] = np.asarray(features[name], np.float16)
    return widened(halves.view(np.uint16), others, swapped.view(np.uint8))  # NumPy is slow with float16
