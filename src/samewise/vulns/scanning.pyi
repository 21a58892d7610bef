from samewise.vulns.ranking.ragged import Array

ROW: int
COLUMN: int
ITEM: int
PART: int
VERSION: int

def scan(lines: bytes) -> tuple[bytes, Array, Array]: ...
def items_as_lines(text: bytes) -> tuple[bytes, bytes]: ...
