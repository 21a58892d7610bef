from collections.abc import Sequence
from enum import IntEnum

from samewise.vulns.ranking.ragged import Array, Ragged

class Reading(IntEnum):
    WORDS = 0
    FIRST_WORDS = 1
    NUMBERED_WORDS = 2
    PATH_WORDS = 3
    NAME = 4
    LAST_NAME = 5
    RUNS = 6
    KINDS = 7
    ADDRESS = 8
    PUBLIC_IDS = 9
    WHOLE = 10

def split(
    sources: Sequence[tuple[Ragged, Reading, int, bool]], phrases: tuple[Array, Array], kinds: Ragged, spelling: bool
) -> tuple[Array, Array, list[str]]: ...
def word_rows(texts: Ragged, rows: Array, most: int) -> tuple[Array, Array, Array]: ...
