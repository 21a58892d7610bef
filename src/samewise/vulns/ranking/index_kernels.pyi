from samewise.vulns.ranking.ragged import Array, Ragged

def hash_texts(starts: Array, text: Array) -> Array: ...
def joined_rows(data: Array, starts: Array, sizes: Array) -> Array: ...
def distinct(keys: Array) -> tuple[Array, Array]: ...
def add_postings(
    terms: Ragged, own_strengths: Array, first_row: int, free: Array, postings: Array, strengths: Array
) -> None: ...
def add_roles(numbers: Array, fields: Array, roles: Array) -> None: ...
def search(
    queries: Ragged,
    weights: Array,
    postings: Ragged,
    strengths: Array,
    query_days: Array,
    cve_days: Array,
    decay: Array,
    allowed: Array,
    forced: Array,
    size: int,
) -> tuple[Array, Array]: ...
