"""Setting up the Judge of a source: its exact copies, then its origins, then the records of each origin."""

from __future__ import annotations

import numpy as np

from samewise.compare.types import TypeChannel
from samewise.core.graph import Graph
from samewise.core.pairs import Floats, Pairs
from samewise.pipeline.clustering.across import judge_across
from samewise.pipeline.clustering.judge import CERTAIN, WEAKEST_LINK, Judge, renumbered, unordered
from samewise.pipeline.clustering.names import Names
from samewise.pipeline.clustering.nearest import Nearest
from samewise.pipeline.clustering.origins import two_origins
from samewise.pipeline.clustering.pairwise import PairModel
from samewise.pipeline.clustering.records import (
    first_copies,
    numbers_among,
    part_of,
    value_counts,
    with_neighbours_as_values,
)
from samewise.profile.values import Values

FILLED = 0.5  # of a usual row's values; the copies of an emptier row may agree by chance


def judge_source(graph: Graph, apart: Pairs) -> Judge:
    """Exact copies are judged as one record, lest they crowd the search and make their values look common."""
    everyone, first = np.arange(len(graph), dtype=np.int32), first_copies(graph)
    is_first = first == everyone
    distinct, number = part_of(graph, is_first), numbers_among(is_first)[first]
    inner = _judge_distinct(distinct, renumbered(apart, number, len(distinct)))
    held = value_counts(graph)
    is_whole_row = (held >= max(1, FILLED * np.median(held[is_first]))) & (graph.table is not None)

    def weigh(pairs: Pairs) -> Floats:
        a, b = number[pairs.left], number[pairs.right]
        return np.where((a == b) & is_whole_row[pairs.left], CERTAIN, inner.log_odds(a, b))

    # A verdict may part a copy from any other. So each has two links, and the first and the last have the rest.
    order = np.argsort(first, kind="stable").astype(np.int32)
    before = np.where(is_first[order], order, np.roll(order, 1))
    copies = unordered(np.append(first, before), np.append(everyone, order), len(graph))
    last = np.zeros(len(distinct), np.int32)
    np.maximum.at(last, number, everyone)
    links = copies.union(*(renumbered(inner.links, ends, len(graph)) for ends in (everyone[is_first], last)))
    return Judge(links, weigh, inner.has_two_origins)


def _judge_distinct(graph: Graph, apart: Pairs) -> Judge:
    whole = _Source(graph)
    if (is_left := two_origins(whole.described, whole.nearest, whole.names)) is None:
        return whole.judge()
    del whole
    left, right = (_Source(part_of(graph, side)).judge() for side in (is_left, ~is_left))
    return judge_across(graph, is_left, (left, right), apart)


class _Source:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.described = graph, with_neighbours_as_values(graph)
        self.values = Values.of(self.described, self.described)
        self.nearest, self.names = Nearest.within(self.values), Names(self.values)

    def judge(self) -> Judge:
        """With all records taken to be of one origin."""
        candidates = self.nearest.pairs
        if not len(candidates):
            return Judge(candidates, lambda pairs: np.full(len(pairs), -CERTAIN))
        return _judge_one_origin(self.graph, PairModel(self.values, self.names, candidates), candidates)


def _judge_one_origin(graph: Graph, model: PairModel, candidates: Pairs) -> Judge:
    by_values = model.log_odds(candidates)
    seeming = candidates[by_values > 0]
    both_ways = seeming.union(Pairs.of(seeming.right, seeming.left, seeming.shape))
    classes = TypeChannel.anchored(graph, graph, both_ways) if graph.types.height else None
    # Entities that only point to the same things are siblings as often as not.
    has_values = value_counts(graph) > 0

    def weigh(pairs: Pairs) -> Floats:
        possible = has_values[pairs.left] & has_values[pairs.right]
        if classes:
            possible &= classes.similarity(pairs) == 0
        return np.where(possible, model.log_odds(pairs), -CERTAIN)

    return Judge(candidates[by_values > WEAKEST_LINK], weigh)
