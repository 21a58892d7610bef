"""Look-ups in a store: the answers are its entities, as they are after the latest run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl

from samewise.core.errors import InputError
from samewise.core.files import FilePath
from samewise.core.graph import Graph, TableLayout
from samewise.io.store import State, reading
from samewise.pipeline.lookup.graphs import GraphService
from samewise.pipeline.lookup.service import Candidate, Entity, Query, Record
from samewise.pipeline.lookup.source import MOST_FACTS
from samewise.pipeline.resolving.resolution import stack_of
from samewise.pipeline.resolving.settings import Settings
from samewise.pipeline.resolving.sources import KEY
from samewise.pipeline.resolving.typed import entity_id


class StoreService:
    """An entity is found by any of its records' values or `SOURCE:ID`, and by the ids that it took over."""

    def __init__(self, folder: FilePath) -> None:
        self._folder, self._title = folder, Path(folder).resolve().name
        self._settings: dict[str, Any] = {}  # which count the runs
        self.name, self.identifier_space = f"{self._title} (samewise)", f"urn:samewise:{quote(self._title)}:"
        self._service: GraphService | None = None
        self.summary = f"{self._followed().summary} Updates of the store are followed."

    def find(self, queries: Sequence[Query]) -> list[list[Candidate]]:
        service = self._followed()
        return service.find([replace(query, name=self._current(query.name)) for query in queries])

    def suggest(self, prefix: str, count: int) -> list[Entity]:
        return self._followed().suggest(self._current(prefix), count)

    def records(self, id: str) -> list[Record]:
        found = self._followed().records(self._current(id))
        return [replace(record, facts=[*record.facts, *self._members(record.entity.id)]) for record in found]

    def _followed(self) -> GraphService:
        """While the store cannot be read, as when it is being restored, its last state answers."""
        try:
            with reading(self._folder) as store:
                state = None if store.settings() == self._settings else store.read(arrays=False)
            if state:
                self._load(state)
                self._settings = dict(state.settings)
        except InputError:
            if not self._service:
                raise
        assert self._service
        return self._service

    def _load(self, state: State) -> None:
        self._service = GraphService(_entity_graph(self._title, state))
        self.types, self.properties = self._service.types, self._service.properties
        self._rows = state.records.drop_nulls("entity").select(KEY, entity_id(pl.col("entity")))
        retired = (
            state.retired.drop_nulls().select(entity_id(pl.all())).rename({"entity": "key", "successor": "entity"})
        )
        self._aliases = pl.concat([self._rows, retired]).sort("key")

    def _current(self, name: str) -> str:
        place = self._aliases["key"].search_sorted(name.strip(), "left")
        is_alias = place < self._aliases.height and self._aliases["key"][place] == name.strip()
        return str(self._aliases["entity"][place]) if is_alias else name

    def _members(self, entity: str) -> list[tuple[str, str]]:
        return [("record", key) for key in self._rows.filter(entity=entity)["key"].sort().head(MOST_FACTS)]


def _entity_graph(name: str, state: State) -> Graph:
    settings = Settings.from_json(state.settings)
    stack = stack_of(settings, state.records)
    rows = state.records.select(KEY, entity_id(pl.col("entity")))
    entities = stack.ids.to_frame("key").join(rows, on="key", how="left", maintain_order="left")["entity"]
    values, types = (own.with_columns(entity=entities.gather(own["entity"])) for own in (stack.attributes, stack.types))
    table = TableLayout(tuple(settings.layout.compared.names), None)
    return Graph.from_triples(name, values, types=types, ids=entities, table=table)
