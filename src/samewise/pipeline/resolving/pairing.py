"""Pairing the columns of any number of sources: each source in turn against those before it, stacked."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from samewise.core.graph import Graph, short_name
from samewise.io.readers import find_attribute, without
from samewise.io.readers.names import unknown_name
from samewise.io.readers.table import column_names, find_name, fold_name
from samewise.pipeline.resolving.affinity import paired_attributes
from samewise.pipeline.resolving.conventions import unusual_conventions
from samewise.pipeline.resolving.layout import Column, Layout
from samewise.profile.flattening import part_of
from samewise.profile.labels import IRI_NAME, PLAIN_LABEL, unsorted_values
from samewise.profile.places import LATITUDE, LONGITUDE

ASKING, SEARCHED = 2000, 16_000  # records of the next source, and of all before it
STACKED = 8  # sources before it, beside those that brought a column

Parts = dict[str, list[str]]
"""Of one column: each source's attributes."""


def paired_layout(
    graphs: Mapping[str, Graph], given: Sequence[str], ignored: Sequence[str], keys: Sequence[str]
) -> Layout:
    """Of `described` sources. `given` are the user's pairs, and `keys` the columns that may be id columns."""
    compared = {name: _compared(graph, ignored, [*given, *keys]) for name, graph in graphs.items()}
    groups = [_given(graphs, text) for text in given]
    groups += [group for key in keys if (group := _key(graphs, key, groups))]
    # Sources that share headers go first: the others then meet columns that are rightly paired, and well filled.
    uses = Counter(fold_name(each) for graph in compared.values() for each in graph.attribute_names)
    shared = {
        name: sum(uses[fold_name(each)] > 1 for each in graph.attribute_names) for name, graph in compared.items()
    }
    order = sorted(
        graphs, key=lambda name: (2 * shared[name] <= len(compared[name].attribute_names), -len(graphs[name]), name)
    )
    for place, name in enumerate(order):
        own = _sample(compared[name], ASKING)
        _add_by_name(groups, name, [each for each in own.attribute_names if each != short_name(each)], new=False)
        wanted = {*order[:STACKED], *(min(group, key=order.index) for group in groups)}
        if others := [other for other in order[:place] if other in wanted]:
            before = {other: _sample(compared[other], SEARCHED // len(others)) for other in others}
            _add_by_values(groups, _named(groups, graphs), before, name, own)
        _add_by_name(groups, name, compared[name].attribute_names)
    idle: list[Parts] = []
    for name, graph in graphs.items():
        taken = {part for group in groups for part in group.get(name, ())}
        _add_by_name(idle, name, [each for each in graph.attribute_names if each not in taken])
    layout = _named(groups + idle, graphs)
    samples = {
        name: _sample(graph, SEARCHED).attributes.partition_by("attribute", as_dict=True)
        for name, graph in graphs.items()
    }

    def finished(column: Column, is_compared: bool) -> Column:
        single = {source: (parts[0],) for source, parts in column.parts.items() if len(parts) == 1}
        values = {source: samples[source][part]["value"] for source, part in single.items() if part in samples[source]}
        return replace(column, is_compared=is_compared, conventions=unusual_conventions(values))

    columns = [finished(column, place < len(groups)) for place, column in enumerate(layout.columns)]
    return Layout(tuple(sorted(columns, key=lambda column: _position(column.parts, graphs))))


def _compared(graph: Graph, ignored: Sequence[str], named: Sequence[str]) -> Graph:
    """Less the ignored columns, and those that only number the rows."""
    graph = without(graph, ignored)
    if not graph.table:
        return graph
    wanted = [find_attribute(graph, name) or "" for text in named for name in re.split("[=,+]", text)]
    return replace(graph, attributes=unsorted_values(graph, wanted))


def _sample(graph: Graph, most: int) -> Graph:
    return graph if len(graph) <= most else part_of(graph, np.diff(np.arange(len(graph) + 1) * most // len(graph)) > 0)


def _given(graphs: Mapping[str, Graph], text: str) -> Parts:
    """Read `first,last=name=title`. A side may be that of several sources."""
    group: Parts = {}
    for side in text.split("="):
        found = {name: parts for name, graph in graphs.items() if (parts := _attributes(graph, side))}
        if not found:
            known = [attribute for graph in graphs.values() for attribute in graph.attribute_names]
            raise unknown_name(side.strip(), known, "each side of --pair LEFT=RIGHT", ", ".join(graphs))
        for name, parts in found.items():
            group[name] = list(dict.fromkeys(group.get(name, []) + parts))
    return group


def _attributes(graph: Graph, side: str) -> list[str]:
    if whole := find_attribute(graph, side):  # a column's own name may hold a comma
        return [whole]
    found = [find_attribute(graph, name) for name in re.split("[,+]", side)]
    return [name for name in found if name] if all(found) else []


def _key(graphs: Mapping[str, Graph], key: str, groups: list[Parts]) -> Parts:
    """A key is one column in all sources that have it, even as their id column."""
    found = {
        name: [own]
        for name, graph in graphs.items()
        if (own := find_name(graph.table.columns, key) if graph.table else find_attribute(graph, key))
    }
    return {} if any(group.get(name) == own for group in groups for name, own in found.items()) else found


def _add_by_name(groups: list[Parts], source: str, attributes: Sequence[str], *, new: bool = True) -> None:
    """Those that have no column yet go with their namesakes, or else, if `new`, get one of their own."""
    taken = {part for group in groups for part in group.get(source, ())}
    free = {
        fold_name(parts[0]): group
        for group in groups
        if source not in group
        for parts in group.values()
        if len(parts) == 1
    }
    for attribute in attributes:
        if attribute in taken:
            continue
        if (group := free.get(fold_name(attribute))) is not None and source not in group:
            group[source] = [attribute]
        elif new:
            groups.append({source: [attribute]})


def _add_by_values(groups: list[Parts], layout: Layout, before: Mapping[str, Graph], source: str, own: Graph) -> None:
    by_name = dict(zip(layout.names, groups, strict=True))
    settled = {name: group[source] for name, group in by_name.items() if source in group}
    shared = [name for name, group in by_name.items() if len(group) > 1]
    for lefts, rights in paired_attributes(layout.stacked(before), own, settled, shared):
        first, *rest = sorted((by_name[name] for name in lefts), key=lambda group: _position(group, before))
        for group in rest:  # this source holds in one column what others hold in several
            for name, parts in group.items():
                first[name] = first.get(name, []) + parts
            group.clear()
        first[source] = sorted(rights, key=lambda part: _position({source: [part]}, {source: own}))
    groups[:] = filter(None, groups)


def _named(groups: Sequence[Parts], graphs: Mapping[str, Graph]) -> Layout:
    """A column is called as most sources call it. A header that tells what it holds goes first."""

    def name(group: Parts) -> str:
        own = [group[source] for source in graphs if source in group]
        uses = Counter(" ".join(map(short_name, parts)) for parts in own)
        whole = {short_name(parts[0]) for parts in own if len(parts) == 1} - {IRI_NAME}
        return max(uses, key=lambda each: (_is_telling(each), each in whole, not re.search(r"\d", each), uses[each]))

    names = column_names(map(name, groups))
    return Layout(tuple(Column(name, dict(group)) for name, group in zip(names, groups, strict=True)))


def _is_telling(header: str) -> bool:
    text = header.lower()
    return bool(PLAIN_LABEL.fullmatch(re.sub("[^a-z]", "", text)) or LATITUDE.search(text) or LONGITUDE.search(text))


def _position(parts: Mapping[str, Sequence[str]], graphs: Mapping[str, Graph]) -> tuple[int, int, str]:
    """Where a column first stands, in the order of the sources and of their headers."""
    for place, (source, graph) in enumerate(graphs.items()):
        if source in parts:
            header, first = graph.table.columns if graph.table else (), parts[source][0]
            return place, header.index(first) if first in header else len(header), first
    return len(graphs), 0, ""
