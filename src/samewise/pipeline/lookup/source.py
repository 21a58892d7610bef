"""The served source: its values as the default method spells them, and its entities as people see them."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath

import numpy as np
import polars as pl

from samewise.core.errors import InputError
from samewise.core.graph import Graph, Index, short_name
from samewise.core.pairs import Mask
from samewise.io.readers.table import fold_name
from samewise.pipeline.lookup.service import Entity, Record
from samewise.profile.flattening import with_neighbours_as_values
from samewise.profile.labels import (
    IRI_NAME,
    PLAIN_LABEL,
    SYNONYM,
    described_values,
    labels_of,
    name_attributes,
    unsorted_values,
)
from samewise.profile.ontologies import profiled
from samewise.profile.spelling import is_chinese
from samewise.profile.types.people import PERSON
from samewise.profile.types.text import TEXT
from samewise.profile.values import Schema, Values

NAME_PART = re.compile(r"(?:given|first|fore|middle|last|family|sur)(?:names?)?")
SURNAMES = ("last", "family", "sur")
OTHER_NAME = re.compile(
    r"(?:alt|alternate|alternative|other|short|long|official|former|native|hidden)(?:label|name|title)s?"
    r"|(?:label|name|title)[a-z]{2}|alias(?:es)?|synonyms?"
)
WHOLE_NAME = "urn:samewise:name"  # the attribute under which the parts of a name are put together
DESCRIBED = 160  # characters
MOST_FACTS = 200


class Source:
    def __init__(self, graph: Graph) -> None:
        described = described_values(graph := profiled(graph))
        self.title = PurePath(graph.name).name or graph.name
        self.whole_names, self.name_parts = _naming(described)
        joined = _joined(graph, described, self.name_parts)
        self.labels = joined["value"].fill_null(labels_of(graph, described, self.whole_names)).fill_null(graph.ids)
        self.graph = with_neighbours_as_values(graph, self.labels)
        self.graph = replace(
            self.graph, attributes=pl.concat([self.graph.attributes, joined.drop_nulls()], how="diagonal")
        )
        names = [WHOLE_NAME, *self.whole_names]
        self.values = Values.of(self.graph, self.graph, schemas=(Schema({WHOLE_NAME: PERSON.name}, names, names),) * 2)
        self.held = self.values.right
        self.name_type = next(
            (self.held.schema.types[name] for name in names if name in self.held.attributes), TEXT.name
        )
        if not self.held.attributes:
            raise InputError("holds no names or values to look up", "Serve a source with some.", file=graph.name)
        self.chinese = is_chinese(unsorted_values(self.graph)["value"])
        self.starts = np.searchsorted(self.held.entity, np.arange(len(graph) + 1))
        columns = {column: place for place, column in enumerate(graph.table.columns if graph.table else ())}
        self.properties = sorted(
            set(self.held.attributes) - {WHOLE_NAME}, key=lambda name: (columns.get(name, 0), name)
        )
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

    def beginning_with(self, text: str, count: int) -> list[int]:
        """The entities with a name that begins so, in the order of the alphabet."""
        following = self._by_name.slice(self._by_name["text"].search_sorted(text, "left"), count)
        return following.filter(pl.col("text").str.starts_with(text))["entity"].to_list()

    @cached_property
    def _by_name(self) -> pl.DataFrame:
        named = self.held.under(self.held.names)
        texts = self.values.plain.gather(self.held.value[named])
        return pl.DataFrame({"text": texts, "entity": self.held.entity[named]}).sort("text", "entity")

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
        facts = list(zip(attributes, self.held.written[held].to_list(), strict=True))
        facts = sorted((fact for fact in facts if fact[0] != WHOLE_NAME), key=lambda fact: self._places[fact[0]])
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
    others = [
        name for name in every if OTHER_NAME.fullmatch(spelled[name]) or name == IRI_NAME or re.search(SYNONYM, name)
    ]
    return list(dict.fromkeys([*(plain if plain or parts else likely or every), *others])), parts


def _joined(graph: Graph, described: pl.DataFrame, name_parts: list[str]) -> pl.DataFrame:
    """Each entity's WHOLE_NAME, or null."""
    parts = [pl.lit(labels_of(graph, described, [part])) for part in name_parts]
    joined = pl.concat_str(pl.lit(None, pl.String), *parts, separator=" ", ignore_nulls=True).replace("", None)
    return pl.select(entity=pl.int_range(len(graph), dtype=pl.Int32), attribute=pl.lit(WHOLE_NAME), value=joined)
