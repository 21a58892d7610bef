"""Grids over places, amounts and dates, so that values which lie close together share a token."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from samewise.core.columns.texts import Texts
from samewise.core.sparse import Matrix, matrix_of
from samewise.profile.places import degrees
from samewise.profile.values import Holdings, Values

CELL_DEGREES = (0.005, 0.02, 0.08, 0.3)
AMOUNT_STEP, DAY_STEP = 0.02, 12  # of the amount's logarithm, and in days
SHIFTS = (0, 0.5)  # so that no border parts two close values in every grid
PLACE_SHIFTS = (0, 1 / 3, 2 / 3)

Cells = tuple[NDArray[np.integer], NDArray[np.int64]]
"""Entities, and a cell of each."""


def grid_cells(values: Values, *, places_only: bool = False) -> tuple[Texts, list[Matrix]]:
    """The cells, and each source's records by those that they lie in."""
    sides = values.sides[: 1 if values.is_one_source else 2]
    grids = [_places] if places_only else [_places, _quantities]
    found = [list(map(np.concatenate, zip(*(grid(values, side) for grid in grids), strict=True))) for side in sides]
    distinct = np.unique(np.concatenate([cells for _, cells in found]))
    matrices = [
        matrix_of(entities, np.searchsorted(distinct, cells), (side.entity_count, len(distinct)))
        for side, (entities, cells) in zip(sides, found, strict=True)
    ]
    return Texts.end_to_end(distinct.astype("<i8").view(np.uint8), np.full(len(distinct), 8)), matrices


def _places(values: Values, side: Holdings) -> Cells:
    if not (axes := side.axes):
        return np.empty(0, np.int32), np.empty(0, np.int64)
    sizes, shifts = (grid.ravel() for grid in np.meshgrid(CELL_DEGREES, PLACE_SHIFTS))
    latitude, longitude = degrees(values, side, axes)
    located = np.flatnonzero((np.abs(latitude) <= 90) & (np.abs(longitude) <= 360))
    row, column = (((axis[located, None] % 360) / sizes + shifts).astype(np.int64) for axis in (latitude, longitude))
    return np.repeat(located, len(sizes)), 4 * (((row << 20) + column) * len(sizes) + np.arange(len(sizes))).ravel()


def _quantities(values: Values, side: Holdings) -> Cells:
    """Of dates, and of numbers with a fraction: a whole number is a code as often as an amount."""
    magnitude, is_date = values.magnitudes[side.value], ~np.isnan(values.dates)[side.value]
    has_fractions = np.bincount(side.attribute[magnitude > np.floor(magnitude)], minlength=len(side.attributes)) > 0
    is_amount = (has_fractions & ~side.is_among(side.axes))[side.attribute]
    held = np.flatnonzero(is_date | (is_amount & (np.abs(magnitude) > 0)))
    steps = np.where(is_date[held], magnitude[held] / DAY_STEP, np.log(np.abs(magnitude[held])) / AMOUNT_STEP)
    cells = np.floor(steps[:, None] + SHIFTS).astype(np.int64) * len(SHIFTS) + np.arange(len(SHIFTS))
    return np.repeat(side.entity[held], len(SHIFTS)), (4 * cells + 1 + is_date[held, None]).ravel()
