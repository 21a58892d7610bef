import numpy as np
from numpy.typing import NDArray

_Index = NDArray[np.int32]
_Floats = NDArray[np.float32]
_Rows = tuple[_Index, ...]
_Spans = tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int64]]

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
def letter_sets(spellings: _Spans) -> NDArray[np.uint32]: ...
def align_words(
    own: _Rows,
    theirs: _Rows,
    own_texts: _Spans,
    their_texts: _Spans,
    spellings: _Spans,
    sorts: NDArray[np.uint8],
    letters: NDArray[np.uint32],
    sounds: _Index,
    nicknames: _Rows,
    weights: _Floats,
    information: _Floats,
    sides: int,
    left: _Index,
    right: _Index,
    start: int,
    stop: int,
) -> _Floats: ...
