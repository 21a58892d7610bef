"""A run on tables that do not fit in memory: one Model, fitted on a sample, scores partitions of like records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

from samewise.core.checkpoints import Checkpoint, prepared
from samewise.core.files import FilePath
from samewise.core.graph import Graph
from samewise.core.progress import Progress
from samewise.io.writers.formats import Output
from samewise.io.writers.tables import write_parts
from samewise.pipeline.options import listed
from samewise.pipeline.scale import tokens
from samewise.pipeline.scale.budget import budget
from samewise.pipeline.scale.corrections import for_whole
from samewise.pipeline.scale.folder import Folder, PrivateFolder
from samewise.pipeline.scale.given import given_among, keep_given
from samewise.pipeline.scale.grouping import group
from samewise.pipeline.scale.indexed import is_affordable, search_indexes
from samewise.pipeline.scale.job import Figures, Job, Part
from samewise.pipeline.scale.neighbours import find_neighbours
from samewise.pipeline.scale.steps import Steps
from samewise.pipeline.scale.storing import Source, stored
from samewise.pipeline.scale.tables import Piece, Tables, unpacked
from samewise.profile.values import Values
from samewise.score.saving import load_model, save_model

OwnJob = TypeVar("OwnJob", bound=Job)

SAMPLE = -1  # in the place of a partition's number


@dataclass(frozen=True)
class Plan(Generic[OwnJob]):
    """All that a worker needs to know of the run."""

    job: OwnJob
    tables: Tables
    counts: tokens.Counts | None  # None under the user's own model, whose rarities hold
    partitions: int

    def rows(self, folder: Folder, partition: int) -> list[pl.DataFrame]:
        return [folder.gather(f"partitions-{table.place}", partition) for table in self.tables]

    def part(self, folder: Folder, rows: Sequence[pl.DataFrame]) -> Part:
        graphs = [table.graph(own) for table, own in zip(self.tables, rows, strict=True)]
        weigh = partial(self.counts.weigh, folder) if self.counts else lambda problem: None
        away = [own.select(id=self.job.called(place, own["id"]), away="away") for place, own in enumerate(rows)]
        return Part(graphs, given_among(folder, self.job, graphs), weigh, pl.concat(away))

    def filled(self, folder: Folder, rows: Sequence[pl.DataFrame]) -> list[pl.DataFrame]:
        """With a record of each source."""
        return [
            own if own.height else _added(own, table.head(folder)[:1])
            for table, own in zip(self.tables, rows, strict=True)
        ]


class Partitioned(Generic[OwnJob]):
    """Its data lie in a private folder for as long as it lives."""

    def __init__(self, work: FilePath | None, progress: Progress) -> None:
        self._work = prepared(work) if work else None
        self._private = PrivateFolder(self._work)
        self.folder = self._private.folder
        self.steps = Steps(self.folder, budget(), progress)

    @contextmanager
    def solving(self, job: OwnJob, sources: Sequence[Source]) -> Iterator[None]:
        """Within this, each partition's outputs are there to be put in order. A failure removes the folder at once."""
        try:
            self._plan(job, sources)
            partitions = range(self.plan.partitions)
            self.figures = self.steps.each("Scoring", _solve, partitions, self.plan, self._work)
            yield
        except BaseException:
            self._private.remove()
            raise

    @property
    def totals(self) -> Figures:
        return dict(_summed(self.figures))

    @property
    def remarks(self) -> list[str]:
        told = f"The input is too large for memory, and was scored in {self.plan.partitions:,} partitions."
        return [told, *self.plan.job.remarks, *(f"Warning: {warning}" for warning in self._warnings)]

    def sort(self, output: str, by: Sequence[str]) -> None:
        """Put the partitions' rows in order."""
        count = self.plan.partitions
        bounds = self.steps.once("Ordering", _bounds, output, by[0], count)
        self.steps.each("Ordering", _scatter_output, range(count), output, by[0], bounds)
        self.folder.drop(f"sorted-{output}")
        self.steps.each("Ordering", _sort_output, range(count), output, by)
        self.folder.drop(f"scattered-{output}")

    def frame(self, output: str, *, typed: bool = True) -> pl.LazyFrame:
        return unpacked(self.folder.scan(f"sorted-{output}"), typed=typed)

    def write(self, output: str, path: Output) -> None:
        parts = (self.folder.scan(f"sorted-{output}", number) for number in range(self.plan.partitions))
        write_parts((unpacked(part, typed=False).collect() for part in parts), path, self.frame(output))

    def around(self, records: Sequence[tuple[int, str]]) -> Part:
        """The partition of the first of these records, with the others added. Each is a source's place and an id."""
        plan, folder, (place, first) = self.plan, self.folder, records[0]
        found = folder.scan(f"partitions-{place}").filter(pl.col("id") == first).select(pl.col("bucket").max())
        rows = plan.rows(folder, found.collect().item() or 0)
        for place, name in records[1:]:
            other = plan.tables.tables[place].rows_with(folder, pl.Series([name]))
            rows[place] = _added(rows[place], other)
        return plan.part(folder, plan.filled(folder, rows))

    def _plan(self, job: OwnJob, sources: Sequence[Source]) -> None:
        steps, options = self.steps, job.options
        ignore, named = listed(options.ignore), [*map(listed, (options.pair, options.must_agree, options.type))]
        tables = stored(steps, sources, options.encoding, ignore, [name for own in named for name in own])
        model = Path(options.model).resolve() if options.model else None
        own = replace(options, ignore=ignore, model=model, **_NOT_SENT)
        job = replace(job, options=own, is_indexed=job.across and is_affordable(tables))
        job = job.ignoring([name for table in tables for name in table.counters])
        job = steps.once("Profiling", _prepare, job, tables)
        self._warnings = keep_given(steps, tables, job, options)
        tokens.cut(steps, tables, partial(_spelled, job, tables), job.keys, copies=not job.across)
        search = search_indexes if job.is_indexed else find_neighbours
        search(steps, tables, counts := tokens.counted(steps, tables))
        plan = Plan(job, tables, None if model else counts, steps.once("Partitioning", group, job.across, tables))
        steps.each("Partitioning", _scatter, tables.pieces)
        steps.folder.drop("links", "places")
        if laid_out := steps.once("Fitting", _lay_out, plan):
            tokens.cut(steps, tables, partial(_spelled, laid_out, tables), job.keys, copies=True)
            plan = replace(plan, job=laid_out, counts=plan.counts and tokens.counted(steps, tables))
            steps.folder.drop("tokens")
        job = steps.once("Fitting", _fit, plan)
        self.plan = replace(plan, job=replace(job, options=replace(job.options, model=self.folder.path)))
        if options.save_model:
            save_model(load_model(self.folder.path), Path(options.save_model))


