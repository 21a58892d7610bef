"""One run of `resolve`: from a state and what has changed to the next state. The first starts from nothing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from samewise.core.graph import Graph
from samewise.core.progress import Progress, silent
from samewise.io.store import FILE, State
from samewise.io.verdicts import Verdicts
from samewise.pipeline.options import Options
from samewise.pipeline.resolving.identity import Succession
from samewise.pipeline.resolving.index import index_arrays, vectors_of
from samewise.pipeline.resolving.layout import described
from samewise.pipeline.resolving.merging import IS_GONE
from samewise.pipeline.resolving.nearby import CLOSEST, Nearby, indexed, neighbourhood
from samewise.pipeline.resolving.pairing import paired_layout
from samewise.pipeline.resolving.placing import PLACED, placed
from samewise.pipeline.resolving.resolution import Resolution, stack_of
from samewise.pipeline.resolving.settings import Settings
from samewise.pipeline.resolving.sources import graphs_of
from samewise.pipeline.resolving.touched import Touched
from samewise.score.model import Model
from samewise.score.problem import Scores
from samewise.score.saving import model_arrays, model_from
from samewise.score.teaching.taught import taught

MODEL = "model."


@dataclass(frozen=True, eq=False)
class Updated:
    state: State
    changes: pl.DataFrame
    task: Resolution | None = None  # if all records were scored, and no removed ones among them
    scores: Scores | None = None
    notes: tuple[str, ...] = ()

    @property
    def model(self) -> Model | None:
        return self.scores.model if self.scores else _stored_model(self.state)


@dataclass(frozen=True, eq=False)
class Update:
    before: State
    settings: Settings
    records: pl.DataFrame  # as `merged` gives them
    verdicts: Verdicts  # all that hold now
    options: Options
    batch: Mapping[str, Graph] = field(default_factory=dict)  # as it was read
    progress: Progress = silent
    refit: bool = False  # and judge every record afresh
    is_kept: bool = True  # or else no model and no index are needed afterwards

    @cached_property
    def touched(self) -> Touched:
        return Touched(self.before, self.records, self.verdicts.pairs.select(self.before.verdicts.columns))

    def done(self) -> Updated:
        if self.touched.rows.is_empty() or not (self.refit or self.touched.directly.any()):
            return self._next(self.settings, self.before.arrays, PLACED.to_frame())
        if self.refit or self._reason_to_fit or self.settings.has_links:
            return self._by_all()
        return self._by_neighbours()

    def posed(self) -> Resolution:
        """Of all records, under the stored model if that still serves."""
        settings, rules = self.settings, self.settings.rules
        graphs = graphs_of(settings.sources, self.touched.described)
        model = None if self.refit or self._reason_to_fit else self._model
        if model is None:
            self.progress("Pairing columns", 0, 1)
            layout = paired_layout(described(graphs, rules.ignore), rules.pairs, rules.ignore, rules.keys)
            settings = replace(settings, layout=layout, repeat_odds={})
            self.progress("Pairing columns", 1, 1)
        # The scorer weighs relations itself.
        stack = settings.layout.compared.stacked(described(graphs, rules.ignore, neighbours=False))
        return self._task(settings, stack, model)

    def _by_all(self) -> Updated:
        task, touched, arrays = self.posed(), self.touched, self.before.arrays
        first = task.run()
        if self.refit or self._reason_to_fit:
            scores = taught(task.problem, first, first)
            odds, count = task.repeat_odds(scores), touched.rows.height
            task = replace(task, settings=replace(task.settings, repeat_odds=odds, fitted_on=count, since_fitted=0))
            if scores.recalibration:  # verdicts also teach how to cluster, which the model keeps
                scores = replace(scores, model=task.clustered_by(scores).scores.model, recalibration=None)
            settings, arrays = task.settings, self._fitted(task, scores) if self.is_kept else {}
        else:
            settings, scores = self._grown, first.scores
        self.progress("Clustering", 0, 1)
        is_open = touched.directly | touched.by_scores(task, scores) | self.refit
        updated = self._next(settings, arrays, placed(touched, is_open, task, scores, afresh=self.refit))
        self.progress("Clustering", 1, 1)
        is_unasked = self.before.arrays and self._reason_to_fit and not self.refit
        notes = (f"The model was fitted again, since {self._reason_to_fit}.",) if is_unasked else ()
        return replace(updated, task=None if task.is_gone.any() else task, scores=scores, notes=notes)

    def _by_neighbours(self) -> Updated:
        settings, touched, model, arrays = self.settings, self.touched, self._model, self.before.arrays
        assert model
        rows, fresh, is_open = touched.rows, touched.fresh, touched.directly
        self.progress("Searching", 0, 1)
        if fresh.height:
            stack = stack_of(settings, fresh)
            arrays = {**arrays, **indexed(settings.runs + 1, fresh, stack, model)}
            is_open = is_open | touched.by_keys(
                stack, [settings.layout.meant(key, "--type") for key in settings.rules.keys]
            )
        is_close, is_near = neighbourhood(arrays, rows, is_open)
        is_read = is_open | is_near | touched.entities_of(is_close)
        is_whole = ~touched.entities_of(~is_read)
        self.progress("Searching", 1, 1)
        self.progress("Scoring", 0, 1)
        task = self._task(settings, stack_of(settings, rows.filter(is_read)), model)
        nearby = Nearby(task, model)
        is_open = is_open | (is_whole & touched.by_scores(task, nearby.scores(fresh["key"], CLOSEST + 1)))
        scores = nearby.scores(rows["key"].filter(is_open))
        self.progress("Scoring", 1, 1)
        return self._next(self._grown, arrays, placed(touched, is_open, task, scores))

    def _next(self, settings: Settings, arrays: Mapping[str, Any], rows: pl.DataFrame) -> Updated:
        """`rows` are PLACED."""
        left = self.touched.leaving.join(rows, on="number", how="anti")
        rows = pl.concat(
            [rows, left.select("number", "source", "id", "entity", change=pl.lit("removed"))], how="diagonal"
        )
        succession = Succession.of(rows, settings.last_entity)
        review = pl.coalesce(succession.entities(rows["rival"]), succession.current(pl.col("rival_entity")))
        found = rows.select("number", "confidence", entity=succession.entities(rows["cluster"]), review=review)
        records = self.records.filter(~IS_GONE).with_columns(succession.current(pl.col("review")))
        records = records.update(found, on="number", include_nulls=True).select(self.before.records.columns)
        records = records.with_columns(pl.when(pl.col("review") != pl.col("entity")).then("review"))
        last = settings.last_entity + int(succession.clusters["is_new"].sum())
        settings = replace(settings, last_entity=last, runs=settings.runs + bool(rows.height))
        state = State(
            settings.as_json(), records, self.touched.verdicts, succession.retired(self.before.retired), arrays
        )
        return Updated(state, succession.changes(rows))

    def _task(self, settings: Settings, stack: Graph, model: Model | None) -> Resolution:
        gone = self.touched.rows.filter(IS_GONE)["key"]
        return Resolution.of(settings, stack, self.verdicts, self.options, model, gone, self.progress)

    def _fitted(self, task: Resolution, scores: Scores) -> dict[str, Any]:
        assert scores.model
        arrays = {MODEL + name: array for name, array in model_arrays(scores.model).items()}
        if self.settings.has_links:
            return arrays
        rows = self.touched.rows.filter(~IS_GONE)
        vectors = vectors_of(task.problem.records, rare_only=True)[task.distinct(rows["key"])]
        return arrays | index_arrays(self.settings.runs + 1, rows["number"].to_numpy(), vectors)

    @property
    def _grown(self) -> Settings:
        return replace(self.settings, since_fitted=self.settings.since_fitted + self.touched.fresh.height)

    @cached_property
    def _model(self) -> Model | None:
        return _stored_model(self.before)

    @cached_property
    def _reason_to_fit(self) -> str | None:
        """Why the stored model cannot speak for the fresh records."""
        settings = self.settings
        if not self._model:
            return "another release has stored it"
        for (name,), rows in self.touched.fresh.group_by("source", maintain_order=True):
            source = settings.sources[name]
            if name not in settings.repeat_odds:
                return f"the source {name!r} is new to it"
            known = settings.layout.attributes_of(name) | source.meant(() if source.header else settings.rules.ignore)
            if unknown := sorted(source.attributes_in(rows["content"]) - known):
                return f"the column {unknown[0]!r} of {name!r} is new to it"
        if self._grown.since_fitted > settings.fitted_on:
            return "more records have come or changed than it was fitted on"
        return None


def _stored_model(state: State) -> Model | None:
    """None too for one of another format: it follows from the records and verdicts, and is fitted again."""
    arrays = {name.removeprefix(MODEL): array for name, array in state.arrays.items() if name.startswith(MODEL)}
    try:
        return model_from(arrays, Path(FILE))
    except (ValueError, LookupError, TypeError):
        return None
