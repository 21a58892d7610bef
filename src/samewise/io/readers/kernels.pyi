import numpy as np
from numpy.typing import NDArray

def split_lines(text: bytes) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
