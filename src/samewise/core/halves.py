"""Numbers as float16, which NumPy converts and computes with one at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samewise.core.pairs import Floats
from samewise.core.vector_kernels import halve_doubles, halve_singles, widen_halves

Halves = NDArray[np.float16]

COUNT = 2**16  # of different float16


def halved(values: NDArray[Any]) -> Halves:
    """`values.astype(np.float16)`."""
    if values.dtype == np.float16:
        return values
    found = np.empty(values.shape, np.float16)
    bits = found.reshape(-1).view(np.uint16)
    if np.can_cast(values.dtype, np.float32):
        halve_singles(np.ravel(values.astype(np.float32, copy=False)), bits)
    else:
        halve_doubles(np.ravel(values.astype(np.float64, copy=False)).view(np.uint64), bits)
    return found


def singles(values: Floats) -> NDArray[np.float32]:
    """`values.astype(np.float32)` of finite values."""
    if values.dtype != np.float16:
        return values.astype(np.float32)
    found = np.empty(values.shape, np.float32)
    widen_halves(np.ravel(values).view(np.uint16), found.reshape(-1))
    return found


def tabled(function: Callable[[Floats], Floats], values: Floats) -> Floats:
    """`function(singles(values))`, but worked out once for each float16 if the values are many."""
    if values.dtype != np.float16 or values.size < 2 * COUNT:
        return function(singles(values))
    with np.errstate(all="ignore"):
        table = function(singles(np.arange(COUNT, dtype=np.uint16).view(np.float16)))
    return table.take(values.view(np.uint16))
