"""Look-ups in a graph or a table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from samewise.core.ends import Ends
from samewise.core.graph import Graph, short_name
from samewise.core.logistic import expit
from samewise.core.pairs import Floats, Pairs
from samewise.decide.cardinality import Cardinality
from samewise.decide.repeats import under_cardinality
from samewise.pipeline.lookup.batch import Batch
from samewise.pipeline.lookup.reference import Reference, saved_recalibration
from samewise.pipeline.lookup.service import Candidate, Entity, Query, Record
from samewise.pipeline.lookup.source import Source

MATCH = 0.8  # higher than for `align`, because OpenRefine takes a match without asking
RESEMBLING = 0.4  # the cosine of letters from which a name is listed although no word agrees
SHOWN = {"name": "letters: cosine", "words": "words: cosine", "codes": "codes: cosine", "edits": "names: edits"}
BY_ID, BY_NUMBER = 12, 1  # the log odds of an entity whose id is asked for; a bare number may mean anything
WORTH_SUGGESTING = 0.01
MOST_FRAGMENTS = 1000


class GraphService:
    def __init__(self, graph: Graph, model: Path | None = None) -> None:
        """With the folder of a saved `model`, the answers follow what verdicts taught it."""
        self._source = source = Source(graph)
        self._reference = Reference(source, saved_recalibration(model, graph) if model else None)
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
        groups: dict[tuple[str, ...], list[int]] = {}
        for number, query in enumerate(queries):
            groups.setdefault(self._reference.properties(query), []).append(number)
        answers: dict[int, list[Candidate]] = {}
        for numbers in groups.values():
            answers.update(zip(numbers, self._find_alike([queries[number] for number in numbers]), strict=True))
        return [answers[number] for number in range(len(queries))]

    def _find_alike(self, queries: Sequence[Query]) -> list[list[Candidate]]:
        by_id, id_odds = self._by_id(queries)
        model, compared, entities = self._reference.compared(queries, by_id)
        scored, pairs, features = model.score(compared)[0], compared.pairs, compared.features
        odds, asked_for = scored.log_odds, pairs.find(by_id.left, np.searchsorted(entities, by_id.right))
        np.maximum.at(odds, asked_for, id_odds)
        listed = (features["all words: matched"].max(0) > 0) | (features["letters: cosine"] >= RESEMBLING)
        listed[asked_for] = True
        # Any number of queries may mean one entity, while the candidates of one query share its probability.
        confidence = under_cardinality(Ends(pairs, within=False), expit(odds) * listed, Cardinality.MANY_TO_ONE)
        weights = scored.field_weights[1:]
        shown = {name: features[feature] for name, feature in SHOWN.items()}
        shown |= {"agreeing": weights.clip(0).sum(0), "differing": -weights.clip(max=0).sum(0)}
        order = np.lexsort((-odds, -confidence, pairs.left))
        order = order[listed[order]]
        starts = np.searchsorted(pairs.left[order], np.arange(len(queries) + 1))

        def candidate(pair: int) -> Candidate:
            entity, own = (
                self._source.record(int(entities[pairs.right[pair]])).entity,
                round(float(confidence[pair]), 6),
            )
            return Candidate(
                entity, own, own >= MATCH, {name: round(float(each[pair]), 3) for name, each in shown.items()}
            )

        return [
            list(map(candidate, order[starts[n] : starts[n + 1]][: query.limit])) for n, query in enumerate(queries)
        ]

    def suggest(self, prefix: str, count: int) -> list[Entity]:
        query = Query(prefix, limit=count)
        typed = "".join(Batch([query], self._source).beside(np.zeros(0, np.int32)).plain)
        begun = (self._source.record(number).entity for number in self._source.beginning_with(typed, count))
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
            if (
                number is not None
                and source.graph.alignable[number]
                and source.of_types(np.array([number]), query.types, every=query.needs_all_types)
            ):
                found.append((place, number, BY_NUMBER if query.name.strip().isdecimal() else BY_ID))
        places, numbers, odds = np.array(found, np.int32).reshape(-1, 3).T
        return Pairs.of(places, numbers, (len(queries), len(source.graph))), odds.astype(float)


def _identifier_space(graph: Graph, title: str) -> str:
    """What the IRIs begin with. Other ids mean something in this source alone."""
    ids = graph.ids.filter(graph.alignable)
    common = re.match(r"(\w+://\S+[/#])\S*\s\1", f"{ids[0][:500]} {ids[-1]}")  # the ids are sorted
    return common[1] if common else f"urn:samewise:{quote(title)}:"
