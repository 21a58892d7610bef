"""Request: what the user asks of `resolve`, and carrying it out in one transaction."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from samewise.core.errors import InputError
from samewise.core.files import FilePath, Inputs
from samewise.core.progress import Progress, silent
from samewise.io.store import FILE, State, reading, writing
from samewise.pipeline.options import Options, listed
from samewise.pipeline.resolving.batch import named_sources, read_batch
from samewise.pipeline.resolving.entities import Entities
from samewise.pipeline.resolving.merging import IS_GONE, merged
from samewise.pipeline.resolving.resolution import Resolution
from samewise.pipeline.resolving.settings import Rules, Settings
from samewise.pipeline.resolving.sources import KEY
from samewise.pipeline.resolving.updating import Update
from samewise.pipeline.resolving.verdicts import stored_verdicts, with_decisions, with_seeds
from samewise.pipeline.scale import running
from samewise.pipeline.scale.budget import outgrow_memory
from samewise.score.saving import save_model

_PASSED_ON = "decisions", "seeds", "encoding", "model", "save_model", "precision", "cardinality"
_OWN = "store", "append", "refit", "allow_removal", "source_id", "ray", "work"


@dataclass(frozen=True, eq=False)
class Request:
    sources: Mapping[str, Any]  # by name
    given: Mapping[str, Any]  # the options, by their names in `samewise.resolve`

    @classmethod
    def of(cls, sources: Sequence[Any], options: Mapping[str, Any]) -> Request:
        given = {name: value for name, value in options.items() if value is not None and value is not False}
        if other := sorted(given.keys() - {*_PASSED_ON, *_OWN, *Rules.__annotations__}):
            raise InputError(f"--{other[0].replace('_', '-')} is not for many sources or a store", "Leave it out.")
        request = cls(named_sources(sources, lasting="store" in given), given)
        request.options.check()
        if not request.store:
            if not request.sources:
                raise InputError("no source is given", "Name some tables or graphs, or a store with --store.")
            if idle := [name for name in ("append", "refit", "allow_removal") if name in given]:
                raise InputError(f"--{idle[0].replace('_', '-')} needs a store", "Name one with --store DIR.")
        return request

    @property
    def store(self) -> FilePath | None:
        return self.given.get("store")

    @property
    def options(self) -> Options:
        return Options(**{name: self.given[name] for name in _PASSED_ON if name in self.given})

    @property
    def inputs(self) -> Inputs:
        kept = Inputs((Path(self.store, FILE).absolute(),) if self.store else ())
        return Inputs.of(*self.sources.values(), self.options, kept)

    def task(self, progress: Progress = silent) -> Resolution:
        """Of the store's records and the sources, for questions and reviews. The store stays as it is."""
        update = replace(self, given={**self.given, "decisions": None}).update(self._read(), progress)
        if update.touched.rows.is_empty():
            raise InputError("there are no records", "Name a source that has some.", file=self.store)
        task = replace(update, options=self.options).posed()
        notes = tuple(note for graph in update.batch.values() for note in graph.notes)
        return replace(task, source=replace(task.source, notes=notes, inputs=self.inputs)).under(self.options.decisions)

    def previewed(self, progress: Progress = silent) -> Entities:
        """What a run would give. The store stays as it is."""
        if self.outgrows_memory:
            return self.partitioned(progress)
        update = self.update(self._read(), progress)
        return Entities(update, update.done(), self.inputs)

    @cached_property
    def outgrows_memory(self) -> bool:
        return outgrow_memory(self.sources.values(), unless="--store" if self.store else None)

    def partitioned(self, progress: Progress) -> Entities:
        from samewise.pipeline.scale.resolve import PartitionedEntities

        return PartitionedEntities(self.sources, self.given, self.inputs, progress)

    def update(self, state: State, progress: Progress) -> Update:
        given, options, known = self.given, self.options, Settings.from_json(state.settings)
        settings = replace(known, rules=known.rules.overruled(given))
        progress("Reading", 0, 1)
        batch = read_batch(self.sources, settings, listed(given.get("source_id", ())), options.encoding)
        found = merged(settings, state.records, batch, append="append" in given, allow_removal="allow_removal" in given)
        found.settings.check_ignored(listed(given.get("ignore", ())))
        keys, names = found.records.filter(~IS_GONE).select(KEY).to_series(), list(found.settings.sources)
        verdicts = with_seeds(stored_verdicts(state.verdicts), options.seeds, keys, names)
        verdicts = with_decisions(verdicts, options.decisions, keys, names)
        progress("Reading", 1, 1)
        refit = "refit" in given or settings.rules != known.rules
        own = Options(model=options.model)
        return Update(state, found.settings, found.records, verdicts, own, batch, progress, refit, bool(self.store))

    def _read(self) -> State:
        if not self.store:
            return State()
        with reading(self.store) as store:
            return store.read()


@contextmanager
def resolving(request: Request, progress: Progress = silent) -> Iterator[Entities]:
    """The store takes on the new state when the block ends, so outputs that cannot be written leave it as it was."""
    if request.store and not request.sources:
        with reading(request.store):
            pass  # a mistyped name must not make an empty store
    if request.outgrows_memory:
        with running(request.given.get("ray"), None):
            yield request.partitioned(progress)
        return
    with (
        running(None, request.given.get("work")),
        writing(request.store) if request.store else nullcontext() as store,
    ):
        state = store.read() if store else State()
        update = request.update(state, progress)
        updated = update.done()
        if store:
            store.write(state, updated.state)
        if (folder := request.options.save_model) and (model := updated.model):
            save_model(model, Path(folder))
        yield Entities(update, updated, request.inputs)
