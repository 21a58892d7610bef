"""A task's compared pairs with their answers, made by the product's own stages."""

from dataclasses import dataclass

import numpy as np
import polars as pl

import samewise
from benchmarks.scorer.sets import THING
from benchmarks.scorer.tasks import Task
from samewise.compare.features import Compared, Features
from samewise.core.pairs import Pairs
from samewise.decide.cardinality import Cardinality
from samewise.pipeline.copies import Copies
from samewise.pipeline.lookup.reference import Reference
from samewise.pipeline.lookup.service import Query, Value
from samewise.pipeline.lookup.source import Source
from samewise.profile.flattening import part_of
from samewise.score.decoys import trust_features
from samewise.score.fitting import compared_problem
from samewise.score.problem import Problem
from samewise.score.setting import Setting

MOST_QUERIES = 400
GIVEN_CARDINALITY = 0.2  # the share of tasks in which the user names it


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    family: str
    setting: Setting
    compared: Compared
    trusted: Features
    things: tuple[np.ndarray, np.ndarray]
    as_published: bool
    is_small: bool = False

    @property
    def same(self) -> np.ndarray:
        return self.things[0][self.compared.pairs.left] == self.things[1][self.compared.pairs.right]


def example_of(task: Task, chance: np.random.Generator | None = None) -> Example:
    """With `chance`, a few tasks get their cardinality."""
    graphs = [_graph(table) for table in task.tables]
    things = [table[THING].to_numpy() for table in task.tables]
    if task.setting == "look-up":
        model, compared, entities = _looked_up(task.tables[0].head(MOST_QUERIES), graphs[1], chance)
        things[1] = things[1][entities]
    else:
        cardinality = None
        if task.setting == "within":
            is_first = Copies.among(graphs[0]).is_first
            graphs, things = [part_of(graphs[0], is_first)], [things[0][is_first]]
        elif chance and chance.random() < GIVEN_CARDINALITY:
            cardinality = Cardinality.of(*(len(np.unique(side)) < len(side) for side in things))
        none = Pairs.none((len(graphs[0]), len(graphs[-1])))
        model, _, compared = compared_problem(Problem(graphs[0], graphs[-1], none, none, cardinality))
    trusted = trust_features(compared, model.setting, None)[0]
    return Example(task.name, task.family, model.setting, compared, trusted, (things[0], things[-1]), task.as_published)


def _graph(table: pl.DataFrame) -> samewise.Graph:
    ids = pl.int_range(pl.len()).cast(pl.String).str.zfill(7)  # so that the entities keep the order of the rows
    return samewise.read_graph(table.drop(THING).with_columns(id=ids))


def _looked_up(asking: pl.DataFrame, graph: samewise.Graph, chance: np.random.Generator):
    """A query gives the row's name and, in some tasks, some of its other columns."""
    source, asker = Source(graph), Source(_graph(asking))
    share, naming = chance.choice([0, 0.4, 1]), {THING, *asker.whole_names, *asker.name_parts}
    properties = [name for name in asking.columns if name not in naming and chance.random() < share]
    queries = [
        Query(label if label != number else "", tuple(Value(name, row[name] or "?") for name in properties))
        for label, number, row in zip(asker.labels, asker.graph.ids, asking.iter_rows(named=True), strict=True)
    ]
    return Reference(source).compared(queries, Pairs.none((len(queries), len(graph))))
