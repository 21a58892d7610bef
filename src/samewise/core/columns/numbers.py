"""Runs and orders in columns of whole numbers."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Index = NDArray[np.int32]
Whole = NDArray[np.integer[Any]]


def starts_of(lengths: Whole) -> NDArray[np.int64]:
    """Where each of some runs begins if they stand end to end, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def log_counts(counts: NDArray[Any]) -> NDArray[Any]:
    """`np.log1p` of whole numbers, from a table."""
    if (most := int(counts.max(initial=0))) >= counts.size:
        return np.asarray(np.log1p(counts))
    return np.asarray(np.log1p(np.arange(most + 1, dtype=counts.dtype)).take(counts.astype(np.intp, copy=False)))


def runs(firsts: Whole, lengths: Whole) -> tuple[Index, Index]:
    """Every position in some runs of positions, after the number of its run."""
    run = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    return run, np.arange(len(run), dtype=np.int32) + (firsts - starts_of(lengths)[:-1]).astype(np.int32).take(run)


def members(starts: Whole, groups: Whole) -> tuple[Index, Index]:
    """The positions in each of these groups, after its place in `groups`."""
    firsts = starts.take(groups)
    return runs(firsts, starts[1:].take(groups) - firsts)


def opens_run(column: Whole) -> NDArray[np.bool_]:
    """Whether each number differs from the one before it."""
    opens = np.ones(len(column), bool)
    np.not_equal(column[1:], column[:-1], out=opens[1:])
    return opens


def places_in_runs(column: Whole) -> NDArray[np.intp]:
    """How many equal numbers stand right before each."""
    positions = np.arange(len(column))
    return positions - np.maximum.accumulate(positions * opens_run(column))


def row_keys(*columns: Whole) -> NDArray[np.int64]:
    """One number for each row of some columns, in the rows' order. No column holds less than -1."""
    keys, size = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        span = int(column.max(initial=0)) + 2
        if size * span >= 2**63:
            keys, size = np.unique(keys, return_inverse=True)[1], len(keys)
        keys *= span
        keys += column
        keys += 1
        size *= span
    return keys


def distinct_rows(*columns: Whole) -> NDArray[np.intp]:
    """The first position of each distinct row, in the rows' order."""
    keys = row_keys(*columns)
    order = np.argsort(keys)
    return np.minimum.reduceat(order, np.flatnonzero(opens_run(keys.take(order)))) if len(order) else order
