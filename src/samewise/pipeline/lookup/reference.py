"""The pipeline's setting for look-ups: a Model and an index of one source, against which each query stands alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from samewise.blocking.candidates import NEAREST, similarity
from samewise.blocking.index import Index as Postings
from samewise.compare.comparing import Comparison, FieldProfile
from samewise.compare.features import Compared
from samewise.compare.records import Records
from samewise.core.ends import Ends
from samewise.core.errors import InputError
from samewise.core.graph import Graph, Index
from samewise.core.pairs import Pairs
from samewise.pipeline.lookup.batch import NAME, Batch
from samewise.pipeline.lookup.service import Query
from samewise.pipeline.lookup.source import Source
from samewise.profile.bags import KINDS
from samewise.profile.fields import Field
from samewise.score.model import Model
from samewise.score.saving import load_model
from samewise.score.setting import Setting
from samewise.score.teaching.recalibration import Recalibration
from samewise.score.teaching.signs import is_of_pair

NEAREST_OF_ANY_TYPE = 500
KEPT = 16


def saved_recalibration(folder: Path, source: Graph) -> Recalibration:
    """What verdicts taught a model of `dedupe` on this source, or of `align` with it on the right."""
    model = load_model(folder)
    if model.recalibration is None:
        remedy = "Save one with `align` or `dedupe`, given --decisions and --save-model."
        raise InputError("holds a model that no verdict has taught", remedy, file=folder)
    compared = (name for profile in model.fields for name in profile.field.right)
    if missing := [name for name in compared if name not in source.attribute_names]:
        cause = f"lacks {missing[0]!r}, which the model in {folder} compares"
        raise InputError(
            cause, "Serve the source that was deduplicated, or the right one of `align`.", file=source.name
        )
    # A query stands alone, so what was learned of a pair's surroundings does not carry over.
    return replace(
        model.recalibration,
        weights=model.recalibration.weights * [1, 1, *map(is_of_pair, model.recalibration.names.tolist())],
    )


class Reference:
    def __init__(self, source: Source, recalibration: Recalibration | None = None) -> None:
        self._source, own = source, Records(source.values)
        rarities = {kind: own.frequencies(kind).with_a_query() for kind in KINDS}
        self._records = own.weighted_by(rarities)
        self._index = Postings.of(self._records, 0)
        setting = Setting((1, int(source.graph.alignable.sum())), one_by_one=True)
        self._model = Model(setting, (source.held.schema,) * 2, rarities, (), recalibration=recalibration)
        self._profile = cache(self._measure)  # a graph may have thousands of properties that nobody asks about

    def properties(self, query: Query) -> tuple[str, ...]:
        """Those that the query gives and the source has."""
        known = (self._source.attribute(value.property) for value in query.values if value.text or value.id)
        return tuple(sorted({attribute for attribute in known if attribute}))

    def compared(self, queries: Sequence[Query], given: Pairs) -> tuple[Model, Compared, Index]:
        """Queries with the same `properties`, each with its candidates, which include the `given` ones.

        The right ends are positions in the list of entities that comes last.
        """
        batch, rarities = Batch(queries, self._source), self._model.rarities
        found = self._nearest(Records(batch.beside(np.zeros(0, np.int32)), rarities), queries).union(given)
        entities, candidate = np.unique(found.right, return_inverse=True)
        pairs = Pairs(found.left, candidate.astype(np.int32), (len(queries), len(entities)))
        records = Records(batch.beside(entities), rarities)
        score = similarity(records, pairs)
        kept = Ends(pairs, within=False).among_best(score, (KEPT, 0)) | found.within(given)
        model = replace(self._model, fields=tuple(map(self._profile, (NAME, *self.properties(queries[0])))))
        return model, model.compare(records, model.comparisons(records), pairs[kept], score[kept]), entities

    def _nearest(self, asked: Records, queries: Sequence[Query]) -> Pairs:
        source, found = self._source, self._index.nearest(asked, 0, NEAREST)
        is_typed = np.array([bool(query.types) and source.is_typed for query in queries])
        if not is_typed.any():
            return found
        further = self._index.nearest(asked, 0, NEAREST_OF_ANY_TYPE)
        fits = np.zeros(len(further), bool)
        for number in np.flatnonzero(is_typed):
            own, query = slice(*further.starts[number : number + 2]), queries[int(number)]
            fits[own] = source.of_types(further.right[own], query.types, every=query.needs_all_types)
        return found[~is_typed[found.left]].union(further[fits])

    def _measure(self, attribute: str) -> FieldProfile:
        """The source against itself shows how alike strangers are."""
        own = tuple(self._source.held.names) if attribute == NAME else (attribute,)
        profile = Comparison(self._records, Field(own, own, is_either=attribute == NAME)).profile
        return replace(profile, field=replace(profile.field, left=(attribute,)))
