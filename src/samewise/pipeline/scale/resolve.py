"""`resolve` on tables that do not fit in memory. An entity lies within one partition."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from samewise.core.files import FilePath, Inputs
from samewise.core.graph import Graph
from samewise.core.pairs import Pairs
from samewise.core.progress import Progress, silent
from samewise.decide.decisions import DECIMALS
from samewise.explain.summary import ambiguous_readings
from samewise.io.readers import without
from samewise.io.store import State
from samewise.io.writers import GRAPH_FORMATS, check_output
from samewise.pipeline.ask import USUAL, Questions
from samewise.pipeline.clustered import Clustered
from samewise.pipeline.dedupe import Clusters
from samewise.pipeline.deduplication import prior_within
from samewise.pipeline.options import Options, listed
from samewise.pipeline.resolving.batch import chosen_id_columns
from samewise.pipeline.resolving.entities import GOLDEN_FORMATS, Entities, with_values
from samewise.pipeline.resolving.golden import golden_records
from samewise.pipeline.resolving.merging import merged
from samewise.pipeline.resolving.pairing import paired_layout
from samewise.pipeline.resolving.resolution import Resolution
from samewise.pipeline.resolving.settings import Rules, Settings
from samewise.pipeline.resolving.sources import KEY, SEPARATOR
from samewise.pipeline.resolving.summary import column_lines, standing, standing_lines
from samewise.pipeline.resolving.typed import ENTITY_PREFIX, entity_id, restored
from samewise.pipeline.resolving.verdicts import stored_verdicts, with_decisions, with_seeds
from samewise.pipeline.scale.budget import refuse
from samewise.pipeline.scale.corrections import among_nearest
from samewise.pipeline.scale.folder import Folder
from samewise.pipeline.scale.job import Figures, Job, Known, Part
from samewise.pipeline.scale.partitioned import Partitioned, Plan
from samewise.pipeline.scale.storing import Source
from samewise.pipeline.scale.tables import TEXT, packed, unpacked
from samewise.profile.values import Values
from samewise.score.model import Model
from samewise.score.teaching.taught import taught


@dataclass(frozen=True, kw_only=True)
class ResolveJob(Job):
    names: Sequence[str]  # of the sources
    settings: Settings
    is_stacked: bool = False  # then there is one schema, that of the paired columns

    def ignoring(self, columns: Sequence[str]) -> Self:
        rules = replace(self.settings.rules, ignore=(*self.settings.rules.ignore, *columns))
        return replace(self, settings=replace(self.settings, rules=rules))

    def prepared(self, heads: Sequence[Graph]) -> Self:
        job = replace(self, settings=self.taken(heads)[0])
        job.settings.check_ignored(job.settings.rules.ignore)
        rules, columns = job.settings.rules, []
        if rules.keys or rules.pairs:  # else the pairing of columns waits for the sample
            layout = job._with_layout(heads).settings.layout
            meant = {layout.meant(key, "--type") for key in rules.keys}
            columns = [column for column in layout.columns if column.name in meant]
        keys = tuple([part for column in columns for part in column.parts.get(name, ())] for name in self.names)
        used = (without(head, rules.ignore) for head in heads)
        return replace(job, schemas=tuple(Values.of(own, own).left.schema for own in used), keys=keys)

    def spelled(self, place: int, graph: Graph, head: Callable[[int], Graph]) -> tuple[Values, int]:
        if self.is_stacked:
            graph, place = self.settings.layout.compared.stacked({self.names[place]: graph}), 0
        else:
            graph = without(graph, self.settings.rules.ignore)
        return Values.of(graph, graph, (), (self.searched(place),) * 2), 0

    def called(self, place: int, ids: pl.Series) -> pl.Series:
        return (self.names[place] + SEPARATOR + ids).alias("id")

    def known(self, graphs: Sequence[Graph], options: Options) -> Known:
        keys = pl.concat([self.called(place, graph.ids) for place, graph in enumerate(graphs)])
        verdicts = with_seeds(stored_verdicts(State().verdicts), options.seeds, keys, self.names)
        verdicts = with_decisions(verdicts, options.decisions, keys, self.names)
        stack = Graph.from_triples(", ".join(self.names), ids=keys)
        return Known((stack, stack), Pairs.none((0, 0)), prior_within(stack, verdicts))

    def laid_out(self, sample: Callable[[], Sequence[Graph]]) -> Self:
        job = self._with_layout(graphs := sample())
        task = job._task(graphs, stored_verdicts(State().verdicts))
        return replace(job, schemas=(task.problem.values.left.schema,), is_stacked=True)

    def fitted(self, sample: Part) -> tuple[Self, Model]:
        task, clustered = self.clustered(sample)
        scores = clustered.scores
        warnings = (f"Warning: {warning}" for warning in (*scores.warnings, *ambiguous_readings(task.problem)))
        assert scores.model
        remarks = *column_lines(self.settings), *scores.notes, *warnings
        return replace(self, settings=task.settings, remarks=remarks), scores.model

    def solved(self, part: Part) -> tuple[dict[str, pl.DataFrame], Figures]:
        """The clusters go by numbers that hold in this partition alone."""
        task, clustered = self.clustered(part)
        keys, review = task.records.ids, np.where(clustered.review == clustered.clusters, -1, clustered.review)
        found = pl.DataFrame(
            {
                "source": task.sources,
                "id": keys.str.splitn(SEPARATOR, 2).struct[1],
                "entity": clustered.clusters,
                "confidence": clustered.confidence.astype(np.float64).round(DECIMALS),
                "entity_size": np.bincount(clustered.clusters)[clustered.clusters],
                "review": pl.Series(review).replace(-1, None),
            }
        )
        rows = with_values(found, self.settings, lambda: self._named(part.graphs))
        typed = restored(rows["id"], [own.dtypes.get(own.id_column or "") for own in self.settings.sources.values()])
        clusters = packed(rows, typed.to_frame()).with_columns(place=task.repeats.source)
        return {"clusters": clusters}, standing(found, self.names)

    def clustered(self, part: Part) -> tuple[Resolution, Clustered]:
        task = self._task(part.graphs, part.verdicts(unordered=True))
        part.weigh(task.problem)
        scores = taught(task.problem, first := among_nearest(task.run(), part.away), first)
        odds = task.settings.repeat_odds or task.repeat_odds(scores)
        task = replace(task, settings=replace(task.settings, repeat_odds=odds))
        return task, task.clustered_by(scores)

    def taken(self, graphs: Sequence[Graph]) -> tuple[Settings, pl.DataFrame]:
        """With the records as a store would hold them."""
        found = merged(self.settings, State().records, self._named(graphs), append=False, allow_removal=False)
        return found.settings, found.records

    def _named(self, graphs: Sequence[Graph]) -> dict[str, Graph]:
        return {name: graph for name, graph in zip(self.names, graphs, strict=True) if len(graph)}

    def _with_layout(self, graphs: Sequence[Graph]) -> Self:
        rules = self.settings.rules
        layout = paired_layout(self._named(graphs), rules.pairs, rules.ignore, rules.keys)
        return replace(self, settings=replace(self.settings, layout=layout))

    def _task(self, graphs: Sequence[Graph], verdicts: Any) -> Resolution:
        stack, options = self.settings.layout.compared.stacked(self._named(graphs)), Options(model=self.options.model)
        return Resolution.of(self.settings, stack, verdicts, options, None, pl.Series(dtype=pl.String), silent)


class PartitionedEntities(Entities):
    """`records` is read from disk when it is first asked for."""

    def __init__(
        self, sources: Mapping[str, Any], given: Mapping[str, Any], inputs: Inputs, progress: Progress
    ) -> None:
        self._run = run = Partitioned[ResolveJob](given.get("work"), progress)
        options = Options(**{name: value for name, value in given.items() if name in Options.__annotations__})
        job = ResolveJob(options=options, names=list(sources), settings=Settings(rules=Rules().overruled(given)))
        chosen = chosen_id_columns(listed(given.get("source_id", ())), list(sources))
        read = [Source(source, "source", chosen.get(name), f"the frame {name!r}") for name, source in sources.items()]
        with run.solving(job, read):
            run.steps.once("Numbering", _number, run.plan.partitions)
            run.steps.each("Numbering", _name, range(run.plan.partitions))
            run.sort("records", ["number", "place", f"{TEXT}id"])
        self.inputs, self._settings = inputs, run.plan.job.settings

    @cached_property
    def records(self) -> pl.DataFrame:
        return self._run.frame("records").collect()

    @property
    def changes(self) -> pl.DataFrame:
        raise refuse("--changes")

    @property
    def retired(self) -> pl.DataFrame:
        return State().retired.select(entity_id(pl.all()))

    @cached_property
    def figures(self) -> dict[str, Any]:
        totals = self._run.totals
        return totals | {
            "expected_wrong": round(totals["expected_wrong"], 1),
            "changes": {
                "entities": {"made": totals["entities"], "merged": 0, "split": 0, "removed": 0},
                "records": {"added": totals["records"], "updated": 0, "moved": 0, "removed": 0},
            },
        }

    def golden(self, prefer: str | Sequence[str] = ()) -> pl.DataFrame:
        self._choose_golden(prefer)
        return self._run.frame("golden").collect()

    def write(self, path: FilePath | None = None) -> None:
        self.inputs.protect(path)
        self._run.write("records", path)

    def write_golden(self, path: FilePath, prefer: str | Sequence[str] = ()) -> None:
        self.inputs.protect(path)
        if check_output(path, GOLDEN_FORMATS) in GRAPH_FORMATS:
            raise refuse("a merged graph")
        self._choose_golden(prefer)
        self._run.write("golden", path)

    def write_report(self, path: FilePath) -> None:
        raise refuse("--report")

    def ask(self, n: int = USUAL) -> Questions:
        raise refuse("asking")

    def __str__(self) -> str:
        graphs = dict(zip(self._settings.sources, (table.outline for table in self._run.plan.tables), strict=True))
        return "\n".join([*standing_lines(self.figures, self._settings, graphs), *self._run.remarks])

    @property
    def _placed(self) -> pl.LazyFrame:
        return self._run.frame("records", typed=False).select("id", KEY, "entity")

    def _clusters_around(self, keys: Sequence[str]) -> Clusters:
        job = self._run.plan.job
        asked = [(job.names.index(source), name) for source, name in (key.split(SEPARATOR, 1) for key in keys)]
        task, clustered = job.clustered(self._run.around(asked))
        return Clusters(task.records, clustered, self.inputs)

    def _choose_golden(self, prefer: str | Sequence[str]) -> None:
        run = self._run
        run.steps.each("Choosing golden values", _golden, range(run.plan.partitions), run.plan, listed(prefer))
        run.sort("golden", ["number"])


def _number(folder: Folder, partitions: int) -> None:
    """Entities are numbered in the order of their first records."""
    order, firsts = ["place", f"{TEXT}id"], []
    for partition in range(partitions):
        rows = folder.scan("clusters", partition).select(*order, cluster=f"{TEXT}entity").sort(order)
        firsts.append(rows.unique("cluster", keep="first").with_columns(partition=partition).collect())
    entities = pl.concat(firsts).sort(order).with_columns(number=pl.int_range(pl.len()) + 1)
    folder.scatter("entities", 0, entities.select("cluster", "number"), entities["partition"].to_numpy())


def _name(folder: Folder, partition: int) -> None:
    entities, rows = folder.gather("entities", partition), folder.read("clusters", partition)
    numbers = pl.col(f"{TEXT}entity", f"{TEXT}review").replace_strict(*entities, return_dtype=pl.Int64)
    rows = rows.with_columns(numbers).with_columns(number=f"{TEXT}entity")
    named = rows.with_columns(entity_id(pl.col(f"{TEXT}entity", f"{TEXT}review")))
    folder.write("records", partition, named)


def _golden(folder: Folder, plan: Plan[ResolveJob], prefer: Sequence[str], partition: int) -> None:
    settings, records = plan.job.taken(plan.part(folder, plan.rows(folder, partition)).graphs)
    number = pl.col("entity").str.strip_prefix(ENTITY_PREFIX).cast(pl.Int64)
    placed = unpacked(folder.scan("records", partition), typed=False).select("source", "id", number).collect()
    as_text, typed = golden_records(settings, records.update(placed, on=["source", "id"]), prefer)
    folder.write("golden", partition, packed(as_text, typed).with_columns(number=as_text.select(number).to_series()))
