"""The options of `align`: checking them, and turning the names in them into attributes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from samewise.core.errors import InputError
from samewise.core.files import FilePath, Inputs
from samewise.core.graph import Graph
from samewise.decide.cardinality import Cardinality
from samewise.io.readers import find_attribute
from samewise.io.readers.names import unknown_name
from samewise.pipeline.methods import METHODS, load_method, require_neural
from samewise.profile.fields import Field
from samewise.profile.keys import Key
from samewise.profile.places import coordinate_attributes
from samewise.profile.types import KEY, TYPES
from samewise.score.problem import ModelOptions

MODEL_FILES = "model.json", "model.npz"


@dataclass(frozen=True, eq=False)
class Options:
    """As the user gave them."""

    seeds: Any = None
    decisions: Any = None
    method: str = "default"
    top: int | None = None
    cardinality: str = "auto"
    precision: float | None = None
    left_id: str | None = None
    right_id: str | None = None
    ignore: str | Sequence[str] = ()
    pair: str | Sequence[str] = ()
    must_agree: str | Sequence[str] = ()
    type: str | Sequence[str] = ()
    encoding: str | None = None
    encoder: str | None = None
    device: str | None = None
    model: FilePath | None = None
    save_model: FilePath | None = None
    profiling: str | Sequence[str] = ()

    @property
    def inputs(self) -> Inputs:
        return Inputs.of(self.seeds, self.decisions, *(Path(self.model, name) for name in MODEL_FILES if self.model))

    def check(self) -> None:
        """Refuse what is wrong whatever the sources hold, before time goes into reading them."""
        check_limits(self.top, self.precision)
        parse_cardinality(self.cardinality)
        load_method(self.method)
        for name in (field.name for field in fields(ModelOptions)):
            if getattr(self, name) and name not in METHODS[self.method].model_options:
                takers = ", ".join(other for other, entry in METHODS.items() if name in entry.model_options)
                cause = f"the method {self.method} takes no --{name.replace('_', '-')}"
                raise InputError(cause, f"It goes with: {takers}.")
        if self.method == "default" and self.device and not self.encoder:
            raise InputError("the method default takes no --device without --encoder", "Leave it out.")
        if self.encoder:
            require_neural("--encoder")


def listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def check_limits(top: int | None, precision: float | None) -> None:
    if top is not None and top < 1:
        raise InputError(f"--top is {top}", "Give a number of rows from 1 up.")
    if precision is not None and not 0 < precision <= 1:
        raise InputError(f"--precision is {precision}", "Give a share above 0 and up to 1, such as 0.99.")


def parse_cardinality(text: str) -> Cardinality | None:
    choices: dict[str, Cardinality | None] = {"auto": None, **{choice.value: choice for choice in Cardinality}}
    if text.lower() not in choices:
        raise InputError(f"there is no cardinality {text!r}", f"Give --cardinality one of: {', '.join(choices)}.")
    return choices[text.lower()]


def column_pairs(
    graphs: tuple[Graph, Graph], given: Sequence[str], option: str, paired: Sequence[str] = ()
) -> tuple[Field, ...]:
    """Read `a,b=c`, or a single name that both sides have or that one of the `paired` options introduces."""
    found = []
    for text in given:
        pairings = (other for other in paired if text.strip().casefold() in map(str.strip, other.casefold().split("=")))
        left, equals, right = next(pairings, text).partition("=")
        sides = _attributes(graphs[0], left, option), _attributes(graphs[1], right if equals else left, option)
        places = coordinate_attributes(sides[0]), coordinate_attributes(sides[1])
        is_place = all(len(side) == len(place) for side, place in zip(sides, places, strict=True))
        if graphs[0] is graphs[1] and not is_place:  # a record may have either side's columns, or both
            sides = (tuple(dict.fromkeys(sides[0] + sides[1])),) * 2
        found.append(Field(*places, is_place=True) if is_place else Field(*sides))
    return tuple(found)


def column_types(
    graphs: tuple[Graph, Graph], given: Sequence[str], paired: Sequence[Field]
) -> tuple[dict[str, str], tuple[Key, ...]]:
    """Read `column=type`, which holds on each side that has the column and for any that --pair pairs it with."""
    types: dict[str, str] = {}
    keys = []
    for text in given:
        name, _, kind = (part.strip() for part in text.rpartition("="))
        if (
            not name
            or (kind := kind.lower().replace("_", " ").replace("-", " ").replace("organiz", "organis")) not in TYPES
        ):
            raise InputError(
                f"--type {text!r} names no type", f"Write COLUMN=TYPE with one of: {', '.join(sorted(TYPES))}."
            )
        found = [find_attribute(graph, name) or _id_column(graph, name) for graph in graphs]
        for field in paired:
            if found[0] in field.left or found[1] in field.right:
                found = [
                    side[0] if len(side) == 1 else own
                    for side, own in zip((field.left, field.right), found, strict=True)
                ]
        left, right = found
        if not (left and right) and (kind == KEY.name or not (left or right)):
            graph = graphs[1] if left else graphs[0]
            raise unknown_name(name, graph.attribute_names, "--type", graph.name)
        types |= dict.fromkeys(filter(None, found), kind)
        keys += [(left, right)] if left and right and kind == KEY.name else []
    return types, tuple(keys)


def _id_column(graph: Graph, name: str) -> str | None:
    column = graph.table.id_column if graph.table else None
    return column if column and column.casefold() == name.strip().casefold() else None


def _attributes(graph: Graph, names: str, option: str) -> tuple[str, ...]:
    if whole := find_attribute(graph, names):  # a column's own name may hold a comma
        return (whole,)
    found = []
    for name in names.replace("+", ",").split(","):
        if (attribute := find_attribute(graph, name)) is None:
            if _id_column(graph, name):
                remedy = f"--type {name.strip()}=key makes equal ids a match. To compare it, name another id column."
                raise InputError(f"{name.strip()!r} is the id column", remedy, file=graph.name)
            raise unknown_name(name.strip(), graph.attribute_names, f"this side of {option} LEFT=RIGHT", graph.name)
        found.append(attribute)
    return tuple(found)
