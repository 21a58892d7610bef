"""A small neural network from named features to log odds, as plain arrays.

Inputs, weights and activations are rounded to whole numbers that float32 adds up exactly. So the result is the same
whatever the machine, the threads or the other pairs, although the sums are left to BLAS.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from samewise.compare.features import Features
from samewise.core.blocks import each
from samewise.core.halves import halved
from samewise.core.pairs import Floats
from samewise.core.vector_kernels import HalfRows, swap_with_next, whole_numbers

VALUE_STEPS, WEIGHT_STEPS = 32, 256  # to the unit
WIDEST_INPUT, WIDEST_ACTIVATION = 8, 32
PAIRS_AT_ONCE = 1024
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
        return mean_log_odds([self], features, np.arange(count))


def mean_log_odds(networks: Sequence[Network], features: Features, kept: NDArray[np.intp]) -> Floats:
    """Of networks that have the same `order`, for the `kept` pairs. A feature is of all pairs, or of those alone."""
    inputs = Inputs(features, list(dict.fromkeys(chain(*(one.inputs for one in networks)))), networks[0].order, kept)
    places = {name: place for place, name in enumerate(inputs.names)}
    stacks = [(np.array([places[name] for name in stack.inputs]), stack) for stack in _stacks(tuple(networks))]
    found = np.empty(len(kept), np.float32)

    def fill(start: int) -> None:
        matrix = inputs.matrix(start, stop := min(start + PAIRS_AT_ONCE, len(kept)))
        found[start:stop] = np.concatenate([stack.log_odds(matrix, rows) for rows, stack in stacks]).mean(0)

    starts = range(0, len(kept), PAIRS_AT_ONCE)
    with _blas().limit(limits=1) if len(starts) > 1 else nullcontext():  # the blocks already keep every core busy
        each(fill, starts)
    return found


class _Stack:
    """Networks of one shape that standardise the same inputs in the same way, and so can share that work."""

    def __init__(self, networks: Sequence[Network]) -> None:
        first, layers = networks[0], list(zip(*(network.layers for network in networks), strict=True))
        self.inputs = first.inputs
        self.weights = [np.array([weights for weights, _ in layer]) for layer in layers]
        self.weights[0] = self.weights[0].reshape(1, -1, len(self.inputs))
        self.lines = [np.array([first.centre, VALUE_STEPS / first.spread, np.zeros_like(first.centre)])]
        for biases in (np.concatenate([biases for _, biases in layer]) for layer in layers):
            self.lines.append(np.array([0 * biases, np.full_like(biases, 1 / WEIGHT_STEPS), VALUE_STEPS * biases]))

    def log_odds(self, values: Floats, rows: NDArray[np.intp]) -> Floats:
        """A row for each network. The inputs are these `rows` of the values."""
        least, most, count = -WIDEST_INPUT * VALUE_STEPS, WIDEST_INPUT * VALUE_STEPS, values.shape[1]
        for weights, line in zip(self.weights, self.lines, strict=False):
            whole = whole_numbers(values, rows, line, least, most)
            values = (weights @ whole.reshape(len(weights), -1, count)).reshape(-1, count)
            rows, least, most = np.arange(len(values)), 0, WIDEST_ACTIVATION * VALUE_STEPS
        _, slope, bias = self.lines[-1][..., None]
        return np.asarray((values * slope + bias) / VALUE_STEPS)


@lru_cache(8)
def _stacks(networks: tuple[Network, ...]) -> list[_Stack]:
    def kind(one: Network) -> tuple[object, ...]:
        return one.inputs, one.centre.tobytes(), one.spread.tobytes(), [weights.shape for weights, _ in one.layers]

    return [_Stack(list(alike)) for _, alike in groupby(networks, kind)]


_blas = cache(ThreadpoolController)


def input_names(features: Features) -> list[str]:
    return [name + end for name, values in features.items() for end in ([""] if values.ndim == 1 else ENDS)]


class Inputs:
    """The features that have these `names`, for the `kept` pairs, with each pair's ends put in `order`."""

    def __init__(self, features: Features, names: list[str], order: Sequence[str], kept: NDArray[np.intp]) -> None:
        self.names, rows = names, []
        for name in (*names, *(name + ENDS[0] for name in reversed(order))):
            if not name.endswith(ENDS[1]):
                rows += list(np.atleast_2d(halved(features[name.removesuffix(ENDS[0])])).view(np.uint16))
        self._rows = HalfRows(list(map(np.ascontiguousarray, rows)), kept)
        self._firsts = np.flatnonzero([name.endswith(ENDS[0]) for name in names])

    def matrix(self, start: int, stop: int) -> Floats:
        """A row for each name, and a column for each of this range of the kept pairs."""
        matrix, swapped = self._rows.columns(start, stop), np.zeros(stop - start, bool)
        for left, right in zip(matrix[len(self.names) :: 2], matrix[len(self.names) + 1 :: 2], strict=True):
            swapped = (left > right) | (swapped & (left == right))
        swap_with_next(matrix.view(np.uint32), self._firsts, swapped.view(np.uint8))
        return matrix[: len(self.names)]
