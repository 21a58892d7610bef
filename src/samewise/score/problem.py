"""What every method is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from samewise.compare.comparing import Comparison
from samewise.compare.records import Records
from samewise.core.blocks import each
from samewise.core.checkpoints import Checkpoint
from samewise.core.graph import Graph
from samewise.core.pairs import Floats, Mask, Pairs
from samewise.core.progress import Progress, silent
from samewise.decide.cardinality import Cardinality
from samewise.profile.edges import Edges
from samewise.profile.fields import Field
from samewise.profile.keys import Key, equal_keys
from samewise.profile.values import Schema, Values
from samewise.score.model import Model
from samewise.score.teaching.recalibration import Recalibration, Signs


@dataclass(frozen=True)
class ModelOptions:
    """Options of the trained methods. None means that the user did not ask."""

    encoder: str | None = None
    device: str | None = None
    model: Path | None = None
    save_model: Path | None = None
    profiling: tuple[Field, ...] | None = None  # the columns that identify a record


@dataclass(frozen=True, eq=False)
class Problem:
    """Two graphs and what the user knows about them. Test links are never here."""

    left: Graph
    right: Graph
    seeds: Pairs  # known to be the same
    rejected: Pairs  # known to differ
    cardinality: Cardinality | None = None  # None: find out
    column_pairs: tuple[Field, ...] = ()
    must_agree: tuple[Field, ...] = ()
    types: Mapping[str, str] = field(default_factory=dict)  # of the attributes whose type the user has given
    keys: tuple[Key, ...] = ()
    model: Model | None = None  # the default method's, if it was fitted before
    model_options: ModelOptions = field(default_factory=ModelOptions)
    progress: Progress = field(default=silent, compare=False)  # no part of a checkpoint's key

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left), len(self.right)

    @cached_property
    def values(self) -> Values:
        wanted = [name for given in self.given_fields for name in given.left + given.right]
        schemas = self.model.schemas if self.model else (Schema(self.types), Schema(self.types))
        inputs = self.left, self.right, wanted, schemas
        return Checkpoint("values", *inputs, self.within).kept(lambda: Values.of(*inputs))

    @cached_property
    def records(self) -> Records:
        return Records(self.values, self.model.rarities if self.model else None)

    @property
    def within(self) -> bool:
        """Whether the pairs are those within one source."""
        return self.left is self.right

    @cached_property
    def edges(self) -> tuple[Edges, Edges]:
        found = each(Edges.of, [self.left] if self.within else [self.left, self.right])
        return found[0], found[-1]

    @cached_property
    def known(self) -> Pairs:
        return self.seeds.union(self.same_iris, self.same_keys[~self.same_keys.within(self.rejected)])

    @cached_property
    def same_keys(self) -> Pairs:
        return Pairs.none(self.shape).union(*(equal_keys(self.left, self.right, key) for key in self.keys))

    @property
    def given_fields(self) -> list[Field]:
        return list(dict.fromkeys(self.column_pairs + self.must_agree))

    @property
    def has_structure(self) -> bool:
        return all(edges.relations for edges in self.edges)

    @property
    def has_table(self) -> bool:
        return self.left.table is not None or self.right.table is not None

    @cached_property
    def same_iris(self) -> Pairs:
        """An IRI means one thing everywhere, so equal IRIs are the same. Equal row ids or numbers say nothing."""
        if self.has_table or self.within:
            return Pairs.none(self.shape)
        theirs = self.right.positions(self.left.ids)
        is_iri = self.left.ids.str.contains(r"^(?:[a-z][a-z0-9+.-]*://|urn:)").to_numpy()
        own = np.flatnonzero(is_iri & self.left.alignable & np.append(self.right.alignable, False)[theirs])
        pairs = Pairs.of(own, theirs[own], self.shape)
        # What the user says of an entity outranks its IRI.
        seeded = np.isin(pairs.left, self.seeds.left) | np.isin(pairs.right, self.seeds.right)
        return pairs[~(pairs.within(self.rejected) | seeded)]

    def allowed(self, pairs: Pairs) -> Mask:
        """Known pairs, and those that are neither rejected nor differ where they must agree."""
        allowed = ~pairs.within(self.rejected) & ((pairs.left != pairs.right) | (not self.within))
        for constraint in self.constraints:
            allowed &= ~constraint.disagree(pairs.left, pairs.right)
        known = self.known.positions_in(pairs)
        allowed[known[known >= 0]] = True
        return np.asarray(allowed)

    @cached_property
    def constraints(self) -> list[Comparison]:
        return [Comparison(self.records, field) for field in self.must_agree]


REST = "all else"  # the channel beside the fields: the other words, the rivals, and how common matches are


def no_details(left: int, right: int) -> list[str]:
    return []


@dataclass(frozen=True, eq=False)
class Scores:
    """A method's opinion of its candidate pairs. Ranking, thresholds, evidence and writing are shared from here on."""

    pairs: Pairs
    score: Floats  # higher is better; breaks ties in confidence
    confidence: Floats  # the probability that each pair is right
    channels: Mapping[str, Floats]  # what each channel adds to the score
    cardinality: Cardinality
    notes: tuple[str, ...] = ()  # sentences for the closing summary
    details: Callable[[int, int], list[str]] = no_details  # the method's own lines for `explain`, given two entities
    warnings: tuple[str, ...] = ()
    doubted: Pairs | None = None  # to be reviewed, however low their confidence
    comparisons: tuple[Comparison, ...] | None = None  # the paired attributes, where the method has paired them
    model: Model | None = None  # the default method's
    signs: Signs | None = None  # what verdicts can weigh anew, if not the channels
    recalibration: Recalibration | None = None  # of the verdicts
    assumes_cardinality: bool = False  # unless it is given one


Method = Callable[[Problem], Scores]
