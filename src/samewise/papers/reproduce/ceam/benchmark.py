"""Benchmark: the records of a source and of NVD, prepared as in section 3.3."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.pairs import Pairs
from samewise.papers.methods.ceam.schema import Schema
from samewise.vulns.citations import CVE_ID

MOST_MISSING = 1  # types of artifacts


@dataclass(frozen=True, eq=False)
class Records:
    ids: pl.Series  # in a random order, since the published ids and row orders give the links away
    artifacts: pl.DataFrame  # record (a place in `ids`), relation, value; sorted
    dropped: int

    @classmethod
    def of(cls, artifacts: pl.DataFrame, schema: Schema, seed: int) -> Records:
        """`artifacts` names each record by its id."""
        kept = complete(artifacts, schema)
        ids = kept["record"].unique().sort()
        ids = ids.gather(np.random.default_rng(seed).permutation(len(ids)))
        numbered = kept.with_columns(record=_places(kept["record"], ids)).sort("record", "relation", "value")
        return cls(ids, numbered, artifacts["record"].n_unique() - len(ids))

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True, eq=False)
class Benchmark:
    name: str
    path: Path
    schema: Schema
    left: Records
    right: Records
    texts: Sequence[str] = ()  # the reports' prose, for the text vectors

    @classmethod
    def of(
        cls, name: str, path: Path, schema: Schema, left: pl.DataFrame, right: pl.DataFrame, texts: Sequence[str] = ()
    ) -> Benchmark:
        sides = Records.of(left, schema, 1), Records.of(right, schema, 2)
        if not all(sides):
            cause = f"a side has no record that lacks at most {MOST_MISSING} of: {', '.join(schema.relations)}"
            raise InputError(cause, "docs/papers/ceam.md describes the layouts.", file=path)
        return cls(name, path, schema, *sides, [*map(blanked, texts)])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), len(self.right)

    def pairs(self, listed: pl.DataFrame) -> Pairs:
        """From ids under `left` and `right`, less the pairs of dropped records."""
        ends = pl.select(left=_places(listed["left"], self.left.ids), right=_places(listed["right"], self.right.ids))
        left, right = (end.to_numpy() for end in ends.drop_nulls())
        return Pairs.of(left, right, self.shape)


def blanked(text: str) -> str:
    return CVE_ID.sub(" ", text)


def complete(artifacts: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Folded, without CVE ids, and without the records that miss too many types of artifacts."""
    artifacts = artifacts.select("record", "relation", "value").filter(pl.col("relation").is_in(schema.relations))
    value = pl.Series([" ".join(blanked(text or "").lower().split()) for text in artifacts["value"]], dtype=pl.String)
    artifacts = artifacts.with_columns(value=value).filter(pl.col("value") != "").unique(maintain_order=True)
    return artifacts.filter(pl.col("relation").n_unique().over("record") >= len(schema.relations) - MOST_MISSING)


def _places(ids: pl.Series, among: pl.Series) -> pl.Series:
    return ids.replace_strict(among, pl.int_range(len(among), eager=True), default=None, return_dtype=pl.Int32)
