"""What a run changes, and which entities that touches. Only those are open to be clustered again."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from samewise.core.ends import Ends
from samewise.core.graph import Graph
from samewise.core.pairs import Mask
from samewise.decide.decisions import REVIEW_FROM
from samewise.io.store import State
from samewise.pipeline.resolving.merging import IS_FRESH, IS_GONE, UNPLACED
from samewise.pipeline.resolving.resolution import Resolution
from samewise.pipeline.resolving.sources import GLOBAL_ID, KEY
from samewise.score.problem import Scores


@dataclass(frozen=True, eq=False)
class Touched:
    """Masks have an entry for each of the `rows`. A record is fresh if it is added or updated."""

    before: State
    records: pl.DataFrame  # as `merged` gives them
    verdicts: pl.DataFrame  # that hold now

    @cached_property
    def described(self) -> pl.DataFrame:
        """A removed record stays for this run if its source gains others: it may be one of them under another id."""
        growing = self.records.filter(change="added")["source"].unique()
        return self.records.filter(~IS_GONE | pl.col("source").is_in(growing.implode()))

    @cached_property
    def rows(self) -> pl.DataFrame:
        """Those that are no parts of others, with their `key`."""
        return self.described.drop_nulls("entity").with_columns(KEY)

    @cached_property
    def fresh(self) -> pl.DataFrame:
        return self.rows.filter(IS_FRESH)

    @cached_property
    def leaving(self) -> pl.DataFrame:
        """The records that were in an entity, and are removed or have become parts of others."""
        numbers = self.records.filter(IS_GONE | pl.col("entity").is_null())["number"]
        return self.before.records.filter(pl.col("number").is_in(numbers.implode())).drop_nulls("entity")

    @cached_property
    def directly(self) -> Mask:
        """Fresh records, and the entities that have one, lose one, or are named by a verdict that is news."""
        ends, now = pl.col("left", "right"), self.verdicts
        waited = now.filter(pl.any_horizontal(ends.is_in(self.fresh["key"].implode())), verdict="same")
        news = pl.concat([pl.concat([self.before.verdicts, now]).unique(keep="none"), waited])
        is_judged = pl.col("key").is_in(pl.concat([news["left"], news["right"]]).implode())
        return self.entities_of(
            self._where(IS_FRESH | is_judged | pl.col("entity").is_in(self.leaving["entity"].implode()))
        )

    def by_scores(self, task: Resolution, scores: Scores) -> Mask:
        """The entities that a fresh record may belong to."""
        is_fresh = np.zeros(task.problem.shape[0], bool)
        is_fresh[task.distinct(self.fresh["key"])] = True
        ends = Ends(scores.pairs[scores.confidence >= REVIEW_FROM].union(task.problem.known), within=True).record
        is_near = is_fresh.copy()
        is_near[ends[:, is_fresh[ends].any(0)]] = True
        near = task.records.ids.filter(is_near[task.copies.number])
        return self.entities_of(self._where(pl.col("key").is_in(near.implode())))

    def by_keys(self, fresh: Graph, columns: Sequence[str]) -> Mask:
        """The entities that may have a key or the IRI of a fresh record, which no search is sure to find."""
        ids = self.fresh["id"]
        sharing = pl.col("id").is_in(ids.filter(ids.str.contains(GLOBAL_ID)).implode())
        if len(held := fresh.attributes.filter(pl.col("attribute").is_in(columns))["value"].str.to_lowercase()):
            quoted = [json.dumps(key, ensure_ascii=False) for key in held.unique()]
            sharing |= pl.col("id").str.to_lowercase().is_in(held.implode())
            sharing |= pl.col("content").str.to_lowercase().str.contains_any(quoted)
        return self.entities_of(self._where(sharing))

    def entities_of(self, chosen: Mask) -> Mask:
        """These rows, and the others of their entities."""
        entity = self.rows["entity"].to_numpy()
        return np.asarray(chosen | (np.isin(entity, entity[chosen]) & (entity != UNPLACED)))

    def _where(self, condition: pl.Expr) -> Mask:
        return self.rows.select(condition).to_series().to_numpy()