_NOT_SENT: dict[str, Any] = dict.fromkeys(["seeds", "decisions", "save_model", "left_id", "right_id"])


def _summed(parts: Sequence[Any]) -> Any:
    if not isinstance(parts[0], dict):
        return sum(parts)
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: _summed([part[name] for part in parts if name in part]) for name in names}


def _added(rows: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([rows, others.with_columns(away=pl.lit(0, pl.Int8))]).unique("id", keep="first")


def _prepare(folder: Folder, job: OwnJob, tables: Tables) -> OwnJob:
    return job.prepared([table.graph(table.head(folder)) for table in tables])


def _spelled(job: Job, tables: Tables, folder: Folder, place: int, graph: Graph) -> tuple[Values, int]:
    return job.spelled(place, graph, lambda other: tables.tables[other].graph(tables.tables[other].head(folder)))


def _scatter(folder: Folder, piece: Piece) -> None:
    rows, (partition, is_sampled, *away) = piece.rows(folder), folder.load("places", piece.number).values()
    rows = pl.concat([rows.with_columns(away=away[0]), rows.with_columns(away=away[1]).filter(is_sampled)])
    places = np.append(partition, np.full(np.count_nonzero(is_sampled), SAMPLE))
    folder.scatter(f"partitions-{piece.table.place}", piece.own, rows, places)


def _sample(folder: Folder, plan: Plan[Any]) -> Part:
    return plan.part(folder, plan.filled(folder, plan.rows(folder, SAMPLE)))


def _lay_out(folder: Folder, plan: Plan[OwnJob]) -> OwnJob | None:
    return plan.job.laid_out(lambda: _sample(folder, plan).graphs)


def _fit(folder: Folder, plan: Plan[OwnJob]) -> OwnJob:
    job, model = plan.job.fitted(_sample(folder, plan))
    if counts := plan.counts:
        model = for_whole(model, (counts.sizes[0], counts.sizes[plan.job.across]))
    save_model(model, folder.path)
    return job


def _solve(folder: Folder, plan: Plan[Any], work: Path | None, partition: int) -> Figures:
    part = plan.part(folder, rows := plan.rows(folder, partition))
    job = replace(plan.job, options=replace(plan.job.options, model=None))
    inputs = (
        (
            job,
            load_model(folder.path),
            plan.counts,
            [table.id_column for table in plan.tables],
            part.given,
            [own.drop("line") for own in rows],
        )
        if work
        else ()
    )
    outputs, figures = Checkpoint("partition", *inputs, folder=work).kept(lambda: plan.job.solved(part))
    for name, frame in outputs.items():
        folder.write(name, partition, frame)
    return dict(figures)


def _bounds(folder: Folder, output: str, column: str, count: int) -> pl.Series:
    """Which cut the rows into `count` ranges of about one size."""
    drawn = [folder.scan(output, part).select(column).gather_every(100).collect() for part in range(count)]
    values = pl.concat(drawn).to_series().sort()
    return values.gather(np.arange(1, count) * len(values) // count) if len(values) else values


def _scatter_output(folder: Folder, output: str, column: str, bounds: pl.Series, partition: int) -> None:
    rows = folder.read(output, partition)
    folder.scatter(f"scattered-{output}", partition, rows, bounds.search_sorted(rows[column]).to_numpy())


def _sort_output(folder: Folder, output: str, by: Sequence[str], part: int) -> None:
    folder.write(f"sorted-{output}", part, folder.gather(f"scattered-{output}", part).sort(by))
