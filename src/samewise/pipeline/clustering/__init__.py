"""The duplicates within one source, as clusters."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.core.graph import Graph, Index
from samewise.core.pairs import Pairs
from samewise.core.progress import Progress
from samewise.decide.decisions import DECIMALS, REVIEW_FROM
from samewise.pipeline.clustering.judging import judge_source
from samewise.pipeline.clustering.linkage import agglomerate, standing


@dataclass(frozen=True, eq=False)
class Found:
    records: pl.DataFrame  # id, cluster, confidence, cluster_size, review; in the order of the graph's ids
    has_two_origins: bool


@dataclass(frozen=True, eq=False)
class Settled:
    """What verdicts say."""

    clusters: Index  # that `same` makes
    different: Pairs
    unsure: Pairs  # between those clusters; kept apart too


def find_clusters(graph: Graph, settled: Settled, progress: Progress) -> Found:
    """`graph` must be `flattened`."""
    progress("Comparing", 0, 1)
    apart = settled.different.union(settled.unsure)
    judge = judge_source(graph, apart)
    progress("Comparing", 1, 1)
    progress("Clustering", 0, 1)
    clusters = agglomerate(settled.clusters, judge, apart)
    stand = standing(clusters, judge, settled.different)
    is_settled = np.bincount(settled.clusters)[settled.clusters] > 1
    review = np.where(stand.rival_chance >= REVIEW_FROM, stand.rival, -1)
    for own, other in ((settled.unsure.left, settled.unsure.right), (settled.unsure.right, settled.unsure.left)):
        review[own] = clusters[other]
    records = pl.DataFrame(
        {
            "id": graph.ids,
            "cluster": graph.ids.gather(clusters),
            "confidence": np.where(is_settled, 1, stand.confidence).round(DECIMALS),
            "cluster_size": np.bincount(clusters)[clusters],
            "review": graph.ids.gather(pl.Series(review).replace(-1, None)),
        }
    )
    progress("Clustering", 1, 1)
    return Found(records, judge.has_two_origins)
