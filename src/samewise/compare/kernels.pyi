from typing import Any

import numpy as np
from numpy.typing import NDArray

_Index = NDArray[np.int32]
_Floats = NDArray[np.float32]
_Bytes = NDArray[np.uint8]
_Rows = tuple[_Index, ...]
_Spans = tuple[_Bytes, NDArray[np.int64], NDArray[np.int64]]

SORTS: dict[str, int]

def overlaps(
    own: _Rows, theirs: _Rows, weights: _Floats, left: _Index, right: _Index, start: int, stop: int
) -> _Floats: ...
def mentions(
    held: _Rows,
    value_words: _Rows,
    record_words: _Rows,
    weights: _Floats,
    holder: _Index,
    other: _Index,
    start: int,
    stop: int,
) -> _Floats: ...
def edit_similarities(own: _Spans, theirs: _Spans, left: _Index, right: _Index, start: int, stop: int) -> _Floats: ...
def word_table(spellings: _Spans, sorts: _Bytes, sounds: _Index, weights: _Floats, information: _Floats) -> _Bytes: ...
def align_words(*arguments: Any) -> _Floats: ...
def best_mentioned(*arguments: Any) -> _Floats: ...
def agreements(*arguments: Any) -> _Floats: ...
def looked_up(levels: NDArray[np.int8], tables: _Floats) -> _Floats: ...
def adjust_for_frequency(
    weights: NDArray[Any], levels: NDArray[np.int8], information: NDArray[np.uint16], log_m: float
) -> None: ...
