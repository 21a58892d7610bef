"""Latitude and longitude: finding them, and the channel of places that lie close together."""

from __future__ import annotations

import re

import numpy as np

from samewise.compare.vectors import SparseChannel
from samewise.core.graph import short_name
from samewise.core.pairs import Floats
from samewise.core.sparse import matrix_of
from samewise.profile.values import Holdings, Values

LATITUDE = re.compile(r"(?:^|[^a-z])lat(?:itude)?(?:$|[^a-z])")
LONGITUDE = re.compile(r"(?:^|[^a-z])(?:lon|lng|long|longitude)(?:$|[^a-z])")
CELL_DEGREES = (0.005, 0.02, 0.08, 0.3)
GRID_SHIFTS = (0, 1 / 3, 2 / 3)  # so that no border parts two close points in every grid


def coordinate_attributes(attributes: list[str] | tuple[str, ...]) -> tuple[str, ...]:
    """The latitude and the longitude among these, or nothing."""
    spelled = {re.sub(r"(?<=[a-z])(?=[A-Z])", " ", short_name(name)).lower(): name for name in attributes}
    found = [[name for text, name in spelled.items() if axis.search(text)] for axis in (LATITUDE, LONGITUDE)]
    return (found[0][0], found[1][0]) if all(found) else ()


def degrees(values: Values, side: Holdings, attribute: str) -> Floats:
    """Each entity's number under this attribute, or NaN."""
    chosen = (np.array(side.attributes) == attribute)[side.attribute]
    numbers = np.full(side.entity_count, np.nan)
    numbers[side.entity[chosen]] = values.numbers[side.value[chosen]]
    return numbers


def place_channel(values: Values) -> dict[str, SparseChannel]:
    """Entities by the grid cells that they lie in, if both sides have coordinates."""
    axes = [coordinate_attributes(side.attributes) for side in values.sides]
    if not all(axes):
        return {}
    entities, cells = [], []
    sizes, shifts = (grid.ravel() for grid in np.meshgrid(CELL_DEGREES, GRID_SHIFTS))
    for side, names in zip(values.sides, axes, strict=True):
        latitude, longitude = (degrees(values, side, name) for name in names)
        located = np.flatnonzero((np.abs(latitude) <= 90) & (np.abs(longitude) <= 360))
        row, column = (
            ((axis[located, None] % 360) / sizes + shifts).astype(np.int64) for axis in (latitude, longitude)
        )
        entities.append(np.repeat(located, len(sizes)))
        cells.append((((row << 20) + column) * len(sizes) + np.arange(len(sizes))).ravel())
    distinct = np.unique(np.concatenate(cells))
    left, right = (
        matrix_of(held, np.searchsorted(distinct, own), (side.entity_count, len(distinct)))
        for side, held, own in zip(values.sides, entities, cells, strict=True)
    )
    return {"place": SparseChannel.weighted_by_rarity(left, right)}
