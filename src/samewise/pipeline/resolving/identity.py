"""Ids that last: which new cluster inherits each entity's id, and what has changed."""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl

from samewise.pipeline.resolving.merging import UNPLACED

CHANGES = pl.Schema(
    {"change": pl.String(), "entity": pl.Int64(), "former": pl.Int64(), "source": pl.String(), "id": pl.String()}
)
_ORDER = pl.Enum(["made", "merged", "split", "added", "updated", "moved", "removed"])


@dataclass(frozen=True, eq=False)
class Succession:
    clusters: pl.DataFrame  # cluster, entity, and `former`: for a new entity, the one that most of it comes from
    heirs: pl.DataFrame  # each `former` entity, and the `entity` that its larger part is in; null if none is left

    @classmethod
    def of(cls, rows: pl.DataFrame, last_entity: int) -> Succession:
        """`rows` are all records of some entities: as PLACED."""
        old = rows.filter(pl.col("entity") != UNPLACED).rename({"entity": "former"})
        unchanged = pl.col("change").null_count()  # of two equal parts, that which nothing has happened to comes first
        parts = old.drop_nulls("cluster").group_by("former", "cluster").agg(pl.len(), unchanged, pl.col("number").min())
        parts = parts.sort("len", "change", "number", descending=[True, True, False])
        largest = parts.unique("former", keep="first").select("former", "cluster")
        inherited = largest.group_by("cluster").agg(entity=pl.col("former").min())
        is_new = pl.col("entity").is_null()
        clusters = (
            rows.drop_nulls("cluster")
            .group_by("cluster")
            .agg(pl.col("number").min())
            .join(inherited, on="cluster", how="left")
            .join(parts.unique("cluster", keep="first").select("cluster", "former"), on="cluster", how="left")
            .sort("number")
            .select(
                "cluster",
                entity=pl.coalesce("entity", is_new.cum_sum().cast(pl.Int64) + last_entity),
                former=pl.when(is_new).then("former"),
                is_new=is_new,
            )
        )
        heirs = largest.join(clusters.select("cluster", "entity"), on="cluster").drop("cluster")
        return cls(clusters, old.select("former").unique().join(heirs, on="former", how="left").sort("former"))

    @property
    def ended(self) -> pl.DataFrame:
        return self.heirs.filter(pl.col("former").ne_missing(pl.col("entity")))

    def entities(self, clusters: pl.Series) -> pl.Series:
        return clusters.replace_strict(
            self.clusters["cluster"], self.clusters["entity"], default=None, return_dtype=pl.Int64
        )

    def current(self, entities: pl.Expr) -> pl.Expr:
        """The entities that these are now."""
        return entities.replace(self.ended["former"], self.ended["entity"])

    def retired(self, before: pl.DataFrame) -> pl.DataFrame:
        """Each id that is no longer in use, and the entity in which it lives on."""
        earlier = before.with_columns(self.current(pl.col("successor")))
        return pl.concat([earlier, self.ended.select(entity="former", successor="entity")]).sort("entity")

    def changes(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Of the same rows."""
        has = {name: pl.col(name).is_not_null() for name in ("entity", "former")}
        made = self.clusters.filter("is_new").with_columns(change=_either(has["former"], "split", "made"))
        ended = self.ended.with_columns(change=_either(has["entity"], "merged", "removed"))
        is_removed = pl.col("change").eq_missing("removed")
        records = rows.with_columns(
            former=pl.col("entity").replace(UNPLACED, None), entity=self.entities(rows["cluster"])
        )
        records = records.with_columns(entity=pl.when(~is_removed).then("entity"))
        moved = records.filter(pl.col("entity") != pl.col("former")).with_columns(change=pl.lit("moved"))
        own = records.drop_nulls("change").with_columns(former=pl.when(is_removed).then("former"))
        every = pl.concat([CHANGES.to_frame(), made, ended, own, moved], how="diagonal").select(CHANGES.names())
        return every.sort(pl.col("change").cast(_ORDER), "entity", "former", "source", "id")


def _either(condition: pl.Expr, then: str, otherwise: str) -> pl.Expr:
    return pl.when(condition).then(pl.lit(then)).otherwise(pl.lit(otherwise))
