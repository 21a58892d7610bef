from typing import Any

import numpy as np
from numpy.typing import NDArray

_Index = NDArray[np.int32]
_Floats = NDArray[np.float32]
_Fractions = NDArray[np.int16]
_Rows = tuple[_Index, _Index, _Floats]

def add_product(matrix: _Rows, vectors: NDArray[Any], sums: _Floats, start: int) -> None: ...
def shrink(vectors: _Floats, slack: float, fractions: _Fractions) -> None: ...
def dots(
    left_rows: _Fractions, right_rows: _Fractions, left: _Index, right: _Index, start: int, stop: int
) -> _Floats: ...
def cross_product(left: _Rows, right: _Rows, left_width: int, right_width: int) -> NDArray[np.float64]: ...
def widened(halves: NDArray[np.uint16], others: NDArray[np.int64], swapped: NDArray[np.uint8]) -> _Floats: ...
def whole_numbers(
    values: NDArray[Any], rows: NDArray[np.int64], lines: _Floats, least: float, most: float
) -> _Floats: ...
