"""Shortlists: reports with the CVEs that the catalogue's search finds for them.

Each report makes a graph of its own with its CVEs, so its scores do not depend on which other reports are read.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.core.pairs import Pairs
from samewise.papers.methods.ceam.graph import JointGraph
from samewise.papers.methods.ceam.schema import Schema
from samewise.papers.methods.ceam.vectors import TextVectors
from samewise.vulns.catalog import Catalog
from samewise.vulns.ceam.artifacts import SCHEMA, cve_artifacts, report_artifacts
from samewise.vulns.knowledge.gazetteer import Gazetteer
from samewise.vulns.ranking.queries import Queries, Trust
from samewise.vulns.ranking.ragged import Array
from samewise.vulns.ranking.rank import Question
from samewise.vulns.report import Report

LENGTH = 20
PERIODS = 4, 16, 64, 256, 1024  # days; a date is the periods that it lies in, so near dates share some
USUAL_DAYS = 29  # apart, where a date is missing
CUES = "whole report", "title and names", "days apart", "strength", "report's length", "constant"
FULL_SCHEMA = Schema((*SCHEMA.relations, "text", "date"), ("vendor", "product", "text"), (*SCHEMA.opaque, "date"))
"""Flaws of one product often differ in nothing but their words and dates."""


@dataclass(frozen=True, eq=False)
class Shortlists:
    candidates: Array  # for each report, rows of the index, padded with -1
    cues: Array  # for each candidate, what the search knows of it, as CUES
    reports: pl.DataFrame  # their artifacts
    cves: pl.DataFrame  # the artifacts of all candidates, where a record is a row of the index

    @classmethod
    def search(
        cls, questions: Sequence[Question], catalog: Catalog, gazetteer: Gazetteer, allowed: Array
    ) -> Shortlists:
        """`allowed` tells for each row of the index, and then for the row -1, whether it may be found."""
        reports, index = [question.report for question in questions], catalog.index
        queries = Queries.of(reports, index, Trust.even())
        candidates, scores = _best(questions, queries, catalog, allowed)
        cues = _cues(queries, index.profile.day[candidates], scores)
        return cls.of(reports, queries.profile.day, candidates, cues, catalog, gazetteer)

    @classmethod
    def of(
        cls, reports: list[Report], days: Array, candidates: Array, cues: Array, catalog: Catalog, gazetteer: Gazetteer
    ) -> Shortlists:
        index, rows = catalog.index, np.unique(candidates[candidates >= 0])
        ids = index.ids[rows].astype(str).tolist()
        records = catalog.lookup(ids)
        cves = pl.concat([cve_artifacts([records[cve] for cve in ids]), _dates(index.profile.day[rows])])
        cves = cves.with_columns(record=pl.Series(rows, dtype=pl.Int32).gather(cves["record"]))
        return cls(candidates, cues, pl.concat([report_artifacts(reports, gazetteer), _dates(days)]), cves)

    def graph(self, chosen: Array, vectors: TextVectors) -> tuple[JointGraph, Pairs]:
        """The graphs of some reports as one. The pairs follow their candidates in reading order."""
        present = self.candidates[chosen] >= 0
        scopes, rows = np.nonzero(present)[0], self.candidates[chosen][present]
        lefts = pl.DataFrame({"record": chosen, "scope": np.arange(len(chosen))}).with_columns(number="scope")
        rights = pl.DataFrame({"record": rows, "scope": scopes, "number": np.arange(len(rows))})
        left, right = (
            places.cast(pl.Int32).join(artifacts, on="record").with_columns(record="number")
            for places, artifacts in ((lefts, self.reports), (rights, self.cves))
        )
        shape = len(chosen), len(rows)
        return JointGraph.of(left, right, shape, FULL_SCHEMA, vectors), Pairs.of(scopes, np.arange(len(rows)), shape)


def _best(questions: Sequence[Question], queries: Queries, catalog: Catalog, allowed: Array) -> tuple[Array, Array]:
    """The candidates, and their two BM25 scores."""
    forced = np.full((len(questions), LENGTH // 2), -1, np.int32)
    for rows, question in zip(forced, questions, strict=True):
        named = (*question.shown, *question.hinted)[: len(rows)]
        rows[: len(named)] = catalog.index.rows_of(named)
    found, scores = queries.search(catalog.index, allowed[:-1], np.where(allowed[forced], forced, np.int32(-1)))
    for rows, question in zip(found, questions, strict=True):
        rows[np.isin(rows, catalog.index.rows_of(question.barred))] = -1
    places = np.arange(len(found))[:, None], np.argsort(found < 0, stable=True)[:, :LENGTH]
    return found[places], scores[:, *places] * (found[places] >= 0)


def _cues(queries: Queries, days: Array, scores: Array) -> Array:
    """The best candidate has a full share however poor it is; its strength against the report's length tells that."""
    shares, own = scores / scores.max(axis=2, keepdims=True).clip(1e-6), queries.profile.day[:, None]
    apart = np.where((own > 0) & (days > 0), np.abs(own - days), USUAL_DAYS)
    length = np.bincount(queries.terms.places.rows, queries.idf, len(queries))[:, None]
    return np.stack(np.broadcast_arrays(*shares, *map(np.log1p, (apart, scores[0], length)), np.ones(1)), axis=-1)


def _dates(days: Array) -> pl.DataFrame:
    """A day of 0 is unknown."""
    dated = pl.DataFrame({"record": np.arange(len(days), dtype=np.int32), "day": days}).filter(pl.col("day") > 0)
    return pl.concat(
        dated.select("record", relation=pl.lit("date"), value=pl.format(f"{length} {{}}", pl.col("day") // length))
        for length in PERIODS
    )
