"""Keys: columns in which, by the user's word, equal values make a match."""

from __future__ import annotations

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph
from samewise.core.pairs import Pairs, unordered
from samewise.profile.types.placeholders import PLACEHOLDERS

Key = tuple[str, str]
"""A column of each side, which may be its id column."""

MOST_PAIRS = 20  # for each record


def equal_keys(left: Graph, right: Graph, key: Key) -> Pairs:
    """Keys are compared as written, but for the letter case. Within one source, each is paired with its first."""
    own, theirs = _held(left, key[0]), _held(right, key[1])
    if left is right:
        return unordered(
            own["entity"].to_numpy(), own.select(pl.col("entity").min().over("key")).to_series().to_numpy(), len(left)
        )
    counts = own["key"].value_counts().join(theirs["key"].value_counts(), on="key")
    sizes = counts["count"].cast(pl.Int64) * counts["count_right"]
    if sizes.sum() > MOST_PAIRS * (len(left) + len(right)):
        cause = f"{key[0]!r} is no key: many records of both sources have {counts['key'][int(np.argmax(sizes))]!r}"
        raise InputError(cause, "Use --must-agree for such a column.", file=left.name)
    found = own.join(theirs, on="key")
    return Pairs.of(found["entity"].to_numpy(), found["entity_right"].to_numpy(), (len(left), len(right)))


def _held(graph: Graph, column: str) -> pl.DataFrame:
    rows = graph.attributes.filter(attribute=column)
    if graph.table and graph.table.id_column == column:
        rows = pl.DataFrame({"entity": np.arange(len(graph), dtype=np.int32), "value": graph.ids})
    return rows.select("entity", key=pl.col("value").str.to_lowercase()).filter(~pl.col("key").is_in(PLACEHOLDERS))
