"""`dedupe` on a table that does not fit in memory. A cluster lies within one partition."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import polars as pl

from samewise.core.files import FilePath, Inputs
from samewise.core.graph import Graph
from samewise.core.pairs import Pairs
from samewise.core.progress import Progress
from samewise.explain.explanation import Explanation
from samewise.io.readers import without
from samewise.io.readers.cells import spell
from samewise.pipeline.clustered import Clustered
from samewise.pipeline.dedupe import Clusters, remarks_on
from samewise.pipeline.deduplication import Deduplication, prior_within
from samewise.pipeline.options import Options, listed
from samewise.pipeline.scale.budget import refuse
from samewise.pipeline.scale.corrections import among_nearest
from samewise.pipeline.scale.job import Figures, Job, Known, Part
from samewise.pipeline.scale.partitioned import Partitioned
from samewise.pipeline.scale.storing import Source
from samewise.pipeline.scale.tables import TEXT, packed
from samewise.profile.values import Values
from samewise.score.model import Model


@dataclass(frozen=True, kw_only=True)
class DedupeJob(Job):
    def prepared(self, heads: Sequence[Graph]) -> Self:
        problem = Deduplication.pose(heads[0], self.options).problem
        return replace(self, schemas=(problem.values.left.schema,), keys=([key for key, _ in problem.keys],))

    def spelled(self, place: int, graph: Graph, head: Callable[[int], Graph]) -> tuple[Values, int]:
        graph = without(graph, listed(self.options.ignore))
        return Values.of(graph, graph, (), (self.searched(0),) * 2), 0

    def known(self, graphs: Sequence[Graph], options: Options) -> Known:
        graph = without(graphs[0], listed(options.ignore))
        return Known((graph, graph), Pairs.none((0, 0)), prior_within(graph, options.decisions))

    def fitted(self, sample: Part) -> tuple[Self, Model]:
        clustered = self._clustered(sample)[1]
        assert clustered.scores.model
        return replace(self, remarks=tuple(remarks_on(clustered))), clustered.scores.model

    def solved(self, part: Part) -> tuple[dict[str, pl.DataFrame], Figures]:
        clusters = self.clusters(part)
        return {"records": packed(clusters.as_text, clusters.records)}, clusters.figures

    def clusters(self, part: Part) -> Clusters:
        return Clusters(*self._clustered(part), Inputs())

    def _clustered(self, part: Part) -> tuple[Graph, Clustered]:
        task = Deduplication.pose(part.graphs[0], replace(self.options, decisions=part.verdicts(unordered=True)))
        part.weigh(task.problem)
        return task.source, task.clustered(among_nearest(task.runs()[0], part.away))


class PartitionedClusters(Clusters):
    """`records` is read from disk when it is first asked for."""

    def __init__(self, source: Any, options: Options, work: FilePath | None, progress: Progress) -> None:
        self._run = run = Partitioned[DedupeJob](work, progress)
        with run.solving(DedupeJob(options=options), [Source(source, "source", options.left_id, "source")]):
            run.sort("records", [f"{TEXT}cluster", f"{TEXT}id"])
        self._source, self._options = run.plan.tables.tables[0].outline, None  # which would advise `ask`
        self.inputs = Inputs.of(source, options)

    @cached_property
    def records(self) -> pl.DataFrame:
        return self._run.frame("records").collect()

    @cached_property
    def figures(self) -> Figures:
        return self._run.totals | {"largest": max(own["largest"] for own in self._run.figures)}

    @cached_property
    def as_text(self) -> pl.DataFrame:
        return self._run.frame("records", typed=False).collect()

    def write(self, path: FilePath | None = None) -> None:
        self.inputs.protect(path)
        self._run.write("records", path)

    def explain(self, record_id: object, other_id: object = None) -> Explanation:
        part = self._run.around([(0, str(spell(each))) for each in (record_id, other_id) if each is not None])
        return self._run.plan.job.clusters(part).explain(record_id, other_id)

    def write_report(self, path: FilePath) -> None:
        raise refuse("--report")

    def _remarks(self) -> list[str]:
        return self._run.remarks
