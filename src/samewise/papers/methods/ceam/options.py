"""Options: which network is trained, and how. The ablations of the paper are switches of one model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

BASELINES = ("gcn", "gat", "graphsage", "r-gcn", "r-gat", "r-graphsage", "cg-mualign")
NETWORKS = ("ceam", *BASELINES)


@dataclass(frozen=True)
class Options:
    network: str = "ceam"

    # These four are CEAM's alone.
    start: Literal["masked", "unmasked", "mean", "learned"] = "masked"  # what a record is before the first layer
    attention: Literal["partitioned", "additive"] = "partitioned"
    epsilon: float | None = None  # None: a third of what the profiling relations could gain
    printed: bool = False  # sum a relation's messages, as the paper does, instead of averaging them

    hard_negatives: int = 16  # for each positive pair, from the candidates of its left record
    rate: float = 0.005
    steps: int = 100  # at most
    seed: int = 0
