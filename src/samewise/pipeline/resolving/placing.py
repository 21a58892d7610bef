"""Clustering the records of the open entities again. The others take part as rivals only."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from samewise.core.ends import Ends
from samewise.core.graph import Index
from samewise.core.pairs import Floats, Mask
from samewise.decide.decisions import DECIMALS, MATCH_FROM
from samewise.pipeline.resolving.merging import UNPLACED
from samewise.pipeline.resolving.resolution import Resolution
from samewise.pipeline.resolving.touched import Touched
from samewise.score.problem import Scores

PLACED = pl.Schema(
    {
        "number": pl.Int64(),
        "source": pl.String(),
        "id": pl.String(),
        "change": pl.String(),
        "entity": pl.Int64(),  # so far
        "cluster": pl.Int64(),  # of a removed record, that of the one which takes its place
        "confidence": pl.Float64(),
        "rival": pl.Int64(),  # a cluster
        "rival_entity": pl.Int64(),  # so far, for a cluster that is not open
    }
)


def placed(touched: Touched, is_open: Mask, task: Resolution, scores: Scores, *, afresh: bool = False) -> pl.DataFrame:
    """The open rows as PLACED. Unless judged `afresh`, what nothing has happened to tends to stay as it is."""
    rows, pairs = touched.rows.filter(is_open), scores.pairs
    own, may_join = task.records.positions(rows["key"]), np.zeros(pairs.shape[0], bool)
    may_join[task.copies.number[own]] = True
    chance = scores.confidence if afresh else _steadied(task, scores, touched.rows.filter(is_open & ~touched.directly))
    chance = np.where(may_join[pairs.left] & may_join[pairs.right], chance, chance.clip(max=MATCH_FROM))
    clustered = task.clustered_by(replace(scores, confidence=chance))
    heirs = _heirs(task, scores, task.records.positions(rows.filter(change="added")["key"]))
    clusters = np.where(task.is_gone, np.append(clustered.clusters, -1)[heirs], clustered.clusters)
    entities = task.records.ids.to_frame("key").join(touched.rows, on="key", how="left", maintain_order="left")[
        "entity"
    ]
    rivals = pl.Series(clustered.review[own]).replace(-1, None)
    found = rows.with_columns(
        cluster=pl.Series(clusters[own]).replace(-1, None),
        confidence=clustered.confidence[own].astype(np.float64).round(DECIMALS),
        rival=rivals,
        rival_entity=entities.gather(rivals).replace(UNPLACED, None),
    )
    return found.select(PLACED.names()).cast(PLACED)


def _steadied(task: Resolution, scores: Scores, calm: pl.DataFrame) -> Floats:
    """Two `calm` records keep their earlier judgement: scored among fewer others, a close call could go either way."""
    pairs, chance, number = scores.pairs, scores.confidence, task.distinct(calm["key"])
    entity, confidence = np.full(pairs.shape[0], UNPLACED), np.zeros(pairs.shape[0])
    entity[number], confidence[number] = calm["entity"].to_numpy(), calm["confidence"].to_numpy()
    left, right = entity[pairs.left], entity[pairs.right]
    together = np.maximum(chance, np.minimum(confidence[pairs.left], confidence[pairs.right]))
    steadied = np.where(left == right, together, chance.clip(max=MATCH_FROM))
    return np.where((left == UNPLACED) | (right == UNPLACED), chance, steadied)


def _heirs(task: Resolution, scores: Scores, added: Index) -> Index:
    """For each removed record, the `added` one of its source that matches it best, or -1."""
    heirs, likely, source = (
        np.full(len(task.records), -1, np.int32),
        scores.confidence > MATCH_FROM,
        task.repeats.source,
    )
    ends, chance = Ends(scores.pairs[likely], within=True).record, np.tile(scores.confidence[likely], 2)
    own = task.copies.firsts[ends.ravel()]
    links = pl.DataFrame({"gone": own, "source": source[own], "number": ends[::-1].ravel(), "chance": chance})
    new = pl.DataFrame({"heir": added, "source": source[added], "number": task.copies.number[added]})
    links = links.filter(task.is_gone[own]).join(new, on=["number", "source"])
    best = links.sort("chance", "heir", descending=[True, False]).unique("gone", keep="first")
    heirs[best["gone"].to_numpy()] = best["heir"].to_numpy()
    return heirs
