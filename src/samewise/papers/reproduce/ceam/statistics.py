"""What the data sets hold (Tables 3 and 4), and how often their artifacts mislead (section 3.4)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.core.pairs import Floats, Pairs
from samewise.papers.reproduce.ceam.benchmark import Benchmark, Records
from samewise.papers.reproduce.ceam.protocol import Protocol

PAIRS_AT_ONCE = 1000


@dataclass(frozen=True)
class Findings:
    positives: int
    negatives: int
    inconsistent: int  # positive pairs that disagree in more than half of the types
    similar: int  # negative pairs that disagree in a quarter at most

    @classmethod
    def of(cls, protocol: Protocol) -> Findings:
        pairs = protocol.train.pairs.union(protocol.valid.pairs, protocol.test.pairs)
        same, shares = pairs.within(protocol.links), disagreement(protocol.data, pairs)
        return cls(*(int(np.sum(kind)) for kind in (same, ~same, same & (shares > 0.5), ~same & (shares <= 0.25))))


def disagreement(data: Benchmark, pairs: Pairs) -> Floats:
    """Each pair's share of the types in which no value equals or contains one of the other side. Ids must be equal."""
    own, other = pl.col("value"), pl.col("value_right")
    inside = own.str.contains(other, literal=True) | other.str.contains(own, literal=True)
    match = (own == other) | (inside & ~pl.col("relation").is_in(data.schema.opaque))
    agreeing = np.zeros(len(pairs))
    for some in pl.DataFrame({"record": pairs.left, "right": pairs.right}).with_row_index().iter_slices(PAIRS_AT_ONCE):
        values = some.join(data.left.artifacts, on="record")
        values = values.join(data.right.artifacts, left_on=["right", "relation"], right_on=["record", "relation"])
        types = values.filter(match).group_by("index").agg(pl.col("relation").n_unique())
        agreeing[types["index"].to_numpy()] = types["relation"].to_numpy()
    return (len(data.schema.relations) - agreeing) / len(data.schema.relations)


def graph_size(records: Records) -> tuple[int, ...]:
    """Records, nodes, edges, types of nodes and relations."""
    relations = records.artifacts["relation"].n_unique()
    return len(records), len(records) + _nodes(records).height, records.artifacts.height, relations + 1, relations


def overlap(protocol: Protocol) -> tuple[int, ...]:
    """Links, shared artifacts and all artifacts."""
    ours, theirs = _nodes(protocol.data.left), _nodes(protocol.data.right)
    shared = ours.join(theirs, on=ours.columns).height
    return len(protocol.links), shared, ours.height + theirs.height - shared


def _nodes(records: Records) -> pl.DataFrame:
    return records.artifacts.select("relation", "value").unique()
