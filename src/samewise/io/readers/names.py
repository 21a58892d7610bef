"""Columns and properties by the names that users give them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches

import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph, short_name
from samewise.io.readers.table import find_name, fold_name

RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_NAMES_SHOWN = 20


def find_attribute(graph: Graph, name: str) -> str | None:
    """The column or property that a user means: by its name, IRI or short name, whatever the case."""
    names = graph.attribute_names
    if graph.table:
        names = [column for column in graph.table.columns if column != graph.table.id_column]
    return next(iter(names_meant(names, name)), None)


def without(graph: Graph, names: Sequence[str]) -> Graph:
    """The graph with the same entities, less these columns or properties. Names that it lacks are skipped."""
    every = _every_name(graph) if names else []
    gone = [found for name in names for found in names_meant(every, name)]
    if not gone:
        return graph
    table = graph.table
    if table:
        table = replace(table, columns=tuple(c for c in table.columns if c not in gone or c == table.id_column))
    return replace(
        graph,
        attributes=graph.attributes.filter(~pl.col("attribute").is_in(gone)),
        relations=graph.relations.filter(~pl.col("relation").is_in(gone)),
        types=graph.types.clear() if RDF_TYPE in gone else graph.types,
        table=table,
    )


def check_names(graphs: Sequence[Graph], names: Sequence[str], option: str) -> None:
    """Refuse a name that none of the graphs has."""
    every = [name for graph in graphs for name in _every_name(graph)] if names else []
    for name in names:
        if not names_meant(every, name):
            raise unknown_name(name, every, option, " and ".join(graph.name for graph in graphs))


def unknown_name(name: str, known: Iterable[str], option: str, file: str) -> InputError:
    choices = {fold_name(short_name(choice)): short_name(choice) for choice in known}
    close = [choices[choice] for choice in get_close_matches(fold_name(short_name(name)), choices)]
    shown = list(dict.fromkeys([*close, *choices.values()]))
    listed = ", ".join(shown[:_NAMES_SHOWN]) + (", ..." if len(shown) > _NAMES_SHOWN else "")
    return InputError(f"there is no column or property {name!r}", f"Give {option} one of: {listed}.", file=file)


def _every_name(graph: Graph) -> list[str]:
    if graph.table:
        return list(graph.table.columns)
    relations = graph.relations["relation"].unique().sort().to_list()
    return [*graph.attribute_names, *relations, *([RDF_TYPE] if graph.types.height else [])]


def names_meant(names: Sequence[str], wanted: str) -> list[str]:
    wanted = wanted.strip()
    if found := find_name(names, wanted) or find_name(names, wanted.strip("<>")):
        return [found]
    for short in (wanted, wanted.partition(":")[2]):  # the second reads rdfs:label as label
        if alike := [name for name in names if short_name(name) != name and find_name([short_name(name)], short)]:
            return alike
    return []
