"""Checking the options of `align`, and turning the names in them into attributes."""

from __future__ import annotations

from collections.abc import Sequence

from samewise.channels.fields import Field
from samewise.channels.places import coordinate_attributes
from samewise.decide.cardinality import Cardinality
from samewise.errors import InputError
from samewise.graph import Graph
from samewise.readers import find_attribute
from samewise.readers.names import unknown_name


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
    fields = []
    for text in given:
        pairings = (other for other in paired if text.strip().casefold() in map(str.strip, other.casefold().split("=")))
        left, equals, right = next(pairings, text).partition("=")
        sides = _attributes(graphs[0], left, option), _attributes(graphs[1], right if equals else left, option)
        places = coordinate_attributes(sides[0]), coordinate_attributes(sides[1])
        is_place = all(len(side) == len(place) for side, place in zip(sides, places, strict=True))
        fields.append(Field(*places, is_place=True) if is_place else Field(*sides))
    return tuple(fields)


def _attributes(graph: Graph, names: str, option: str) -> tuple[str, ...]:
    if whole := find_attribute(graph, names):  # a column's own name may hold a comma
        return (whole,)
    found = []
    for name in names.replace("+", ",").split(","):
        if (attribute := find_attribute(graph, name)) is None:
            if graph.table and name.strip().casefold() == (graph.table.id_column or "").casefold() != "":
                remedy = "To compare it, give another id column, or '' for none, with --left-id and --right-id."
                raise InputError(f"{name.strip()!r} is the id column", remedy, file=graph.name)
            raise unknown_name(name.strip(), graph.attribute_names, f"this side of {option} LEFT=RIGHT", graph.name)
        found.append(attribute)
    return tuple(found)
