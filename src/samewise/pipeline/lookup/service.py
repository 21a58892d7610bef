"""What a look-up is asked and what it answers, whatever it searches."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True)
class Value:
    property: str
    text: str
    id: str | None = None  # where the value is an entity that the asker has matched before


@dataclass(frozen=True)
class Query:
    name: str
    values: tuple[Value, ...] = ()
    types: tuple[str, ...] = ()
    needs_all_types: bool = False
    limit: int = 3


@dataclass(frozen=True)
class Entity:
    id: str
    name: str
    description: str
    types: tuple[str, ...]


@dataclass(frozen=True)
class Candidate:
    entity: Entity
    confidence: float
    match: bool
    features: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Record:
    entity: Entity
    facts: Sequence[tuple[str, str]]


class Service(Protocol):
    name: str
    identifier_space: str
    types: list[str]  # the commonest first
    properties: list[str]

    def find(self, queries: Sequence[Query]) -> list[list[Candidate]]:
        """Each query's candidates, best first. No answer depends on the other queries."""

    def suggest(self, prefix: str, count: int) -> list[Entity]:
        """The entities that someone who has typed this much may mean."""

    def records(self, id: str) -> list[Record]:
        """The entity with this id, or else those whose ids add a #fragment to it."""
