"""`align` on tables that do not fit in memory. A record's candidates are those of its partition."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import polars as pl

from samewise.core.alignment import LINK_SCHEMA, Alignment
from samewise.core.files import FilePath, Inputs
from samewise.core.graph import Graph
from samewise.core.progress import Progress
from samewise.decide.cardinality import Cardinality
from samewise.explain.explanation import Explanation
from samewise.explain.outcome import Outcome
from samewise.explain.summary import REPEATS, ambiguous_readings, how_it_was_read
from samewise.io.readers import without
from samewise.io.readers.cells import spell
from samewise.io.writers import TABLE_FORMATS, check_output, write_alignment
from samewise.pipeline.options import Options, listed, parse_cardinality
from samewise.pipeline.prior import prior_knowledge
from samewise.pipeline.result import SIDES, Result
from samewise.pipeline.scale.budget import refuse
from samewise.pipeline.scale.job import Figures, Job, Known, Part
from samewise.pipeline.scale.partitioned import Partitioned
from samewise.pipeline.scale.storing import Source
from samewise.pipeline.scale.tables import TEXT, packed, unpacked
from samewise.pipeline.task import Task
from samewise.profile.labels import labels_of
from samewise.profile.values import Values
from samewise.score.model import Model


@dataclass(frozen=True, kw_only=True)
class AlignJob(Job):
    across = True

    cardinality: Cardinality | None = None  # as in the sample

    def prepared(self, heads: Sequence[Graph]) -> Self:
        problem = Task.pose(heads[0], heads[1], self.options).problem
        keys = tuple([key[side] for key in problem.keys] for side in (0, 1))
        return replace(self, schemas=tuple(side.schema for side in problem.values.sides), keys=keys)

    def spelled(self, place: int, graph: Graph, head: Callable[[int], Graph]) -> tuple[Values, int]:
        """Beside some of the other side, by which dates, currencies and scripts are read."""
        left, right = self._used([graph if side == place else head(side) for side in (0, 1)])
        return Values.of(left, right, (), (self.searched(0), self.searched(1))), place

    def known(self, graphs: Sequence[Graph], options: Options) -> Known:
        sides, cardinality = self._used(graphs), parse_cardinality(options.cardinality)
        prior = prior_knowledge(sides, options.seeds, options.decisions, cardinality)
        return Known(sides, prior_knowledge(sides, options.seeds, None, cardinality).same, prior)

    def fitted(self, sample: Part) -> tuple[Self, Model]:
        outcome = self.outcome(sample)
        problem, scores = outcome.problem, outcome.scores
        origin = "as asked" if problem.cardinality else "found in the sample"
        remarks = (
            f"Cardinality {scores.cardinality.value}, {origin}: {REPEATS[scores.cardinality]}.",
            *how_it_was_read(problem, outcome.evidence.comparisons),
            *scores.notes,
            *(f"Warning: {warning}" for warning in (*ambiguous_readings(problem), *scores.warnings)),
        )
        assert scores.model
        return replace(self, cardinality=scores.cardinality, remarks=remarks), scores.model

    def solved(self, part: Part) -> tuple[dict[str, pl.DataFrame], Figures]:
        left, right = self._used(part.graphs)
        if len(left) and len(right):
            result = Result(outcome := self.outcome(part), self.options.top)
            links, unmatched, figures = result.as_text.links, outcome.unmatched(), result.figures
        else:
            links, unmatched, figures = _without_candidates(left, right)
        typed = links.with_columns(left.typed_ids(links["left"]), right.typed_ids(links["right"]))
        outputs = {"links": packed(links, typed)}
        for side, graph in zip(SIDES, (left, right), strict=True):
            rows = unmatched.filter(side=side)
            outputs[f"unmatched-{side}"] = packed(rows, rows.with_columns(graph.typed_ids(rows["id"])))
        return outputs, figures

    def outcome(self, part: Part) -> Outcome:
        verdicts = part.verdicts(unordered=False)
        options = replace(self.options, seeds=part.seeds, decisions=verdicts if verdicts.rows.height else None)
        task = Task.pose(part.graphs[0], part.graphs[1], options)
        part.weigh(task.problem)
        outcome = task.solve()
        if self.cardinality in (None, outcome.scores.cardinality):
            return outcome
        task = replace(task, problem=replace(task.problem, cardinality=self.cardinality))
        part.weigh(task.problem)
        return task.solve()

    def _used(self, graphs: Sequence[Graph]) -> tuple[Graph, Graph]:
        left, right = (without(graph, listed(self.options.ignore)) for graph in graphs)
        return left, right


def _without_candidates(left: Graph, right: Graph) -> tuple[pl.DataFrame, pl.DataFrame, Figures]:
    side, graph = ("left", left) if len(left) else ("right", right)
    unmatched = pl.select(side=pl.lit(side), id=graph.ids, label=labels_of(graph), to_review=False)
    links = unmatched.filter(side="left").select(left="id", left_label="label")
    links = links.with_columns(rank=1, confidence=0.0, decision=pl.lit("no"), evidence=pl.lit("no candidate"))
    return pl.concat([LINK_SCHEMA.to_frame(), links], how="diagonal"), unmatched, {f"{side} unmatched": len(graph)}


class PartitionedResult(Result):
    """`links` and `unmatched` are read from disk when they are first asked for."""

    def __init__(self, left: Any, right: Any, options: Options, work: FilePath | None, progress: Progress) -> None:
        self._run = run = Partitioned[AlignJob](work, progress)
        sources = [Source(left, "left", options.left_id, "left"), Source(right, "right", options.right_id, "right")]
        with run.solving(AlignJob(options=options), sources):
            run.sort("links", [f"{TEXT}left", f"{TEXT}rank"])
        first, second = (table.outline for table in run.plan.tables)
        self._sources, self._options = (first, second), None  # which would advise `ask`
        vars(self).update(left_name=first.name, right_name=second.name)
        self.inputs, self.ignored = Inputs.of(left, right, options), listed(options.ignore)

    @cached_property
    def links(self) -> pl.DataFrame:
        return self._run.frame("links").collect()

    @cached_property
    def as_text(self) -> Alignment:
        return Alignment(self._run.frame("links", typed=False).collect(), self.left_name, self.right_name)

    @property
    def unmatched(self) -> pl.DataFrame:
        sides = [self._run.folder.scan(f"unmatched-{side}").sort(f"{TEXT}id") for side in SIDES]
        left, right = (unpacked(side, typed=True).collect_schema()["id"] for side in sides)
        return pl.concat(unpacked(side, typed=left == right) for side in sides).collect()

    @cached_property
    def figures(self) -> Figures:
        standings = (f"{side} {what}" for side in SIDES for what in self.STANDINGS)
        return dict.fromkeys(("matches", "shown", "wrong", "errors", *standings), 0) | self._run.totals

    def explain(self, left_id: object, right_id: object = None) -> Explanation:
        asked = [(place, str(spell(each))) for place, each in enumerate((left_id, right_id)) if each is not None]
        return Result(self._run.plan.job.outcome(self._run.around(asked)), None).explain(left_id, right_id)

    def write(self, path: FilePath | None = None) -> None:
        self.inputs.protect(path)
        if check_output(path) in TABLE_FORMATS:
            return self._run.write("links", path)
        matches = self._run.frame("links", typed=False).filter(decision="match").collect()
        return write_alignment(Alignment(matches, self.left_name, self.right_name), path)

    def write_report(self, path: FilePath) -> None:
        raise refuse("--report")

    def _summary(self) -> list[str]:
        figures = self.figures
        lines = [f"Matches: {figures['matches']:,}, of which about {figures['wrong']:,.1f} are expected to be wrong."]
        for side, graph in zip(SIDES, self._sources, strict=True):
            standing = ", ".join(f"{figures[f'{side} {what}']:,} {what}" for what in self.STANDINGS)
            lines.append(f"{side.title()}, {graph.title}: {standing}.")
        return [*lines, *dict.fromkeys(note for graph in self._sources for note in graph.notes), *self._run.remarks]
