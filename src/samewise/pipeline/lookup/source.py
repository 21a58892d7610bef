"""The served source: its values as the default method spells them, and its entities as people see them."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph, Index, short_name
from samewise.core.pairs import Mask
from samewise.io.readers.table import fold_name
from samewise.pipeline.lookup.service import Entity, Record
from samewise.profile.labels import (
    IRI_NAME,
    PLAIN_LABEL,
    described_values,
    labels_of,
    name_attributes,
    unsorted_values,
)
from samewise.profile.spelling import is_chinese
from samewise.profile.values import Values

NAME_PART = re.compile(r"(?:given|first|fore|middle|last|family|sur)(?:names?)?")
SURNAMES = ("last", "family", "sur")
OTHER_NAME = re.compile(
    r"(?:alt|alternate|alternative|other|short|long|official|former|native|hidden)(?:label|name|title)s?"
    r"|(?:label|name|title)[a-z]{2}|alias(?:es)?|synonyms?"
)
DESCRIBED = 160  # characters
MOST_FACTS = 200


class Source:
    def __init__(self, graph: Graph) -> None:
        described = described_values(graph)
        self.title = PurePath(graph.name).name or graph.name
        self.whole_names, self.name_parts = _naming(described)
        self.labels = _labels(graph, described, self.whole_names, self.name_parts)
        self.graph = _with_neighbours_as_values(graph, self.labels)
        self.values = Values.of(self.graph, self.graph)
        self.held = self.values.right
        if not self.held.attributes:
            raise InputError("holds no names or values to look up", "Serve a source with some.", file=graph.name)
        self.chinese = is_chinese(unsorted_values(self.graph)["value"])
        self.starts = np.searchsorted(self.held.entity, np.arange(len(graph) + 1))
        columns = {column: place for place, column in enumerate(graph.table.columns if graph.table else ())}
        self.properties = sorted(self.held.attributes, key=lambda name: columns.get(name, 0))
        self._places = {name: place for place, name in enumerate(self.properties)}
        self._short = {fold_name(short_name(name)): name for name in self.properties}

        types = graph.types.filter(graph.alignable[graph.types["entity"].to_numpy()])
        counts = types.group_by("type").len().sort("len", "type", descending=[True, False])
        self.is_typed = not types.is_empty()
        self.types = counts["type"].to_list() or [self.title]
        self._types = types["type"]
        self._type_starts = np.searchsorted(types["entity"].to_numpy(), np.arange(len(graph) + 1))
        self._members = {name: part["entity"].to_numpy() for (name,), part in types.group_by("type")}
        self._short_types = {fold_name(short_name(name)): name for name in reversed(self.types)}

    def number_of(self, id: str) -> int | None:
        number = int(self.graph.ids.search_sorted(id, "left"))
        return number if number < len(self.graph) and self.graph.ids[number] == id else None

    def attribute(self, name: str) -> str | None:
        """By its name, IRI or short name, whatever the case."""
        return name if name in self._places else self._short.get(fold_name(short_name(name)))

    def of_types(self, entities: Index, types: tuple[str, ...], *, every: bool) -> Mask:
        """By their IRIs or short names. In a source without types, everything is of any type."""
        if not (types and self.is_typed):
            return np.ones(len(entities), bool)
        meant = (name if name in self._members else self._short_types.get(fold_name(name)) for name in types)
        sets = (self._members.get(name, np.array([-1])) for name in meant)
        bears = [members.take(np.searchsorted(members, entities), mode="clip") == entities for members in sets]
        return np.asarray(np.all(bears, axis=0) if every else np.any(bears, axis=0))

    def record(self, number: int) -> Record:
        held = slice(self.starts[number], min(self.starts[number + 1], self.starts[number] + MOST_FACTS))
        attributes = (self.held.attributes[attribute] for attribute in self.held.attribute[held])
        facts = sorted(
            zip(attributes, self.held.written[held].to_list(), strict=True), key=lambda f: self._places[f[0]]
        )
        others = [text for attribute, text in facts if attribute not in self.whole_names + self.name_parts]
        readable = dict.fromkeys(text[:DESCRIBED] for text in others if short_name(text) == text)  # no IRIs
        description = " ".join(" · ".join(readable).split())[:DESCRIBED]
        types = self._types[self._type_starts[number] : self._type_starts[number + 1]] if self.is_typed else self.types
        entity = Entity(self.graph.ids[number], self.labels[number], description, tuple(types))
        return Record(entity, [(short_name(attribute), text) for attribute, text in facts if attribute != IRI_NAME])


def _naming(described: pl.DataFrame) -> tuple[list[str], list[str]]:
    """The attributes whose every value is a name, and those that make one together.

    Beside either kind, a `brand_name` or a `leaderTitle` names something else.
    """
    every = described["attribute"].unique().sort().to_list()
    spelled = {name: re.sub("[^a-z]", "", short_name(name).lower()) for name in every}
    likely = name_attributes(described)
    parts = [name for name in every if NAME_PART.fullmatch(spelled[name])]
    parts = sorted(parts, key=lambda name: spelled[name].startswith(SURNAMES)) if len(parts) > 1 else []
    plain = [name for name in likely if PLAIN_LABEL.fullmatch(spelled[name])]
    others = [name for name in every if OTHER_NAME.fullmatch(spelled[name]) or name == IRI_NAME]
    return list(dict.fromkeys([*(plain if plain or parts else likely or every), *others])), parts


def _labels(graph: Graph, described: pl.DataFrame, whole_names: list[str], name_parts: list[str]) -> pl.Series:
    parts = [pl.lit(labels_of(graph, described, [part])) for part in name_parts]
    joined = pl.concat_str(pl.lit(None, pl.String), *parts, separator=" ", ignore_nulls=True).replace("", None)
    return pl.select(pl.coalesce(joined, labels_of(graph, described, whole_names), graph.ids)).to_series()


def _with_neighbours_as_values(graph: Graph, labels: pl.Series) -> Graph:
    """A query can say `country: France`, whether the source has that as a value or as a relation."""
    edges = graph.relations.filter(graph.alignable[graph.relations["tail"].to_numpy()])
    values = edges.select(entity="head", attribute="relation", value=labels.gather(edges["tail"]))
    return replace(graph, attributes=pl.concat([graph.attributes, values], how="diagonal"))
