from typing import Any

from numpy.typing import NDArray

def find_ranges(
    starts: NDArray[Any], texts: NDArray[Any] | bytes, fields: bool, loose: bool
) -> tuple[NDArray[Any], NDArray[Any]]: ...
