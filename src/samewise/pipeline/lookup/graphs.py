"""Look-ups in a graph or a table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import quote

import numpy as np

from samewise.core.graph import Graph, short_name
from samewise.core.pairs import Floats, Pairs
from samewise.pipeline.lookup.batch import Batch
from samewise.pipeline.lookup.belief import MATCH, confidences, log_odds, standing
from samewise.pipeline.lookup.names import Names
from samewise.pipeline.lookup.properties import Properties
from samewise.pipeline.lookup.service import Candidate, Entity, Query, Record
from samewise.pipeline.lookup.source import Source

BY_ID, BY_NUMBER = 12, 1  # the log odds of an entity whose id is asked for; a bare number may mean anything
WORTH_SUGGESTING = 0.002
MOST_FRAGMENTS = 1000


class GraphService:
    def __init__(self, graph: Graph) -> None:
        self._source = source = Source(graph)
        self._names, self._properties = Names(source), Properties(source)
        self._size = int(graph.alignable.sum())
        self.name = f"{source.title} (samewise)"
        self.identifier_space = _identifier_space(graph, source.title)
        self.types, self.properties = source.types, source.properties

    @property
    def summary(self) -> str:
        source = self._source
        names = dict.fromkeys(
            filter(None, ["+".join(map(short_name, source.name_parts)), *map(short_name, source.whole_names)])
        )
        return f"Serving {self._size:,} entities of {source.title}. Their names are in: {', '.join(names)}."

    def find(self, queries: Sequence[Query]) -> list[list[Candidate]]:
        if not queries:
            return []
        pairs, features, odds = self.weigh(queries)
        confidence = confidences(pairs, odds, features)
        order = np.lexsort((-odds, -confidence, pairs.left))
        starts = np.searchsorted(pairs.left, np.arange(len(queries) + 1))

        def candidate(pair: int) -> Candidate:
            entity, own = self._source.record(int(pairs.right[pair])).entity, float(confidence[pair])
            return Candidate(entity, own, own >= MATCH, {name: float(each[pair]) for name, each in features.items()})

        return [
            list(map(candidate, order[starts[n] : starts[n + 1]][: query.limit])) for n, query in enumerate(queries)
        ]

    def weigh(self, queries: Sequence[Query]) -> tuple[Pairs, dict[str, Floats], Floats]:
        """Each query with its candidates, their features and their log odds."""
        batch = Batch.of(queries, self._source)
        by_id, id_odds = self._by_id(queries)
        pairs, features = self._names.compare(batch, by_id)
        features |= standing(pairs, features) | self._properties.compare(batch, pairs)
        named = np.diff(batch.matrix(names_only=True).indptr) > 0
        odds = log_odds(features, named[pairs.left], self._size)
        np.maximum.at(odds, by_id.positions_in(pairs), id_odds)
        return pairs, features, odds

    def suggest(self, prefix: str, count: int) -> list[Entity]:
        query = Query(prefix, limit=count)
        typed = "".join(Batch.of([query], self._source).values.plain)
        begun = (self._source.record(number).entity for number in self._names.beginning_with(typed, count))
        alike = (candidate.entity for candidate in self.find([query])[0] if candidate.confidence > WORTH_SUGGESTING)
        return list(dict.fromkeys([*begun, *alike]))[:count]

    def records(self, id: str) -> list[Record]:
        if (number := self._source.number_of(id)) is not None:
            return [self._source.record(number)]
        first, last = (self._source.graph.ids.search_sorted(id + sign, "left") for sign in "#$")
        return [self._source.record(number) for number in range(first, last)[:MOST_FRAGMENTS]]

    def _by_id(self, queries: Sequence[Query]) -> tuple[Pairs, Floats]:
        source, found = self._source, []
        for place, query in enumerate(queries):
            number = source.number_of(query.name.strip())
            if number is not None and source.of_types(np.array([number]), query.types, every=query.needs_all_types):
                found.append((place, number, BY_NUMBER if query.name.strip().isdecimal() else BY_ID))
        places, numbers, odds = np.array(found, np.int32).reshape(-1, 3).T
        return Pairs.of(places, numbers, (len(queries), len(source.graph))), odds.astype(float)


def _identifier_space(graph: Graph, title: str) -> str:
    """What the IRIs begin with. Other ids mean something in this source alone."""
    ids = graph.ids.filter(graph.alignable)
    common = re.match(r"(\w+://\S+[/#])\S*\s\1", f"{ids[0][:500]} {ids[-1]}")  # the ids are sorted
    return common[1] if common else f"urn:samewise:{quote(title)}:"
